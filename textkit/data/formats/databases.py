"""LMDB, one or a tree of them: `num-samples`, `label-%09d`, and `image-%09d`, counted from 1.

TextZoom's have `image_hr-%09d` and `image_lr-%09d` in place of `image-%09d`.
"""

import os
import threading
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from textkit.data.formats.files import Columns
from textkit.data.samples import Crop, LabelSet, Picture
from textkit.errors import LabelError
from textkit.extras import training_extra
from textkit.registry import register

# LMDB refuses to be opened twice in a process, and a handle must not be used across a fork.
_handles: dict[Path, tuple[int, Any]] = {}
_opening = threading.Lock()


def _value(folder: Path, key: str) -> bytes | None:
    with training_extra("LMDB"):
        import lmdb
    try:
        with _opening:
            owner, handle = _handles.get(folder, (0, None))
            if owner != os.getpid():
                if handle:
                    handle.close()
                handle = lmdb.open(str(folder), readonly=True, lock=False, readahead=False)
                _handles[folder] = os.getpid(), handle
        with handle.begin() as transaction:
            return transaction.get(key.encode())  # type: ignore[no-any-return]
    except lmdb.Error as error:
        if "already open" in str(error):
            raise LabelError(
                f"{folder}: this process has it open, and LMDB allows one handle; close it"
            ) from error
        raise LabelError(f"{folder}: damaged ({error})") from error


@dataclass(frozen=True)
class _Entry:
    folder: Path
    key: str

    def __str__(self) -> str:
        return f"{self.folder}:{self.key}"

    def read_bytes(self) -> bytes:
        if (value := _value(self.folder, self.key)) is None:
            raise LabelError(f"{self}: no such key")
        return value


class _Records(Sequence[Crop]):
    """Reads a sample only when it is asked for, so that size costs neither time nor memory."""

    def __init__(self, folders: list[Path]) -> None:
        self.folders = folders
        self.paired = [_value(folder, f"image_hr-{1:09d}") is not None for folder in folders]
        try:
            counts = [int(_Entry(folder, "num-samples").read_bytes()) for folder in folders]
        except ValueError as error:
            raise LabelError(f"{folders[0]}: num-samples is not a number") from error
        self.starts = [0, *accumulate(counts)]

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        index = range(len(self))[index]
        part = bisect_right(self.starts, index) - 1
        folder, number = self.folders[part], f"{index - self.starts[part] + 1:09d}"
        label = _Entry(folder, f"label-{number}")
        try:
            text = label.read_bytes().decode()
        except UnicodeDecodeError as error:
            raise LabelError(f"{label}: not UTF-8") from error
        if self.paired[part]:
            sharp, low = (Picture(_Entry(folder, f"image_{k}-{number}")) for k in ("hr", "lr"))
            return Crop(sharp, text, str(label), low)
        return Crop(Picture(_Entry(folder, f"image-{number}")), text, str(label))


@register("format", "lmdb")
def read(path: Path, columns: Columns) -> LabelSet | None:
    if path.name == "data.mdb":
        path = path.parent
    if not path.is_dir():
        return None
    # A folder with label files of its own is not a tree of databases, whatever lies beneath it.
    if not (path / "data.mdb").exists() and any(path.glob("*.json")):
        return None
    folders = sorted({file.parent.resolve() for file in path.rglob("data.mdb")})
    return LabelSet(path, "lmdb", crops=_Records(folders)) if folders else None
