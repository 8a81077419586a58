"""Take a source's pages, so that other threads can read them whatever then becomes of it."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textkit import images
from textkit.errors import TextkitError
from textkit.images import Array, Source
from textkit.sources.base import Document
from textkit.sources.opening import Held, is_pixels, load_page, open_document

Skip = Callable[[Source, Document, int], bool]  # whether to pass over the page of this number


class Page(NamedTuple):
    """Page `number` of `total`. A file that cannot be opened has one page, with the error."""

    source: Source
    number: int = 1
    total: int = 1
    load: Callable[[], Array] | None = None  # None if it failed or was skipped
    reload: Callable[[], Array] | None = None  # for later; it holds no pixels if a file has them
    error: TextkitError | None = None


def take_pages(source: Source, bgr: bool = False, skip: Skip | None = None) -> Iterator[Page]:
    """A document's pages are decoded as they are taken. A lone picture is only copied."""
    try:
        if is_pixels(source):
            pixels = images.load_image(source, bgr=bgr)
            kept = pixels.copy() if isinstance(source, np.ndarray) else pixels
            yield Page(source, load=kept.view, reload=kept.copy)
            return
        is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)
        held = source if is_file or isinstance(source, bytes) else Held.of(source)
        lasting = Path(held).absolute() if isinstance(held, str | os.PathLike) else held
        with open_document(held) as document:
            for number in range(1, (total := document.count) + 1):
                page = Page(source, number, total, reload=partial(load_page, lasting, number))
                if skip and skip(source, document, number):
                    yield page
                elif total == 1:
                    copy = Held.of(held) if is_file else held
                    yield page._replace(load=partial(load_page, copy))
                else:
                    try:
                        yield page._replace(load=document.page(number).view)
                    except TextkitError as error:
                        yield page._replace(error=error)
    except TextkitError as error:
        yield Page(source, error=error)
