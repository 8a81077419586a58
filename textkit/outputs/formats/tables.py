"""CSV and XLSX: a row for each word or track, and one for each page or video that has none."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from textkit.outputs.html import xml_safe
from textkit.outputs.paths import OutputPaths
from textkit.outputs.result import Result
from textkit.outputs.writer import Writer
from textkit.registry import register

HEADER = (
    *("source", "page", "status", "line", "text", "confidence", "upscaled", "polygon", "error"),
    *("block", "x1", "y1", "x2", "y2", "start", "end"),
)
SHEET_ROWS = 2**20 - 1  # all that Excel holds, under the header


@register("output", "csv")
class Csv(Writer):
    file, takes_video = "results.csv", True

    def __init__(self, folder: Path | None, paths: OutputPaths) -> None:
        super().__init__(folder, paths)
        # Without the mark, Excel takes a file's accents for another encoding.
        self.head = ("\ufeff" if folder else "") + to_csv([HEADER])

    def text(self, result: Result) -> str:
        return to_csv(rows(result))


@register("output", "xlsx")
class Xlsx(Writer):
    file, takes_video = "results.xlsx", True

    def write(self, stream: IO[bytes], results: Iterable[Result]) -> None:
        _write_xlsx(stream, results)


def rows(result: Result) -> Iterator[tuple[Any, ...]]:
    data = result.to_dict()
    cells = [{"error": result.error}] if not result.track and not data.get("lines") else []
    if result.track:
        cells.append(_cells(data) | {"start": data["start"], "end": data["end"]})
    for block, content in enumerate(data.get("blocks", ()), 1):
        for line in content["lines"]:
            place = {"block": block, "line": line + 1}
            cells += [_cells(word) | place for word in data["lines"][line]["words"]]
    common = {name: data.get(name) for name in ("source", "page", "status")}
    return (tuple(map((common | row).get, HEADER)) for row in cells)


def _cells(item: dict[str, Any]) -> dict[str, Any]:
    """Those of a word or a track."""
    cells = {name: item.get(name) for name in ("text", "confidence", "upscaled")}
    corners = dict(zip(("x1", "y1", "x2", "y2"), item["box"], strict=True))
    return cells | corners | {"polygon": json.dumps(item["polygon"])}


def to_csv(table: Iterable[Iterable[Any]]) -> str:
    # The writer quotes a carriage return only if lines end in one.
    lines = csv.writer(SimpleNamespace(write=lambda line: line.removesuffix("\r\n") + "\n"))
    return "".join(lines.writerow(map(_inert, row)) for row in table)


def _inert(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.

    Where lists are separated by semicolons, it starts a cell at each of those too.
    """
    if not isinstance(cell, str) or re.fullmatch(r"-\d+(\.\d+)?", cell):
        return cell
    return re.sub(r"(^|;)(?=\s*[=+@-])", r"\1'", cell)


def _write_xlsx(file: IO[bytes], results: Iterable[Result]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("words")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, xml_safe(value))
        text.data_type, text.number_format = "s", "@"
        return text

    sheet.append(HEADER)
    for count, row in enumerate(row for result in results for row in rows(result)):
        if count and not count % SHEET_ROWS:
            sheet = book.create_sheet(f"words {count // SHEET_ROWS + 1}")
            sheet.append(HEADER)
        sheet.append([cell(value) for value in row])
    book.save(file)
