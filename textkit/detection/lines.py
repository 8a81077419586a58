"""From the detector's line map to the outlines of lines."""

import cv2
import numpy as np

from textkit import geometry
from textkit.detection.ends import STRIDE, sigmoid
from textkit.detection.spec import Thresholds
from textkit.images import Array
from textkit.results import Region

_USUAL = 24  # pixels; with these units, all of the map's channels span about the same range
_PER_HEIGHT, _PER_LOG = 16, 6
_POINTS = 8  # along each edge of a bent line


def shape_code(offsets: Array, heights: Array) -> Array:
    """(N, 3): what cells say of the (N, 2) way to their line's centre, and of its (N,) height."""
    ways = _PER_HEIGHT * offsets / heights[:, None]
    return np.column_stack([ways, _PER_LOG * np.log(heights / _USUAL)])


def decode_lines(maps: Array, limits: Thresholds) -> list[Region]:
    """A (4, h, w) line map to regions, in the pixels that the network saw."""
    mask = sigmoid(maps[0]) > limits.on_line
    if not mask.any():
        return []
    _, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=8)
    rows, columns = np.nonzero(mask)
    order = np.argsort(labels[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    cells = maps[:, rows, columns].T.astype(float)
    probs, heights = sigmoid(cells[:, 0]), _USUAL * np.exp(cells[:, 3] / _PER_LOG)
    centres = (np.stack([columns, rows], 1) + 0.5) * STRIDE
    centres += cells[:, 1:3] * heights[:, None] / _PER_HEIGHT
    cuts = np.flatnonzero(np.diff(labels[rows, columns])) + 1
    found = []
    for points, sizes, weights in zip(
        *(np.split(a, cuts) for a in (centres, heights, probs)), strict=True
    ):
        if weights.size and (score := float(weights.mean())) >= limits.line:
            ribbon = _ribbon(points, sizes, limits.shrink)
            found += [] if ribbon is None else [Region(ribbon, score)]
    return found


def _ribbon(points: Array, heights: Array, shrink: float) -> Array | None:
    """The outline round cells' votes for a centre line, if a gentle curve runs through them."""
    height, middle = float(heights.mean()), points.mean(0)
    if len(points) * STRIDE**2 < 0.04 * height**2:  # a speck, too small to be one character's core
        return None
    x, y = (points - middle).T
    is_short = max(np.ptp(x), np.ptp(y)) < 0.6 * height  # and so shows no direction
    angle = 0.0 if is_short else np.arctan2(2 * x @ y, x @ x - y @ y) / 2
    angle += np.pi * (angle < -np.pi / 3)  # rightwards or downwards, as words run
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    along, across = axes @ (x, y)
    span, reach = np.ptp(along), shrink * height + STRIDE / 2
    stations = np.linspace(along.min() - reach, along.max() + reach, _POINTS)
    line, sizes = np.zeros(_POINTS), np.full(_POINTS, height)
    if span > 2 * height:
        scale, powers = 2 / span, np.arange(4 if span > 8 * height else 3)
        known, wanted = ((scale * values[:, None]) ** powers for values in (along, stations))
        fit = np.linalg.lstsq(known, across, rcond=None)[0]
        if np.std(known @ fit - across) > 0.25 * height:
            return None
        line = wanted @ fit
        growth = along @ heights / (along @ along)
        if abs(growth) * span > 0.25 * height:  # less is mostly where the tall letters are
            sizes = (height + growth * stations).clip(0.5 * height)
    if np.ptp(line) < 0.18 * height:
        stations, line, sizes = stations[[0, -1]], np.zeros(2), sizes[[0, -1]]
    slope = np.gradient(line, stations)
    down = np.stack([-slope, np.ones_like(slope)], 1) * (sizes / 2 / np.hypot(slope, 1))[:, None]
    centre = np.stack([stations, line], 1)
    return geometry.from_edges(*((centre + side * down) @ axes + middle for side in (-1, 1)))
