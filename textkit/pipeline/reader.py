"""The whole chain in one call."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, TypeVar

import numpy as np

from textkit import images
from textkit.detection.detector import Detector
from textkit.errors import ImageError, OptionError, TextkitError
from textkit.images import Array, Source
from textkit.pipeline.boxes import as_polygons, read_boxes
from textkit.pipeline.joins import rejoined
from textkit.pipeline.links import with_whole_links
from textkit.pipeline.margins import with_more_room
from textkit.pipeline.nested import without_letter_parts
from textkit.pipeline.order import into_lines
from textkit.pipeline.orientation import find_upright
from textkit.pipeline.sharpening import sharpened
from textkit.pipeline.sighting import Sighting
from textkit.recognition.constraints import Constraints
from textkit.recognition.recognizer import Recognizer
from textkit.results import Line, Reading, Scene, Word
from textkit.runtime.folder import ModelName
from textkit.runtime.runners import default_threads
from textkit.runtime.stage import Stage
from textkit.sr.rule import Rule
from textkit.sr.upscaler import Upscaler

AnyStage = TypeVar("AnyStage", bound=Stage)
AnySource = TypeVar("AnySource", bound=Source)

MIN_CONFIDENCE = 0.3
_LONG, _CLEAR = 15, 0.85  # a longer word is also kept by its characters' mean confidence


@dataclass(frozen=True)
class Request:
    """What one call asks for."""

    constraints: Constraints
    min_confidence: float | None
    boxes: list[Array] | None
    whole: bool  # the picture is itself one box

    @classmethod
    def of(
        cls,
        boxes: Iterable[Any] | None = None,
        crops: bool = False,
        min_confidence: float | None = None,
        **constraints: Any,
    ) -> "Request":
        if min_confidence is None and (boxes is not None or crops):
            min_confidence = 0
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise OptionError(f"min_confidence must be from 0 to 1, not {min_confidence}")
        polygons = None if boxes is None else as_polygons(boxes)
        return cls(Constraints(**constraints), min_confidence, polygons, crops)

    def keeps(self, seen: Reading, steered: Reading) -> bool:
        # A constraint that mends a letter lowers the confidence, which is no reason to drop a word.
        confidence = max(seen.confidence, steered.confidence)
        if self.min_confidence is not None:
            return confidence >= self.min_confidence
        # A long text may well hold a slip, and yet be surely text.
        chances = [char.confidence for char in seen.chars]
        return confidence >= MIN_CONFIDENCE or (len(chances) > _LONG and fmean(chances) > _CLEAR)

    def boxes_in(self, width: int, height: int) -> list[Array] | None:
        return as_polygons([(0, 0, width, height)]) if self.whole else self.boxes


class Reader:
    """Finds, sharpens and reads the words of a picture. Threads may share one.

    Each stage is a shipped name, a model folder, "hf-hub:owner/repo" or a loaded stage. The
    upscaler is None for no super-resolution; "auto" is the shipped one, if the recogniser is too.
    """

    def __init__(
        self,
        detector: ModelName | Detector = Detector.shipped,
        recognizer: ModelName | Recognizer = Recognizer.shipped,
        upscaler: ModelName | Upscaler | Literal["auto"] | None = "auto",
        device: str = "cpu",
        threads: int | None = None,
    ) -> None:
        def load(kind: type[AnyStage], stage: ModelName | AnyStage) -> AnyStage:
            return stage if isinstance(stage, Stage) else kind.load(stage, device, threads)

        self.detector, self.recognizer = load(Detector, detector), load(Recognizer, recognizer)
        if upscaler == "auto":
            upscaler = Upscaler.shipped if self.recognizer.is_shipped else None
        self.upscaler = None if upscaler is None else load(Upscaler, upscaler)
        self.threads = threads or default_threads()

    def __call__(
        self,
        image: Source,
        *,
        bgr: bool = False,
        boxes: Iterable[Any] | None = None,
        crops: bool = False,
        allowlist: str | None = None,
        lexicon: Iterable[str] | None = None,
        pattern: Any = None,
        min_confidence: float | None = None,
    ) -> Scene:
        """Read a path, bytes, a PIL image or an array.

        `boxes` takes the place of detection, and gives one word for each box, in order, even if
        it is empty. `crops=True` reads the whole picture as one box.
        """
        limits = {"allowlist": allowlist, "lexicon": lexicon, "pattern": pattern}
        request = Request.of(boxes, crops, min_confidence, **limits)
        return self._scene(image, images.load_image(image, bgr=bgr), None, request)

    def read_many(
        self, sources: Iterable[AnySource], *, bgr: bool = False, **options: Any
    ) -> Iterator[tuple[AnySource, Scene | TextkitError]]:
        """Each source with its scene or its error, in order; a TIFF comes once for each page.

        `options` are those of a single call. Only a few sources are taken ahead of the results.
        """
        documents = self.read_documents(sources, bgr=bgr, **options)
        return ((source, result) for source, results in documents for result in results)

    def read_documents(
        self, sources: Iterable[AnySource], *, bgr: bool = False, **options: Any
    ) -> Iterator[tuple[AnySource, list[Scene | TextkitError]]]:
        """As `read_many`, but each source comes once, with the list of its pages' results."""
        if isinstance(sources, str | bytes | os.PathLike):
            raise OptionError("read_many takes a list of pictures; for one, call the reader itself")
        request = Request.of(**options)
        if self.threads == 1 or (isinstance(sources, list | tuple) and len(sources) < 2):
            return ((source, list(self._pages(source, bgr, request))) for source in sources)
        return self._side_by_side(sources, bgr, request)

    def sightings(self, image: Array, boxes: list[Array] | None = None) -> list[Sighting]:
        """Every candidate word of an RGB array, with all that the stages saw of it."""
        if boxes is None:
            found = find_upright(self.detector, self.recognizer, image)
            found = with_whole_links(self.recognizer, image, found)
            found = without_letter_parts(rejoined(self.recognizer, image, found))
            found = with_more_room(self.recognizer, image, found)
        else:
            found = read_boxes(self.recognizer, image, boxes)
        if not self.upscaler:
            return found
        return sharpened(found, self.upscaler, self.recognizer, Rule(**self.upscaler.spec.decoding))

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self.detector, self.recognizer, self.upscaler, "cpu", self.threads)

    def _scene(self, source: Source, image: Array, page: int | None, request: Request) -> Scene:
        height, width = image.shape[:2]
        boxes = request.boxes_in(width, height)
        words = [self._word(sighting, request) for sighting in self.sightings(image, boxes)]
        if boxes is None:
            lines = into_lines([word for word in words if word.text])
        else:
            lines = tuple(Line((word,)) for word in words)
        name = os.fsdecode(source) if isinstance(source, str | os.PathLike) else None
        return Scene(width, height, lines, name, page, _keeper(source, image, page))

    def _word(self, sighting: Sighting, request: Request) -> Word:
        reading = request.constraints.apply(sighting.evidence, self.recognizer.decoder)
        if not request.keeps(sighting.reading, reading):
            reading = replace(reading, text="", chars=())
        polygon = sighting.polygon.astype(float).round(1)
        return Word(reading.text, reading.confidence, polygon, sighting.upscaled, reading.chars)

    def _pages(self, source: Source, bgr: bool, request: Request) -> Iterator[Scene | TextkitError]:
        try:
            for page, image in images.numbered_pages(source, bgr):
                yield self._scene(source, image, page, request)
        except TextkitError as error:
            yield error
        except MemoryError:
            yield ImageError(f"{images.describe(source)}: too large for the memory that is free")

    @cached_property
    def _worker(self) -> "Reader":
        """Photos side by side on a thread each go faster than one at a time on all threads."""
        upscaler = self.upscaler and self.upscaler.single_threaded()
        stages = self.detector.single_threaded(), self.recognizer.single_threaded(), upscaler
        return Reader(*stages, threads=1)

    def _side_by_side(
        self, sources: Iterable[AnySource], bgr: bool, request: Request
    ) -> Iterator[tuple[AnySource, list[Scene | TextkitError]]]:
        pending: deque[tuple[AnySource, Future[list[Scene | TextkitError]]]] = deque()
        pool = ThreadPoolExecutor(self.threads)

        def finish() -> tuple[AnySource, list[Scene | TextkitError]]:
            source, work = pending.popleft()
            return source, work.result()

        try:
            for source in sources:
                # A video loop may fill the same buffer again before a worker has read it.
                held = source.copy() if isinstance(source, np.ndarray) else source
                pending.append((source, pool.submit(list, self._worker._pages(held, bgr, request))))
                if len(pending) >= 2 * self.threads:
                    yield finish()
            while pending:
                yield finish()
        finally:
            pool.shutdown(cancel_futures=True)


def _keeper(source: Source, image: Array, page: int | None) -> Callable[[], Array]:
    """How a scene gets its picture back."""
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):
        return partial(images.load_page, Path(source).absolute(), page)
    if isinstance(source, bytes):
        return partial(images.load_page, source, page)
    return partial(np.array, image.copy() if isinstance(source, np.ndarray) else image)
