"""Find the words and the lines in a picture of any size."""

import math
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import chain, groupby

import numpy as np

from textkit import geometry
from textkit.detection.decode import decode
from textkit.detection.ends import STRIDE
from textkit.detection.lines import decode_lines
from textkit.detection.nms import merge_scales
from textkit.detection.proposals import Window, propose, whole
from textkit.detection.spec import DetectionSpec
from textkit.detection.tiling import framed, run_in_tiles
from textkit.images import Array, Source, load_image
from textkit.results import Region
from textkit.runtime.runners import Runner, run_jobs
from textkit.runtime.stage import Stage

_CONTEXT = 96  # pixels round each tile of a large picture
_STEP = 3  # from one scale to the next
_MIN_COARSE_HEIGHT = 26  # a word this high at one scale is too large for the scale before it
_LARGE_WINDOW = 400_000  # pixels
_SURE = 0.98  # the score of a word that needs no search at a finer scale
_MIN_SIDE = 36  # under three times this, a level holds no word that is too large for it
_LONG = 8  # in heights
_SMALL = 400_000  # pictures with fewer pixels are enlarged, as their text tends to be tiny
# A picture, and a level of a larger one, with so few pixels: proposals would save little.
_WHOLE_PICTURE, _WHOLE_LEVEL = 500_000, 40_000
# Whatever fills a tight window is apt to pass for text. Where no recogniser will vet the words,
# windows are wider by so many squares of their grid.
_UNVETTED = 2


class Detector(Stage[DetectionSpec]):
    """Finds text. Get one from `Detector.load()`."""

    spec_type, shipped = DetectionSpec, "dca_east_small"
    has_large_maps = True

    def __init__(self, spec: DetectionSpec, runner: Runner, *parts: Runner) -> None:
        super().__init__(spec, runner, *parts)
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
        size = np.array(pixels.shape[1::-1], np.float32)
        most = _WHOLE_LEVEL if size.prod() > _WHOLE_PICTURE else _WHOLE_PICTURE
        context = 0 if candidates else _UNVETTED
        words, lines = list[list[Region]](), list[list[Region]]()  # by level, the coarsest last
        # From the coarsest down, so that large text is not searched again at full size.
        for depth, level in reversed(list(enumerate(levels(pixels)))):
            scale, windows = size / np.array(level.shape[1::-1], np.float32), [whole(level)]
            if level.size > 3 * most:
                known = [w.polygon / scale for own in words for w in own if w.score > _SURE]
                windows = self.windows(level, depth > 0, context, known)
            search = partial(self._search, level=level, candidates=candidates)
            seen = list(chain(*(run_jobs(self.runner, search, jobs) for jobs in _rounds(windows))))
            for kind, found in enumerate((words, lines)):
                new = (
                    Region((region.polygon * scale).clip(0, size), region.score)
                    for both in seen
                    for region in both[kind]
                    if not depth or region.thickness >= _MIN_COARSE_HEIGHT
                )
                found.insert(0, [r for r in new if geometry.signed_area(r.polygon) > 4])
        merge = partial(merge_scales, threshold=self.thresholds.overlap)
        return reduce(merge, words), reduce(merge, lines)

    def windows(
        self, level: Array, thick_only: bool = False, context: int = 0, known: Sequence[Array] = ()
    ) -> list[Window]:
        """The parts of a picture that are worth searching, but for the `known` words."""
        if not self.parts or not self.thresholds.proposal:
            return [whole(level)]
        return propose(self.parts[0], level, self.thresholds.proposal, thick_only, context, known)

    def maps(self, pixels: Array) -> tuple[dict[str, Array], Array]:
        """The network's outputs, and the x, y margin that was put round the picture."""
        return _maps(self.runner, pixels, True)

    def _search(
        self, runner: Runner, window: Window, level: Array, candidates: bool
    ) -> list[list[Region]]:
        """The words in a window, and its lines."""
        part, limits = level[window], self.thresholds
        maps, margin = _maps(runner, part, part.shape == level.shape)
        words = decode(maps["logits"], maps["offsets"], limits, candidates)
        words = words if limits.baseline else list(map(_heightened, words))
        lines = decode_lines(maps["lines"], limits) if "lines" in maps else []
        shift = np.array([window[1].start, window[0].start], np.float32) - margin
        return [[Region(r.polygon + shift, r.score) for r in own] for own in (words, lines)]


def _maps(runner: Runner, pixels: Array, is_whole: bool) -> tuple[dict[str, Array], Array]:
    canvas, margin = framed(pixels, is_whole)
    return run_in_tiles(runner, canvas, STRIDE, _CONTEXT), margin


def _rounds(windows: Sequence[Window]) -> Iterator[list[Window]]:
    """Small windows are searched side by side. A large one goes alone, with all the threads."""

    def if_large(window: Window) -> Window | None:
        return window if math.prod(s.stop - s.start for s in window) > _LARGE_WINDOW else None

    return (list(group) for _, group in groupby(windows, if_large))


def levels(pixels: Array) -> Iterator[Array]:
    """The picture at ever smaller scales, so that each word is of a learnt size in one of them."""
    height, width = pixels.shape[:2]
    scale = float(np.clip((_SMALL / (height * width)) ** 0.5, 1, 2))
    pixels = geometry.resize(pixels, round(width * scale), round(height * scale))
    yield pixels
    while min(pixels.shape[:2]) >= _STEP * _MIN_SIDE:
        pixels = geometry.shrunk(pixels, *(round(side / _STEP) for side in pixels.shape[1::-1]))
        yield pixels


def _heightened(region: Region) -> Region:
    """The ends of a long word, which give its corners, cannot see the descenders in its middle."""
    length, height = geometry.size(region.polygon)
    if len(region.polygon) > 4 or length <= _LONG * height:
        return region
    return Region(geometry.padded(region.polygon, 0, 0.08, 0, 0.14), region.score)
