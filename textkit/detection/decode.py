"""From the detector's maps to words' outlines. Only unusual regions are handled one by one."""

import cv2
import numpy as np
import pyclipper

from textkit import geometry
from textkit.detection.ends import STRIDE, Ends, sigmoid
from textkit.detection.nms import merge_neighbours, suppress
from textkit.detection.spec import Thresholds
from textkit.images import Array
from textkit.results import Region

_RIBBON_POINTS = 8  # along each edge of a curved word


def decode(
    logits: Array, offsets: Array, limits: Thresholds, candidates: bool = False
) -> list[Region]:
    """(3, h, w) logits and (4, h, w) offsets to regions, in the pixels that the network saw."""
    mask = sigmoid(logits[0]) > limits.inside
    if not mask.any():
        return []
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=8)
    cells, sizes = np.array(mask.nonzero()), stats[:, cv2.CC_STAT_AREA]
    cell_labels = labels[*cells]
    scores = sigmoid(np.bincount(cell_labels, logits[0, *cells], count) / np.maximum(sizes, 1))
    least = _least_scores(stats, limits) if candidates else limits.score
    is_kept = (scores >= least) & (sizes >= limits.min_cells) & (np.arange(count) > 0)
    if not is_kept.any():
        return []
    cells = cells.compress(is_kept[cell_labels], axis=1)
    ends = Ends.of(labels, cells, logits, offsets, limits.end, limits.baseline)
    pairs, split = ends.heaviest(count), dict[int, Array]()
    is_paired = is_kept & (pairs >= 0).all(1)
    for label in np.flatnonzero(
        is_paired & (np.bincount(ends.regions, minlength=count) > 2)
    ).tolist():
        words = _words_among(ends, np.flatnonzero(ends.regions == label), pairs[label])
        pairs[label] = words[0]
        split |= {label: words} if len(words) > 1 else {}
    quads, found = np.zeros((count, 4, 2), np.float32), []
    quads[is_paired] = ends.quads(pairs[is_paired])
    is_straight = is_paired
    if not limits.baseline:
        is_curved, fits = _shapes(quads, labels[*cells], (cells[::-1].T + 0.5) * STRIDE)
        is_straight = is_paired & fits & ~is_curved
        is_straight[list(split)] = True
        for label in np.flatnonzero(is_kept & ~is_straight).tolist():
            x, y, width, height = stats[label, :4]
            region = labels[y : y + height, x : x + width] == label
            quad = quads[label] if is_paired[label] and is_curved[label] else None
            outline = _grown_outline(region, np.array([x, y]), quad, limits.shrink)
            found.append(Region(outline.astype(np.float32), float(scores[label])))
    if is_straight.any():
        chosen = np.vstack(
            [split.get(int(label), pairs[label]) for label in np.flatnonzero(is_straight)]
        )
        proposed, weights, owners = ends.candidates(chosen)
        heads = chosen[owners, 0]
        regions = ends.regions[heads]
        found += merge_neighbours(proposed, weights, scores[regions], limits.overlap)
    return sorted(suppress(found, limits.overlap), key=lambda r: r.polygon.min(0)[::-1].tolist())


def _least_scores(stats: Array, limits: Thresholds) -> Array:
    width, height = stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]
    is_lone = (width <= height) & (height <= 4 * width)
    return np.minimum(np.where(is_lone, limits.lone, limits.candidate), limits.score)


def _words_among(ends: Ends, own: Array, heaviest: Array) -> Array:
    """(N, 2) heads and tails: several, where a region's ends run head, tail, head, tail."""
    strong = own[ends.weights[own] >= 0.3 * ends.weights[heaviest].min()]
    if len(strong) > 2:
        down = np.diff(ends.corners[heaviest], axis=1).sum((0, 1))
        strong = strong[np.argsort(ends.corners[strong].sum(1) @ (down[1], -down[0]), stable=True)]
        sides = ends.is_tail[strong].tolist()
        alternate = sides == [False, True] * (len(strong) // 2)
        if alternate and _are_convex(ends.quads(strong.reshape(-1, 2))).all():
            return np.asarray(strong.reshape(-1, 2))
        if not sides[0] and sides[-1]:
            return np.asarray(strong[None, [0, -1]])
    return heaviest[None]


def _are_convex(quads: Array) -> Array:
    """Whether each of (N, 4, 2) runs clockwise round a convex area."""
    x, y = (np.roll(quads, -1, 1) - quads).T
    turns = x * np.roll(y, -1, 0) - y * np.roll(x, -1, 0)
    return np.asarray((turns > 0).all(0) & (turns.sum(0) > 16))


def _shapes(quads: Array, owners: Array, centres: Array) -> tuple[Array, Array]:
    """For each region: whether its middle bulges from its quadrilateral; whether that holds it.

    `centres` is the (N, 2) x, y of all cells, and `owners` their regions.
    """
    heads, spans = (quads[:, 0] + quads[:, 3]) / 2, quads[:, 1:3].sum(1) - quads[:, [0, 3]].sum(1)
    lengths = np.hypot(*spans.T) / 2
    heights = np.hypot(*(quads[:, :2] - quads[:, :1:-1]).T).mean(0)
    (x, y), (cos, sin) = (centres - heads[owners]).T, (spans.T / (2 * lengths + 1e-9))[:, owners]
    along, across = x * cos + y * sin, y * cos - x * sin
    length, height = lengths[owners], heights[owners]

    def means(values: Array, among: Array) -> Array:
        sums, counts = (np.bincount(owners, v, len(quads)) for v in (values * among, among))
        return np.asarray(sums / np.maximum(counts, 1))

    bulges = np.abs(means(across, np.abs(along - length / 2) < length / 6))
    is_held = (along > -2) & (along < length + 2) & (np.abs(across) < 0.7 * height + 2)
    return (
        (lengths > 1.5 * heights) & (bulges > 0.22 * heights + 1),
        _are_convex(quads) & (means(is_held, np.ones(len(owners))) > 0.85),
    )


def _grown_outline(cells: Array, origin: Array, quad: Array | None, shrink: float) -> Array:
    """A region grown back to size: cut at a curved word's corners, or else as a rectangle.

    AdvancedEAST would drop the word.
    """
    if quad is not None:
        ribbon = _ribbon(_grown(cells, origin, shrink * geometry.size(quad)[1]), quad)
        if ribbon is not None and geometry.signed_area(ribbon) > 0:
            return ribbon
    centres = (np.argwhere(cells)[:, ::-1] + origin + 0.5) * STRIDE
    thickness = min(cv2.minAreaRect(centres.astype(np.float32))[1]) + STRIDE
    box = geometry.enclosing_quad(_grown(cells, origin, thickness * shrink / (1 - 2 * shrink)))
    length, height = geometry.size(box)
    return geometry.turned(box, 1) if height > 3 * length else box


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
