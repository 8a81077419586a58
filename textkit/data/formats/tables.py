"""Word crops listed in CSV, TSV, XLSX or JSON lines: a column of pictures, and one of texts."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from textkit.data.formats.files import Columns, Pictures, lines, parse_json, read_text
from textkit.data.samples import Crop, LabelSet, Picture
from textkit.errors import LabelError
from textkit.images import SUFFIXES
from textkit.registry import register

_IMAGE_NAMES = ["image", "filename", "file", "path", "imagepath", "imgpath", "img", "filepath"]
_IMAGE_NAMES += ["imagename", "imagefile", "picture", "photo"]
_TEXT_NAMES = ("text", "label", "transcription", "word", "words", "gt", "groundtruth", "plate")
_BOX_NAMES = {"polygon", "points", "bbox", "xmin", "x1"}

Row = tuple[str, Sequence[Any]]  # "file:line", and the cells


@register("format", "table")
def read(path: Path, columns: Columns) -> LabelSet | None:
    kind = path.suffix.lower()[1:]
    readers = {"csv": _csv_rows, "tsv": _csv_rows, "xlsx": _xlsx_rows, "jsonl": _json_rows}
    if kind not in readers or not path.is_file():
        return None
    rows = [row for row in readers[kind](path) if any(str(cell).strip() for cell in row[1])]
    if not rows:
        return LabelSet(path, kind)
    header, rows = _split_header(rows, columns)
    if not rows:
        return LabelSet(path, kind)
    image, text = _choose_columns(path, header, rows, columns)
    pictures, crops = Pictures(path.parent), []
    for origin, cells in rows:
        if header and [str(cell) for cell in cells] == header:  # from files that were joined
            continue
        if len(cells) <= max(image, text):
            raise LabelError(f"{origin}: has {len(cells)} of the {max(image, text) + 1} columns")
        name, label = (_as_text(cells[column], origin) for column in (image, text))
        crops.append(Crop(Picture(pictures.find(name, origin)), label.strip(), origin))
    return LabelSet(path, kind, crops=crops)


def _is_picture(cell: object) -> bool:
    return Path(str(cell).strip()).suffix.lower() in SUFFIXES


def _plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def _split_header(rows: list[Row], columns: Columns) -> tuple[list[str], list[Row]]:
    """The header is the row above the first picture's name; any rows above it are titles."""
    names = {*_IMAGE_NAMES, *_TEXT_NAMES, *map(_plain, filter(None, (columns.image, columns.text)))}
    first = next((i for i, row in enumerate(rows[:20]) if any(map(_is_picture, row[1]))), None)
    for index, (_, cells) in enumerate(rows[: 20 if first is None else first]):
        if len(cells) > 1 and names.intersection(map(_plain, cells)):
            return list(map(str, cells)), rows[index + 1 :]
    if first and sum(bool(str(cell).strip()) for cell in rows[first - 1][1]) > 1:
        return list(map(str, rows[first - 1][1])), rows[first:]
    return [], rows[first or 0 :]


def _choose_columns(
    path: Path, header: list[str], rows: list[Row], columns: Columns
) -> tuple[int, int]:
    names = list(map(_plain, header))
    shown = ", ".join(filter(None, header)) or "none, as there is no header"
    if _BOX_NAMES.intersection(names) and not (columns.image and columns.text):
        raise LabelError(f"{path}: has boxes, and a table lists crops; name its columns if it does")

    def named(given: str | None, usual: Sequence[str]) -> int | None:
        if given and _plain(given) not in names:
            raise LabelError(f"{path}: no column {given!r}; its columns are {shown}")
        wanted = [_plain(given)] if given else usual
        found = [index for index, name in enumerate(names) if name in wanted]
        return found[0] if len(found) == 1 else None

    image, text = named(columns.image, _IMAGE_NAMES), named(columns.text, _TEXT_NAMES)
    filled = sorted({i for _, cells in rows for i, cell in enumerate(cells) if str(cell).strip()})
    if image is None:
        holding = [i for i, cell in enumerate(rows[0][1]) if _is_picture(cell) and i != text]
        image = holding[0] if holding else filled[0] if len(filled) == 2 else None
    others = [index for index in filled if index != image]
    text = others[0] if text is None and len(others) == 1 else text
    if image is None or text is None:
        raise LabelError(
            f"{path}: cannot tell which columns hold the pictures and the texts; name them with "
            f"data.image_column= and data.text_column=, or --image-column and --text-column "
            f"(its columns are {shown})"
        )
    return image, text


def _csv_rows(path: Path) -> Iterator[Row]:
    text = read_text(path)
    raw = text.split("\n")
    sample = [line for line in raw[:50] if line.strip()]

    def fit(delimiter: str) -> tuple[int, int]:
        split = [line.split(delimiter) for line in sample if delimiter in line]
        return sum(any(_is_picture(cell.strip(' "')) for cell in row) for row in split), len(split)

    delimiter = max("\t;,", key=fit)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    width = line = 0
    try:
        for cells in reader:
            origin, line = f"{path}:{line + 1}", reader.line_num
            if any(
                "\n" in cell and any(map(_is_picture, re.split(f"[\n{delimiter}]", cell)))
                for cell in cells
            ):
                raise csv.Error("a quote is not closed")
            if cells and cells[0].startswith("sep="):  # a hint to Excel
                continue
            if width == 2 and len(cells) > 2 and _is_picture(cells[0]) and any(cells[2:]):
                # Typed by hand: a spreadsheet would have given every row the same width.
                cells = [cells[0], raw[line - 1].split(delimiter, 1)[1]]
            if width > 2 and any(cells[width:]) and any(map(_is_picture, cells)):
                raise LabelError(
                    f"{origin}: has more cells than the rows above; "
                    f"put a text that holds {delimiter!r} in double quotes"
                )
            width = max(width, len(cells))
            yield origin, cells
    except csv.Error as error:
        raise LabelError(
            f'{path}:{line + 1}: {error}; a text that holds quotes is written as """OPEN"""'
        ) from error


class _Number:
    """A spreadsheet cell that is not text. Only if it is used must it have one clear spelling."""

    def __init__(self, value: object, style: str) -> None:
        self.value, self.style = value, style

    def __str__(self) -> str:
        return str(self.value)

    def shown(self) -> str | None:
        if isinstance(self.value, bool):
            return str(self.value).upper()
        if not isinstance(self.value, int | float) or abs(self.value) >= 1e15:  # digits were lost
            return None
        if self.style in ("General", "@"):
            return f"{self.value:.15g}"
        if not (style := re.fullmatch(r"(#,##)?(0+)(?:\.(0+))?", self.style)):
            return None
        decimals = len(style[3] or "")
        width = len(style[2]) + (decimals + 1 if decimals else 0)
        return f"{self.value:0{width}{',' if style[1] else ''}.{decimals}f}"


def _as_text(cell: object, origin: str) -> str:
    text = cell.shown() if isinstance(cell, _Number) else cell
    if not isinstance(text, str):
        raise LabelError(
            f"{origin}: {cell} is not stored as text; format the cell as Text, and retype it"
        )
    return text


def _xlsx_rows(path: Path) -> Iterator[Row]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(path, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise LabelError(f"{path}: not an XLSX workbook ({error})") from error
    listing = [s for s in book.worksheets if any(_is_picture(c) for row in s.values for c in row)]
    if len(listing) > 1:
        raise LabelError(f"{path}: several sheets list pictures; save each as a file of its own")
    for number, row in enumerate((listing or book.worksheets)[0].iter_rows(), 1):
        yield (
            f"{path}:{number}",
            [
                c.value or ""
                if isinstance(c.value, str | None)
                else _Number(c.value, c.number_format)
                for c in row
            ],
        )


def _json_rows(path: Path) -> Iterator[Row]:
    records = []
    for origin, line in lines(path):
        record = parse_json(line, origin, parse_int=str, parse_float=str)  # 1.50 stays 1.50
        if not isinstance(record, dict):
            raise LabelError(f"{origin}: expected a JSON object")
        records.append((origin, record))
    keys = list(records[0][1]) if records else []
    yield str(path), keys
    for origin, record in records:
        yield origin, [record.get(key) for key in keys]
