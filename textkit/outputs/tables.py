"""CSV and XLSX: a row for each word, and one for each picture that has none."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import IO, Any

from textkit.outputs.result import Result

HEADER = (
    *("source", "page", "status", "line", "text", "confidence", "upscaled", "polygon", "error"),
    *("block", "x1", "y1", "x2", "y2"),
)
SHEET_ROWS = 2**20 - 1  # all that Excel holds, under the header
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


def write_xlsx(file: IO[bytes], results: Iterable[Result]) -> None:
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
