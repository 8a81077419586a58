"""CSV and XLSX: a row for each word, and one for each picture that has none."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from textkit.outputs.result import Result

HEADER = (
    *("source", "page", "status", "line", "text", "confidence", "upscaled", "polygon", "error"),
    *("block", "x1", "y1", "x2", "y2"),
)
# Control characters, and the stand-ins for a file name's undecodable bytes.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_safe(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def rows(result: Result) -> Iterator[tuple[Any, ...]]:
    data = result.to_dict()
    start = data["source"], data.get("page"), data["status"]
    if not data.get("lines"):
        yield *start, *[None] * 5, data.get("error"), *[None] * 5
    for block, content in enumerate(data.get("blocks", ()), 1):
        for line in content["lines"]:
            for word in data["lines"][line]["words"]:
                read = word["text"], word["confidence"], word["upscaled"]
                yield (
                    *start,
                    line + 1,
                    *read,
                    json.dumps(word["polygon"]),
                    None,
                    block,
                    *word["box"],
                )


def to_csv(table: Iterable[Iterable[Any]]) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(_inert, row) for row in table)
    return file.getvalue()


def _inert(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if isinstance(cell, str) and re.match(r"\s*[=+@-]", cell):
        return cell if re.fullmatch(r"-\d+(\.\d+)?", cell) else f"'{cell}"
    return cell


def write_xlsx(path: Path, results: Iterable[Result]) -> None:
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
    for result in results:
        for row in rows(result):
            sheet.append([cell(value) for value in row])
    book.save(path)
