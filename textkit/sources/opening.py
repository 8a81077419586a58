"""Tell a source's kind from its first bytes, and open it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import cast

import numpy as np
from PIL import Image

from textkit import images
from textkit.errors import ImageError
from textkit.images import Array, Source
from textkit.registry import entries
from textkit.sources.base import HEAD_SIZE, Clip, Document, Input


def kinds() -> list[type[Input]]:
    """Plugins come first, so that one can claim a file; pictures come last, and take the rest."""
    known = entries("source")
    order = sorted(
        known, key=lambda n: (n == "picture", known[n].__module__.startswith("textkit."))
    )
    return [cast(type[Input], known[name]) for name in order]


def suffixes() -> frozenset[str]:
    return frozenset[str]().union(*(kind.suffixes for kind in kinds()))


@contextmanager
def open_input(source: Source) -> Iterator[Input]:
    name = images.describe(source)
    with images.open_file(source) as file:
        with images.explaining(name):
            head = file.read(HEAD_SIZE)
            file.seek(0)
        kind = next(kind for kind in kinds() if kind.accepts(head))
        with closing(kind(file, name)) as opened:
            yield opened


@contextmanager
def open_document(source: Source) -> Iterator[Document]:
    with open_input(source) as opened:
        if not isinstance(opened, Document):
            raise ImageError(f"{opened.name}: is a video; read it with Reader.read_video")
        yield opened


@contextmanager
def open_clip(source: Source) -> Iterator[Clip]:
    if is_pixels(source):
        raise ImageError(f"{images.describe(source)}: pass a video's path, bytes or open file")
    with open_input(source) as opened:
        if not isinstance(opened, Clip):
            raise ImageError(f"{opened.name}: is not a video; read it with Reader.read_many")
        yield opened


def is_pixels(source: Source) -> bool:
    return isinstance(source, np.ndarray | Image.Image)


def load_pages(source: Source, *, bgr: bool = False) -> Iterator[Array]:
    """Each page of a PDF or a TIFF, frame of an animation, or the one picture, as RGB uint8."""
    if is_pixels(source):
        yield images.load_image(source, bgr=bgr)
        return
    with open_document(source) as document:
        yield from map(document.page, range(1, document.count + 1))


def load_page(source: Source, page: int | None = None, bgr: bool = False) -> Array:
    """The page of this number, from 1, or else the only one."""
    if is_pixels(source):
        return images.load_image(source, bgr=bgr)
    with open_document(source) as document:
        if not page and document.count > 1:
            raise images.several_pages(document.name, document.count)
        if page and page > document.count:
            raise ImageError(f"{document.name}: has no page {page}")
        return document.page(page or 1)


class Held(bytes):
    """A file's bytes under its name. Unlike a pipe, they can be opened again."""

    name: str

    @classmethod
    def of(cls, source: Source) -> Held:
        with images.explaining(name := images.describe(source)):
            held = cls(images.content(source))
        held.name = name
        return held
