"""Read crops of words and of lines."""

import math
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, Self

import numpy as np

from textkit import scripts
from textkit.alphabets import ALPHABET_OF_LANGUAGE
from textkit.charset import FOREIGN, Charset
from textkit.errors import OptionError
from textkit.images import Array, Source, load_crops
from textkit.recognition import decode
from textkit.recognition.bigrams import Bigrams
from textkit.recognition.columns import as_row
from textkit.recognition.constraints import Constraints
from textkit.recognition.decode import Decoder, Prediction
from textkit.recognition.homoglyphs import in_alphabets
from textkit.recognition.prepare import WORD_WIDTH, aspect
from textkit.recognition.spec import RecognitionSpec
from textkit.recognition.spelling import Speller
from textkit.recognition.views import SQUARE_VIEWS, VIEWS
from textkit.results import Reading
from textkit.runtime.folder import locate
from textkit.runtime.runners import Runner, run_by_shape
from textkit.runtime.stage import Stage

_TALL = 0.6  # a crop with a smaller aspect may hold a word on its side
_UPRIGHT, _FLIP_MARGIN = 0.5, 0.2  # a less sure crop is flipped, and must read so much surer
_FOREIGN_FLIP_MARGIN = 0.9  # as another script may look like Latin when it is upside down
# In heights: the longest crop that is read at once, a longer one's windows, and their overlap.
_WORD_WINDOWS, _LINE_WINDOWS = (9, 6, 2.4), (36, 30, 4)
_WORD_STRETCH = 1.3  # a word's window is stretched, or a narrow double letter would be read as one
_FULL = 0.8  # as is one whose reading takes this share of the network's steps
_LOW_PROB = 0.03, 0.75  # below these chances a word is hardly text, and above them hardly wrong
_WORD_LENGTH = 5  # characters; a longer reading counts as several words
_FOREIGN = 0.04  # from this probability of another script, the fallback reads a crop
_LEAST_LETTER, _MARGIN = 0.6, 0.1  # its letters' mean probability; and how far it may trail
_LOADING = threading.Lock()


class Recognizer(Stage[RecognitionSpec]):
    """Reads crops of words and lines. Get one from `Recognizer.load()`."""

    spec_type, shipped = RecognitionSpec, "vsnet_small"

    def __init__(self, spec: RecognitionSpec, runner: Runner) -> None:
        super().__init__(spec, runner)
        self.sizing = spec.preprocessing
        self.reads_lines = bool(self.sizing.stretch)
        self.is_square = scripts.is_square(spec.charset)
        self._windows = _LINE_WINDOWS if self.reads_lines else _WORD_WINDOWS
        self.decoder = Decoder(Charset(spec.charset), spec.decoding.calibration)
        self.hints: tuple[str, ...] = ()
        unspaced = () if spec.script.separator else spec.decoding.languages
        own = [code for code in unspaced if code not in ALPHABET_OF_LANGUAGE]
        self._languages = [code for code in spec.decoding.languages if code not in own]
        self.speller = Speller(self.decoder.charset, self._languages)
        self._bigrams = Bigrams(self.decoder.charset, own[0], spec.script.letters) if own else None
        self._by_ctc = spec.decoding.end == "ctc"
        self._max_length = spec.decoding.max_length
        self._fallback: list[Recognizer] = []  # once it is loaded; copies share it

    def __call__(
        self,
        crops: Iterable[Source],
        *,
        bgr: bool = False,
        allowlist: str | None = None,
        lexicon: Iterable[str] | None = None,
        pattern: Any = None,
    ) -> list[Reading]:
        """One reading for each crop. It is empty where no text is there, or none is allowed."""
        constraints = Constraints(allowlist, lexicon, pattern)
        self.check(constraints)
        found = self.predict_any_script(load_crops(crops, bgr), any_way=True)
        return [constraints.apply(_in_logical_order(item), by.decoder) for by, item in found]

    def predict_any_script(
        self, crops: Sequence[Array], any_way: bool = False
    ) -> list[tuple[Recognizer, Prediction]]:
        """Each crop's prediction, by this model or by its fallback."""
        predict = Recognizer.predict_any_way if any_way else Recognizer.predict
        found = [(self, item) for item in predict(self, crops)]
        if foreign := [index for index, (_, item) in enumerate(found) if self.needs_fallback(item)]:
            other = self.fallback()
            again = predict(other, [crops[index] for index in foreign])
            for index, item in zip(foreign, again, strict=True):
                if other.should_replace([item], self, [found[index][1]]):
                    found[index] = other, item
        return found

    def check(self, constraints: Constraints) -> None:
        """Raise an error if nothing that this model or its fallback reads could match."""
        try:
            constraints.check(self.decoder.charset)
        except OptionError:
            if not self.spec.decoding.fallback:
                raise
            constraints.check(self.fallback().decoder.charset)

    def needs_fallback(self, prediction: Prediction) -> bool:
        """Whether a crop should go to the fallback too."""
        if not self.spec.decoding.fallback:
            return False
        return self._expects_fallback or self.decoder.foreign_probability(prediction) > _FOREIGN

    def fallback(self) -> Recognizer:
        """The recogniser of a further script, which is loaded when it is first needed."""
        with _LOADING:
            if not self._fallback:
                self._fallback.append(
                    Recognizer.load(self.spec.decoding.fallback, *self._placement)
                )
        return self._fallback[0]

    def should_replace(
        self, own: Sequence[Prediction], first: Recognizer, earlier: Sequence[Prediction]
    ) -> bool:
        """Whether this model's words of a line replace those that `first` read in it.

        They must hold its script's letters, which textures and pictograms give only with doubt.
        """
        chars = [char for item in own for char in self.decoder.best(item).chars]
        letters = [char.confidence for char in chars if self.spec.script.has_letter_in(char.text)]
        unknown = sum(self.decoder.text(item).count(FOREIGN) for item in own)
        if not letters or unknown > 0.2 * len(letters):
            return False
        if any(FOREIGN in first.decoder.text(item) for item in earlier):
            return fmean(letters) > _LEAST_LETTER / math.sqrt(math.sqrt(len(letters)))
        rivals = [char.confidence for item in earlier for char in first.decoder.best(item).chars]
        return fmean(letters) > _LEAST_LETTER and fmean(c.confidence for c in chars) > (
            fmean(rivals or [0]) - _MARGIN
        )

    def expecting(self, languages: Iterable[str]) -> Self:
        """The same model, with these languages' alphabets and words favoured."""
        hints = tuple(languages.split(",") if isinstance(languages, str) else languages)
        others = {scripts.load(name)[1].language: name for name in scripts.names()}
        readable = self._scripts
        others = {code: name for code, name in others.items() if name in readable}
        for code in hints:
            if code not in (known := {*ALPHABET_OF_LANGUAGE, *others}):
                names = ", ".join(sorted(known))
                raise OptionError(f"no language {code!r} to expect; there are: {names}")
        hinted = object.__new__(type(self))  # a copy would load the model again
        vars(hinted).update(vars(self), hints=hints)
        hinted.speller = Speller(self.decoder.charset, self._languages, hinted._european)
        return hinted

    @property
    def _european(self) -> list[str]:
        return [code for code in self.hints if code in ALPHABET_OF_LANGUAGE]

    @property
    def _expects_fallback(self) -> bool:
        return len(self._european) < len(self.hints)

    @property
    def _scripts(self) -> list[str]:
        fallback = self.spec.decoding.fallback
        specs = [self.spec, *([RecognitionSpec.read(locate(fallback))] if fallback else [])]
        return [spec.script.name for spec in specs]

    def in_alphabets(self, lines: Sequence[str]) -> list[str]:
        """The lines of one picture, with each homoglyph in its word's alphabet."""
        return in_alphabets(lines, self.decoder.charset, self._european)

    def predict_any_way(self, crops: Sequence[Array]) -> list[Prediction]:
        """As `predict`, with more effort for a caller's own crops, which are known to hold text.

        A doubtful one is turned upside down, and a tall one on its side, if it reads better so.
        """
        found = self._with_views(crops, self.predict(crops))
        best = [self.decoder.best(item).confidence for item in found]
        # The crops to turn, each with how much surer it must then be.
        tall = {i: 0.0 for i, crop in enumerate(crops) if aspect(crop) < _TALL and best[i] < 0.9}
        flips = {i: self._flip_margin(item) for i, item in enumerate(found) if best[i] < _UPRIGHT}
        for quarters, margins in ((1, tall), (3, tall), (2, flips)):
            turned = [np.rot90(crops[index], quarters) for index in margins]
            again = self.predict(turned, downwards=range(len(turned) * (quarters == 1)))
            for (index, margin), item in zip(margins.items(), again, strict=True):
                reading = self.decoder.best(item)
                if len(reading.text) > 1 and reading.confidence > best[index] + margin:
                    found[index], best[index] = replace(item, quarters=quarters), reading.confidence
        return found

    def _flip_margin(self, upright: Prediction) -> float:
        return _FOREIGN_FLIP_MARGIN if FOREIGN in self.decoder.text(upright) else _FLIP_MARGIN

    def predict(
        self, crops: Sequence[Array], contexts: Sequence[str] = (), downwards: Iterable[int] = ()
    ) -> list[Prediction]:
        """What the network sees in upright RGB crops of any length.

        `contexts` are the lines that they were cut from, which tell of their language. `downwards`
        are the indexes of those that ran down the picture, and so may be columns on their side.
        """
        longest, window, overlap = self._windows
        contexts = contexts or [""] * len(crops)
        short = [index for index, crop in enumerate(crops) if aspect(crop) <= longest]
        seen = self._infer([crops[index] for index in short], [contexts[index] for index in short])
        found = dict(zip(short, seen, strict=True))
        for index, crop in enumerate(crops):
            if index not in found:
                found[index] = self._by_windows(crop, window, overlap)
            elif self._is_full(found[index]) and aspect(crop) > 5:
                found[index] = self._by_windows(crop, 0.6 * aspect(crop), 0.24 * aspect(crop))
        columns = [i for i in downwards if scripts.is_square(self.decoder.text(found[i]))]
        rows = [as_row(crops[index], len(found[index].positions)) for index in columns]
        for index, item in zip(columns, self.predict(rows) if rows else (), strict=True):
            upright = replace(item, attention=None)
            found[index] = max(
                found[index], upright, key=lambda own: self.decoder.best(own).confidence
            )
        return [self._spelt(item) for _, item in sorted(found.items())]

    def _is_full(self, prediction: Prediction) -> bool:
        return not self.reads_lines and len(prediction.positions) > _FULL * self._max_length

    def _with_views(self, crops: Sequence[Array], found: list[Prediction]) -> list[Prediction]:
        """A crop is seen in one view after another while it is in doubt. The surest stands."""
        (least, most), probability = _LOW_PROB, self.decoder.probability

        def is_doubtful(item: Prediction) -> bool:
            words = max(len(item.positions) / _WORD_LENGTH, 1)
            return bool(item.positions.size) and least**words < probability(item) < most

        doubtful = [i for i, crop in enumerate(crops) if aspect(crop) <= self._windows[0]]
        for view in SQUARE_VIEWS if self.is_square else VIEWS:
            doubtful = [index for index in doubtful if is_doubtful(found[index])]
            seen = [view.of(crops[index]) for index in doubtful]
            again = self._infer(seen, [""] * len(seen), view.stretch)
            for index, item in zip(doubtful, again, strict=True):
                if item.positions.size and probability(item) > probability(found[index]):
                    found[index] = self._spelt(item)
        return found

    def _spelt(self, item: Prediction) -> Prediction:
        return replace(item, text=self.in_alphabets([self.decoder.text(item)])[0])

    def _is_line(self, width: int) -> bool:
        return self.reads_lines and width > WORD_WIDTH

    def _infer(
        self, crops: Sequence[Array], contexts: Sequence[str], stretch: float = 1
    ) -> list[Prediction]:
        widths = [self.sizing.width_for(stretch * aspect(crop)) for crop in crops]
        sized = (self.sizing.stack([c], width)[0] for c, width in zip(crops, widths, strict=True))

        def decoded(index: int, outputs: dict[str, Array]) -> Prediction:
            options = decode.predictions(outputs, self._by_ctc, self._is_line(widths[index]))
            options = list(map(self._bigrams, options)) if self._bigrams else options
            first, *other = (self.speller(option, contexts[index]) for option in options)
            return max(first, *other, key=self.decoder.probability) if other else first

        return run_by_shape(self.runner, ({"images": image} for image in sized), decoded)

    def _by_windows(self, crop: Array, window_aspect: float, overlap: float) -> Prediction:
        height, width = crop.shape[:2]
        window = min(width, max(round(window_aspect * height), width // 400))
        shared = window * overlap / window_aspect
        count = math.ceil((width - shared) / (window - shared))
        if self.reads_lines:  # no wider than they need be
            window = math.ceil((width + (count - 1) * shared) / count)
        starts = np.linspace(0, width - window, count).round().astype(int)
        parts = [crop[:, start : start + window] for start in starts]
        seen = self._infer(parts, [""] * count, 1 if self.reads_lines else _WORD_STRETCH)
        whole, *rest = (
            replace(item, positions=(start + item.positions * window) / width, attention=None)
            for start, item in zip(starts, seen, strict=True)
        )
        for before, start, item in zip(starts, starts[1:], rest, strict=False):
            whole = decode.merge_windows(
                whole, item, (before + window + start) / 2 / width, 0.3 * height / width
            )
        return whole


def _in_logical_order(prediction: Prediction) -> Prediction:
    text = prediction.text or ""
    return prediction.reordered(scripts.visual_order(text), scripts.reordered(text))
