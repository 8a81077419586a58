"""Folders `lr/` and `hr/` with the same names in each, and perhaps a `gt.txt` of their texts."""

from pathlib import Path

from textkit.data.formats import word_lists
from textkit.data.formats.files import Columns, Pictures
from textkit.data.samples import Crop, LabelSet, Picture
from textkit.images import image_files
from textkit.registry import register


@register("format", "pairs")
def read(path: Path, columns: Columns) -> LabelSet | None:
    folder = path.parent if path.name.lower() == "gt.txt" else path
    parts = {part.name.lower(): part for part in folder.iterdir()} if folder.is_dir() else {}
    if "hr" not in parts or not parts["hr"].is_dir():
        return None
    sharp = Pictures(parts["hr"])
    low = Pictures(parts["lr"]) if "lr" in parts else None
    if "gt.txt" in parts:
        rows = list(word_lists.rows(parts["gt.txt"]))
    else:
        rows = [(str(p), str(p.relative_to(sharp.folder)), "") for p in image_files(sharp.folder)]
    crops = []
    for origin, name, text in rows:
        name = name.removeprefix("hr/")
        partner = Picture(_partner(low, name, origin)) if low else None
        crops.append(Crop(Picture(sharp.find(name, origin)), text, origin, partner))
    return LabelSet(path, "pairs", crops=crops)


def _partner(low: Pictures, name: str, origin: str) -> Path:
    """The small picture may have another extension."""
    same = low.folder / name
    return same if same.is_file() else low.find(str(Path(name).with_suffix("")), origin)
