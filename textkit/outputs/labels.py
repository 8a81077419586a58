"""Results as labels: ICDAR submission files, and PaddleOCR's `Label.txt`."""

import os
from pathlib import Path

from textkit import geometry
from textkit.data.label_lines import icdar_line, paddleocr_line
from textkit.images import open_image, orientation
from textkit.outputs.result import Result


def icdar(result: Result) -> str:
    """Four whole-number corners for each word, in the stored pixels, as the competitions take."""
    if not (scene := result.scene):
        return ""
    tag = 1
    if os.path.isfile(result.source):
        with open_image(result.source) as image:
            tag = orientation(image)
    lines = []
    for word in scene.words:
        quad = word.polygon if len(word.polygon) == 4 else geometry.enclosing_quad(word.polygon)
        stored = geometry.clockwise(geometry.as_stored(quad, tag, scene.width, scene.height))
        lines.append(icdar_line(stored.round(), word.text))
    return "".join(lines)


def paddleocr(result: Result, folder: Path | None) -> str:
    """The photo's path is written from `folder`, where `Label.txt` will lie."""
    if not result.scene:
        return ""
    name = result.source
    if folder:
        photo = Path(result.path or name).resolve()
        # PPOCRLabel looks a photo up by its own folder's name and its own.
        root = folder.resolve().parent if photo.parent == folder.resolve() else folder.resolve()
        name = Path(os.path.relpath(photo, root)).as_posix()
    return paddleocr_line(name, [(word.polygon.round(), word.text) for word in result.scene.words])
