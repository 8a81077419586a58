"""Results as labels: ICDAR submission files, and PaddleOCR's `Label.txt`."""

import os
from pathlib import Path

from textkit import geometry
from textkit.data.label_lines import icdar_line, paddleocr_line
from textkit.errors import OptionError
from textkit.images import orientation
from textkit.outputs.paths import OutputPaths
from textkit.outputs.result import Result
from textkit.outputs.writer import Writer
from textkit.registry import register
from textkit.sources.base import Document
from textkit.sources.opening import open_input
from textkit.sources.pictures import Picture


@register("output", "icdar")
class Icdar(Writer):
    suffix = ".txt"
    has_journal = False  # the competitions' scripts take a folder with nothing else in it

    def __init__(self, folder: Path | None, paths: OutputPaths) -> None:
        super().__init__(folder, paths)
        if not folder and len(paths.sources) > 1:
            raise OptionError("--format icdar writes files; add --output DIR")

    def text(self, result: Result) -> str:
        return icdar(result)

    def target(self, folder: Path, source: str, page: int | None) -> Path:
        return self.paths.icdar_target(folder, source, page)


@register("output", "paddleocr")
class PaddleOcr(Writer):
    file = "Label.txt"

    def text(self, result: Result) -> str:
        return paddleocr(result, self.folder)

    def check(self, source: str, document: Document) -> None:
        if document.count > 1 and self.folder:
            raise OptionError(f"{source}: has several pages, which Label.txt cannot name")

    def shared_files(self, folder: Path) -> list[Path]:
        # PPOCRLabel empties `Label.txt` of all that it has not confirmed, and shows `Cache.cach`.
        parents = (Path(path).parent.resolve() for path in self.paths.absolute)
        return [folder / self.file, *[folder / "Cache.cach"] * (folder.resolve() in parents)]


def icdar(result: Result) -> str:
    """Four whole-number corners for each word, in the stored pixels, as the competitions take."""
    if not (scene := result.scene):
        return ""
    tag = 1
    if os.path.isfile(result.source):
        with open_input(result.source) as opened:
            tag = orientation(opened.image) if isinstance(opened, Picture) else 1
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
