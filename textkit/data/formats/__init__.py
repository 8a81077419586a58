"""Label formats, recognised from the path alone.

A format is a function `(path, columns) -> LabelSet | None`, registered under "format". It returns
None for a path that is not its own, and raises `LabelError` for a fault in one that is.
"""

from dataclasses import replace
from pathlib import Path

from textkit.data.formats import (  # noqa: F401
    databases,
    icdar,
    json_labels,
    paddleocr,
    pairs,
    tables,
    word_lists,
)
from textkit.data.formats.files import Columns
from textkit.data.samples import LabelSet
from textkit.errors import LabelError
from textkit.registry import entries

__all__ = ["Columns", "open_labels"]

_LABEL_SUFFIXES = {".txt", ".tsv", ".csv", ".xlsx", ".json", ".jsonl"}
# The formats with the clearest marks come first; any other text file is taken for a word list.
_ORDER = ["lmdb", "pairs", "labelme", "hiertext", "coco_text", "coco", "mmocr"]
_ORDER += ["table", "icdar", "paddleocr", "word_list"]
_USUAL_NAMES = {"label.txt", "gt.txt"}


def open_labels(path: Path, columns: Columns | None = None) -> LabelSet:
    """Open a label file, or a folder that holds one set."""
    path, columns = path.expanduser(), columns or Columns()
    if not path.exists() and "#" in path.name:
        name, _, split = path.name.rpartition("#")
        labels = open_labels(path.parent / name, replace(columns, split=split))
        if labels.format != "coco_text":
            raise LabelError(f"{path}: only COCO-Text's files have splits to choose from")
        return labels
    if not path.exists():
        raise LabelError(f"{path}: no such file or folder")
    found = _recognise(path, columns) or (_only_set_in(path, columns) if path.is_dir() else None)
    if not found:
        raise LabelError(f"{path}: no labels in a known format ({', '.join(entries('format'))})")
    if not found.photos and not found.crops:
        raise LabelError(f"{found.path}: holds no samples")
    return found


def _recognise(path: Path, columns: Columns) -> LabelSet | None:
    # Plugins come first, so that one can claim a file that a built-in format would reject.
    readers = entries("format")
    order = sorted(readers, key=lambda name: _ORDER.index(name) if name in _ORDER else -1)
    return next(filter(None, (readers[name](path, columns) for name in order)), None)


def _only_set_in(folder: Path, columns: Columns) -> LabelSet | None:
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in _LABEL_SUFFIXES and not file.name.startswith((".", "~$"))
    ]
    files = [file for file in files if file.name.lower() in _USUAL_NAMES] or files
    if len(files) > 1:
        names = ", ".join(file.name for file in files[:6])
        raise LabelError(f"{folder}: holds several label files ({names}); give the one to use")
    return _recognise(files[0], columns) if files else None
