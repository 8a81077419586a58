"""Words and lines on their way through the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textkit.charset import FOREIGN
from textkit.images import Array
from textkit.pipeline.linking import TextLine
from textkit.recognition.decode import Prediction
from textkit.recognition.recognizer import Recognizer
from textkit.results import Reading, Region

MIN_CONFIDENCE = 0.3  # of a word that is returned by default
_FAINT_SCORE, _NO_CONFIDENCE = 0.93, 0.03
_LONG = 24  # characters


@dataclass(frozen=True)
class Candidate:
    """A word that has been read, and not yet kept or dropped."""

    recognizer: Recognizer  # the one that read it
    polygon: Array
    crop: Array
    prediction: Prediction  # its places are shares of this crop's width
    reading: Reading  # with no constraints
    regions: tuple[Region, ...] = ()  # the detector's words that it overlaps
    sharp: Array | None = None  # where super-resolution was tried,
    guidance: Array | None = None
    upscaled: bool = False  # and whether its reading was kept
    order: Sequence[int] | None = None  # for text from right to left, each character's position

    @property
    def is_foreign(self) -> bool:
        return FOREIGN in (self.prediction.text or "")

    def cuts(self) -> Array:
        """(characters + 1,) the fractions of the word's length at which its characters meet."""
        positions = self.prediction.positions
        positions = positions if self.order is None else positions[np.argsort(self.order)]
        even = np.linspace(0, 1, len(positions) + 1)
        if len(positions) < 3 or (np.diff(positions[1:]) <= 0).any():  # as on two rows
            return even
        # CTC gives a crop's first character at once, wherever it stands.
        inner = (positions[1:-1] + positions[2:]) / 2
        return np.concatenate([[0, inner[0] / 2], inner, [1]]).clip(0, 1)


@dataclass(frozen=True)
class ReadLine:
    line: TextLine
    words: list[Candidate]

    @property
    def recognizer(self) -> Recognizer:
        return self.words[0].recognizer

    @property
    def text(self) -> str:
        return " ".join(word.prediction.text or "" for word in self.words)

    @property
    def is_long(self) -> bool:
        """Then it shows a word's case and spaces, which the word alone does not."""
        return len(self.text) > _LONG

    def is_lone_character(self, word: Candidate) -> bool:
        """Cut from the line, it would lose its size and its alphabet, as in x, X and ×."""
        return len(word.reading.text) == 1 < len(self.words)

    @property
    def is_noise(self) -> bool:
        """Neither found nor read with any confidence, as foliage is. It gets no second look."""
        confidence = max(word.reading.confidence for word in self.words)
        return self.line.score < _FAINT_SCORE and confidence < _NO_CONFIDENCE


def mean_confidence(words: Sequence[Candidate]) -> float:
    """The mean confidence of some words' characters' words; 0 where nothing was read."""
    lengths = [max(len(word.reading.text), 1) for word in words]
    return sum(n * w.reading.confidence for n, w in zip(lengths, words, strict=True)) / sum(lengths)


def is_more_confident(
    second: Sequence[Candidate], first: Sequence[Candidate], margin: float
) -> bool:
    """Whether a second look at some text, of whatever kind, takes the place of the first."""
    return mean_confidence(second) > mean_confidence(first) + margin
