"""PaddleOCR's `Label.txt`: a photo's path, a tab, and its words as JSON.

Coordinates refer to the upright picture: PPOCRLabel and PaddleOCR decode with OpenCV's colour
flag, which applies the EXIF rotation.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from textkit.data.formats.files import Columns, Pictures, annotation, lines, parse_json, unquoted
from textkit.data.samples import UNREADABLE, Annotation, LabelSet, Photo, Picture
from textkit.errors import LabelError
from textkit.registry import register

_NOT_TEXT = ("*", "TEMPORARY")  # PaddleOCR's other "###", and a box that PPOCRLabel has no text for
_WORDS = re.compile(r'\t"?\[\s*(\{\s*"|\]"?\s*$)')


def is_paddleocr(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() != ".txt":
        return False
    matches = [bool(_WORDS.search(line)) for _, line in lines(path)]
    return sum(matches) > len(matches) / 2 or '"transcription"' in next(lines(path), ("", ""))[1]


@register("format", "paddleocr")
def read(path: Path, columns: Columns) -> LabelSet | None:
    if not is_paddleocr(path):
        return None
    pictures = Pictures(path.parent)
    photos = [
        Photo(Picture(pictures.find(name, origin)), tuple(map(_marked, words)), origin)
        for origin, name, words in rows(path)
    ]
    return LabelSet(path, "paddleocr", photos=photos)


def _marked(word: Annotation) -> Annotation:
    return Annotation(word.polygon, UNREADABLE) if word.text in _NOT_TEXT else word


def rows(path: Path) -> Iterator[tuple[str, str, tuple[Annotation, ...]]]:
    """Each line's "file:line", picture name and words."""
    for origin, line in lines(path):
        name, tab, words = line.partition("\t")
        if not tab:
            raise LabelError(
                f"{origin}: expected a picture's path, a tab, and a JSON list of words"
            )
        name, words = unquoted(name), unquoted(words)
        try:
            found = [(word["points"], word["transcription"]) for word in parse_json(words, origin)]
        except (KeyError, TypeError) as error:
            raise LabelError(f'{origin}: each word needs "points" and "transcription"') from error
        yield origin, name, tuple(annotation(points, text, origin) for points, text in found)
