"""An output folder's record of its results, and of what each was made from."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from textkit.errors import ImageError, LabelError
from textkit.outputs.folder import HIDDEN, Log
from textkit.outputs.paths import STDIN
from textkit.outputs.result import Result
from textkit.sources.opening import open_document

Identity = list[int] | None  # a file's size and the time of its last change


def identity(source: str) -> Identity:
    if source == STDIN or not os.path.isfile(source):
        return None
    status = os.stat(source)
    return [status.st_size, status.st_mtime_ns]


class Origin(NamedTuple):
    """What a result was made from."""

    identity: Identity
    settings: str | None  # a digest of the options and models; None if the release kept none

    def fits(self, run: Origin) -> bool:
        is_same_file = self.identity is not None and self.identity == run.identity
        return is_same_file and self.settings in (None, run.settings)


class Entry(NamedTuple):
    offset: int
    origin: Origin
    is_read: bool  # it did not fail
    is_of_video: bool


class Record:
    """Each source's results, by its absolute path and their number from 1: its pages or tracks.

    A line of the log holds a result, or says that a source is finished and how many it has.
    Only offsets are held in memory.
    """

    def __init__(self, folder: Path) -> None:
        self._log = Log(folder / HIDDEN / "results.jsonl")
        if any("pages" in value for _, value in islice(self._log, 1)):
            self._log.rewrite(line for _, value in self._log for line in _by_page(value))
        self.entries: dict[str, dict[int, Entry]] = {}
        self.finished: dict[str, Origin] = {}
        self.first: dict[tuple[str, int], Entry] = {}  # with those since replaced, until `compact`
        # The tracks of two readings of a video do not pair up, so they are replaced all at once.
        self._waiting: dict[str, dict[int, Entry]] = {}
        self._lines = 0
        for offset, value in self._log:
            self._index(offset, value)

    def add(self, result: Result, number: int, origin: Origin) -> bool:
        """Whether it is new, and replaces nothing."""
        before = len(self.first)
        self._append(result.source, origin, number=number, result=result.to_dict())
        return len(self.first) > before

    def finish(self, source: str, count: int, origin: Origin) -> None:
        """Drop the source's results after the first `count`, which it no longer has."""
        self._append(source, origin, count=count)

    def of(self, source: str) -> list[Entry]:
        return [entry for _, entry in sorted(self.entries.get(os.path.abspath(source), {}).items())]

    def current(self) -> list[Entry]:
        return [entry for path in self.entries for entry in self.of(path)]

    def results(self, entries: Iterable[Entry]) -> Iterator[Result]:
        for value in (self._log[entry.offset] for entry in entries):
            yield Result.from_dict(value["result"], value["path"])

    def compact(self) -> None:
        """Drop what was replaced, and put each source's results together."""

        def lines() -> Iterator[dict[str, Any]]:
            for path, entries in self.entries.items():
                yield from (self._log[entry.offset] for entry in self.of(path))
                if origin := self.finished.get(path):
                    yield {"path": path, **origin._asdict(), "count": max(entries)}

        current = self.current()
        if current != list(self.first.values()) or self._lines > len(current) + len(self.finished):
            self._log.rewrite(lines())

    def close(self) -> None:
        self._log.close()

    def take_over(self, journal: Path) -> bool:
        """Enter the results of release 0.1.0, which kept `results.jsonl` alone, if this is one."""
        with journal.open("rb") as file:
            try:
                rows = [json.loads(line) for line in file if line.endswith(b"\n")]
                results = [Result.from_dict(row) for row in rows if row["format"] == 1]
            except ValueError, KeyError, TypeError, LabelError:
                return False
        if len(results) < len(rows):
            return False
        for source, group in groupby(results, lambda result: result.source):
            pages, known = list(group), identity(source)
            is_current = known and known[1] <= journal.stat().st_mtime_ns and _are_all(pages)
            origin = Origin(known if is_current else None, None)
            for number, page in enumerate(pages, 1):
                self.add(page, number, origin)
            self.finish(source, len(pages), origin)
        return True

    def _append(self, source: str, origin: Origin, **content: Any) -> None:
        value = {"path": os.path.abspath(source), **origin._asdict(), **content}
        self._index(self._log.append(value), value)

    def _index(self, offset: int, value: dict[str, Any]) -> None:
        path, origin = value["path"], Origin(value["identity"], value["settings"])
        self._lines += 1
        if "count" in value:
            entries = self.entries[path] | self._waiting.pop(path, {})
            self.entries[path] = {n: entry for n, entry in entries.items() if n <= value["count"]}
            self.finished[path] = origin
            return
        number, result = value["number"], value["result"]
        entry = Entry(offset, origin, result["status"] != "failed", "start" in result)
        if entry.is_of_video and path in self.finished:
            self._waiting.setdefault(path, {})[number] = entry
            return
        self._waiting.get(path, {}).pop(number, None)
        self.entries.setdefault(path, {})[number] = entry
        self.first.setdefault((path, number), entry)
        self.finished.pop(path, None)


def _by_page(value: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Older records have all of a source's pages on one line."""
    pages = value.pop("pages")
    yield from (value | {"number": number, "result": page} for number, page in enumerate(pages, 1))
    yield value | {"count": len(pages)}


def _are_all(pages: list[Result]) -> bool:
    try:
        with open_document(pages[0].source) as document:
            return len(pages) == document.count
    except ImageError:
        return False
