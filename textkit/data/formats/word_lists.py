"""`gt.txt` lists: a crop's path, a tab or a space, and the text to the end of the line."""

import re
from collections.abc import Iterator
from pathlib import Path

from textkit.data.formats.files import Columns, Pictures, lines, unquoted
from textkit.data.samples import Crop, LabelSet, Picture
from textkit.errors import LabelError
from textkit.images import SUFFIXES
from textkit.registry import register

_PICTURE = rf"(.+?(?:{'|'.join(map(re.escape, sorted(SUFFIXES)))}))"
_SPACED = re.compile(rf"{_PICTURE}(?: +(.*))?", re.IGNORECASE)
_QUOTED = re.compile(rf'{_PICTURE}, *"(.*)"\s*', re.IGNORECASE)  # ICDAR's word crops
_MJSYNTH = re.compile(r"(.*\d+_(.+)_(\d+)\.jpg) \3")  # its text is in the file's name
_HEADER = re.compile(r"\s*(file|image|img|path|name|picture)[a-z_ ]*[\t ][a-z_ ]+", re.IGNORECASE)


@register("format", "word_list")
def read(path: Path, columns: Columns) -> LabelSet | None:
    if not path.is_file() or path.suffix.lower() != ".txt":
        return None
    pictures = Pictures(path.parent)
    crops = [
        Crop(Picture(pictures.find(name, origin)), text, origin)
        for origin, name, text in rows(path)
    ]
    return LabelSet(path, "word_list", crops=crops)


def rows(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each line's "file:line", picture name and text."""
    for index, (origin, line) in enumerate(lines(path)):
        if index == 0 and _HEADER.fullmatch(line):
            continue
        if "\t" in line:
            name, text = line.split("\t", 1)
            if "\t" in text.strip():
                raise LabelError(f"{origin}: has more than two columns; name the file .tsv")
            if name.startswith('"'):  # every cell is quoted, so the text's quotes are not its own
                name, text = unquoted(name), unquoted(text)
        elif match := _QUOTED.fullmatch(line):
            name, text = match[1], match[2].replace('\\"', '"')
        elif match := _MJSYNTH.fullmatch(line) or _SPACED.fullmatch(line):
            name, text = match[1], match[2] or ""
        else:
            raise LabelError(f"{origin}: expected a picture's path, a tab, and its text")
        yield origin, name, text.strip()
