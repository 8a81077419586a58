"""The windows of a picture that are worth a search, by the proposal network's map."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from textkit import geometry
from textkit.detection.ends import sigmoid
from textkit.detection.tiling import run_in_tiles
from textkit.images import Array
from textkit.runtime.runners import Runner

type Window = tuple[slice, slice]  # rows and columns

CELL = 16  # a proposal's side, in the picture's own pixels
GRID = 32  # windows start and end on multiples of this many pixels
_OVERHEAD = 14  # what one more run of the network costs, in squares of that grid
_ROOM = 14, 28  # pixels above and below a proposed cell, and beside it
_AROUND = 0.3, 0.1, 0.3, 0.1  # of a known word, in heights
_PLAIN = 0.9  # a probability that text of a size for this scale reaches
_MOST = 0.8  # beyond this share of the picture, one window takes the whole
_LIKELY, _SPARE = 0.3, 60  # a probability that is always followed up; and squares for the rest


def whole(pixels: Array) -> Window:
    return slice(0, len(pixels)), slice(0, pixels.shape[1])


def propose(
    runner: Runner,
    pixels: Array,
    least: float,
    thick_only: bool,
    context: int,
    known: Sequence[Array] = (),
) -> list[Window]:
    """`context` is how many more squares of the grid go round each. `known` are found words."""
    height, width = pixels.shape[:2]
    half = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    down, across = (-side % GRID for side in half.shape[:2])
    canvas = cv2.copyMakeBorder(half, 0, down, 0, across, cv2.BORDER_REPLICATE)
    logits = run_in_tiles(runner, canvas, CELL // 2, GRID)["proposals"]
    probs = sigmoid(logits[int(thick_only), : -(-height // CELL), : -(-width // CELL)])
    return windows(_without(probs, known), least, height, width, context)


def _without(probs: Array, words: Sequence[Array]) -> Array:
    """With no proposal on a larger scale's words, whose letters give faint ones.

    One with a plain proposal on it stays, as from afar a paragraph or a page can pass for a word.
    """
    kept = probs.copy()
    for outline in words:
        cells = (geometry.padded(outline, *_AROUND) // CELL).astype(np.int32)
        inside = cv2.fillPoly(np.zeros(probs.shape, np.uint8), [cells], 1).astype(bool)
        if probs[inside].max(initial=0) < _PLAIN:
            kept[inside] = 0
    return kept


def windows(probs: Array, least: float, height: int, width: int, context: int = 0) -> list[Window]:
    """Rows and columns that hold the likely cells of a map, with room round them. None overlap.

    A large photo has faint proposals all over its textures, so those have a budget of pixels.
    """
    found = _round(probs >= max(_LIKELY, least), height, width)
    budget = _SPARE + 1.5 * _areas(found).sum()
    for threshold in np.geomspace(max(least, 0.01), _LIKELY, 4)[:-1] if least < _LIKELY else ():
        if _areas(wider := _round(probs >= threshold, height, width)).sum() <= budget:
            found = wider
            break
    if context:
        wider = found + context * np.array([-1, -1, 1, 1])
        found = _merged(wider.clip(0, np.tile([-(-width // GRID), -(-height // GRID)], 2)))
    if (_areas(found) + _OVERHEAD).sum() > _MOST * height * width / GRID**2:
        return [(slice(0, height), slice(0, width))]
    return [
        (slice(top, min(bottom, height)), slice(left, min(right, width)))
        for left, top, right, bottom in (GRID * found).tolist()
    ]


def _round(proposed: Array, height: int, width: int) -> Array:
    """(N, 4) boxes, in squares of the grid, that hold every cell of a mask."""
    rows, columns = -(-height // GRID), -(-width // GRID)
    y, x = np.nonzero(proposed)
    grid = np.zeros((rows, columns), np.uint8)
    # A word's ends may lie well outside the cells that show it.
    for down, across in product(*((-room, 0, room) for room in _ROOM)):
        row = ((y + 0.5) * height / len(proposed) + down) // GRID
        column = ((x + 0.5) * width / proposed.shape[1] + across) // GRID
        grid[row.clip(0, rows - 1).astype(int), column.clip(0, columns - 1).astype(int)] = 1
    boxes = cv2.connectedComponentsWithStats(grid, connectivity=8)[2][1:, :4]
    return _merged(np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]))


def _merged(boxes: Array) -> Array:
    """Join (N, 4) boxes that overlap, or that cost less as one."""
    index = 0
    while index < len(boxes):
        box = boxes[index]
        lowest, highest = np.minimum(boxes, box), np.maximum(boxes, box)
        joined = np.hstack([lowest[:, :2], highest[:, 2:]])
        overlaps = ((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2])).all(1)
        joins = overlaps | (_areas(joined) <= _areas(boxes) + _areas(box) + _OVERHEAD)
        joins[index] = False
        if joins.any():
            other = int(joins.argmax())
            boxes[index] = joined[other]
            boxes, index = np.delete(boxes, other, 0), index - (other < index)
        else:
            index += 1
    return boxes


def _areas(boxes: Array) -> Array:
    return np.asarray((boxes[..., 2:] - boxes[..., :2]).prod(-1))
