"""The whole chain in one call."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from typing import Any, Literal, cast

import cv2

from textkit import images
from textkit.detection.detector import Detector
from textkit.errors import ImageError, OptionError, TextkitError
from textkit.images import Array, Source
from textkit.layout.blocks import Layout
from textkit.pipeline.assembly import assemble
from textkit.pipeline.candidate import ReadLine
from textkit.pipeline.request import Request
from textkit.pipeline.restoring import is_crop, restored
from textkit.pipeline.sharpening import sharpened
from textkit.pipeline.steps import Steps, find_and_read, read_given
from textkit.pipeline.video.reading import Progress, VideoReader, VideoSteps
from textkit.pipeline.voting import voted
from textkit.recognition.recognizer import Recognizer
from textkit.results import Scene, Track
from textkit.runtime.folder import ModelName
from textkit.runtime.parallel import map_ahead
from textkit.runtime.runners import default_threads
from textkit.runtime.stage import Stage
from textkit.sources.base import Document
from textkit.sources.opening import open_clip
from textkit.sources.pages import Page, Skip, take_pages
from textkit.sr.upscaler import Upscaler

Outcome = Scene | TextkitError | None


class Reader:
    """Finds, sharpens and reads the text of a picture. Threads may share one.

    Each stage is a shipped name, a model folder, "hf-hub:owner/repo" or a loaded stage. The
    upscaler is None for no super-resolution; "auto" is the shipped one, if it helps the recogniser.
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
        def load[AnyStage: Stage[Any]](
            kind: type[AnyStage], stage: ModelName | AnyStage
        ) -> AnyStage:
            return stage if isinstance(stage, Stage) else kind.load(stage, device, threads)

        self.detector, self.recognizer = load(Detector, detector), load(Recognizer, recognizer)
        if languages:
            self.recognizer = self.recognizer.expecting(languages)
        self.steps = steps or Steps()
        if upscaler == "auto":
            upscaler = Upscaler.shipped if self.recognizer.spec.decoding.sharpened else None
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
        (page,) = take_pages(image, bgr, _refuse_several)
        if not isinstance(outcome := self._read_page(page, request), Scene):
            raise outcome or ImageError(f"{images.describe(image)}: has no pages")
        return outcome

    def read_many[AnySource: Source](
        self, sources: Iterable[AnySource], *, bgr: bool = False, **options: Any
    ) -> Iterator[tuple[AnySource, Scene | TextkitError]]:
        """Each source with its scene or its error, in order; a file comes once for each page.

        `options` are those of a single call. Only a few sources are taken ahead of the results.
        """
        pages = self.read_documents(sources, bgr=bgr, **options)
        return ((cast(AnySource, page.source), outcome) for page, outcome in pages if outcome)

    def read_documents(
        self,
        sources: Iterable[Source],
        *,
        bgr: bool = False,
        skip: Skip | None = None,
        **options: Any,
    ) -> Iterator[tuple[Page, Outcome]]:
        """As `read_many`, with each page's number. One that `skip` is true of comes with None."""
        if isinstance(sources, str | bytes | os.PathLike):
            raise OptionError("read_many takes a list of files; for one, pass [file]")
        request = self.request(**options)
        pages = (page for source in sources for page in take_pages(source, bgr, skip))
        is_lone = isinstance(sources, list | tuple) and len(sources) < 2
        return self._read_pages(pages, request, is_lone)

    def read_video(
        self,
        source: Source,
        *,
        progress: Progress | None = None,
        steps: VideoSteps | None = None,
        **options: Any,
    ) -> Iterator[Track]:
        """Each line of text in a video or an animation once, soon after it has gone.

        `options` are those of a single call. `progress` is called with the seconds that have been
        read, and the video's length if that is known.
        """
        request = self.request(**options)

        def tracks() -> Iterator[Track]:
            own = self if self.threads == 1 else self._worker
            stages = own.detector, own.recognizer, own._sharpened
            video = VideoReader(*stages, self.steps, steps or VideoSteps(), request)
            with open_clip(source) as clip, _within_memory(clip.name):
                yield from video.tracks(clip, self.threads, progress)

        return tracks()

    def upscale(self, image: Source, *, bgr: bool = False) -> Array:
        """The whole picture at twice its size, as RGB, with its small text restored.

        All else is enlarged as by bicubic interpolation. A crop of one line is sharpened whole.
        """
        if not self.upscaler:
            raise OptionError(
                "this reader has no upscaler; give it one, such as upscaler='pmdc_small'"
            )
        pixels = images.load_image(image, bgr=bgr)
        if is_crop(pixels):
            return self.upscaler([pixels])[0]
        with _within_memory(images.describe(image)):
            lines = find_and_read(self.detector, self.recognizer, pixels, self.steps)
            return restored(pixels, lines, self.upscaler)

    def read_lines(self, image: Array, boxes: list[Array] | None = None) -> list[ReadLine]:
        """Every line of an RGB array, with all that the stages saw of its words."""
        if boxes is not None:
            return self._sharpened(read_given(self.recognizer, image, boxes, self.steps))
        found = self._sharpened(find_and_read(self.detector, self.recognizer, image, self.steps))
        return voted(self.recognizer, image, found) if self.steps.voting else found

    def __reduce__(self) -> tuple[Any, ...]:
        stages = self.detector, self.recognizer, self.upscaler
        return Reader, (*stages, "cpu", self.threads, self.recognizer.hints, self.steps)

    def request(self, *arguments: Any, **options: Any) -> Request:
        """The options of a call, checked."""
        request = Request.of(*arguments, **options)
        self.recognizer.check(request.constraints)
        return request

    def _sharpened(self, lines: list[ReadLine]) -> list[ReadLine]:
        if not self.upscaler:
            return lines
        return sharpened(lines, self.upscaler, self.upscaler.spec.decoding)

    def _read_pages(
        self, pages: Iterator[Page], request: Request, is_lone: bool
    ) -> Iterator[tuple[Page, Outcome]]:
        first = list(islice(pages, int(is_lone)))
        threads = 1 if first and first[0].total == 1 else self.threads
        reader = self if threads == 1 else self._worker

        def read(page: Page) -> tuple[Page, Outcome]:
            return page._replace(load=None), reader._read_page(page, request)

        yield from map_ahead(read, chain(iter(first), pages), threads)

    def _read_page(self, page: Page, request: Request) -> Outcome:
        if not page.load:
            return page.error
        number = page.number if page.total > 1 else None
        try:
            height, width = (image := page.load()).shape[:2]
            with _within_memory(
                images.describe(page.source) + (f": page {number}" if number else "")
            ):
                lines = self.read_lines(image, request.boxes_in(width, height))
        except TextkitError as error:
            return error
        blocks, unread = assemble(lines, self.recognizer, request)
        path = os.fsdecode(page.source) if isinstance(page.source, str | os.PathLike) else None
        return Scene(width, height, blocks, path, number, unread, page.reload)

    @cached_property
    def _worker(self) -> Reader:
        """Pages side by side on a thread each go faster than one at a time on all threads."""
        upscaler = self.upscaler and self.upscaler.single_threaded()
        stages = self.detector.single_threaded(), self.recognizer.single_threaded(), upscaler
        return Reader(*stages, threads=1, languages=self.recognizer.hints, steps=self.steps)


def _refuse_several(source: Source, document: Document, number: int) -> bool:
    if document.count > 1:
        raise images.several_pages(document.name, document.count)
    return False


@contextmanager
def _within_memory(name: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, cv2.error) as error:
        if isinstance(error, cv2.error) and error.code != cv2.Error.StsNoMem:
            raise
        raise ImageError(f"{name}: {images.NO_MEMORY}") from error
