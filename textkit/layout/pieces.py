"""Pieces of lines, seen so that most of them are level, and which of them stand on each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from textkit import geometry, polygons
from textkit.images import Array


@dataclass(frozen=True)
class Pieces:
    shapes: Array  # shapely's polygons
    starts: Array  # (n, 2) x, y of the centre lines' ends
    ends: Array
    heights: Array

    @classmethod
    def of(cls, ribbons: Sequence[Array], forward: Array) -> Pieces:
        level = [ribbon @ geometry.axes(forward) for ribbon in ribbons]
        starts = np.array([ribbon[0] + ribbon[-1] for ribbon in level]) / 2
        ends = np.array([r[len(r) // 2 - 1] + r[len(r) // 2] for r in level]) / 2
        heights = np.array([max(geometry.size(ribbon)[1], 1) for ribbon in level])
        return cls(polygons.shapes(level), starts, ends, heights)

    def __len__(self) -> int:
        return len(self.heights)

    @property
    def left(self) -> Array:
        return self.starts[:, 0]

    @property
    def right(self) -> Array:
        return self.ends[:, 0]

    @property
    def middle(self) -> Array:
        return np.asarray((self.starts[:, 1] + self.ends[:, 1]) / 2)

    def y_at(self, indexes: Array, x: Array) -> Array:
        start, span = self.starts[indexes], (self.ends - self.starts)[indexes]
        return np.asarray(start[:, 1] + span[:, 1] * (x - start[:, 0]) / span[:, 0].clip(1))

    def above(self, gaps: Array | float) -> tuple[Array, Array]:
        """The upper and lower piece of each pair of neighbours that are within `gaps` heights."""
        reach = gaps * self.heights
        upper, lower = shapely.STRtree(self.shapes).query(self.shapes, "dwithin", reach)
        start = np.maximum(self.left[upper], self.left[lower])
        stop = np.minimum(self.right[upper], self.right[lower])
        drop = self.y_at(lower, (start + stop) / 2) - self.y_at(upper, (start + stop) / 2)
        low = np.minimum(self.heights[upper], self.heights[lower])
        fits = (stop > start) & (drop > 0.5 * low)
        upper, lower, drop, low = upper[fits], lower[fits], drop[fits], low[fits]
        nearest = np.full((2, len(self)), np.inf)
        np.minimum.at(nearest[0], upper, drop)
        np.minimum.at(nearest[1], lower, drop)
        fits = drop < np.minimum(nearest[0, upper], nearest[1, lower]) + 0.6 * low
        return upper[fits], lower[fits]

    def stacks(self, upper: Array, lower: Array) -> list[list[int]]:
        """Runs of pieces, from the top, each of which is the only one under the last."""
        counts = [np.bincount(side, minlength=len(self))[side] for side in (upper, lower)]
        sole = (counts[0] == 1) & (counts[1] == 1)
        return runs(len(self), dict(zip(upper[sole].tolist(), lower[sole].tolist(), strict=True)))


def one_to_one(first: Array, second: Array, costs: Array) -> dict[int, int]:
    """Links from `first` to `second`, the cheapest first, with no piece used twice on one side."""
    following: dict[int, int] = {}
    preceded: set[int] = set()
    order = np.argsort(costs, kind="stable")
    for before, after in zip(first[order].tolist(), second[order].tolist(), strict=True):
        if before not in following and after not in preceded:
            following[before] = after
            preceded.add(after)
    return following


def runs(count: int, following: dict[int, int]) -> list[list[int]]:
    """The chains that links make of so many pieces. A ring is cut anywhere."""
    found, seen, preceded = [], set(), set(following.values())
    for index in sorted(range(count), key=preceded.__contains__):
        run = []
        while index not in seen:
            seen.add(index)
            run.append(index)
            index = following.get(index, index)
        found += [run] if run else []
    return found
