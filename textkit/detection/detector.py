"""Find the words and the lines in a picture of any size."""

from collections.abc import Iterator
from itertools import pairwise, product

import cv2
import numpy as np

from textkit import geometry
from textkit.detection.decode import decode
from textkit.detection.ends import STRIDE, sigmoid
from textkit.detection.lines import decode_lines
from textkit.detection.nms import merge_scales
from textkit.detection.proposals import windows
from textkit.detection.spec import DetectionSpec
from textkit.images import Array, Source, load_image
from textkit.results import Region
from textkit.runtime.runners import Runner
from textkit.runtime.stage import Stage

_TILE, _CONTEXT = 1152, 96  # a large picture is run in tiles, each with this much round it
_STEP = 3  # from one scale to the next
_MIN_COARSE_HEIGHT = 26  # a word this high at one scale is too large for the scale before it
_MIN_SIDE = 36  # under three times this, a level holds no word that is too large for it
_LONG = 8  # in heights
_SMALL = 400_000  # pictures with fewer pixels are enlarged, as their text tends to be tiny
_SEARCHED_WHOLE = 500_000  # pixels: on so few, proposals save little

# A level, the corner of the part of it that was run, the maps, and the margin round that part.
_Pass = tuple[Array, tuple[int, int], dict[str, Array], Array]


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
        finest, *coarser = levels(pixels)
        passes = [(level, (0, 0), *self.maps(level)) for level in coarser]
        first = [
            (finest, (columns.start, rows.start), *self.maps(finest[rows, columns], is_whole))
            for rows, columns, is_whole in self._windows(finest, passes)
        ]
        found: tuple[list[Region], list[Region]] = [], []
        for level, corner, maps, margin in first + passes:
            words = decode(maps["logits"], maps["offsets"], limits, candidates)
            words = words if limits.baseline else list(map(_heightened, words))
            lines = decode_lines(maps["lines"], limits) if "lines" in maps else []
            scale = size / np.array(level.shape[1::-1], np.float32)
            shift = np.array(corner, np.float32) - margin
            for regions, new in zip(found, (words, lines), strict=True):
                new = [r for r in new if level is finest or r.thickness >= _MIN_COARSE_HEIGHT]
                new = [Region(((r.polygon + shift) * scale).clip(0, size), r.score) for r in new]
                new = [region for region in new if geometry.signed_area(region.polygon) > 4]
                is_first = level is finest
                regions[:] = (
                    regions + new if is_first else merge_scales(regions, new, limits.overlap)
                )
        return found

    def _windows(self, finest: Array, passes: list[_Pass]) -> list[tuple[slice, slice, bool]]:
        """The parts of the finest level in which the next one proposes text."""
        height, width = finest.shape[:2]
        if not passes or "proposals" not in passes[0][2] or height * width <= _SEARCHED_WHOLE:
            return [(slice(0, height), slice(0, width), True)]
        level, _, maps, margin = passes[0]
        logits = within(maps["proposals"], margin, level)[0]
        found = windows(sigmoid(logits), self.thresholds.proposal, height, width)
        return [(rows, columns, False) for rows, columns in found]

    def maps(self, pixels: Array, is_whole: bool = True) -> tuple[dict[str, Array], Array]:
        """The network's outputs, and the x, y margin that was put round the picture.

        Tiles are joined as maps, so that no word is cut at a seam.
        """
        canvas, margin = _framed(pixels, is_whole)
        if max(canvas.shape) <= _TILE + 2 * _CONTEXT:
            return {
                name: value[0] for name, value in self.runner(images=canvas[None]).items()
            }, margin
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
    pixels = geometry.resize(pixels, round(width * scale), round(height * scale))
    yield pixels
    while min(pixels.shape[:2]) >= _STEP * _MIN_SIDE:
        # A whole factor takes OpenCV's fast path.
        pixels = cv2.resize(pixels, None, fx=1 / _STEP, fy=1 / _STEP, interpolation=cv2.INTER_AREA)
        yield pixels


def within(maps: Array, margin: Array, pixels: Array) -> Array:
    """(channels, h, w) maps, less the margin that was put round the picture."""
    left, top = (margin // STRIDE).astype(int)
    rows, columns = (-(-side // STRIDE) for side in pixels.shape[:2])
    return maps[:, top : top + rows, left : left + columns]


def _framed(pixels: Array, is_whole: bool) -> tuple[Array, Array]:
    """Pad to multiples of 32 with the border's colour, and leave room round a tight crop."""
    size = np.array(pixels.shape[:2])
    padded = -(-(size + np.where(size < 320, 32 * is_whole, 0)) // 32) * 32
    if (padded == size).all():
        return np.ascontiguousarray(pixels), np.zeros(2, np.float32)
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
