"""Write results as they come: to a stream, or to a folder in a way that survives a kill."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, Protocol

from textkit.errors import OptionError
from textkit.outputs.folder import OutputFolder
from textkit.outputs.formats import JOURNAL, Format, format_named, json_line
from textkit.outputs.places import Places
from textkit.outputs.record import Entry, Identity, Record, identity
from textkit.outputs.result import Result
from textkit.outputs.tables import write_xlsx

_WORKBOOK = "results.xlsx"
_SAME_RUN = 2, 600  # the seconds by which a release's files, and its workbook, follow its journal


class Sink(Protocol):
    def has(self, source: str) -> bool:
        """Whether this source's result is here, as this run would make it."""

    def write(self, pages: Sequence[Result], seen: Identity) -> None:
        """All the results of one source, whose identity was `seen` before it was read."""

    def close(self) -> None: ...


class StreamSink:
    def __init__(self, stream: IO[str], name: str, several: bool) -> None:
        if name == "xlsx" or (name == "icdar" and several):
            raise OptionError(f"--format {name} writes files; add --output DIR")
        self._stream, self._format = stream, format_named(name, None)
        self._headed = name == "text" and several
        stream.write(self._format.head)

    def has(self, source: str) -> bool:
        return False

    def write(self, pages: Sequence[Result], seen: Identity) -> None:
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
    """Files that hold all results, such as `results.jsonl`, are made from the record.

    A new source's rows are added to them at once. Those that replace earlier rows go in at the end.
    """

    def __init__(self, folder: OutputFolder, name: str, places: Places, settings: str) -> None:
        self._folder, self._name, self._places, self._settings = folder, name, places, settings
        self._format = format_named(name, folder.path)
        # The competitions' scripts take a folder with nothing else in it.
        self._lists = {} if name == "icdar" else {folder.path / JOURNAL: Format(json_line)}
        if self._format.file:
            self._lists[folder.path / self._format.file] = self._format
        # PPOCRLabel empties `Label.txt` of all that it has not confirmed, and shows this file.
        beside = (Path(path).parent.resolve() == folder.path.resolve() for path in places.absolute)
        if name == "paddleocr" and any(beside):
            self._lists[folder.path / "Cache.cach"] = self._format
        self._record = Record(folder.path)
        if not self._record.entries and (folder.path / JOURNAL).is_file():
            self._take_over()
        self._adopt_lists()
        for file in self._lists:
            folder.check(file)
        if name == "xlsx":
            folder.check(folder.path / _WORKBOOK)
        self._is_started = False
        self._failures: list[tuple[Sequence[Result], Identity]] = []

    def has(self, source: str) -> bool:
        entry = self._record.entries.get(os.path.abspath(source))
        if not entry or not entry.is_whole or entry.settings not in (None, self._settings):
            return False
        if entry.identity is None or entry.identity != identity(source):
            return False
        files = self._files(self._record.results([entry])) if self._format.suffix else ()
        return all(os.path.exists(file) for file, _ in files)

    def write(self, pages: Sequence[Result], seen: Identity) -> None:
        if not self._is_started and not any(result.scene for result in pages):
            self._failures.append((pages, seen))  # a run that reads nothing replaces nothing
            return
        if self._name == "paddleocr" and len(pages) > 1:
            raise OptionError(f"{pages[0].source}: has several pages, which Label.txt cannot name")
        self._start()
        for file, result in self._files(pages):
            self._put(file, self._format, [result])
        earlier = self._record.entries.get(os.path.abspath(pages[0].source))
        is_same = earlier and earlier.is_whole and seen in (None, earlier.identity)
        if is_same and not all(result.scene for result in pages):
            return  # a failure replaces a result only if the picture has changed
        self._record.add(pages, seen, self._settings)
        for file, format_ in () if earlier else self._lists.items():
            with file.open("ab") as stream:
                stream.writelines(_bytes(format_.body(result)) for result in pages)

    def close(self) -> None:
        with closing(self._record):
            if not self._is_started and self._failures and self._record.entries:
                return
            self._start()
            self._adopt_lists()
            if self._record.first != self._record.entries:
                self._rewrite(self._record.entries.values())
            if self._name == "xlsx":
                results = self._record.results(self._record.entries.values())
                file = self._folder.path / _WORKBOOK
                self._folder.write(file, lambda stream: write_xlsx(stream, results))
            self._record.compact()

    def _start(self) -> None:
        if not self._is_started:
            self._is_started = True
            self._rewrite(self._record.first.values())
            for failure in self._failures:
                self.write(*failure)

    def _rewrite(self, entries: Iterable[Entry]) -> None:
        for file, format_ in self._lists.items():
            self._put(file, format_, self._record.results(entries))

    def _put(self, file: Path, format_: Format, results: Iterable[Result]) -> None:
        self._folder.write(file, lambda stream: stream.writelines(_encoded(format_, results)))

    def _adopt_lists(self) -> None:
        """Rows are added to them without a new digest each time."""
        for file, format_ in self._lists.items():
            if not self._folder.owns(file) and self._is_cut_short(file, format_):
                self._folder.adopt(file)

    def _is_cut_short(self, file: Path, format_: Format) -> bool:
        """Whether a file is the record's rows as they were added, up to some point."""
        if not file.is_file():
            return False
        with file.open("rb") as stream:
            for part in _encoded(format_, self._record.results(self._record.first.values())):
                if (found := stream.read(len(part))) != part:
                    return part.startswith(found)
            return not stream.read(1)

    def _files(self, pages: Iterable[Result]) -> Iterator[tuple[Path, Result]]:
        for result in pages if self._format.suffix else ():
            if result.scene:
                where = self._folder.path, result.path or result.source, result.scene.page
                if self._name == "icdar":
                    yield self._places.icdar_target(*where), result
                else:
                    yield self._places.target(*where, self._format.suffix or ""), result

    def _take_over(self) -> None:
        """The files of release 0.1.0's results are ours, unless they changed after its run."""
        journal = self._folder.path / JOURNAL
        if not self._record.take_over(journal):
            return
        results = self._record.results(self._record.entries.values())
        own = (r for r in results if r.path in self._places.absolute)
        files = [journal, *self._lists, *(file for file, _ in self._files(own))]
        for file in [*files, *[self._folder.path / _WORKBOOK] * (self._name == "xlsx")]:
            latest = journal.stat().st_mtime + _SAME_RUN[file.name == _WORKBOOK]
            if file.is_file() and file.stat().st_mtime <= latest:
                self._folder.adopt(file)


def _encoded(format_: Format, results: Iterable[Result]) -> Iterator[bytes]:
    yield _bytes(format_.head)
    yield from (_bytes(format_.body(result)) for result in results)
    yield _bytes(format_.tail)


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
