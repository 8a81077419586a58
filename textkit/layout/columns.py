"""Find the gutters between columns of running text."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from textkit.layout.pieces import Pieces

_WIDEST_SPACE, _MOST_PITCH = 1.5, 2  # in heights: between sentences, and from line to line


class Gutter(NamedTuple):
    x: float
    top: float
    bottom: float


def gutters(pieces: Pieces, texts: Sequence[str], stacks: list[list[int]]) -> list[Gutter]:
    """Each runs between two paragraphs that stand abreast, and on until some text crosses it."""
    left, right, middle = pieces.left, pieces.right, pieces.middle
    paragraphs = [
        (left[stack].min(), middle[stack[0]], right[stack].max(), middle[stack[-1]])
        for stack in stacks
        if _is_running_text(pieces, texts, stack)
    ]
    found: list[Gutter] = []
    height = float(np.median(pieces.heights))
    for (_, top, end, bottom), (start, other_top, _, other_bottom) in permutations(paragraphs, 2):
        top, bottom, x = max(top, other_top), min(bottom, other_bottom), (end + start) / 2
        known = (end < g.x < start and g.top <= top <= g.bottom for g in found)
        if start > end and bottom > top and not any(known):
            crossing = middle[(left < x) & (right > x)]
            above, below = crossing[crossing < top], crossing[crossing > bottom]
            gutter = Gutter(x, above.max(initial=-np.inf), below.min(initial=np.inf))
            is_clear = len(above) + len(below) == len(crossing)
            if is_clear and not _is_river(gutter, start - end, top, bottom, height):
                found.append(gutter)
    return found


def _is_river(gutter: Gutter, width: float, top: float, bottom: float, height: float) -> bool:
    """Wide spaces that fall one under the other by chance, in two lines of a paragraph."""
    pitch = bottom - top
    nearest = min(top - gutter.top, gutter.bottom - bottom)
    return width < _WIDEST_SPACE * height and pitch < _MOST_PITCH * height and nearest < 1.2 * pitch


def _is_running_text(pieces: Pieces, texts: Sequence[str], stack: list[int]) -> bool:
    """Mostly lines of several words, which are long or go on in small letters."""
    wordy = [
        index
        for index in stack
        if " " in (text := texts[index]) and sum(map(str.isalpha, text)) > max(0.65 * len(text), 9)
    ]
    if len(wordy) < max(2, 0.6 * len(stack)):
        return False
    lengths = (pieces.right - pieces.left)[wordy] / pieces.heights[wordy]
    goes_on = sum(texts[index][:1].islower() for index in stack[1:])
    return bool(goes_on >= 0.25 * (len(stack) - 1) or np.median(lengths) > 18)
