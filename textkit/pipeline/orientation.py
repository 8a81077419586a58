"""Decide which way up lines are. A detector gives only the course that each takes."""

from collections.abc import Sequence

import numpy as np

from textkit import geometry
from textkit.images import Array
from textkit.pipeline.candidate import ReadLine, is_more_confident, mean_confidence
from textkit.pipeline.lines import read_lines
from textkit.pipeline.linking import is_steep
from textkit.recognition.recognizer import Recognizer
from textkit.scripts import is_square

_HIGH_CONFIDENCE = 0.4  # a level line that reads this well is not tried upside down
_MIN_FLIP_HEIGHT, _PROBES = 25, 2  # nor is one under this height, but for so many of the longest
_UPRIGHT = 3.0  # nor are those, given this much evidence, and more where many are doubtful
_TURNED = 1.0  # the least `upright_score` by which a whole picture is turned
_FLIP_MARGIN = 0.45  # how much better a line must read, to face another way than its fellows
_PAGE, _FLIP_MARGIN_ON_PAGE = 30, 0.7  # and how much, where they give a page's worth of evidence


def upright(
    recognizer: Recognizer, image: Array, lines: Sequence[ReadLine], others: Sequence[ReadLine] = ()
) -> list[ReadLine]:
    """Each line the way up that it, and the lines that lie as it does, read best.

    `others` are lines of the same picture that are settled, and may answer for the level ones.
    """
    found = list(lines)
    is_upright = upright_score(others) > _UPRIGHT and not quarters_turned(others)
    for steep in (True,) if is_upright else (False, True):
        members = [i for i, line in enumerate(lines) if is_steep(line.line.polygon) == steep]
        group = _settled(recognizer, image, [lines[index] for index in members], steep)
        for index, line in zip(members, group, strict=True):
            found[index] = line
    return found


def quarters_turned(lines: Sequence[ReadLine]) -> int:
    """By how many right angles clockwise most of a picture's text runs."""
    angles = [np.angle(complex(*geometry.direction(line.line.polygon)), True) for line in lines]
    headings = np.rint(np.array(angles) / 90).astype(int) % 4
    # Where characters are square, a line that runs downwards is most often a column of them.
    is_column = (headings == 1) & np.array([is_square(line.text) for line in lines], bool)
    votes = np.bincount(headings * ~is_column, [upright_score([line]) for line in lines], 4)
    return int(votes.argmax()) if votes.max() >= _TURNED else 0


def upright_score(lines: Sequence[ReadLine]) -> float:
    """That some lines are the right way up. A lone 6 or N gives none."""
    readings = (word.reading for line in lines for word in line.words)
    return sum(reading.confidence**2 * max(len(reading.text) - 1, 0) for reading in readings)


def _settled(
    recognizer: Recognizer, image: Array, group: list[ReadLine], steep: bool
) -> list[ReadLine]:
    flipped: dict[int, ReadLine] = {}

    def flip(indexes: Sequence[int]) -> None:
        turned = [group[index].line.turned(2) for index in indexes]
        flipped.update(zip(indexes, read_lines(recognizer, image, turned), strict=True))

    # Most doubtful lines are small and blurred, and a few of them can speak for the rest.
    sizes = [geometry.size(line.line.polygon) for line in group]
    low_confidence = [
        index
        for index, line in enumerate(group)
        if (steep or _is_low_confidence(line)) and not line.is_noise
    ]
    low_confidence.sort(key=lambda index: -sizes[index][0])
    is_upright = upright_score(group) > _UPRIGHT * (1 + len(low_confidence) / 8)
    probes = 0 if is_upright else _PROBES
    # Nor is every line of another script tried, where a fallback will read it.
    deferred = [
        i
        for i in low_confidence
        if any(recognizer.needs_fallback(w.prediction) for w in group[i].words)
    ]
    large = {i for i in low_confidence if sizes[i][1] >= _MIN_FLIP_HEIGHT} - set(deferred[_PROBES:])
    flip([i for n, i in enumerate(low_confidence) if steep or n < probes or i in large])
    lead = 0 if steep else 1  # level lines are far more often upright
    if upright_score(list(flipped.values())) > upright_score([group[i] for i in flipped]) + lead:
        flip([index for index in low_confidence if index not in flipped])
    if inverted := upright_score(list(flipped.values())) > 0.5 * upright_score(group) + lead:
        flip([index for index in range(len(group)) if index not in flipped])
        inverted = upright_score(list(flipped.values())) > upright_score(group) + lead
    margin = _FLIP_MARGIN_ON_PAGE if upright_score(group) > _PAGE else _FLIP_MARGIN
    chosen = []
    for index, line in enumerate(group):
        other = flipped.get(index, line)
        usual, unusual = (other, line) if inverted else (line, other)
        dissents = len(unusual.text) > 2 and is_more_confident(unusual.words, usual.words, margin)
        chosen.append(unusual if dissents else usual)
    return chosen


def _is_low_confidence(line: ReadLine) -> bool:
    return mean_confidence(line.words) < _HIGH_CONFIDENCE or any(
        word.is_foreign for word in line.words
    )
