"""Choose the frames that are read: the sharpest of each fifth of a second."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from textkit import geometry
from textkit.images import Array
from textkit.sources.base import Frame

_WINDOW = 0.21  # seconds: whatever shows for twice this long fills a window, and is not missed
_SLIDE = 0.099  # a frame that shows this long, as in a GIF, is a window of its own
_FINEST = 1 / 65  # of faster frames, only some are looked at
_GREY_SIDE, _SMALL_SIDE = 1920, 640  # pixels, at most
_SAME, _NOISE = 6, 24  # grey levels, by which no pixel of a small frame has changed
_NOISY_LOOKS = 3  # a still scene with noise is read this often, as the readings differ


@dataclass(frozen=True, eq=False)
class GreyFrame:
    """What following a word needs of a frame. `scale` is its pixels to one of the video's."""

    pixels: Array
    scale: float
    start: float
    end: float

    @classmethod
    def of(cls, frame: Frame) -> GreyFrame:
        pixels, scale = _reduced(cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY), _GREY_SIDE)
        return cls(pixels, scale, round(frame.start, 3), round(frame.end, 3))

    def is_at_edge(self, quad: Array, heights: float) -> bool:
        """Whether an outline comes within so many of its own heights of the frame's edge."""
        size, margin = (
            np.divide(self.pixels.shape[::-1], self.scale),
            heights * geometry.size(quad)[1],
        )
        return bool((quad.min(0) < margin).any() or (quad.max(0) > size - margin).any())

    @cached_property
    def small(self) -> tuple[Array, float]:
        pixels, scale = _reduced(self.pixels, _SMALL_SIDE)
        return pixels, scale * self.scale

    @cached_property
    def sharpness(self) -> float:
        return cv2.norm(cv2.Laplacian(self.small[0], cv2.CV_16S), cv2.NORM_L2)


@dataclass(frozen=True)
class KeyFrame:
    pixels: Array
    grey: GreyFrame
    before: list[GreyFrame]  # the frames since the last key frame
    is_unchanged: bool = False  # since the last one that was read


def key_frames(frames: Iterable[Frame], skip_unchanged: bool = True) -> Iterator[KeyFrame]:
    reference, observations = np.empty(0, np.uint8), 0
    for key in _sharpest(frames):
        small = key.grey.small[0]
        is_comparable = skip_unchanged and reference.shape == small.shape
        change = cv2.norm(small, reference, cv2.NORM_INF) if is_comparable else 255
        if change <= _SAME or (change <= _NOISE and observations >= _NOISY_LOOKS):
            yield replace(key, is_unchanged=True)
        else:
            reference, observations = small, 1 + observations * (change <= _NOISE)
            yield key


def _sharpest(frames: Iterable[Frame]) -> Iterator[KeyFrame]:
    """The first and the last frame are key frames too."""
    before: list[GreyFrame] = []
    last = None
    for window in _windows(frames):
        greys = [grey for _, grey in window]
        best = max(range(len(greys)), key=lambda index: greys[index].sharpness)
        yield KeyFrame(window[best][0], greys[best], before + greys[:best])
        before, last = greys[best + 1 :], window[-1][0]
    if before and last is not None:
        yield KeyFrame(last, before[-1], before[:-1])


def _windows(frames: Iterable[Frame]) -> Iterator[list[tuple[Array, GreyFrame]]]:
    window: list[tuple[Array, GreyFrame]] = []
    is_alone = False
    for index, frame in enumerate(frames):
        is_long = frame.end - frame.start >= _SLIDE
        if window and not is_long and frame.start < window[-1][1].start + _FINEST:
            window[-1] = window[-1][0], replace(window[-1][1], end=round(frame.end, 3))
            continue
        if window and (is_alone or is_long or frame.end > window[0][1].start + _WINDOW):
            yield window
            window = []
        window.append((frame.pixels, GreyFrame.of(frame)))
        is_alone = is_long or not index
    if window:
        yield window


def _reduced(pixels: Array, longest: int) -> tuple[Array, float]:
    """By a whole factor, which is fastest."""
    factor = min(-(-max(pixels.shape) // longest), min(pixels.shape))
    if factor == 1:
        return pixels, 1
    return cv2.resize(
        pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA
    ), 1 / factor
