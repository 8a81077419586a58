"""What the label formats share: reading text, finding pictures, and checking outlines."""

import codecs
import glob
import json
import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from textkit import geometry
from textkit.data.samples import UNREADABLE, Annotation
from textkit.errors import LabelError
from textkit.images import image_files

_LABEL_FOLDERS = ("annotations", "gt", "labels")


@dataclass(frozen=True)
class Columns:
    """The names of a table's columns, where they are not the usual ones."""

    image: str | None = None
    text: str | None = None
    split: str | None = None  # of a file that holds several, as in cocotext.json#val


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 that Windows calls "Unicode", with every line ending as a newline."""
    try:
        with path.open("rb") as file:
            wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        return path.read_text("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise LabelError(f"{path}:{line}: not UTF-8; save the file as UTF-8") from error
    except OSError as error:
        raise LabelError(f"{path}: {error.strerror}") from error


def lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its "file:line"."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"{path}:{number}", line


def unquoted(cell: str) -> str:
    """A cell of a tab-separated file, less the quoting that a spreadsheet adds."""
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def parse_json(text: str, origin: str, **options: Any) -> Any:
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        where = f"{origin}:{error.lineno}" if "\n" in text else origin
        raise LabelError(f"{where}: not valid JSON ({error.msg})") from error


def annotation(
    points: Sequence[Any],
    text: object,
    origin: str,
    ignored: object = False,
    any_start: bool = False,
) -> Annotation:
    """A word from its points, flat or in pairs. Two points are a box's opposite corners.

    `any_start` is for tools in which the first corner is wherever someone clicked first.
    """
    try:
        polygon = np.array(points, np.float32).reshape(-1, 2)
    except (ValueError, TypeError) as error:
        raise LabelError(f"{origin}: the points must be pairs of numbers") from error
    if len(polygon) < 2 or not (np.abs(polygon) < 1e7).all():
        raise LabelError(f"{origin}: an outline needs two or more finite points")
    if len(polygon) > 4 and (polygon[0] == polygon[-1]).all():  # written as a closed ring
        polygon = polygon[:-1]
    label = UNREADABLE if ignored else "" if text is None else str(text).strip()
    if len(polygon) == 2:
        polygon = geometry.bounding_box(polygon)
    elif any_start or geometry.signed_area(polygon) < 0:
        polygon = geometry.from_top_left(polygon, is_long=len(label) > 2)
    return Annotation(polygon, label)


class Pictures:
    """Finds the picture that a label names, starting from the label's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, name: str, origin: str) -> Path:
        relative = Path(name.strip().replace("\\", "/"))
        # PPOCRLabel, and others, write paths from the folder above the label file.
        for root in (self.folder, self.folder.absolute().parent):
            if os.path.isfile(root / relative):
                return root / relative
        found = self._by_name.get(_key(relative.name), [])
        # Among namesakes, those whose folders agree longest with the label's path.
        for depth in range(2, len(relative.parts) + 1):
            tail = _key("/".join(relative.parts[-depth:]))
            closer = [path for path in found if _key(path.as_posix()).endswith(f"/{tail}")]
            if not closer and depth == 2 and not self._may_have_moved(relative):
                found = []
            found = closer or found
        if len(found) > 1:
            raise LabelError(
                f"{origin}: {name!r} could be {found[0]} or {found[1]}; give its folder"
            )
        if not found:
            raise LabelError(f"{origin}: no picture {name!r} in {self.folder}")
        return found[0]

    @property
    def any(self) -> bool:
        return bool(self._by_name)

    def _may_have_moved(self, relative: Path) -> bool:
        """False where the named folder is here: a namesake elsewhere is then another picture."""
        return not os.path.isdir(self.folder / relative.parent.name)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in image_files(self.folder) or self._beside():
            for key in (path.name, path.stem):
                found.setdefault(_key(key), []).append(path)
        return found

    def _beside(self) -> list[Path]:
        """For labels in a folder of their own: COCO's `annotations/`, Total-Text's `*/Train/`."""
        own = self.folder.absolute()
        if own.name.casefold() in _LABEL_FOLDERS:
            return image_files(own.parent)
        above = own.parents[1:3]
        twins = (path for root in above for path in root.glob(f"[Ii]mages/{glob.escape(own.name)}"))
        return image_files(next(twins, own))


def _key(name: str) -> str:
    """Windows ignores case in names, and macOS may store accents apart from their letters."""
    return unicodedata.normalize("NFC", name).casefold()
