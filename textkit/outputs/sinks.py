"""Write results as they come: to a stream, or to a folder in a way that survives a kill."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import IO, Protocol

from textkit.errors import OptionError
from textkit.images import open_image, page_count
from textkit.outputs.formats import JOURNAL, format_named, json_line
from textkit.outputs.places import Places
from textkit.outputs.result import Result
from textkit.outputs.tables import write_xlsx
from textkit.results import Scene


class Sink(Protocol):
    finished: set[str]  # the absolute paths that need not be read again

    def write(self, pages: Sequence[Result]) -> None:
        """All the results of one source."""

    def close(self) -> None: ...


class StreamSink:
    def __init__(self, stream: IO[str], name: str, several: bool) -> None:
        if name == "xlsx" or (name == "icdar" and several):
            raise OptionError(f"--format {name} writes files; add --output DIR")
        self.finished: set[str] = set()
        self._stream, self._format = stream, format_named(name, None)
        self._headed = name == "text" and several
        stream.write(self._format.head)

    def write(self, pages: Sequence[Result]) -> None:
        for result in pages:
            if self._headed and result.scene:
                page = f", page {result.scene.page}" if result.scene.page else ""
                self._stream.write(f"==> {result.source}{page} <==\n")
            self._stream.write(self._format.body(result))
        self._stream.flush()

    def close(self) -> None:
        self._stream.write(self._format.tail)
        self._stream.flush()


class FolderSink:
    """The journal, `results.jsonl`, gets a source's rows last, so those that it holds are done."""

    def __init__(self, folder: Path, name: str, places: Places, resume: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._name, self._places = folder, name, places
        self._format = format_named(name, folder)
        self._refuse_to_lose_corrections()
        self._files = ExitStack()
        kept = folder / f"{JOURNAL}.partial"
        with _open(kept, "w") as file:
            file.writelines(map(json_line, self._complete() if resume else ()))
        kept.replace(folder / JOURNAL)
        self.finished = set()
        self._whole = None
        if self._format.file:
            self._whole = self._files.enter_context(_open(folder / self._format.file, "w"))
            self._whole.write(self._format.head)
        for result in self._recorded():
            self.finished.add(os.path.abspath(result.source))
            if self._whole:
                self._whole.write(self._format.body(result))
        self._journal = self._files.enter_context(_open(folder / JOURNAL, "a"))

    def write(self, pages: Sequence[Result]) -> None:
        for result in pages:
            if self._format.suffix and result.scene:
                where = self._folder, result.source, result.scene.page
                if self._name == "icdar":
                    path = self._places.icdar_target(*where)
                else:
                    path = self._places.target(*where, self._format.suffix)
                with _open(path, "w") as file:
                    file.write(self._format.head + self._format.body(result) + self._format.tail)
        self._journal.write("".join(map(json_line, pages)))
        self._journal.flush()
        if self._whole:
            self._whole.write("".join(map(self._format.body, pages)))
            self._whole.flush()

    def close(self) -> None:
        self._files.close()
        if self._name == "xlsx":
            write_xlsx(self._folder / "results.xlsx", self._recorded())

    def _recorded(self) -> Iterator[Result]:
        """The journal's rows, up to one that a kill cut short."""
        if not (self._folder / JOURNAL).exists():
            return
        with _open(self._folder / JOURNAL, "r") as file:
            for line in file:
                if not line.endswith("\n"):
                    return
                try:
                    data = json.loads(line)
                    scene = None if data["status"] == "failed" else Scene.from_dict(data)
                except (ValueError, KeyError, TypeError) as error:
                    raise OptionError(f"{file.name}: is not textkit's; write elsewhere") from error
                yield Result(data["source"], scene, data.get("error"))

    def _complete(self) -> Iterator[Result]:
        """The rows of the sources that were read whole. One that failed is tried again."""
        for source, rows in groupby(self._recorded(), lambda result: result.source):
            pages = list(rows)
            last = pages[-1].scene
            if last and last.page and os.path.isfile(source):
                with open_image(source) as image:
                    last = last if last.page == page_count(image) else None
            yield from pages if last else ()

    def _refuse_to_lose_corrections(self) -> None:
        path = self._folder / (self._format.file or "")
        if self._name == "paddleocr" and path.exists():
            with _open(path, "r") as file:
                if not "".join(map(self._format.body, self._recorded())).startswith(file.read()):
                    raise OptionError(
                        f"{path}: holds labels that would be lost; move it away first"
                    )


def _open(path: Path, mode: str) -> IO[str]:
    return path.open(mode, encoding="utf-8", errors="backslashreplace", newline="")
