"""An output folder's record of its results, and of what each was made from."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from textkit.errors import ImageError, LabelError
from textkit.images import open_image, page_count
from textkit.outputs.folder import HIDDEN, Log
from textkit.outputs.places import STDIN
from textkit.outputs.result import Result

Identity = list[int] | None  # a file's size and the time of its last change


def identity(source: str) -> Identity:
    if source == STDIN or not os.path.isfile(source):
        return None
    status = os.stat(source)
    return [status.st_size, status.st_mtime_ns]


class Entry(NamedTuple):
    offset: int
    identity: Identity
    settings: str | None  # a digest of the options and models; None if the release kept none
    is_whole: bool  # every page was read


class Record:
    """Each source's pages, by its absolute path. Only their offsets are held in memory."""

    def __init__(self, folder: Path) -> None:
        self._log = Log(folder / HIDDEN / "results.jsonl")
        self.entries: dict[str, Entry] = {}
        self.first: dict[str, Entry] = {}  # those that later ones replaced, until `compact`
        for offset, value in self._log:
            self._index(offset, value)

    def add(self, pages: Sequence[Result], identity: Identity, settings: str | None) -> None:
        value: dict[str, Any] = {"path": os.path.abspath(pages[0].source), "identity": identity}
        value |= {"settings": settings, "pages": [page.to_dict() for page in pages]}
        self._index(self._log.append(value), value)

    def results(self, entries: Iterable[Entry]) -> Iterator[Result]:
        for value in (self._log[entry.offset] for entry in entries):
            yield from (Result.from_dict(page, value["path"]) for page in value["pages"])

    def compact(self) -> None:
        """Drop the entries that later ones replaced."""
        if self.first != self.entries:
            self._log.rewrite(self._log[entry.offset] for entry in self.entries.values())

    def close(self) -> None:
        self._log.close()

    def take_over(self, journal: Path) -> bool:
        """Enter the results of release 0.1.0, which kept `results.jsonl` alone, if this is one."""
        with journal.open("rb") as file:
            try:
                rows = [json.loads(line) for line in file if line.endswith(b"\n")]
                results = [Result.from_dict(row) for row in rows if row["format"] == 1]
            except (ValueError, KeyError, TypeError, LabelError):
                return False
        if len(results) < len(rows):
            return False
        for source, group in groupby(results, lambda result: result.source):
            pages, known = list(group), identity(source)
            is_current = known and known[1] <= journal.stat().st_mtime_ns and _are_all(pages)
            self.add(pages, known if is_current else None, None)
        return True

    def _index(self, offset: int, value: dict[str, Any]) -> None:
        is_whole = all(page["status"] != "failed" for page in value["pages"])
        entry = Entry(offset, value["identity"], value["settings"], is_whole)
        self.entries[value["path"]] = entry
        self.first.setdefault(value["path"], entry)


def _are_all(pages: list[Result]) -> bool:
    try:
        with open_image(pages[0].source) as image:
            return len(pages) == page_count(image)
    except ImageError:
        return False
