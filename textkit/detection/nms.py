"""Locality-aware non-maximum suppression, from EAST: merge neighbours, then suppress."""

from collections.abc import Sequence

import numpy as np

from textkit import geometry, polygons
from textkit.images import Array
from textkit.results import Region

_SAME = 0.75  # at a lower IoU, the finer scale has only a part of the word


def merge_neighbours(quads: Array, weights: Array, scores: Array, threshold: float) -> list[Region]:
    """Average (N, 4, 2) candidates, in row order, for as long as each overlaps the one before it.

    A merged outline has the best of its scores. It is marked down a little where it rests on few
    votes, so that suppression keeps the one with more.
    """
    starts = np.flatnonzero(np.append(True, _overlap(quads[:-1], quads[1:]) <= threshold))
    totals = np.add.reduceat(weights, starts)
    merged = np.add.reduceat(quads * weights[:, None, None], starts) / totals[:, None, None]
    best = np.maximum.reduceat(scores, starts) - 1e-5 / (1 + totals)
    return list(map(Region, merged.astype(np.float32), best.tolist(), strict=True))


def _overlap(first: Array, second: Array) -> Array:
    """The IoU of each pair's boxes along the first one's own axes; 0 if they run opposite ways."""
    forward, other = (q[:, 1] + q[:, 2] - q[:, 0] - q[:, 3] for q in (first, second))
    axes = np.stack([forward, forward[:, ::-1] * (-1, 1)], 2)
    both = np.stack([first @ axes, second @ axes])
    low, high = both.min(2), both.max(2)
    shared = (high.min(0) - low.max(0)).clip(0).prod(1)
    return np.where((forward * other).sum(1) > 0, polygons.iou(shared, *(high - low).prod(2)), 0)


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


def merge_scales(finer: list[Region], coarser: list[Region], threshold: float) -> list[Region]:
    """Add a smaller scale's large text.

    It is merged with an outline that agrees with it, and takes the place of its own pieces.
    """
    if not coarser or not finer:
        return finer + coarser
    shapes = (polygons.shapes([region.polygon for region in part]) for part in (finer, coarser))
    small, large, *areas = polygons.overlaps(*shapes)
    low, high = (np.array([region.thickness for region in part]) for part in (finer, coarser))
    # Far smaller words stay, as the large one may be a facade that looks like a word from afar;
    # but what has the shape of one character is a part of a large letter.
    is_lone = np.array([max(geometry.size(r.polygon)) < 2 * r.thickness for r in finer])
    least = np.where(is_lone[small], 0.1, 0.4) * high[large]
    piece = (areas[0] > 0.5 * areas[1]) & (low[small] > least)
    coarser, agree = list(coarser), piece & (polygons.iou(*areas) > _SAME)
    for fine, coarse in zip(small[agree], large[agree], strict=True):
        pair = coarser[coarse], finer[fine]
        if all(len(region.polygon) == 4 for region in pair):
            quads, scores = np.array([r.polygon for r in pair]), np.array([r.score for r in pair])
            coarser[coarse] = merge_neighbours(quads, scores, scores, threshold)[0]
    replaced = set(small[piece].tolist())
    return [region for index, region in enumerate(finer) if index not in replaced] + coarser
