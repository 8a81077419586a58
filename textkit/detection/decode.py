"""From the detector's maps to outlines. Loops run over regions, never over cells."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
import pyclipper

from textkit import geometry
from textkit.detection.nms import merge_neighbours, suppress
from textkit.detection.spec import Thresholds
from textkit.images import Array
from textkit.results import Region

STRIDE = 4
_RIBBON_POINTS = 8  # along each edge of a curved word


class _End(NamedTuple):
    corners: Array  # (2, 2): top, then bottom
    weight: float
    is_tail: bool
    votes: Array  # (cells, 2, 2) each cell's corners, in row order
    weights: Array  # (cells,)


_Outline = Array | tuple[_End, _End]  # a polygon, or the head and the tail of a straight word


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def decode(
    logits: Array, offsets: Array, limits: Thresholds, candidates: bool = False
) -> list[Region]:
    """(3, h, w) logits and (4, h, w) offsets to regions, in the pixels that the network saw."""
    mask = sigmoid(logits[0]) > limits.inside
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=8)
    sizes = stats[:, cv2.CC_STAT_AREA]
    scores = sigmoid(np.bincount(labels[mask], logits[0][mask], count) / np.maximum(sizes, 1))
    ends = _voted_ends(labels, logits, offsets, limits.end)
    least = _least_scores(stats, limits) if candidates else limits.score
    found: list[Region] = []
    proposals: list[tuple[Array, Array, Array]] = []
    for label in np.flatnonzero((scores >= least) & (sizes >= limits.min_cells)).tolist():
        x, y, width, height = stats[label, :4]
        cells = labels[y : y + height, x : x + width] == label
        if limits.baseline:
            outlines = _both_ends(ends[label])
        else:
            outlines = _outlines(cells, np.array([x, y]), ends[label], limits.shrink)
        for outline in outlines:
            if isinstance(outline, tuple):
                quads, weights = _proposals(*outline)
                proposals.append((quads, weights, np.full(len(quads), scores[label])))
            else:
                found.append(Region(outline.astype(np.float32), float(scores[label])))
    if proposals:
        quads, weights, own = map(np.concatenate, zip(*proposals, strict=True))
        found += merge_neighbours(quads, weights, own, limits.overlap)
    return sorted(suppress(found, limits.overlap), key=lambda r: r.polygon.min(0)[::-1].tolist())


def _proposals(head: _End, tail: _End) -> tuple[Array, Array]:
    """Each end cell's quadrilateral, from its own corners to the other end's, and its weight."""
    quads = np.tile(_quad(head, tail), (len(head.votes) + len(tail.votes), 1, 1))
    quads[: len(head.votes), [0, 3]], quads[len(head.votes) :, 1:3] = head.votes, tail.votes
    return quads, np.concatenate([head.weights, tail.weights])


def _both_ends(ends: list[_End]) -> list[_Outline]:
    """All of a region's head cells as one end, and all its tail cells as the other."""
    sides = [[end for end in ends if end.is_tail == is_tail] for is_tail in (False, True)]
    if not all(sides):
        return []
    head, tail = (
        _end(
            np.vstack([e.votes for e in side]),
            np.hstack([e.weights for e in side]),
            side[0].is_tail,
        )
        for side in sides
    )
    return [(head, tail)]


def _end(votes: Array, weights: Array, is_tail: bool) -> _End:
    total = float(weights.sum())
    return _End(
        (weights @ votes.reshape(-1, 4)).reshape(2, 2) / total, total, is_tail, votes, weights
    )


def _least_scores(stats: Array, limits: Thresholds) -> Array:
    width, height = stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]
    is_lone = (width <= height) & (height <= 4 * width)
    return np.minimum(np.where(is_lone, limits.lone, limits.candidate), limits.score)


def _voted_ends(
    labels: Array, logits: Array, offsets: Array, least: float
) -> dict[int, list[_End]]:
    """Each connected patch of head or tail cells votes for two corners, weighted by its scores."""
    chance, ends = sigmoid(logits[1]), defaultdict(list)
    on_end = (labels > 0) & (chance > least)
    for is_tail in (False, True):
        mask = on_end & ((logits[2] > 0) == is_tail)
        _, patches = cv2.connectedComponents(mask.view(np.uint8), connectivity=8)
        rows, columns = np.nonzero(mask)
        order = np.argsort(patches[rows, columns], kind="stable")
        rows, columns = rows[order], columns[order]
        votes = offsets[:, rows, columns] + (np.array([columns, rows] * 2) + 0.5) * STRIDE
        votes, weights = votes.T.reshape(-1, 2, 2), chance[rows, columns]
        starts = np.flatnonzero(np.diff(patches[rows, columns], prepend=0)).tolist()
        for start, stop in pairwise([*starts, len(rows)]):
            end = _end(votes[start:stop], weights[start:stop], is_tail)
            ends[int(labels[rows[start], columns[start]])].append(end)
    return ends


def _outlines(cells: Array, origin: Array, ends: list[_End], shrink: float) -> list[_Outline]:
    """One outline for a region, or several where it runs head, tail, head, tail."""
    centres = (np.argwhere(cells)[:, ::-1] + origin + 0.5) * STRIDE
    sides = [[end for end in ends if end.is_tail == is_tail] for is_tail in (False, True)]
    if all(sides):
        head, tail = (max(side, key=lambda end: end.weight) for side in sides)
        least = 0.3 * min(head.weight, tail.weight)
        strong = [end for end in ends if end.weight >= least]
        if len(strong) > 2:
            down = head.corners[1] - head.corners[0] + tail.corners[1] - tail.corners[0]
            strong.sort(key=lambda end: end.corners.sum(0) @ (down[1], -down[0]))
            if [end.is_tail for end in strong] == [False, True] * (len(strong) // 2):
                pairs = list(zip(strong[::2], strong[1::2], strict=True))
                if all(_is_sound(_quad(*pair)) for pair in pairs):
                    return [*pairs]
            if not strong[0].is_tail and strong[-1].is_tail:
                head, tail = strong[0], strong[-1]
        outline = _between(head, tail, cells, origin, centres, shrink)
        if outline is not None:
            return [outline]
    # Where AdvancedEAST would drop the word, the region itself is grown back to size.
    thickness = min(cv2.minAreaRect(centres.astype(np.float32))[1]) + STRIDE
    quad = geometry.enclosing_quad(_grown(cells, origin, thickness * shrink / (1 - 2 * shrink)))
    length, height = geometry.size(quad)
    return [geometry.turned(quad, 1) if height > 3 * length else quad]


def _quad(head: _End, tail: _End) -> Array:
    return np.array([head.corners[0], *tail.corners, head.corners[1]], np.float32)


def _is_sound(quad: Array) -> bool:
    return geometry.signed_area(quad) > 4 and bool(cv2.isContourConvex(quad))


def _between(
    head: _End, tail: _End, cells: Array, origin: Array, centres: Array, shrink: float
) -> _Outline | None:
    """The outline from a head to a tail, straight or curved, if the region bears it out."""
    quad = _quad(head, tail)
    length, height = geometry.size(quad)
    forward = geometry.direction(quad)
    relative = centres - head.corners.mean(0)
    along, across = relative @ forward, relative @ (-forward[1], forward[0])
    middle = across[np.abs(along - length / 2) < length / 6]
    if length > 1.5 * height and middle.size and abs(middle.mean()) > 0.22 * height + 1:
        ribbon = _ribbon(_grown(cells, origin, shrink * height), quad)
        return ribbon if ribbon is not None and geometry.signed_area(ribbon) > 0 else None
    held = (along > -2) & (along < length + 2) & (np.abs(across) < 0.7 * height + 2)
    return (head, tail) if _is_sound(quad) and held.mean() > 0.85 else None


def _grown(cells: Array, origin: Array, distance: float) -> Array:
    """A region's border, moved outwards by `distance` pixels."""
    borders, _ = cv2.findContours(cells.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    border = ((borders[0][:, 0] + origin + 0.5) * STRIDE).astype(int)
    offset = pyclipper.PyclipperOffset()
    # A border may be a line or a point, which Clipper grows only as an open path.
    kind = pyclipper.ET_CLOSEDLINE if len(border) > 2 else pyclipper.ET_OPENSQUARE
    offset.AddPath(border.tolist(), pyclipper.JT_MITER, kind)
    outer = max(offset.Execute(distance + STRIDE / 2), key=pyclipper.Area)
    return geometry.clockwise(np.array(outer, np.float32))


def _ribbon(border: Array, quad: Array) -> Array | None:
    """Cut a closed border at the points nearest to four corners, into a top and a bottom edge."""
    dense = geometry.along(np.concatenate([border, border[:1]]), np.arange(200) / 200)
    cuts = np.linalg.norm(dense[:, None] - quad, axis=2).argmin(0)
    dense, cuts = np.roll(dense, -cuts[0], axis=0), (cuts - cuts[0]) % len(dense)
    if not (np.diff(cuts) > 0).all():
        return None
    edges = []
    for start in (0, 2):
        edge = dense[cuts[start] : cuts[start + 1] + 1]
        # The cells' staircase would make the straightened word wobble.
        points = geometry.along(edge, np.linspace(0, 1, 5 * _RIBBON_POINTS - 4))
        inner = points[3:-3].reshape(-1, 5, 2).mean(1)
        edges.append(np.concatenate([quad[start : start + 1], inner, quad[start + 1 : start + 2]]))
    return np.concatenate(edges)
