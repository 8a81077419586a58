"""The whole chain in one call."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import cv2
import numpy as np

from textkit import images
from textkit.detection.detector import Detector
from textkit.errors import ImageError, OptionError, TextkitError
from textkit.images import Array, Source
from textkit.layout.blocks import Layout
from textkit.pipeline.assembly import assemble
from textkit.pipeline.boxes import read_boxes
from textkit.pipeline.candidate import ReadLine
from textkit.pipeline.request import Request
from textkit.pipeline.sharpening import sharpened
from textkit.pipeline.steps import Steps, find_and_read
from textkit.recognition.recognizer import Recognizer
from textkit.results import Scene
from textkit.runtime.folder import ModelName
from textkit.runtime.runners import default_threads
from textkit.runtime.stage import Stage
from textkit.sr.upscaler import Upscaler

AnyStage = TypeVar("AnyStage", bound=Stage[Any])
AnySource = TypeVar("AnySource", bound=Source)


class Reader:
    """Finds, sharpens and reads the text of a picture. Threads may share one.

    Each stage is a shipped name, a model folder, "hf-hub:owner/repo" or a loaded stage. The
    upscaler is None for no super-resolution; "auto" is the shipped one, if the recogniser is too.
    `languages` is a hint, such as ["pl", "en"], which settles what the letters leave open.
    """

    def __init__(
        self,
        detector: ModelName | Detector = Detector.shipped,
        recognizer: ModelName | Recognizer = Recognizer.shipped,
        upscaler: ModelName | Upscaler | Literal["auto"] | None = "auto",
        device: str = "cpu",
        threads: int | None = None,
        languages: Iterable[str] | None = None,
        steps: Steps | None = None,
    ) -> None:
        def load(kind: type[AnyStage], stage: ModelName | AnyStage) -> AnyStage:
            return stage if isinstance(stage, Stage) else kind.load(stage, device, threads)

        self.detector, self.recognizer = load(Detector, detector), load(Recognizer, recognizer)
        if languages:
            self.recognizer = self.recognizer.expecting(languages)
        self.steps = steps or Steps()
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
        layout: Layout = "auto",
    ) -> Scene:
        """Read a path, bytes, a PIL image or an array.

        `boxes` takes the place of detection, and gives one word for each box, in order, even if
        it is empty. `crops=True` reads the whole picture as one box. `layout` forces "rows"
        or "columns" on text that stands abreast.
        """
        limits = {"allowlist": allowlist, "lexicon": lexicon, "pattern": pattern}
        request = self.request(boxes, crops, min_confidence, layout, **limits)
        return self._scene(image, images.load_image(image, bgr=bgr), None, request)

    def read_many(
        self, sources: Iterable[AnySource], *, bgr: bool = False, **options: Any
    ) -> Iterator[tuple[AnySource, Scene | TextkitError]]:
        """Each source with its scene or its error, in order; a file comes once for each page.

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
        request = self.request(**options)
        if self.threads == 1 or (isinstance(sources, list | tuple) and len(sources) < 2):
            return ((source, list(self._pages(source, source, bgr, request))) for source in sources)
        return self._side_by_side(sources, bgr, request)

    def read_lines(self, image: Array, boxes: list[Array] | None = None) -> list[ReadLine]:
        """Every line of an RGB array, with all that the stages saw of its words."""
        if boxes is None:
            found = find_and_read(self.detector, self.recognizer, image, self.steps)
        else:
            found = read_boxes(self.recognizer, image, boxes)
        if not self.upscaler:
            return found
        return sharpened(found, self.upscaler, self.recognizer, self.upscaler.spec.decoding)

    def __reduce__(self) -> tuple[Any, ...]:
        stages = self.detector, self.recognizer, self.upscaler
        return Reader, (*stages, "cpu", self.threads, self.recognizer.hints, self.steps)

    def request(self, *arguments: Any, **options: Any) -> Request:
        """The options of a call, checked."""
        request = Request.of(*arguments, **options)
        request.constraints.check(self.recognizer.decoder.charset)
        return request

    def _scene(self, source: Source, image: Array, page: int | None, request: Request) -> Scene:
        height, width = image.shape[:2]
        try:
            lines = self.read_lines(image, request.boxes_in(width, height))
        except (MemoryError, cv2.error) as error:
            if isinstance(error, cv2.error) and error.code != cv2.Error.StsNoMem:
                raise
            name = images.describe(source) + (f": page {page}" if page else "")
            raise ImageError(f"{name}: {images.NO_MEMORY}") from error
        blocks, unread = assemble(lines, self.recognizer, request)
        path = os.fsdecode(source) if isinstance(source, str | os.PathLike) else None
        return Scene(width, height, blocks, path, page, unread, _keeper(source, image, page))

    def _pages(
        self, source: Source, content: Source | ImageError, bgr: bool, request: Request
    ) -> Iterator[Scene | TextkitError]:
        """`content` is what `source` held when it was handed over."""
        if isinstance(content, ImageError):
            yield content
            return
        for page, image in images.pages_or_errors(content, bgr):
            try:
                yield (
                    image
                    if isinstance(image, ImageError)
                    else self._scene(source, image, page, request)
                )
            except TextkitError as error:
                yield error

    @cached_property
    def _worker(self) -> "Reader":
        """Photos side by side on a thread each go faster than one at a time on all threads."""
        upscaler = self.upscaler and self.upscaler.single_threaded()
        stages = self.detector.single_threaded(), self.recognizer.single_threaded(), upscaler
        return Reader(*stages, threads=1, languages=self.recognizer.hints, steps=self.steps)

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
                pages = self._worker._pages(source, images.taken(source, bgr), False, request)
                pending.append((source, pool.submit(list, pages)))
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
