"""Word outlines, and the crops cut along them.

An outline is an (n, 2) array of x, y that runs clockwise on the screen from the word's top left.
A *ribbon* is an outline of 2k points: k along the top edge, then k back along the bottom edge.
A quadrilateral is the ribbon with k = 2. Pixel (0, 0) covers the square from (0, 0) to (1, 1).
"""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

import cv2
import numpy as np

from textkit.images import Array

CROP_MARGINS = (0.12, 0.06, 0.12, 0.06)  # what `padded` adds to a word before it is read
_MAX_CROP_SIDE = 16000  # cv2.remap takes sides under 32767


def signed_area(polygon: Array) -> float:
    """Positive where the points run clockwise on the screen."""
    x, y = np.asarray(polygon, np.float64).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1] + x[-1] * y[0] - x[0] * y[-1]) / 2


def clockwise(polygon: Array) -> Array:
    """The same outline, from the same first point, running clockwise."""
    return polygon if signed_area(polygon) >= 0 else np.roll(polygon[::-1], 1, axis=0)


def rectangle(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def bounding_box(points: Array) -> Array:
    return rectangle(*points.min(0), *points.max(0))


def enclosing_quad(points: Array) -> Array:
    """The smallest rectangle round the points, from the corner nearest to its top left."""
    return from_top_left(cv2.boxPoints(cv2.minAreaRect(np.asarray(points, np.float32))))


def from_top_left(polygon: Array, is_long: bool = False) -> Array:
    """Make an outline clockwise, and start a quadrilateral where its word most likely starts.

    `is_long` says that the word has enough letters to lie along the longer side.
    """
    polygon = clockwise(polygon)
    if len(polygon) != 4:
        return polygon
    sides = np.roll(polygon, -1, axis=0) - polygon
    lengths = np.linalg.norm(sides, axis=1) + 1e-6
    likelihood = sides[:, 0] / lengths + 1.1 * is_long * (lengths > 1.5 * np.roll(lengths, 1))
    return np.roll(polygon, -int(likelihood.argmax()), axis=0)


def transform(points: Array, matrix: Array) -> Array:
    """Apply a 2 x 3 affine or a 3 x 3 perspective matrix."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(moved[:, :2] / moved[:, 2:] if len(matrix) == 3 else moved, np.float32)


def arc_lengths(line: Array) -> Array:
    return np.concatenate([[0], np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()])


def along(line: Array, fractions: Array) -> Array:
    """The points at these fractions of a polyline's length."""
    lengths = arc_lengths(line)
    return np.stack([np.interp(fractions * lengths[-1], lengths, axis) for axis in line.T], 1)


def edges(ribbon: Array) -> tuple[Array, Array]:
    """A ribbon's top and bottom edges, both in reading direction."""
    half = len(ribbon) // 2
    return ribbon[:half], ribbon[half:][::-1]


def from_edges(top: Array, bottom: Array, points: int | None = None) -> Array:
    """The ribbon between two edges, with each resampled to `points` if that is given."""
    if points:
        top, bottom = (along(edge, np.linspace(0, 1, points)) for edge in (top, bottom))
    return np.concatenate([top, bottom[::-1]]).astype(np.float32)


def as_ribbon(polygon: Array) -> Array:
    """Any clockwise outline as a ribbon. Its ends are the two edges where it turns back."""
    count = len(polygon)
    if count == 4:
        return polygon
    if count < 4 or count > 64:
        return enclosing_quad(polygon)
    sides = np.roll(polygon, -1, axis=0) - polygon
    lengths = np.linalg.norm(sides, axis=1) + 1e-6
    heading = sides / lengths[:, None]
    turning_back = -(np.roll(heading, 1, axis=0) * np.roll(heading, -1, axis=0)).sum(1)
    endness = turning_back - 4 * lengths / lengths.sum()

    def fitness(ends: tuple[int, int]) -> float:
        labelled_so = ends[1] == count - 1 and abs(2 * (ends[0] + 1) - count) <= 1
        return float(endness[list(ends)].sum()) + labelled_so

    apart = (pair for pair in combinations(range(count), 2) if 1 < pair[1] - pair[0] < count - 1)
    first, second = max(apart, key=fitness)
    top = np.concatenate([polygon[second + 1 :], polygon[: first + 1]])
    bottom = polygon[first + 1 : second + 1][::-1]
    if second != count - 1 and top[0, 0] > top[-1, 0]:
        top, bottom = bottom[::-1], top[::-1]
    return from_edges(top, bottom, None if len(top) == len(bottom) else count)


def size(ribbon: Array) -> tuple[float, float]:
    """A ribbon's length along its centre line, and its mean height."""
    # On so few points, plain numbers are ten times as fast as arrays.
    points = [complex(x, y) for x, y in ribbon.tolist()]
    pairs = list(zip(points[: len(points) // 2], reversed(points), strict=False))
    length = sum(abs(a + b - c - d) for (a, b), (c, d) in pairwise(pairs)) / 2
    return length, sum(abs(top - bottom) for top, bottom in pairs) / len(pairs)


def direction(ribbon: Array) -> Array:
    """The unit vector from a ribbon's start to its end."""
    top, bottom = edges(ribbon)
    span = top[-1] + bottom[-1] - top[0] - bottom[0]
    return np.asarray(span / (np.linalg.norm(span) + 1e-9))


def heading(ribbons: Sequence[Array]) -> Array:
    """The unit vector along which most of some ribbons' length runs."""
    total = np.sum([direction(ribbon) * size(ribbon)[0] for ribbon in ribbons], axis=0)
    norm = np.linalg.norm(total)
    return np.asarray(total / norm) if norm > 1e-6 else np.array([1.0, 0.0])


def axes(forward: Array) -> Array:
    """Points times this matrix are (along, down) for text that runs `forward`."""
    x, y = forward.tolist()
    return np.array([[x, -y], [y, x]])


def frame(points: Array, forward: Array) -> Array:
    """The smallest rectangle round some points whose top runs `forward`."""
    return np.asarray(bounding_box(points @ axes(forward)) @ axes(forward).T, np.float32)


def joined(ribbons: Sequence[Array]) -> Array:
    """One ribbon through the pieces of a line: a quadrilateral, if they lie straight."""
    if len(ribbons) == 1:
        return ribbons[0]
    tops, bottoms = (np.concatenate(part) for part in zip(*map(edges, ribbons), strict=True))
    quad = frame(np.concatenate([tops, bottoms]), heading([from_edges(tops, bottoms)]))
    if size(quad)[1] < 1.3 * max(size(ribbon)[1] for ribbon in ribbons):
        return quad
    return from_edges(tops, bottoms, 8)


def rungs(ribbon: Array, fractions: Array) -> Array:
    """(n, 2, 2): a ribbon's top and bottom point at each of these fractions of its length."""
    top, bottom = edges(ribbon)
    if len(top) == 2:
        ends = np.array([[top[0], bottom[0]], [top[1], bottom[1]]], float)
        return np.asarray(ends[0] + fractions[:, None, None] * (ends[1] - ends[0]))
    stations = arc_lengths((top + bottom) / 2)
    columns = [np.interp(fractions * stations[-1], stations, v) for v in np.hstack([top, bottom]).T]
    return np.stack(columns, 1).reshape(-1, 2, 2)


def slices(ribbon: Array, cuts: Array) -> Array:
    """(n - 1, 4, 2): the quadrilaterals between n fractions of a ribbon's length."""
    across = rungs(ribbon, cuts)
    return np.concatenate([across[:-1, :1], across[1:], across[:-1, 1:]], 1)


def section(ribbon: Array, start: float, stop: float) -> Array:
    """The ribbon between two fractions of another's length."""
    count = max(2, math.ceil(len(ribbon) / 2 * (stop - start)))
    across = rungs(ribbon, np.linspace(start, stop, count))
    return from_edges(across[:, 0], across[:, 1])


def turned(ribbon: Array, quarters: int) -> Array:
    """The same outline for text that runs `quarters` right angles further clockwise."""
    if quarters % 2:
        return np.roll(ribbon if len(ribbon) == 4 else enclosing_quad(ribbon), -quarters, axis=0)
    return np.roll(ribbon, -(quarters // 2) * (len(ribbon) // 2), axis=0)


def padded(ribbon: Array, left: float, top: float, right: float, bottom: float) -> Array:
    """Move each side outwards by this share of the ribbon's height."""
    upper, lower = edges(ribbon.astype(np.float32))
    down, height = lower - upper, size(ribbon)[1]
    upper, lower = upper - top * down, lower + bottom * down
    for edge in (upper, lower):
        for end, inner, share in ((0, 1, left), (-1, -2, right)):
            outward = edge[end] - edge[inner]
            edge[end] += outward * (share * height / (math.hypot(*outward.tolist()) + 1e-6))
    return from_edges(upper, lower)


def resize(image: Array, width: int, height: int) -> Array:
    """Resize without aliasing: average where an axis shrinks, interpolate where it grows."""
    image = _halved(image, 2 * width, 2 * height)
    smaller = (min(width, image.shape[1]), min(height, image.shape[0]))
    if smaller != image.shape[1::-1]:
        image = cv2.resize(image, smaller, interpolation=cv2.INTER_AREA)
    if smaller != (width, height):
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC)
    return image


def shrunk(image: Array, width: int, height: int) -> Array:
    """Several times as fast as `resize`, with a little aliasing. For what has pixels to spare."""
    image = _halved(image, width, height)
    return image if image.shape[1::-1] == (width, height) else cv2.resize(image, (width, height))


def _halved(image: Array, width: int, height: int) -> Array:
    """As often as leaves at least this size. OpenCV has a fast path for halving."""
    while image.shape[1] >= 2 * width and len(image) >= 2 * height:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image


def cut_out(image: Array, points: Array, margin: float, scale: float = 1) -> tuple[Array, Array]:
    """The part of an image round some points, shrunk by `scale`, and the points within it."""
    limit = np.array(image.shape[1::-1])
    low = np.clip(np.floor(points.min(0) - margin), 0, limit - 1).astype(int)
    high = np.clip(np.ceil(points.max(0) + margin), low + 1, limit).astype(int)
    target = np.maximum(np.rint((high - low) * min(scale, 1)), 1).astype(int)
    part = shrunk(image[low[1] : high[1], low[0] : high[0]], *target.tolist())
    return part, ((points - low) * target / (high - low)).astype(np.float32)


def straighten(image: Array, polygon: Array, max_height: int | None = None) -> Array:
    """Cut a word out along its centre line, as an upright rectangle."""
    ribbon = as_ribbon(polygon)
    length, height = size(ribbon)
    scale = min(1, _MAX_CROP_SIDE / max(length, height, 1), (max_height or np.inf) / max(height, 1))
    columns, rows = max(round(length * scale), 1), max(round(height * scale), 1)
    part, ribbon = cut_out(image, ribbon, 2, scale)
    options: dict[str, Any] = {"borderMode": cv2.BORDER_REPLICATE}
    if len(ribbon) == 4 and cv2.isContourConvex(ribbon):
        matrix = cv2.getPerspectiveTransform(rectangle(0, 0, columns, rows) - 0.5, ribbon - 0.5)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(part, matrix, (columns, rows), flags=flags, **options)
    top, bottom = edges(ribbon)
    stations = arc_lengths((top + bottom) / 2)
    steps = (np.arange(columns) + 0.5) / columns * stations[-1]
    upper, lower = (
        np.stack([np.interp(steps, stations, axis) for axis in edge.T], 1) for edge in (top, bottom)
    )
    depth = ((np.arange(rows) + 0.5) / rows)[:, None, None]
    grid = (upper + depth * (lower - upper) - 0.5).astype(np.float32)
    return cv2.remap(part, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, **options)


def as_stored(points: Array, tag: int, width: int, height: int) -> Array:
    """Undo an EXIF orientation, for points in the upright picture of this size."""
    points = points.astype(float)
    if tag in (2, 3, 6, 7):
        points[:, 0] = width - points[:, 0]
    if tag in (3, 4, 7, 8):
        points[:, 1] = height - points[:, 1]
    return points[:, ::-1] if tag in (5, 6, 7, 8) else points
