"""Write results as they come: to a stream, or to a folder in a way that survives a kill."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Protocol

from textkit.errors import ImageError, OptionError
from textkit.outputs.folder import OutputFolder
from textkit.outputs.formats.jsonl import JsonLines
from textkit.outputs.record import Entry, Identity, Origin, Record, identity
from textkit.outputs.result import Result
from textkit.outputs.writer import Writer, encoded

_SAME_RUN = 2, 600  # the seconds by which a release's files, and its workbook, follow its journal


class Sink(Protocol):
    """A source's results are numbered from 1. `seen` is its identity before it was read."""

    def has(self, source: str) -> bool:
        """Whether all of this source's results are here, as this run would make them."""

    def has_page(self, source: str, number: int, count: int) -> bool: ...

    def check(self, source: str, is_video: bool) -> None:
        """Refuse a source whose one file could not be written, before it is read."""

    def write(self, result: Result, number: int, seen: Identity) -> None: ...

    def finish(self, source: str, count: int, seen: Identity, content: bytes | None) -> None:
        """The source has `count` results. `content` is its bytes, if it is no file."""

    def close(self) -> None: ...


class StreamSink:
    def __init__(self, stream: IO[str], writer: Writer) -> None:
        if not writer.is_text:
            raise OptionError(f"--format {writer.name} writes files; add --output DIR")
        self._stream, self._writer = stream, writer
        stream.write(writer.head)

    def has(self, source: str) -> bool:
        return False

    def has_page(self, source: str, number: int, count: int) -> bool:
        return False

    def check(self, source: str, is_video: bool) -> None:
        pass

    def write(self, result: Result, number: int, seen: Identity) -> None:
        self._stream.write(self._writer.text(result))
        self._stream.flush()

    def finish(self, source: str, count: int, seen: Identity, content: bytes | None) -> None:
        self._stream.write(self._writer.held_back())

    def close(self) -> None:
        self._stream.write(self._writer.tail)
        self._stream.flush()


class FolderSink:
    """Files that hold several results, such as `results.jsonl`, are made from the record.

    New rows are added to the lists at once. Those that replace earlier rows go in at the end.
    """

    def __init__(self, folder: OutputFolder, writer: Writer, settings: str) -> None:
        self._folder, self._writer, self._settings = folder, writer, settings
        self._journal = folder.path / JsonLines.file
        files: dict[Path, Writer] = {}
        if writer.has_journal:
            files[self._journal] = JsonLines(folder.path, writer.paths)
        files |= dict.fromkeys(writer.shared_files(folder.path), writer)
        self._lists = {file: w for file, w in files.items() if w.is_text and not w.tail}
        self._made_last = [file for file in files if file not in self._lists]
        self._record = Record(folder.path)
        if not self._record.entries and self._journal.is_file():
            self._take_over()
        self._adopt_lists()
        for file in files:
            folder.check(file)
        self._is_started = False
        self._failures: list[Callable[[], None]] = []  # held back until something is read
        self._has_failed = False
        self._is_spared = False  # the present source cannot be opened, and keeps its results

    def has(self, source: str) -> bool:
        run, entries = Origin(identity(source), self._settings), self._record.of(source)
        finished = self._record.finished.get(os.path.abspath(source))
        if not finished or not finished.fits(run):
            return False
        if not all(entry.is_read and entry.origin.fits(run) for entry in entries):
            return False
        if self._is_one_file(entries[0].is_of_video):
            return self._target(source, None).exists()
        return all(self.has_page(source, n + 1, len(entries)) for n in range(len(entries)))

    def has_page(self, source: str, number: int, count: int) -> bool:
        entry = self._record.entries.get(os.path.abspath(source), {}).get(number)
        if not entry or not entry.is_read:
            return False
        if entry.is_of_video and not self._writer.takes_video:
            return False
        if not entry.origin.fits(Origin(identity(source), self._settings)):
            return False
        has_file = self._writer.suffix and not self._writer.joins_pages
        return not has_file or self._target(source, number if count > 1 else None).exists()

    def check(self, source: str, is_video: bool) -> None:
        if self._is_one_file(is_video):
            self._folder.check(self._target(source, None))

    def write(self, result: Result, number: int, seen: Identity) -> None:
        earlier = self._record.entries.get(os.path.abspath(result.source), {}).get(number)
        self._has_failed |= bool(result.error)
        is_unchanged = earlier and earlier.is_read and seen in (None, earlier.origin.identity)
        if result.error and is_unchanged and (result.page or number == 1):
            self._is_spared = not result.page
            return  # a failure replaces a result only if the file has changed
        if result.error and not self._is_started:  # a run that reads nothing replaces nothing
            self._failures.append(partial(self.write, result, number, seen))
            return
        self._start()
        if result.scene and self._writer.suffix and not self._writer.joins_pages:
            self._put(self._target(result.source, result.page), self._writer, [result])
        if self._record.add(result, number, Origin(seen, self._settings)):
            for file, writer in self._lists.items():
                with file.open("ab") as stream:
                    stream.write(encoded(writer.text(result)))

    def finish(self, source: str, count: int, seen: Identity, content: bytes | None) -> None:
        is_spared, self._is_spared = self._is_spared, False
        if is_spared:
            return
        run = Origin(seen, self._settings)
        if not self._is_started and not any(
            entry.is_read and entry.origin.fits(run) for entry in self._record.of(source)
        ):
            self._failures.append(partial(self.finish, source, count, seen, content))
            return
        self._start()
        self._record.finish(source, count, run)
        read = [entry for entry in self._record.of(source) if entry.is_read]
        if read and self._is_one_file(read[0].is_of_video):
            if self._writer.joins_pages and seen != identity(source):
                raise ImageError(f"{source}: changed while it was being read")
            results = (
                replace(r, content=content) for r in self._record.results(self._record.of(source))
            )
            self._put(self._target(source, None), self._writer, results)

    def close(self) -> None:
        with closing(self._record):
            if not self._is_started and self._record.entries and self._has_failed:
                return
            self._start()
            self._adopt_lists()
            if (current := self._record.current()) != list(self._record.first.values()):
                self._rewrite(current)
            for file in self._made_last:
                self._put(file, self._writer, self._record.results(current))
            self._record.compact()

    def _is_one_file(self, is_video: bool) -> bool:
        """Whether a source gets one file of its own, with all its results."""
        return bool(self._writer.suffix) and (is_video or self._writer.joins_pages)

    def _target(self, source: str, page: int | None) -> Path:
        return self._writer.target(self._folder.path, source, page)

    def _start(self) -> None:
        if not self._is_started:
            self._is_started = True
            self._rewrite(self._record.first.values())
            failures, self._failures = self._failures, []
            for step in failures:
                step()

    def _rewrite(self, entries: Iterable[Entry]) -> None:
        for file, writer in self._lists.items():
            self._put(file, writer, self._record.results(entries))

    def _put(self, file: Path, writer: Writer, results: Iterable[Result]) -> None:
        self._folder.write(file, lambda stream: writer.write(stream, results))

    def _adopt_lists(self) -> None:
        """Rows are added to them without a new digest each time."""
        for file, writer in self._lists.items():
            if not self._folder.owns(file) and self._is_cut_short(file, writer):
                self._folder.adopt(file)

    def _is_cut_short(self, file: Path, writer: Writer) -> bool:
        """Whether a file is the record's rows as they were added, up to some point."""
        if not file.is_file():
            return False
        rows = map(writer.text, self._record.results(self._record.first.values()))
        with file.open("rb") as stream:
            for part in map(encoded, chain([writer.head], rows)):
                if (found := stream.read(len(part))) != part:
                    return part.startswith(found)
            return not stream.read(1)

    def _take_over(self) -> None:
        """The files of release 0.1.0's results are ours, unless they changed after its run."""
        if not self._record.take_over(self._journal):
            return
        for file in [self._journal, *self._lists, *self._made_last, *self._page_files()]:
            latest = self._journal.stat().st_mtime + _SAME_RUN[file in self._made_last]
            if file.is_file() and file.stat().st_mtime <= latest:
                self._folder.adopt(file)

    def _page_files(self) -> Iterator[Path]:
        for result in self._record.results(self._record.current() if self._writer.suffix else ()):
            if result.scene and result.path in self._writer.paths.absolute:
                yield self._target(result.path or "", result.page)
