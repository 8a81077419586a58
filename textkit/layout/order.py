"""Reading order, by cutting a page at the gaps that cross it (the XY cut)."""

from collections.abc import Sequence

import numpy as np

from textkit.images import Array
from textkit.layout.columns import Gutter


def reading_order(boxes: Array, gutters: Sequence[Gutter], columns_first: bool) -> list[int]:
    """The indexes of (n, 2, 2) boxes. A column is read to its end before the next."""
    ordered, waiting = [], [np.arange(len(boxes))]
    while waiting:
        indexes = waiting.pop()
        for axis in () if len(indexes) == 1 else (0, 1) if columns_first else (1, 0):
            if len(parts := _cut(boxes, indexes, axis, gutters)) > 1:
                waiting += parts[::-1]
                break
        else:
            ordered += _by_rows(boxes, indexes)
    return ordered


def _cut(boxes: Array, indexes: Array, axis: int, gutters: Sequence[Gutter]) -> list[Array]:
    ranked = indexes[np.argsort(boxes[indexes, 0, axis], kind="stable")]
    reached = np.maximum.accumulate(boxes[ranked, 1, axis])
    is_gap = boxes[ranked[1:], 0, axis] > reached[:-1]
    for x, top, bottom in gutters if axis else ():
        middles = boxes[ranked].mean(1)
        beside = (middles[:, 1] > top) & (middles[:, 1] < bottom)
        beside &= (boxes[ranked, 0, 0] > x) | (boxes[ranked, 1, 0] < x)
        if len(set(middles[beside, 0] < x)) == 2:  # paragraphs that end abreast are no row
            is_gap &= ~(beside[:-1] & beside[1:])
    return np.split(ranked, np.flatnonzero(is_gap) + 1)


def _by_rows(boxes: Array, indexes: Array) -> list[int]:
    """From the top, for boxes that no gap divides. Those that stand abreast go from the left."""
    rows = list[list[int]]()
    for index in sorted(indexes.tolist(), key=lambda index: boxes[index, 0, 1]):
        if rows and _are_abreast(boxes[rows[-1][0]], boxes[index]):
            rows[-1].append(index)
        else:
            rows.append([index])
    return [index for row in rows for index in sorted(row, key=lambda index: boxes[index, 0, 0])]


def _are_abreast(first: Array, second: Array) -> bool:
    across, down = np.minimum(first[1], second[1]) - np.maximum(first[0], second[0])
    return bool(across < 0 and down > 0.5 * min(np.ptp(first[:, 1]), np.ptp(second[:, 1])))
