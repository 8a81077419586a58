"""One run of `textkit read` over its sources: where each result goes, and what is reported."""

import errno
import hashlib
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from textkit import __version__
from textkit.cli.progress import Progress
from textkit.errors import ImageError, OptionError, TextkitError
from textkit.images import Source
from textkit.outputs.folder import OutputFolder
from textkit.outputs.marked_video import Mark, write_marked
from textkit.outputs.paths import STDIN, OutputPaths
from textkit.outputs.record import identity
from textkit.outputs.result import Result
from textkit.outputs.sinks import FolderSink, Sink, StreamSink
from textkit.outputs.writer import Writer, writer_named
from textkit.pipeline.reader import Reader
from textkit.results import Scene
from textkit.runtime.folder import weights_hash
from textkit.sources.base import Document
from textkit.sources.opening import Held, open_input

_REASONS = {"unsure": "too unsure", "script": "in a script that cannot be read"}


@dataclass(frozen=True)
class Batch:
    reader: Reader
    options: dict[str, Any]  # of each call
    format: str
    output: Path | None
    draw: Path | None
    explain: Path | None

    def run(self, arguments: tuple[str, ...], resume: bool, overwrite: bool) -> bool:
        """Whether everything was read and written."""
        self.reader.request(**self.options)  # a mistaken option is refused before a folder is made
        paths = OutputPaths(arguments, outputs := (self.output, self.draw, self.explain))
        writer = writer_named(self.format, self.output, paths)
        for fault in paths.faults:
            click.echo(f"textkit: {fault}", err=True)
        with ExitStack() as stack:
            opened = {path.resolve(): path for path in outputs if path}
            folders = {
                k: stack.enter_context(OutputFolder(p, overwrite)) for k, p in opened.items()
            }
            sink: Sink
            if self.output:
                sink = FolderSink(folders[self.output.resolve()], writer, self._digest())
            else:
                sink = StreamSink(sys.stdout, writer)
            stack.enter_context(closing(sink))
            wanted = [source for source in paths.sources if not (resume and sink.has(source))]
            # A bar would be lost among results that scroll by on the same terminal.
            is_shown = sys.stderr.isatty() and bool(self.output or not sys.stdout.isatty())
            progress = stack.enter_context(closing(Progress(len(wanted), is_shown)))
            run = _Run(self, writer, sink, folders, progress, resume)
            run.read(wanted)
        return not run.faults and not paths.faults

    def _digest(self) -> str:
        """Of all that a result depends on, beside its file."""
        stages = self.reader.detector, self.reader.recognizer, self.reader.upscaler
        models = [(s.spec.to_json(), weights_hash(s.folder)) for s in stages if s and s.folder]
        pictures = [path and str(path.resolve()) for path in (self.draw, self.explain)]
        settings = __version__, models, self.reader.recognizer.hints, self.options, pictures
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


@dataclass
class _Run:
    batch: Batch
    writer: Writer
    sink: Sink
    folders: dict[Path, OutputFolder]
    progress: Progress
    resume: bool
    faults: int = 0

    def read(self, names: list[str]) -> None:
        self._seen = {name: identity(name) for name in names}
        self._piped: dict[str, Held] = {}
        for is_video, group in groupby(names, self._is_video):
            if is_video:
                for name in group:
                    self._read_video(name)
            else:
                self._read_documents(list(group))

    def _is_video(self, name: str) -> bool:
        """An animation is read as pages, for a format that takes no video."""
        try:
            if name == STDIN or not os.path.isfile(name):  # a pipe can be read only once
                self._piped[name] = Held.of(sys.stdin.buffer if name == STDIN else name)
            with open_input(self._piped.get(name, name)) as opened:
                if isinstance(opened, Document):
                    return opened.is_video and self.writer.takes_video
                return True
        except ImageError:
            return False  # reading it will say why

    def _read_documents(self, names: list[str]) -> None:
        sources: list[Source] = [self._piped.get(name, name) for name in names]
        name_of = {id(source): name for source, name in zip(sources, names, strict=True)}

        def skip(source: Source, document: Document, number: int) -> bool:
            name = name_of[id(source)]
            if number == 1:
                self.writer.check(name, document)
                self.sink.check(name, is_video=False)
            return self.resume and self.sink.has_page(name, number, document.count)

        is_whole = True
        reader, options = self.batch.reader, self.batch.options
        for page, outcome in reader.read_documents(sources, skip=skip, **options):
            name, number = name_of[id(page.source)], page.number if page.total > 1 else None
            if isinstance(outcome, Scene):
                result = Result(name, outcome, page=number, content=self._piped.get(name))
                is_whole &= self._write(result, page.number)
            elif outcome:
                is_whole &= self._write(Result(name, error=str(outcome), page=number), page.number)
            self.progress.within(name, page.number, page.total, "page")
            if page.number == page.total:
                self._finish(name, page.total, is_whole)
                is_whole = True

    def _read_video(self, name: str) -> None:
        source, count, marks = self._piped.get(name, name), 0, []
        drawn, error = None, None
        try:
            if not self.writer.takes_video:
                raise OptionError(f"{name}: is a video, and --format {self.writer.name} takes none")
            self.sink.check(name, is_video=True)
            if self.batch.draw:
                target = self.writer.paths.target(self.batch.draw, name, None, ".mp4")
                self.folders[self.batch.draw.resolve()].check(drawn := target)
            progress = partial(self.progress.within, name, unit="s")
            for track in self.batch.reader.read_video(
                source, progress=progress, **self.batch.options
            ):
                self._write(Result(name, track=track), count := count + 1)
                marks += [Mark.of(track)] if drawn else []
        except TextkitError as failure:
            error = str(failure)
        is_whole = True
        if drawn and self.batch.draw and (marks or not error):
            is_whole, folder = False, self.folders[self.batch.draw.resolve()]
            with self._reporting(), folder.replacing(drawn) as file:
                write_marked(
                    source, marks, file, partial(self.progress.within, drawn.name, unit="s")
                )
                is_whole = True
        if error or not count:
            self._write(Result(name, error=error), count := count + 1)
        self._finish(name, count, is_whole)

    def _write(self, result: Result, number: int) -> bool:
        """Whether all of its outputs were written."""
        if result.error:
            self._report(result.error)
        if result.scene and result.scene.unread:
            self.progress.say(f"textkit: {result.source}: {_unread(result.scene)}")
        with self._reporting():
            self._draw(result)
            self.sink.write(result, number, self._seen[result.source])
            return True
        return False

    def _finish(self, name: str, count: int, is_whole: bool) -> None:
        with self._reporting():
            if is_whole:
                self.sink.finish(name, count, self._seen[name], self._piped.get(name))
        self._piped.pop(name, None)
        self.progress.finish_file()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """An output that is not ours to replace, or cannot be made, does not end the run."""
        try:
            yield
        except TextkitError as error:
            self._report(str(error))
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            self._report(f"{error.filename}: {error.strerror}")

    def _report(self, message: str) -> None:
        self.faults += 1
        self.progress.say(f"textkit: {message}")

    def _draw(self, result: Result) -> None:
        if not (scene := result.scene):
            return
        batch = self.batch
        pictures = [(batch.draw, "", scene.draw())] if batch.draw else []
        if batch.explain:
            from textkit.outputs.explain import explain

            boxes = batch.reader.request(**batch.options).boxes_in(scene.width, scene.height)
            explained = explain(batch.reader, scene.image(), boxes)
            pictures += [(batch.explain, f".{name}", picture) for name, picture in explained]
        for path, name, picture in pictures:
            file = self.writer.paths.target(path, result.source, scene.page, f"{name}.png")
            self.folders[path.resolve()].write(
                file, partial(picture.save, format="PNG", compress_level=1)
            )


def _unread(scene: Scene) -> str:
    counts = Counter(_REASONS[place.reason] for place in scene.unread)
    page = f"page {scene.page}: " if scene.page else ""
    return f"{page}text left unread: " + ", ".join(f"{n} {why}" for why, n in counts.items())
