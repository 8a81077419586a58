"""What a kind of input gives: pages, or frames in time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import IO, ClassVar, NamedTuple

from textkit.images import Array

HEAD_SIZE = 1024


class Input(ABC):
    """An open file of one kind. Opening it and reading from it raise `ImageError`."""

    suffixes: ClassVar[frozenset[str]] = frozenset()  # by which it is found in a folder

    def __init__(self, file: IO[bytes], name: str) -> None:
        """`file` is seekable, and stays open until after `close`. `name` is for messages."""
        self.file, self.name = file, name

    @classmethod
    @abstractmethod
    def accepts(cls, head: bytes) -> bool:
        """Whether a file that starts with these `HEAD_SIZE` bytes, or fewer, is of this kind."""

    @property
    def is_video(self) -> bool:
        return False

    def close(self) -> None:  # noqa: B027
        """Free what is held beside the file."""


class Document(Input):
    """One page or more."""

    count: int

    @abstractmethod
    def page(self, number: int) -> Array:
        """A page, counted from 1, as upright RGB pixels."""

    def page_name(self, number: int) -> str:
        return f"{self.name}: page {number}" if self.count > 1 else self.name


class Frame(NamedTuple):
    """Upright RGB pixels, and the seconds from and until which they are shown."""

    pixels: Array
    start: float
    end: float


class Clip(Input):
    """Frames in time."""

    duration: float | None = None  # in seconds, as far as the header tells

    @property
    def is_video(self) -> bool:
        return True

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """Every frame, in order."""
