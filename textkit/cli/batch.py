"""One run of `textkit read` over its sources: where each result goes, and what is reported."""

import errno
import hashlib
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click

from textkit import __version__
from textkit.errors import OptionError, TextkitError
from textkit.outputs.folder import OutputFolder
from textkit.outputs.places import STDIN, Places
from textkit.outputs.record import Identity, identity
from textkit.outputs.result import Result
from textkit.outputs.sinks import FolderSink, Sink, StreamSink
from textkit.pipeline.reader import Reader
from textkit.results import Scene
from textkit.runtime.folder import weights_hash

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
        self.reader.request(
            **self.options
        )  # a mistaken option is refused before any folder is made
        places = Places(arguments, paths := (self.output, self.draw, self.explain))
        faults = len(places.faults)
        for fault in places.faults:
            click.echo(f"textkit: {fault}", err=True)
        with ExitStack() as stack:
            opened = {path.resolve(): path for path in paths if path}
            folders = {
                k: stack.enter_context(OutputFolder(p, overwrite)) for k, p in opened.items()
            }
            sink: Sink
            if self.output:
                sink = FolderSink(
                    folders[self.output.resolve()], self.format, places, self._digest()
                )
            else:
                sink = StreamSink(sys.stdout, self.format, several=len(places.sources) > 1)
            stack.enter_context(closing(sink))
            wanted = [source for source in places.sources if not (resume and sink.has(source))]
            for pages, seen in self._with_progress(self._results(wanted), len(wanted)):
                errors = [result.error for result in pages if result.error]
                for result in pages:
                    if result.scene and result.scene.unread:
                        click.echo(f"textkit: {result.source}: {_unread(result.scene)}", err=True)
                try:
                    for result in pages:
                        self._pictures(result, places, folders)
                    sink.write(pages, seen)
                except OptionError as error:  # one of its outputs is not ours to replace
                    errors.append(str(error))
                except OSError as error:
                    if error.errno != errno.ENAMETOOLONG:
                        raise
                    errors.append(f"{error.filename}: {error.strerror}")
                faults += len(errors)
                for message in errors:
                    click.echo(f"textkit: {message}", err=True)
        return not faults

    def _digest(self) -> str:
        """Of all that a result depends on, beside its picture."""
        stages = self.reader.detector, self.reader.recognizer, self.reader.upscaler
        models = [(s.spec.to_json(), weights_hash(s.folder)) for s in stages if s and s.folder]
        pictures = [path and str(path.resolve()) for path in (self.draw, self.explain)]
        settings = __version__, models, self.reader.recognizer.hints, self.options, pictures
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()

    def _results(self, names: list[str]) -> Iterator[tuple[list[Result], Identity]]:
        seen = {name: identity(name) for name in names}
        sources = [sys.stdin.buffer if name == STDIN else name for name in names]
        for source, outcomes in self.reader.read_documents(sources, **self.options):
            name = source if isinstance(source, str) else STDIN
            pages = [
                Result(name, None, str(item))
                if isinstance(item, TextkitError)
                else Result(name, item)
                for item in outcomes
            ]
            yield pages, seen[name]

    def _with_progress(self, items: Iterable[Any], total: int) -> Iterable[Any]:
        """A bar on a terminal, unless the results themselves are scrolling by on it."""
        if total < 2 or not sys.stderr.isatty() or (sys.stdout.isatty() and not self.output):
            return items
        from tqdm import tqdm

        return tqdm(items, total=total, unit="photo")  # type: ignore[no-any-return]

    def _pictures(self, result: Result, places: Places, folders: dict[Path, OutputFolder]) -> None:
        if not (scene := result.scene):
            return
        pictures = [(self.draw, "", scene.draw())] if self.draw else []
        if self.explain:
            from textkit.outputs.explain import explain

            boxes = self.reader.request(**self.options).boxes_in(scene.width, scene.height)
            explained = explain(self.reader, scene.image(), boxes)
            pictures += [(self.explain, f".{name}", picture) for name, picture in explained]
        for path, name, picture in pictures:
            file = places.target(path, result.source, scene.page, f"{name}.png")
            folders[path.resolve()].write(
                file, partial(picture.save, format="PNG", compress_level=1)
            )


def _unread(scene: Scene) -> str:
    counts = Counter(_REASONS[place.reason] for place in scene.unread)
    page = f"page {scene.page}: " if scene.page else ""
    return f"{page}text left unread: " + ", ".join(f"{n} {why}" for why, n in counts.items())
