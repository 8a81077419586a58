"""From a network's logits to a reading, whether it ends words by EOS or by CTC."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from textkit.charset import Charset
from textkit.images import Array
from textkit.results import Char, Reading
from textkit.runtime.runners import softmax


@dataclass(frozen=True)
class Evidence:
    """What a network saw in a crop: one row for each character of its likeliest reading."""

    probabilities: Array  # (characters, classes)
    places: Array  # (characters,) x as a share of the crop's width
    complete: float  # the chance that there are no other characters
    attention: Array | None = None  # (characters, rows, columns)

    @property
    def classes(self) -> Array:
        return np.asarray(self.probabilities.argmax(1))


def until_end(probabilities: Array, attention: Array | None) -> Evidence:
    """(steps, classes) up to the first step that most likely ends the word."""
    ends = np.flatnonzero(probabilities.argmax(1) == 0)
    length = int(ends[0]) if ends.size else len(probabilities)
    complete = float(probabilities[length, 0]) if ends.size else 0.0
    if attention is None:
        return Evidence(
            probabilities[:length], (np.arange(length) + 0.5) / max(length, 1), complete
        )
    places = (attention[:length].sum(1).argmax(1) + 0.5) / attention.shape[2]
    return Evidence(probabilities[:length], places, complete, attention[:length])


def collapsed(probabilities: Array, rows: int = 1) -> Evidence:
    """CTC's best path through (frames, classes): the surest frame of each run of a character.

    The frames cross the crop once for each of its `rows`.
    """
    path = probabilities.argmax(1)
    starts = path != np.concatenate([[-1], path[:-1]])
    by_run = np.lexsort((-probabilities[np.arange(len(path)), path], starts.cumsum()))
    frames, gaps = by_run[starts & (path > 0)], probabilities[path == 0, 0]
    places = (frames + 0.5) * rows / len(path) % 1
    return Evidence(probabilities[frames], places, float(gaps.min(initial=1)))


def readings(outputs: Mapping[str, Array], by_ctc: bool) -> list[Evidence]:
    """What one crop's outputs say: one reading, or two where two heads count its length apart."""
    if by_ctc:
        return [collapsed(softmax(outputs["logits"]))]
    steps = until_end(softmax(outputs["logits"]), outputs.get("attention"))
    if "frames" not in outputs or steps.attention is None:
        return [steps]
    frames = collapsed(softmax(outputs["frames"]), steps.attention.shape[1])
    if len(frames.places) == len(steps.places):
        return [replace(steps, probabilities=(steps.probabilities + frames.probabilities) / 2)]
    if not steps.places.size:
        return [steps, frames]
    nearest = np.abs(frames.places[:, None] - steps.places).argmin(1)
    return [steps, replace(frames, attention=steps.attention[nearest])]


def spliced(left: Evidence, right: Evidence, seam: float, reach: float) -> Evidence:
    """Join two overlapping windows' readings, whose places are on one scale, near `seam`.

    They are joined at a character that both saw within `reach` of the same place, if there is one,
    and by preference at one whose neighbours agree too: a double letter could be matched askew.
    """
    apart = np.abs(left.places[:, None] - right.places)
    same = (left.classes[:, None] == right.classes) & (apart < reach)
    if same.any():
        padded = np.pad(same, 1).astype(int)
        agreeing = padded[:-2, :-2] + padded[2:, 2:]
        cost = np.abs(right.places - seam) + 4 * apart - 4 * reach * agreeing
        cost = np.where(same, cost, np.inf)
        stop, start = np.unravel_index(cost.argmin(), cost.shape)
    else:
        stop, start = (left.places < seam).sum(), (right.places < seam).sum()
    return Evidence(
        np.concatenate([left.probabilities[:stop], right.probabilities[start:]]),
        np.concatenate([left.places[:stop], right.places[start:]]),
        right.complete,
    )


@dataclass(frozen=True)
class Decoder:
    """`calibration` is a, b and c in: confidence = c sigmoid(a logit(probability) + b)."""

    charset: Charset
    calibration: Sequence[float] = (1.0, 0.0, 1.0)

    @cached_property
    def _other_case(self) -> Array:
        swapped = [self.charset.classes.get(c.swapcase(), 0) for c in self.charset.characters]
        return np.array([0, *swapped])

    def caseless(self, probabilities: Array) -> Array:
        """Each class's probability, with that of the same letter in the other case added."""
        other = self._other_case
        paired = (other > 0) & (other != np.arange(len(other)))
        return np.asarray(np.minimum(probabilities + probabilities[:, other] * paired, 1))

    def _chances(self, evidence: Evidence) -> list[float]:
        classes = evidence.classes
        return list(
            self.caseless(evidence.probabilities)[np.arange(len(classes)), classes].tolist()
        )

    def chance(self, evidence: Evidence) -> float:
        """The probability of the likeliest reading, before calibration."""
        return math.prod(self._chances(evidence)) * evidence.complete

    def best(self, evidence: Evidence) -> Reading:
        text = self.charset.decode(evidence.classes)
        return self.reading(text, self._chances(evidence), evidence.complete)

    def reading(self, text: str, chances: Sequence[float], complete: float = 1.0) -> Reading:
        chars = [Char(char, chance) for char, chance in zip(text, chances, strict=True)]
        start, stop = len(text) - len(text.lstrip()), len(text.rstrip())
        if start >= stop:
            return Reading("", 0.0)
        chance = min(max(math.prod(chances) * complete, 1e-9), 1 - 1e-6)
        slope, shift, top = self.calibration
        confidence = top / (1 + math.exp(-slope * math.log(chance / (1 - chance)) - shift))
        return Reading(text[start:stop], confidence, tuple(chars[start:stop]))
