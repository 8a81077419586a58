"""Locality-aware non-maximum suppression, from EAST."""

from collections.abc import Sequence

import numpy as np
import shapely

from textkit import polygons
from textkit.results import Region


def locality_aware_nms(regions: Sequence[Region], threshold: float) -> list[Region]:
    """Average each region into the one before it while they overlap, then suppress."""
    merged: list[Region] = []
    weight = 0.0
    for region in regions:
        if merged and _agree(last := merged[-1], region, threshold):
            total = max(weight + region.score, 1e-9)
            polygon = (last.polygon * weight + region.polygon * region.score) / total
            merged[-1], weight = Region(polygon, max(last.score, region.score)), total
        else:
            merged.append(region)
            weight = region.score
    return suppress(merged, threshold)


def suppress(regions: Sequence[Region], threshold: float) -> list[Region]:
    """Drop each region that overlaps a kept one of higher score, by IoU. The order is kept."""
    shapes = polygons.shapes([region.polygon for region in regions])
    left, right, *areas = polygons.overlaps(shapes, shapes)
    rank = np.argsort(np.argsort([-region.score for region in regions], kind="stable"))
    beats = (polygons.iou(*areas) > threshold) & (rank[left] < rank[right])
    dropped = set()
    for winner, loser in sorted(
        zip(left[beats], right[beats], strict=True), key=lambda p: rank[p[0]]
    ):
        if winner not in dropped:
            dropped.add(loser)
    return [region for index, region in enumerate(regions) if index not in dropped]


def _agree(first: Region, second: Region, threshold: float) -> bool:
    """Whether they overlap, and have their corners in the same order, so that they can be mixed."""
    a, b = first.polygon, second.polygon
    if a.shape != b.shape or (a.min(0) >= b.max(0)).any() or (b.min(0) >= a.max(0)).any():
        return False
    if (a[1] - a[0]) @ (b[1] - b[0]) <= 0:
        return False
    shapes = polygons.shapes([a, b])
    shared = shapely.area(shapely.intersection(*shapes))
    return bool(polygons.iou(shared, *shapely.area(shapes)) > threshold)
