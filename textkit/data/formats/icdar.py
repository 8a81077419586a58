"""One text file for each photo, a word on each line: ICDAR's sets, Total-Text and their like.

Coordinates refer to the stored pixels, before any EXIF rotation.
"""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import shapely

from textkit.data.formats.files import Columns, Pictures, annotation, lines, read_text
from textkit.data.samples import UNREADABLE, Annotation, LabelSet, Photo, Picture
from textkit.errors import LabelError
from textkit.images import SUFFIXES, image_files, natural_order
from textkit.registry import register

_NUMBER = r"\s*[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?\s*"
_BOX = re.compile(rf'((?:{_NUMBER}[, ]){{4}})\s*"(.*)"\s*')
_ARRAYS = re.compile(
    r"""x: *\[\[(.*?)\]\], *y: *\[\[(.*?)\]\].*transcriptions: *\[(?:u?['"](.*)['"])?\]\s*"""
)
_CURVED = re.compile(rf"((?:{_NUMBER},){{12,}})####(.*)")
_OFFSETS = re.compile(rf"(?:{_NUMBER},){{31}}{_NUMBER}")
_DIFFICULT = re.compile(rf'((?:{_NUMBER},){{8}})\s*([01])(?:\.0*)?\s*,\s*(?:"(.*)"[\s,]*|(.*))')
_FIRST_LINE = re.compile(rf"\s*(x: *\[\[|(?:{_NUMBER}[, ]){{4}})")
_PREFIX = re.compile(r"^(poly_gt_|gt_|res_)", re.IGNORECASE)
_SCRIPTS = {"Latin", "Arabic", "Chinese", "Japanese", "Korean", "Bangla", "Hindi", "Symbols"}
_SCRIPTS |= {"Mixed", "None"}

Row = tuple[str, str]  # "file:line", and the line


@register("format", "icdar")
def read(path: Path, columns: Columns) -> LabelSet | None:
    files = _label_files(path)
    if not files:
        return None
    rows = {file: _rows(file) for file in files}
    name, parse = _dialect([row for file_rows in rows.values() for row in file_rows])
    folder = path if path.is_dir() else path.parent
    pictures = Pictures(folder)
    if not pictures.any:
        pictures = Pictures(folder.absolute().parent)
    photos = [
        Photo(
            Picture(_picture_of(file, pictures), upright=False),
            tuple(parse(*row) for row in file_rows),
            str(file),
        )
        for file, file_rows in rows.items()
    ]
    return LabelSet(path, name, photos=photos)


def _rows(file: Path) -> list[Row]:
    """Total-Text wraps a long array over several lines."""
    rows: list[Row] = []
    for origin, line in lines(file):
        is_open = (
            rows and rows[-1][1].lstrip().startswith("x:") and not _ARRAYS.fullmatch(rows[-1][1])
        )
        if is_open and not line.lstrip().startswith("x:"):
            rows[-1] = rows[-1][0], f"{rows[-1][1]} {line.strip()}"
        else:
            rows.append((origin, line))
    return rows


def _label_files(path: Path) -> list[Path]:
    """The label files in a folder or in its subfolders, if there are any."""
    near = [*path.glob("*"), *path.glob("*/*")] if path.is_dir() else [path]
    files = [f for f in near if f.suffix.lower() == ".txt" and not f.name.startswith(".")]
    files.sort(key=natural_order)
    texts = {}
    for file in files:
        try:
            texts[file] = read_text(file)
        except LabelError:
            texts[file] = "?"  # reported below if it is a label file, and no matter otherwise
    folders = {file.parent for file in files if _FIRST_LINE.match(texts[file])}
    stems = {p.stem.casefold() for p in image_files(path)} if folders and path.is_dir() else set()
    return [
        file
        for file in files
        if _FIRST_LINE.match(texts[file])
        or (
            file.parent in folders and (_PREFIX.match(file.name) or _stem(file).casefold() in stems)
        )
        or (_PREFIX.match(file.name) and path.is_file() and _is_beside_photo(file))
    ]


def _is_beside_photo(file: Path) -> bool:
    return any(near.stem == _stem(file) for near in file.parent.iterdir() if near != file)


def _stem(file: Path) -> str:
    """The picture's name without its extension: gt_a.txt and a.jpg.txt both label a.jpg."""
    name = Path(_PREFIX.sub("", file.stem))
    return name.stem if name.suffix.lower() in SUFFIXES else name.name


def _picture_of(file: Path, pictures: Pictures) -> Path:
    try:
        return pictures.find(file.stem, str(file))
    except LabelError:
        return pictures.find(_stem(file), str(file))


def _dialect(rows: list[Row]) -> tuple[str, Callable[[str, str], Annotation]]:
    """Decided over the whole set, as a line that ends in "100,000" could be read two ways."""

    def most(test: Callable[[str], object]) -> bool:
        return sum(bool(test(line)) for _, line in rows) > len(rows) / 2

    if most(_ARRAYS.fullmatch):
        return "total_text", _arrays
    if most(_BOX.fullmatch):
        return "icdar2013", _box
    if most(_CURVED.fullmatch):
        return "ctw1500", _curved
    if most(_OFFSETS.fullmatch):
        raise LabelError(
            f"{rows[0][0]}: has 32 numbers and no text, as CTW1500's first labels, which give a "
            "box and offsets from it; use its labels with ####text"
        )
    tails = [line.split(",", 9)[8:] for _, line in rows]
    names = {tail[0].strip() if len(tail) == 2 else "" for tail in tails}
    scripted = names & _SCRIPTS and all(name.isalpha() and name.istitle() for name in names)
    # Some copies of MLT number the scripts. The space after the comma tells that from "1,000".
    numbered = all(len(tail) == 2 and re.fullmatch(r'\d, [^"].*', ",".join(tail)) for tail in tails)
    if rows and (scripted or numbered):
        return "icdar_mlt", _scripted_quad
    # Without its quotes, which a spreadsheet drops, only "1,000" could pass for RCTW's line.
    flagged = [match for _, line in rows if (match := _DIFFICULT.fullmatch(line))]
    is_bare = len(flagged) == len(rows) and any(not (m[4] or "0")[0].isdigit() for m in flagged)
    if is_bare or sum(match[3] is not None for match in flagged) > len(rows) / 2:
        return "rctw", _difficult
    if any(_is_polygon(line) for _, line in rows):
        return "total_text", _polygon
    return "icdar2015", _quad


def _numbers(fields: list[str], origin: str, count: int) -> list[float]:
    if len(fields) < count or not all(re.fullmatch(_NUMBER, field) for field in fields[:count]):
        raise LabelError(f"{origin}: expected {count} coordinates and then the text, with commas")
    return [float(field) for field in fields[:count]]


def _quad(origin: str, line: str) -> Annotation:
    fields = line.split(",", 8)
    return annotation(_numbers(fields, origin, 8), "".join(fields[8:]).strip(), origin)


def _scripted_quad(origin: str, line: str) -> Annotation:
    fields = line.split(",", 9)
    return _quad(origin, ",".join(fields[:8] + fields[9:]))


def _curved(origin: str, line: str) -> Annotation:
    if not (match := _CURVED.fullmatch(line)):
        raise LabelError(f"{origin}: expected the points, and then ####text")
    return annotation(match[1].split(",")[:-1], match[2], origin)


def _difficult(origin: str, line: str) -> Annotation:
    if not (match := _DIFFICULT.fullmatch(line)):
        raise LabelError(f'{origin}: expected 8 coordinates, 0 or 1, and "text"')
    return annotation(
        match[1].split(",")[:-1], match[3] or match[4], origin, ignored=match[2] == "1"
    )


def _box(origin: str, line: str) -> Annotation:
    if not (match := _BOX.fullmatch(line)):
        raise LabelError(f'{origin}: expected left, top, right, bottom, "text"')
    return annotation(re.findall(r"[^\s,]+", match[1]), match[2].replace('\\"', '"'), origin)


def _arrays(origin: str, line: str) -> Annotation:
    match = _ARRAYS.fullmatch(line)
    if not match or len(match[1].split()) != len(match[2].split()):
        raise LabelError(f"{origin}: expected x: [[...]], y: [[...]], ..., transcriptions: [...]")
    points = list(zip(match[1].split(), match[2].split(), strict=True))
    return annotation(points, UNREADABLE if match[3] == "#" else match[3], origin)


def _leading_points(line: str) -> int:
    """How many pairs of numbers open a line. Its last field is always the text."""
    fields = line.split(",")[:-1]
    # No coordinate is written with a leading zero, as the "000" of "100,000" is.
    plain = [re.fullmatch(_NUMBER, f) and not re.match(r"\s*0\d", f) for f in fields]
    return next((index for index, ok in enumerate(plain) if not ok), len(plain)) // 2


def _is_polygon(line: str) -> bool:
    """More than four points, unless the rest is more likely a number such as 1,234,567."""
    points = _leading_points(line)
    if points <= 4:
        return False
    if not re.fullmatch(r"\d[\d.]*\W*", line.split(",")[-1].strip()):
        return True
    outline = np.array(line.split(",")[: 2 * points], float).reshape(-1, 2)
    reach = np.ptp(outline[:4], axis=0).max()
    near = np.abs(outline[4:] - outline[:4].mean(0)).max() < 2 * reach
    return bool(near and points % 2 == 0 and shapely.Polygon(outline).is_valid)


def _polygon(origin: str, line: str) -> Annotation:
    count = 2 * (_leading_points(line) if _is_polygon(line) else min(_leading_points(line), 4))
    fields = line.split(",", max(count, 6))
    return annotation(_numbers(fields, origin, max(count, 6)), fields[-1].strip(), origin)
