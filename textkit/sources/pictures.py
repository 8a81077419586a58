"""Pictures, the pages of a TIFF, and animations."""

from collections.abc import Iterator
from functools import cached_property
from typing import IO

from textkit import images
from textkit.images import Array
from textkit.registry import register
from textkit.sources.base import Clip, Document, Frame

_ANIMATED = ("GIF", "WEBP", "PNG", "AVIF")
_NO_DELAY, _DEFAULT_DELAY = 10, 100  # milliseconds: browsers show such short frames this long


@register("source", "picture")
class Picture(Document, Clip):
    """What Pillow decodes. An animation is a clip, and its frames can be read as pages too."""

    suffixes = images.SUFFIXES

    def __init__(self, file: IO[bytes], name: str) -> None:
        super().__init__(file, name)
        with images.explaining(name):
            self.image = images.open_header(file, name)

    @classmethod
    def accepts(cls, head: bytes) -> bool:
        return True  # it is asked last, and says best what is wrong with a file

    @cached_property
    def _page_frames(self) -> list[int]:
        with images.explaining(self.name):
            return images.page_frames(self.image)

    @cached_property
    def count(self) -> int:  # type: ignore[override]
        return len(self._page_frames)

    @property
    def is_video(self) -> bool:
        return self.image.format in _ANIMATED and self.count > 1

    def page(self, number: int) -> Array:
        with images.explaining(name := self.page_name(number)):
            if self.count > 1:
                self.image.seek(self._page_frames[number - 1])
            return images.from_pil(self.image, name)

    def frames(self) -> Iterator[Frame]:
        start = 0
        for number in range(1, self.count + 1):
            pixels = self.page(number)  # WebP gives a frame's duration once it is decoded
            delay = self.image.info.get("duration", 0)
            end = start + (delay if delay > _NO_DELAY else _DEFAULT_DELAY)
            yield Frame(pixels, start / 1000, end / 1000)
            start = end

    def close(self) -> None:
        self.image.close()
