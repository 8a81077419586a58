"""A video's way through the stages."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from textkit.detection.detector import Detector
from textkit.errors import ImageError
from textkit.images import Array
from textkit.pipeline import orientation
from textkit.pipeline.alone import with_words_alone
from textkit.pipeline.boxes import read_boxes
from textkit.pipeline.candidate import ReadLine
from textkit.pipeline.lines import read_lines
from textkit.pipeline.linking import TextLine, link, squared
from textkit.pipeline.parallel import map_ahead
from textkit.pipeline.request import Request
from textkit.pipeline.stacks import with_stacks
from textkit.pipeline.steps import Steps
from textkit.pipeline.video import fusion
from textkit.pipeline.video.keyframes import KeyFrame, key_frames
from textkit.pipeline.video.lines import finished_lines
from textkit.pipeline.video.tracker import Tracker
from textkit.recognition.recognizer import Recognizer
from textkit.results import Track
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
        combine = fusion.fused if self.video_steps.fuse else fusion.surest
        tracker, damage = Tracker(self.recognizer.decoder, combine), []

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

    @property
    def _by_lines(self) -> bool:
        return self.steps.lines and self.recognizer.reads_lines

    def _detect(self, key: KeyFrame) -> tuple[KeyFrame, list[TextLine]]:
        if key.is_unchanged or self.request.whole or self.request.boxes is not None:
            return key, []
        words, lines = self.detector.find(key.pixels)
        return key, link(words, lines) if self._by_lines else squared(list(map(TextLine.of, words)))

    def _read(self, pixels: Array, lines: list[TextLine], tracker: Tracker) -> list[ReadLine]:
        if (boxes := self.request.boxes_in(pixels.shape[1], len(pixels))) is not None:
            return self.sharpen(read_boxes(self.recognizer, pixels, boxes))
        lines = tracker.unsettled(lines) if self.video_steps.skip else lines
        found = read_lines(self.recognizer, pixels, lines)
        found = orientation.upright(self.recognizer, pixels, found) if self.steps.turned else found
        found = with_stacks(self.recognizer, pixels, found) if self._by_lines else found
        found = with_words_alone(self.recognizer, pixels, found) if self.steps.alone else found
        return self.sharpen(found)


def _warn_of_script(name: str, time: float) -> None:
    logging.getLogger("textkit").warning(
        "%s: text left unread, as at %.1f seconds: in a script that cannot be read", name, time
    )
