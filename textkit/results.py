"""What the stages and the reader return."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from textkit import geometry
from textkit.drawing import draw_words
from textkit.errors import ImageError, LabelError
from textkit.images import Array, Source, load_image

FORMAT = 1  # of `Scene.to_dict`


@dataclass(frozen=True, eq=False)
class Region:
    """Where a word is. `polygon` is (n, 2) x, y, clockwise from the word's top left."""

    polygon: Array
    score: float

    def crop(self, image: Source, max_height: int | None = 128) -> Array:
        """The word with a little margin, straightened, as RGB."""
        ribbon = geometry.padded(geometry.as_ribbon(self.polygon), *geometry.CROP_MARGINS)
        return geometry.straighten(load_image(image), ribbon, max_height)


@dataclass(frozen=True)
class Char:
    text: str
    confidence: float


@dataclass(frozen=True)
class Reading:
    """What a crop says. `confidence` is the chance that the text is right, case aside."""

    text: str
    confidence: float
    chars: tuple[Char, ...] = ()


@dataclass(frozen=True, eq=False)
class Word:
    """`polygon` is (n, 2) x, y in the upright picture, clockwise from the word's own top left."""

    text: str
    confidence: float
    polygon: Array
    upscaled: bool = False
    chars: tuple[Char, ...] = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Word) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.text)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "confidence": round(self.confidence, 4),
            "polygon": self.polygon.astype(float).round(1).tolist(),
            "upscaled": self.upscaled,
            "chars": [{"text": c.text, "confidence": round(c.confidence, 4)} for c in self.chars],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Word":
        chars = tuple(Char(char["text"], char["confidence"]) for char in data["chars"])
        polygon = np.array(data["polygon"], float)
        return cls(data["text"], data["confidence"], polygon, data["upscaled"], chars)


@dataclass(frozen=True)
class Line:
    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True)
class Scene:
    """A picture's lines in reading order. `page` counts from 1, in a TIFF that has several."""

    width: int
    height: int
    lines: tuple[Line, ...] = ()
    source: str | None = None
    page: int | None = None
    # A file is decoded again when it is drawn, so that a list of scenes stays small.
    pixels: Callable[[], Array] | None = field(default=None, repr=False, compare=False)

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for line in self.lines for word in line.words)

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def __str__(self) -> str:
        return self.text

    def image(self) -> Array:
        """The picture that was read."""
        if not self.pixels:
            raise ImageError("a scene made from JSON has no picture; pass one, as in draw(image)")
        return self.pixels()

    def draw(self, image: Source | None = None) -> Image.Image:
        """The picture, with each word's outline and text."""
        pixels = self.image() if image is None else load_image(image)
        return draw_words(pixels, [(word.polygon, word.text) for word in self.words])

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "source": self.source,
            "page": self.page,
            "status": "ok" if self.text.strip() else "empty",
            "width": self.width,
            "height": self.height,
            "text": self.text,
            "lines": [
                {"text": line.text, "words": [word.to_dict() for word in line.words]}
                for line in self.lines
            ],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Scene":
        try:
            if data["format"] > FORMAT:
                raise LabelError(f"a result of format {data['format']} needs a newer textkit")
            if data["status"] == "failed":
                raise ImageError(data["error"])
            lines = (Line(tuple(map(Word.from_dict, line["words"]))) for line in data["lines"])
            return cls(data["width"], data["height"], tuple(lines), data["source"], data["page"])
        except (KeyError, TypeError, ValueError) as error:
            raise LabelError(f"not a textkit result ({error!r})") from error

    def _repr_png_(self) -> bytes | None:
        if not self.pixels:
            return None
        picture, file = self.draw(), io.BytesIO()
        picture.thumbnail((1600, 1600))
        picture.save(file, "PNG")
        return file.getvalue()
