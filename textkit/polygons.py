"""Overlaps between many outlines at once."""

from collections.abc import Sequence

import numpy as np
import shapely

from textkit.images import Array


def shapes(polygons: Sequence[Array]) -> Array:
    """Shapely's polygons. One that crosses itself is mended, as it would have no area."""
    if not len(polygons):
        return np.empty(0, object)
    owners = np.repeat(np.arange(len(polygons)), [len(polygon) for polygon in polygons])
    rings = shapely.linearrings(np.concatenate(list(polygons)), indices=owners)
    return np.asarray(shapely.make_valid(shapely.polygons(rings)))


def overlaps(first: Array, second: Array) -> tuple[Array, Array, Array, Array, Array]:
    """For each pair of shapes that touch, in order: both indexes, the shared area, both areas."""
    left, right = shapely.STRtree(second).query(first, "intersects")
    order = np.lexsort((right, left))
    left, right = left[order], right[order]
    shared = shapely.area(shapely.intersection(first[left], second[right]))
    return left, right, shared, shapely.area(first)[left], shapely.area(second)[right]


def iou(shared: Array, first_area: Array, second_area: Array) -> Array:
    return np.asarray(shared / np.maximum(first_area + second_area - shared, 1e-9))


def coverage(shared: Array, first_area: Array, second_area: Array) -> Array:
    """The share of the smaller shape that the larger one covers."""
    return np.asarray(shared / np.maximum(np.minimum(first_area, second_area), 1e-9))
