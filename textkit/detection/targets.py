"""What the detector should say at each cell of a labelled picture."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from textkit import geometry
from textkit.data.lines import lines_of, words_of
from textkit.data.samples import Annotation
from textkit.detection.ends import STRIDE
from textkit.detection.lines import shape_code
from textkit.images import Array

INSIDE, END, TAIL, OFFSETS, SHORT_SIDE, COUNTED = 0, 1, 2, slice(3, 7), 7, 8
ON_LINE, LINE_SHAPE, LINE_COUNTED = 9, slice(10, 13), 13
# Any text, and thick text: a weight that favours short words, or -1 where either answer will do.
PROPOSED, CHANNELS = slice(14, 16), 16
_THICK, _THICKEST = (16, 22), 110  # pixels; what is thicker still is found at a coarser level
END_BAND = 0.6  # of the short side
NARROWEST = 0.45  # of its height: a lone I or 1 is widened to this, or it is too thin to be found
# Which end is the head is a matter of geometry, since a blurred word does not show which way up
# it is. Head and tail swap where a word is square to this, at a slope that few words have.
FORWARD = np.array([0.866, 0.5])


def oriented(word: Annotation) -> Array:
    """A word's ribbon, running along its line of letters, and rightwards or downwards."""
    ribbon = geometry.as_ribbon(word.polygon)
    length, height = geometry.size(ribbon)
    if height > 1.5 * length and len(word.text) > 2:  # letters stacked one above the other
        ribbon = geometry.turned(ribbon, 1)
    elif 0 < length < NARROWEST * height and word.text:
        wider = (NARROWEST - length / height) / 2
        ribbon = geometry.padded(ribbon, wider, 0, wider, 0)
    return ribbon if geometry.direction(ribbon) @ FORWARD >= 0 else geometry.turned(ribbon, 2)


def encode(
    labels: Sequence[Annotation], height: int, width: int, shrink: float, outlines: bool = True
) -> Array:
    """(height / 4, width / 4, CHANNELS) targets, from labels of words or of lines.

    `shrink` is the share of the short side cut off. Without `outlines`, only proposals are marked.
    """
    maps = np.zeros((height // STRIDE, width // STRIDE, CHANNELS), np.float32)
    levels = (words_of, COUNTED, _mark_word), (lines_of, LINE_COUNTED, _mark_line)
    for select, counted, mark in levels if outlines else ():
        maps[..., counted] = 1
        for label in sorted(select(labels), key=lambda label: not label.ignored):
            if label.ignored:
                rows, columns, _ = _cells_in(label.polygon, maps)
                maps[rows, columns, counted] = 0
            else:
                mark(maps, oriented(label), shrink)
    maps[..., PROPOSED] = _proposals(labels, maps.shape[:2])
    return maps


def _proposals(labels: Sequence[Annotation], shape: tuple[int, ...]) -> Array:
    marks = np.zeros((*shape, 2), np.float32)
    for label in sorted(labels, key=lambda label: not label.ignored):
        short, long = sorted(cv2.minAreaRect(label.polygon.astype(np.float32))[1])
        short = geometry.size(oriented(label))[1] if len(label.polygon) > 4 else short
        weight = min(max(2000 / ((short + 12) * (long + 12)), 0.4), 2.5)
        weight = -1 if label.ignored or short > _THICKEST else weight
        thick = 0 if short < _THICK[0] else -1 if short < _THICK[1] else weight
        # Drawn with its border, so that the thinnest word has a cell.
        cv2.fillPoly(marks, [(label.polygon // STRIDE).astype(np.int32)], (weight, thick))
    return marks


def _inset(length: float, height: float, shrink: float) -> float:
    """In heights. The core stays a cell thick, so that thin text cannot fall between the cells."""
    short = max(min(length, height), 1)
    return min(shrink * short, (short - STRIDE - 0.2) / 2) / max(height, 1)


def _mark_line(maps: Array, ribbon: Array, shrink: float) -> None:
    length, height = geometry.size(ribbon)
    core = geometry.padded(ribbon, *[-_inset(length, height, shrink)] * 4)
    rows, columns, centres = _cells_in(core, maps)
    top, bottom = geometry.edges(ribbon)
    middle, heights = (top + bottom) / 2, np.linalg.norm(bottom - top, axis=1).clip(1)
    relative, spans = centres[:, None] - middle[:-1], np.diff(middle, axis=0)
    shares = ((relative * spans).sum(2) / ((spans * spans).sum(1) + 1e-9)).clip(0, 1)
    offsets = shares[..., None] * spans - relative  # (cells, segments, 2), to the centre line
    nearest = np.arange(len(centres)), (offsets * offsets).sum(2).argmin(1)
    local = np.interp(nearest[1] + shares[nearest], np.arange(len(heights)), heights)
    maps[rows, columns, ON_LINE] = maps[rows, columns, LINE_COUNTED] = 1
    maps[rows, columns, LINE_SHAPE] = shape_code(offsets[nearest], local)


def _mark_word(maps: Array, ribbon: Array, shrink: float) -> None:
    length, height = geometry.size(ribbon)
    short, inset = max(min(length, height), 1), _inset(length, height, shrink)
    rows, columns, centres = _cells_in(geometry.padded(ribbon, *[-inset] * 4), maps)
    top, bottom = geometry.edges(ribbon)
    ends = np.array([[top[0], bottom[0]], [top[-1], bottom[-1]]])  # (head and tail, 2, 2)
    relative, span = centres[:, None] - ends[:, 0], ends[:, 1] - ends[:, 0]
    nearest = ((relative * span).sum(2) / ((span * span).sum(1) + 1e-9)).clip(0, 1)
    distances = np.hypot(*(relative - nearest[..., None] * span).T).T  # from each end's edge
    is_tail = distances.argmin(1)
    on_end = distances.min(1) < max(END_BAND * short, inset * height + STRIDE + 0.5)
    maps[rows, columns, INSIDE] = maps[rows, columns, COUNTED] = 1
    maps[rows, columns, END] = on_end
    maps[rows, columns, TAIL] = is_tail * on_end
    maps[rows, columns, OFFSETS] = (ends[is_tail] - centres[:, None]).reshape(-1, 4)
    maps[rows, columns, SHORT_SIDE] = short


def _cells_in(polygon: Array, maps: Array) -> tuple[Array, Array, Array]:
    """The rows, the columns and the x, y centres of the cells whose centres a polygon holds."""
    low = np.maximum(polygon.min(0) // STRIDE, 0).astype(int)
    high = np.minimum(polygon.max(0) // STRIDE + 1, maps.shape[1::-1]).astype(int)
    x, y = ((np.arange(low[axis], high[axis]) + 0.5) * STRIDE for axis in (0, 1))
    rows, columns = shapely.contains_xy(shapely.polygons(polygon), x, y[:, None]).nonzero()
    return rows + low[1], columns + low[0], np.stack([x[columns], y[rows]], 1)
