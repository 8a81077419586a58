"""A copy of a video with its text marked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from textkit import geometry
from textkit.drawing import draw_words
from textkit.errors import ImageError
from textkit.images import Array, Source
from textkit.results import Track
from textkit.sources.base import Clip, Frame
from textkit.sources.opening import open_clip

_RATE = 30  # frames a second: OpenCV writes no variable rate, so frames are repeated or left out


class Mark(NamedTuple):
    """As much of a track as is drawn."""

    start: float
    end: float
    text: str
    times: Array
    quads: Array  # (times, 8)

    @classmethod
    def of(cls, track: Track) -> Mark:
        quads = [
            geometry.frame(p, geometry.direction(p)) if len(p) > 4 else p
            for p in track.polygons.values()
        ]
        times = np.array(list(track.polygons))
        return cls(track.start, track.end, track.text, times, np.reshape(quads, (-1, 8)))

    def at(self, time: float) -> Array:
        return np.reshape([np.interp(time, self.times, axis) for axis in self.quads.T], (4, 2))


def write_marked(
    source: Source,
    marks: Sequence[Mark],
    file: Path,
    progress: Callable[[float, float | None], None],
) -> None:
    """MPEG-4 video, the one encoder that OpenCV has everywhere, without sound."""
    waiting, shown, written = sorted(marks, key=lambda mark: -mark.start), list[Mark](), 0
    video = cv2.VideoWriter()
    with open_clip(source) as clip:
        try:
            for frame in _decodable_frames(clip):
                time = round(frame.start, 3)
                while waiting and waiting[-1].start <= time:
                    shown.append(waiting.pop())
                shown = [mark for mark in shown if mark.end > time]
                if (due := max(round(frame.end * _RATE), 1)) <= written:
                    continue
                pixels = frame.pixels
                if shown:
                    pixels = np.asarray(draw_words(pixels, [(m.at(time), m.text) for m in shown]))
                codec, size = cv2.VideoWriter.fourcc(*"mp4v"), pixels.shape[1::-1]
                if not written and not video.open(str(file.absolute()), codec, _RATE, size):
                    raise ImageError(f"{clip.name}: no video of {size[0]}x{size[1]} can be written")
                pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
                for _ in range(due - written):
                    video.write(pixels)
                written = due
                progress(frame.end, clip.duration)
        finally:
            video.release()


def _decodable_frames(clip: Clip) -> Iterator[Frame]:
    with suppress(ImageError):  # reading has reported the damage
        yield from clip.frames()
