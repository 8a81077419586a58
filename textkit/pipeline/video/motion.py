"""Follow a word's outline from frame to frame, and tell whether it still looks the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from textkit import geometry
from textkit.images import Array
from textkit.pipeline.video.keyframes import GreyFrame

_ROWS, _CELL, _MOST_CELLS = 16, 8, 24  # a template's height; the width of a cell, about a letter
_SLACK = 2  # template pixels by which each cell may shift
_SAME_PIXELS = 10  # grey levels
SHOWING = 0.5  # the difference from its template within which a word is still there
_CLOSE, _UNLIKE = 0.03, 1.0  # and at its old place: it has not moved; it has
# Of the flow's pyramid. Coarse levels catch fast motion, but mistake the lines of a page.
_FEW_LEVELS, _MANY_LEVELS = 2, 4
_ALONG = np.array([0.15, 0.5, 0.85])  # the points of a word that are followed
_SHORTEST = 16  # pixels between the outer two, below which they tell nothing of its size


@dataclass(frozen=True)
class Template:
    """How a word looked in one frame."""

    pixels: Array  # straightened, with mean 0 and deviation 1
    box: tuple[slice, slice]
    raw: Array  # the frame's own pixels in that box

    @classmethod
    def of(cls, frame: GreyFrame, quad: Array) -> Template:
        length, height = geometry.size(quad)
        cells = int(np.clip(round(length / max(height, 1) * _ROWS / _CELL), 1, _MOST_CELLS))
        pixels = _straightened(frame, quad, cells * _CELL)[_SLACK:-_SLACK, _SLACK:-_SLACK]
        x, y, width, height = cv2.boundingRect((quad * frame.scale).clip(0).astype(np.float32))
        box = np.s_[y : y + height, x : x + width]
        return cls(pixels, box, frame.pixels[box].copy())

    def is_untouched_in(self, frame: GreyFrame) -> bool:
        now = frame.pixels[self.box]
        is_comparable = now.size and now.shape == self.raw.shape
        return bool(is_comparable and cv2.norm(now, self.raw, cv2.NORM_INF) <= _SAME_PIXELS)

    def difference(self, frame: GreyFrame, quad: Array) -> float:
        """The mean squared error of the cell that fits worst, so that one changed digit shows.

        It is about 2 between unrelated pictures.
        """
        now = _straightened(frame, quad, self.pixels.shape[1])
        errors = np.square(sliding_window_view(now, self.pixels.shape) - self.pixels).sum(2)
        cells = errors.reshape(-1, errors.shape[-1] // _CELL, _CELL).sum(2)
        return float(cells.min(0).max()) / (_ROWS * _CELL)


class Location(NamedTuple):
    quad: Array
    difference: float  # from its template; 0 if not a pixel has changed


def locate(
    frames: Sequence[GreyFrame], quads: Sequence[Array], templates: Sequence[Template]
) -> list[Location]:
    """Where the first frame's words are in the last.

    Each either stays, as a subtitle does, or goes with the optical flow round it. That is taken
    frame by frame: over a longer step, it would slip from one line of a page to the next.
    """
    frame = frames[-1]
    found = [
        Location(quad, 0 if template.is_untouched_in(frame) else template.difference(frame, quad))
        for quad, template in zip(quads, templates, strict=True)
    ]
    for index, place in _followed(frames, quads, templates, found, _CLOSE, _FEW_LEVELS):
        if place.difference < found[index].difference or found[index].difference > _UNLIKE:
            found[index] = place
    taken = np.array([place.quad.mean(0) for place in found if place.difference <= SHOWING])
    for index, place in _followed(frames, quads, templates, found, SHOWING, _MANY_LEVELS):
        # The same word may stand in another line too.
        apart = np.abs(taken.reshape(-1, 2) - place.quad.mean(0)).max(1).min(initial=np.inf)
        if place.difference < SHOWING and apart > geometry.size(place.quad)[1] / 2:
            found[index] = place
    return found


def last_showing(
    frames: Sequence[GreyFrame],
    quads: Sequence[Array],
    templates: Sequence[Template],
    absent: Sequence[float],
) -> list[GreyFrame]:
    """For each word of the first frame, the last frame in a row that shows it.

    Each frame is compared with the one before it, as what lies behind a subtitle keeps changing.
    `absent` is each one's difference in a frame without it. Half of that is too much.
    """
    latest = list(templates)
    limits = [min(difference / 2, 0.8) for difference in absent]
    last, positions = [frames[0] for _ in quads], dict(enumerate(quads))
    for before, frame in pairwise(frames):
        found = locate([before, frame], list(positions.values()), [latest[i] for i in positions])
        positions = {
            i: at.quad for i, at in zip(positions, found, strict=True) if at.difference < limits[i]
        }
        for index, quad in positions.items():
            last[index], latest[index] = frame, Template.of(frame, quad)
    return last


def _followed(
    frames: Sequence[GreyFrame],
    quads: Sequence[Array],
    templates: Sequence[Template],
    found: Sequence[Location],
    enough: float,
    levels: int,
) -> list[tuple[int, Location]]:
    """Where the flow takes each word that is not yet located well enough, after its index."""
    chosen = [index for index, place in enumerate(found) if place.difference > enough]
    moved = np.array([quads[index] for index in chosen], np.float32)
    for before, after in pairwise(frames if chosen else ()):
        moved = _flowed(before, after, moved, levels)
    pairs = zip(chosen, moved, strict=True)
    return [(i, Location(quad, templates[i].difference(frames[-1], quad))) for i, quad in pairs]


def _flowed(before: GreyFrame, after: GreyFrame, quads: Array, levels: int) -> Array:
    """(words, 4, 2) outlines, moved as three points along each are. They grow and turn too."""
    (first, scale), (second, _) = before.small, after.small
    if first.shape != second.shape:
        return quads
    corners = (quads[..., 0] + 1j * quads[..., 1]) * scale  # points are complex numbers here
    start, end = corners[:, [0, 3]].mean(1, keepdims=True), corners[:, 1:3].mean(1, keepdims=True)
    old = (start + _ALONG * (end - start)).astype(np.complex64)  # (words, 3)
    points = old.view(np.float32).reshape(-1, 1, 2)
    flow = cv2.calcOpticalFlowPyrLK(
        first, second, points, points.copy(), winSize=(13, 13), maxLevel=levels
    )
    new = flow[0].reshape(-1, 6).view(np.complex64)
    span, shifts = old[:, 2:] - old[:, :1], new - old
    growth = (shifts[:, 2:] - shifts[:, :1]) / np.where(span == 0, 1, span)
    bend = np.abs(shifts[:, 1:2] - (shifts[:, :1] + shifts[:, 2:]) / 2)
    is_rigid = (np.abs(span) > _SHORTEST) & (bend < 0.5) & (np.abs(growth) < 0.1)
    shift = np.median(shifts.real, 1, keepdims=True) + 1j * np.median(shifts.imag, 1, keepdims=True)
    corners = (corners + shift + is_rigid * growth * (corners - old[:, 1:2])) / scale
    return np.stack([corners.real, corners.imag], -1).astype(np.float32)


def _straightened(frame: GreyFrame, quad: Array, columns: int) -> Array:
    """With `_SLACK` pixels more on each side."""
    # It is cut out at about its own size and then reduced, or large text would alias.
    factor = int(np.clip(round(geometry.size(quad)[1] * frame.scale / _ROWS), 1, 4))
    inner = geometry.rectangle(_SLACK, _SLACK, _SLACK + columns, _SLACK + _ROWS) * factor
    matrix = cv2.getPerspectiveTransform(inner - 0.5, (quad * frame.scale - 0.5).astype(np.float32))
    size = columns + 2 * _SLACK, _ROWS + 2 * _SLACK
    pixels = cv2.warpPerspective(
        frame.pixels, matrix, (size[0] * factor, size[1] * factor),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE,
    )  # fmt: skip
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    pixels = cv2.GaussianBlur(pixels, (3, 3), 0)
    mean, deviation = cv2.meanStdDev(pixels[_SLACK:-_SLACK, _SLACK:-_SLACK])
    return np.asarray((pixels - mean.item()) / max(deviation.item(), 2))
