"""Chain word outlines into lines."""

from collections.abc import Sequence

import numpy as np
import shapely

from textkit import geometry, polygons
from textkit.images import Array
from textkit.layout.pieces import one_to_one, runs


def chains(ribbons: Sequence[Array], gap: float, ratio: float = 1.7) -> list[list[int]]:
    """Each line's words by index. A word is followed by the nearest that begins where it ends.

    They must head the same way, be within `gap` heights, and differ in height by under `ratio`.
    """
    if not ribbons:
        return []
    shapes = polygons.shapes(ribbons)
    heights = np.array([max(geometry.size(ribbon)[1], 1) for ribbon in ribbons])
    pairs = shapely.STRtree(shapes).query(shapes, "dwithin", gap * heights)
    first, second = pairs[:, pairs[0] != pairs[1]]
    first, second = np.concatenate([first, second]), np.concatenate([second, first])
    middles = [np.mean(geometry.edges(ribbon), axis=0) for ribbon in ribbons]
    starts, ends = (np.array([middle[end] for middle in middles]) for end in (0, -1))
    entering = np.array([middle[1] - middle[0] for middle in middles])[second]
    leaving = np.array([middle[-1] - middle[-2] for middle in middles])[first]
    # Weighted by length, as a long word shows the line's slope better than a short one.
    heading = _unit(entering + leaving)
    step = starts[second] - ends[first]
    along = (step * heading).sum(1)
    across = np.abs(step[:, 0] * heading[:, 1] - step[:, 1] * heading[:, 0])
    low, high = (
        np.minimum(heights[first], heights[second]),
        np.maximum(heights[first], heights[second]),
    )
    onward = ((starts[second] + ends[second] - starts[first] - ends[first]) * heading).sum(1) > 0
    fits = (along > -0.8 * high) & (across < 0.25 * (low + high)) & (high < ratio * low) & onward
    fits &= (_unit(entering) * _unit(leaving)).sum(1) > 0.75
    return runs(len(ribbons), one_to_one(first[fits], second[fits], (along + across)[fits]))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
