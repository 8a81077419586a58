"""A video's way through the stages."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from textkit.detection.detector import Detector
from textkit.errors import ImageError
from textkit.images import Array
from textkit.pipeline.candidate import ReadLine
from textkit.pipeline.linking import TextLine
from textkit.pipeline.request import Request
from textkit.pipeline.steps import Steps, find, first_reading, read_given, refined
from textkit.pipeline.video import fusion
from textkit.pipeline.video.keyframes import KeyFrame, key_frames
from textkit.pipeline.video.lines import finished_lines
from textkit.pipeline.video.tracker import Tracker
from textkit.recognition.recognizer import Recognizer
from textkit.results import Track
from textkit.runtime.parallel import map_ahead
from textkit.sources.base import Clip, Frame

Progress = Callable[[float, float | None], None]  # seconds read, and the clip's length if known
_MOST_THREADS = 3  # for the detector: following and reading the words is one thread's work
_FOREIGN_FRAMES = 3  # fewer key frames with another script may be mistakes


@dataclass(frozen=True)
class VideoSteps:
    """Each can be switched off, to measure what it buys."""

    fuse: bool = True  # combine a word's readings, and do not just take the surest
    skip: bool = True  # pass over unchanged frames and settled lines


@dataclass(frozen=True)
class VideoReader:
    detector: Detector
    recognizer: Recognizer
    sharpen: Callable[[list[ReadLine]], list[ReadLine]]
    steps: Steps
    video_steps: VideoSteps
    request: Request

    def tracks(self, clip: Clip, threads: int, progress: Progress | None) -> Iterator[Track]:
        """What was seen before a clip proves damaged is given before the error."""
        combine = fusion.fused if self.video_steps.fuse else fusion.most_confident
        tracker, damage = Tracker(combine), []

        def frames() -> Iterator[Frame]:
            try:
                yield from clip.frames()
            except ImageError as error:
                damage.append(error)

        foreign = 0
        keys = key_frames(frames(), self.video_steps.skip)
        with closing(map_ahead(self._detect, keys, min(threads, _MOST_THREADS))) as detected:
            for key, lines in detected:
                tracker.advance(key)
                read = None if key.is_unchanged else self._read(key.pixels, lines, tracker)
                if any(word.is_foreign for line in read or () for word in line.words):
                    foreign += 1
                    if foreign == _FOREIGN_FRAMES:
                        _warn_of_script(clip.name, key.grey.start)
                yield from finished_lines(tracker.update(read), self.recognizer, self.request)
                if progress:
                    progress(key.grey.end, clip.duration)
        yield from finished_lines(tracker.finish(), self.recognizer, self.request)
        if damage:
            raise damage[0]

    def _detect(self, key: KeyFrame) -> tuple[KeyFrame, list[TextLine]]:
        if key.is_unchanged or self.request.whole or self.request.boxes is not None:
            return key, []
        return key, find(self.detector, self.recognizer, key.pixels, self.steps)

    def _read(self, pixels: Array, lines: list[TextLine], tracker: Tracker) -> list[ReadLine]:
        if (boxes := self.request.boxes_in(pixels.shape[1], len(pixels))) is not None:
            return self.sharpen(read_given(self.recognizer, pixels, boxes, self.steps))
        lines = tracker.unsettled(lines) if self.video_steps.skip else lines
        found = first_reading(self.recognizer, pixels, lines, self.steps)
        return self.sharpen(refined(self.recognizer, pixels, found, self.steps))


def _warn_of_script(name: str, time: float) -> None:
    logging.getLogger("textkit").warning(
        "%s: text left unread, as at %.1f seconds: in a script that cannot be read", name, time
    )
