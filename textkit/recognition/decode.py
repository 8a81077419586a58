"""From a network's logits to a reading, whether it ends words by EOS or by CTC."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from textkit.charset import FOREIGN, PLAIN_MARKS, Charset
from textkit.images import Array
from textkit.results import Char, Reading
from textkit.runtime.runners import softmax

_BLANK_MARGIN = 7  # by this much of a logit, a frame is a blank whatever the other classes say
# Lengths of words, and CTC's share in their reading: attention loses its place in a long one.
_CTC_SHARE = (6, 11), (0.5, 0.9)


@dataclass(frozen=True)
class Prediction:
    """What a network saw in a crop: one row for each character of its likeliest reading."""

    probabilities: Array  # (characters, classes)
    positions: Array  # (characters,) x as a share of the crop's width
    gaps: Array  # (characters + 1,) the chance that none is missing before each, and at the end
    attention: Array | None = None  # (characters, rows, columns)
    text: str | None = None  # once homoglyphs have their alphabet
    quarters: int = 0  # the right angles by which the crop was turned anticlockwise, to be read
    support: float = 1.0  # the factor by which other views of the crop change its probability

    @cached_property
    def classes(self) -> Array:
        return np.asarray(self.probabilities[:, 1:].argmax(1) + 1)

    @property
    def complete(self) -> float:
        return float(self.gaps.prod()) * self.support

    def reordered(self, order: Sequence[int], text: str) -> Prediction:
        """With its characters in another order, and spelt as `text`."""
        attention = None if self.attention is None else self.attention[order]
        rows = self.probabilities[order], self.positions[order]
        return Prediction(*rows, self.gaps, attention, text, support=self.support)

    def part(self, start: int, stop: int) -> Prediction:
        """Some characters. Those beside them are spaces, on which their being whole depends."""
        gaps = self.gaps[start : stop + 1].copy()
        for end, beside in ((0, start - 1), (-1, stop)):
            if 0 <= beside < len(self.positions):
                gaps[end] *= self.probabilities[beside, self.classes[beside]]
        attention = None if self.attention is None else self.attention[start:stop]
        text = self.text and self.text[start:stop]
        rows = self.probabilities[start:stop], self.positions[start:stop]
        return Prediction(*rows, gaps, attention, text)


def until_eos(logits: Array, attention: Array | None) -> Prediction:
    """(steps, classes) up to the first step that most likely ends the word."""
    ends = np.flatnonzero(logits.argmax(1) == 0)
    length = int(ends[0]) if ends.size else len(logits)
    probabilities = softmax(logits[: length + 1])  # most steps lie beyond the word's end
    gaps = np.append(np.ones(length), probabilities[length, 0] if ends.size else 0)
    if attention is None:
        return Prediction(probabilities[:length], (np.arange(length) + 0.5) / max(length, 1), gaps)
    positions = (attention[:length].sum(1).argmax(1) + 0.5) / attention.shape[2]
    return Prediction(probabilities[:length], positions, gaps, attention[:length])


def ctc_greedy(logits: Array, rows: int = 1) -> Prediction:
    """CTC's best path through (frames, classes): the surest frame of each run of a character.

    The frames cross the crop once for each of its `rows`.
    """
    live = np.flatnonzero(logits[:, 0] - logits[:, 1:].max(1) < _BLANK_MARGIN)
    # Row 0 stands for every sure blank, and for the frames before and after the crop.
    table = np.vstack([np.eye(1, logits.shape[1], dtype=np.float32), softmax(logits[live])])
    row = np.zeros(len(logits) + 2, int)
    row[live + 1] = np.arange(1, len(table))
    path = table.argmax(1)[row]
    starts = path != np.roll(path, 1)
    by_run = np.lexsort((-table[row, path], starts.cumsum()))
    peaks = by_run[starts & (path > 0)]
    probs, classes = table[row[peaks]], path[peaks]
    # Doubt about which of two frames a character falls on is no doubt about the character.
    beside = 1 - (1 - table[row[peaks - 1], classes]) * (1 - table[row[peaks + 1], classes])
    probs[np.arange(len(peaks)), classes] += probs[:, 0] * beside
    probs[:, 0] *= 1 - beside
    blanks = live[path[live + 1] == 0] + 1
    before, after = path[blanks - 1], path[blanks + 1]
    harmless = sum(
        table[row[blanks], side] * (side > 0) * (before != after) for side in (before, after)
    )
    gaps = np.ones(len(peaks) + 1)
    np.minimum.at(gaps, np.searchsorted(peaks, blanks), table[row[blanks], 0] + harmless)
    return Prediction(probs, (peaks - 0.5) * rows / len(logits) % 1, gaps)


def predictions(outputs: Mapping[str, Array], by_ctc: bool, is_line: bool) -> list[Prediction]:
    """What one crop's outputs say: one reading, or two where two heads count its length apart."""
    if by_ctc:
        return [ctc_greedy(outputs["logits"])]
    if is_line:
        return [ctc_greedy(outputs["frames"], outputs["attention"].shape[1])]
    steps = until_eos(outputs["logits"], outputs.get("attention"))
    if "frames" not in outputs or steps.attention is None:
        return [steps]
    frames = ctc_greedy(outputs["frames"], steps.attention.shape[1])
    if len(frames.positions) == len(steps.positions):
        share = np.interp(len(frames.positions), *_CTC_SHARE).item()
        mean = share * frames.probabilities + (1 - share) * steps.probabilities
        return [Prediction(mean, frames.positions, (steps.gaps + frames.gaps) / 2, steps.attention)]
    if not steps.positions.size:
        return [steps, frames]
    nearest = np.abs(frames.positions[:, None] - steps.positions).argmin(1)
    return [steps, replace(frames, attention=steps.attention[nearest])]


def merge_windows(left: Prediction, right: Prediction, seam: float, reach: float) -> Prediction:
    """Join two overlapping windows' readings, whose places are on one scale, near `seam`.

    They are joined at a character that both saw within `reach` of the same place, if there is one,
    and by preference at one whose neighbours agree too: a double letter could be matched askew.
    """
    apart = np.abs(left.positions[:, None] - right.positions)
    same = (left.classes[:, None] == right.classes) & (apart < reach)
    if same.any():
        padded = np.pad(same, 1).astype(int)
        agreeing = padded[:-2, :-2] + padded[2:, 2:]
        cost = np.abs(right.positions - seam) + 4 * apart - 4 * reach * agreeing
        cost = np.where(same, cost, np.inf)
        stop, start = np.unravel_index(cost.argmin(), cost.shape)
    else:
        stop, start = (left.positions < seam).sum(), (right.positions < seam).sum()
    return Prediction(
        np.concatenate([left.probabilities[:stop], right.probabilities[start:]]),
        np.concatenate([left.positions[:stop], right.positions[start:]]),
        np.concatenate([left.gaps[:stop], right.gaps[start:]]),
    )


@dataclass(frozen=True)
class Decoder:
    """`calibration` is a, b, c and perhaps d in:

    confidence = c sigmoid(a logit(probability) + b + d log(characters))
    """

    charset: Charset
    calibration: Sequence[float] = (1.0, 0.0, 1.0)

    @cached_property
    def _groups(self) -> Array:
        """(classes,) equal for a letter's two cases, and for a mark's typographic forms."""
        classes, groups = self.charset.classes, self.charset.capitals.copy()
        for mark, plain in PLAIN_MARKS.items():
            if mark in classes and plain in classes:
                groups[classes[mark]] = classes[plain]
        return np.asarray(groups)

    def caseless(self, probabilities: Array) -> Array:
        """Each class's probability, with those of its other case or form added."""
        sums = np.zeros_like(probabilities)
        np.add.at(sums.T, self._groups, probabilities.T)
        shared: Array = sums[:, self._groups]
        return np.minimum(shared, 1, out=shared)

    @cached_property
    def _alike(self) -> Array:
        """(classes, most) the members of each class's group, padded with class 0."""
        members = defaultdict(list)
        for index, group in enumerate(self._groups.tolist()):
            members[group].append(index)
        most = max(map(len, members.values()))
        return np.array([(members[group] + [0] * most)[:most] for group in self._groups.tolist()])

    def text(self, prediction: Prediction) -> str:
        return prediction.text or self.charset.decode(prediction.classes.tolist())

    def foreign_probability(self, prediction: Prediction) -> float:
        """That some character is of a script which the model cannot read."""
        index = self.charset.classes.get(FOREIGN)
        return float(prediction.probabilities[:, index].max(initial=0)) if index else 0.0

    def spans(self, prediction: Prediction) -> list[tuple[int, int]]:
        """Where each word starts and stops. Another script is a word of its own."""
        found = re.finditer(f"{FOREIGN}+|[^ {FOREIGN}]+", self.text(prediction))
        return [word.span() for word in found]

    def _char_probs(self, prediction: Prediction) -> list[float]:
        alike = self._alike[prediction.classes]
        probs = np.take_along_axis(prediction.probabilities, alike, 1) * (alike > 0)
        return list(np.minimum(probs.sum(1), 1).tolist())

    def probability(self, prediction: Prediction) -> float:
        """The probability of the likeliest reading, before calibration."""
        return math.prod(self._char_probs(prediction)) * prediction.complete

    def best(self, prediction: Prediction) -> Reading:
        return self.reading(
            self.text(prediction), self._char_probs(prediction), prediction.complete
        )

    def reading(self, text: str, probs: Sequence[float], complete: float = 1.0) -> Reading:
        """Without what is in another script, and without spare spaces."""
        kept = [i for word in re.finditer(f"[^ {FOREIGN}]+ ?", text) for i in range(*word.span())]
        if not kept:
            return Reading("", 0.0)
        kept = kept[:-1] if text[kept[-1]] == " " else kept
        prob = min(max(math.prod(probs) * complete, 1e-9), 1 - 1e-9)
        slope, shift, top, per_length = (*self.calibration, 0)[:4]
        logit = slope * math.log(prob / (1 - prob)) + shift + per_length * math.log(len(kept))
        confidence = top / (1 + math.exp(-logit))
        chars = tuple(Char(text[index], probs[index]) for index in kept)
        return Reading("".join(char.text for char in chars), confidence, chars)
