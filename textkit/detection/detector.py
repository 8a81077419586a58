"""Find the words and the lines in a picture of any size."""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from textkit import geometry
from textkit.detection.decode import STRIDE, decode
from textkit.detection.lines import decode_lines
from textkit.detection.nms import merge_scales
from textkit.detection.spec import DetectionSpec
from textkit.images import Array, Source, load_image
from textkit.results import Region
from textkit.runtime.runners import Runner
from textkit.runtime.stage import Stage

_TILE, _CONTEXT = 1152, 96  # a large picture is run in tiles, each with this much round it
_STEP = 3  # from one scale to the next
_HANDOVER = 26  # a word this high at one scale is too large for the scale before it
_LONG = 8  # in heights
_SMALL = 400_000  # pictures with fewer pixels are enlarged, as their text tends to be tiny


class Detector(Stage[DetectionSpec]):
    """Finds text. Get one from `Detector.load()`."""

    spec_type, shipped = DetectionSpec, "dca_east_small"

    def __init__(self, spec: DetectionSpec, runner: Runner) -> None:
        super().__init__(spec, runner)
        self.thresholds = spec.decoding

    def __call__(
        self, image: Source, *, bgr: bool = False, candidates: bool = False
    ) -> list[Region]:
        """The words' regions. Which way up each is, only reading it can tell.

        `candidates` adds less certain ones, for a caller that will read and vet them.
        """
        return self.find(load_image(image, bgr=bgr), candidates)[0]

    def find(self, pixels: Array, candidates: bool = True) -> tuple[list[Region], list[Region]]:
        """The words of an RGB array, and its lines if the model has a map of them."""
        size, limits = np.array(pixels.shape[1::-1], np.float32), self.thresholds
        found: tuple[list[Region], list[Region]] = [], []
        for index, level in enumerate(levels(pixels)):
            maps, margin = self.maps(level)
            words = decode(maps["logits"], maps["offsets"], limits, candidates)
            words = words if limits.baseline else list(map(_heightened, words))
            lines = decode_lines(maps["lines"], limits) if "lines" in maps else []
            scale = size / np.array(level.shape[1::-1], np.float32)
            for regions, new in zip(found, (words, lines), strict=True):
                new = [r for r in new if not index or r.thickness >= _HANDOVER]
                new = [Region(((r.polygon - margin) * scale).clip(0, size), r.score) for r in new]
                new = [region for region in new if geometry.signed_area(region.polygon) > 4]
                regions[:] = merge_scales(regions, new, limits.overlap)
        return found

    def maps(self, pixels: Array) -> tuple[dict[str, Array], Array]:
        """The network's outputs, and the x, y margin that was put round the picture.

        Tiles are joined as maps, so that no word is cut at a seam.
        """
        canvas, margin = _framed(pixels)
        cells, maps = (len(canvas) // STRIDE, canvas.shape[1] // STRIDE), dict[str, Array]()
        for (rows, keep_rows), (columns, keep_columns) in product(*map(_spans, canvas.shape[:2])):
            outputs = self.runner(images=np.ascontiguousarray(canvas[None, rows, columns]))
            for name, (tile,) in outputs.items():
                if name not in maps:
                    maps[name] = np.empty((len(tile), *cells), np.float32)
                target = maps[name][:, _in_cells(rows), _in_cells(columns)]
                target[:, keep_rows, keep_columns] = tile[:, keep_rows, keep_columns]
        return maps, margin


def levels(pixels: Array) -> Iterator[Array]:
    """The picture at ever smaller scales, so that each word is of a learnt size in one of them."""
    height, width = pixels.shape[:2]
    scale = float(np.clip((_SMALL / (height * width)) ** 0.5, 1, 2))
    yield geometry.resize(pixels, round(width * scale), round(height * scale))
    while min(height, width) * (scale := scale / _STEP) >= _HANDOVER:
        pixels = geometry.resize(pixels, round(width * scale), round(height * scale))
        yield pixels


def _framed(pixels: Array) -> tuple[Array, Array]:
    """Pad to multiples of 32 with the border's colour, and leave room round a tight crop."""
    size = np.array(pixels.shape[:2])
    padded = -(-(size + np.where(size < 320, 32, 0)) // 32) * 32
    top, left = (padded - size) // 2
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    canvas = np.empty((*padded, 3), np.uint8)
    canvas[:] = np.tile(np.median(border[:: 1 + len(border) // 256], axis=0), (padded[1], 1))
    canvas[top : top + size[0], left : left + size[1]] = pixels
    return canvas, np.array([left, top], np.float32)


def _spans(length: int) -> list[tuple[slice, slice]]:
    """Along one side: each tile's pixels, and the cells of its output that are kept."""
    count = -(-max(length - 2 * _CONTEXT, 1) // _TILE)
    cuts = [round(length * index / count / 32) * 32 for index in range(count + 1)]
    spans = []
    for start, stop in pairwise(cuts):
        seen = slice(max(start - _CONTEXT, 0), min(stop + _CONTEXT, length))
        spans.append((seen, _in_cells(slice(start - seen.start, stop - seen.start))))
    return spans


def _in_cells(pixels: slice) -> slice:
    return slice(pixels.start // STRIDE, pixels.stop // STRIDE)


def _heightened(region: Region) -> Region:
    """The ends of a long word, which give its corners, cannot see the descenders in its middle."""
    length, height = geometry.size(region.polygon)
    if len(region.polygon) > 4 or length <= _LONG * height:
        return region
    return Region(geometry.padded(region.polygon, 0, 0.08, 0, 0.14), region.score)
