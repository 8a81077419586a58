"""Run a network over a picture of any size."""

from itertools import pairwise, product

import numpy as np

from textkit.images import Array
from textkit.runtime.runners import Runner, run_jobs

_TILE = 1152  # pixels


def run_in_tiles(runner: Runner, canvas: Array, stride: int, context: int) -> dict[str, Array]:
    """The (channels, h, w) maps of a picture whose sides are multiples of 32.

    Each tile has `context` pixels round it. They are joined as maps, so no word is cut at a seam.
    """
    if max(canvas.shape) <= _TILE + 2 * context:
        return {name: value[0] for name, value in runner(images=canvas[None]).items()}

    def cells(pixels: slice, origin: int = 0) -> slice:
        return slice((pixels.start - origin) // stride, (pixels.stop - origin) // stride)

    shape, maps = [side // stride for side in canvas.shape[:2]], dict[str, Array]()
    tiles = list(product(*(_spans(side, context) for side in canvas.shape[:2])))
    parts = [canvas[None, rows, columns] for (rows, _), (columns, _) in tiles]
    seen = run_jobs(runner, lambda own, part: own(images=np.ascontiguousarray(part)), parts)
    for ((rows, own_rows), (columns, own_columns)), outputs in zip(tiles, seen, strict=True):
        for name, (tile,) in outputs.items():
            if name not in maps:
                maps[name] = np.empty((len(tile), *shape), np.float32)
            kept = tile[:, cells(own_rows, rows.start), cells(own_columns, columns.start)]
            maps[name][:, cells(own_rows), cells(own_columns)] = kept
    return maps


def framed(pixels: Array, is_whole: bool) -> tuple[Array, Array]:
    """Pad to multiples of 32 with the border's colour, and leave room round a tight crop.

    The x, y margin comes second.
    """
    size = np.array(pixels.shape[:2])
    least = size + np.where(size < 320, 32 * is_whole, 0)
    padded = least + -least % 32
    if (padded == size).all():
        return np.ascontiguousarray(pixels), np.zeros(2, np.float32)
    top, left = (padded - size) // 2
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    canvas = np.empty((*padded, 3), np.uint8)
    ground = np.median(border[:: 1 + len(border) // 256], axis=0)
    canvas[:] = np.tile(ground, (padded[1], 1))
    canvas[top : top + size[0], left : left + size[1]] = pixels
    return canvas, np.array([left, top], np.float32)


def _spans(length: int, context: int) -> list[tuple[slice, slice]]:
    """Along one side: the pixels that each tile sees, and those that it answers for."""
    count = -(-max(length - 2 * context, 1) // _TILE)
    cuts = [round(length * index / count / 32) * 32 for index in range(count + 1)]
    return [
        (slice(max(start - context, 0), min(stop + context, length)), slice(start, stop))
        for start, stop in pairwise(cuts)
    ]
