"""What the stages and the reader return."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

from textkit import geometry
from textkit.drawing import draw_words
from textkit.errors import ImageError, LabelError
from textkit.images import Array, Source, load_image
from textkit.scripts import RIGHT_TO_LEFT

FORMAT = 2  # of `Scene.to_dict`; 1 had no blocks, nothing unread, and outlines for words alone
Box = tuple[float, float, float, float]
_NOWHERE = np.empty((0, 2))
_UNREAD_INK = (255, 90, 40)


class _Placed:
    """What has an outline."""

    @property
    def box(self) -> Box:
        """The upright x1, y1, x2, y2 round the polygon."""
        x, y = self.polygon.T.tolist()  # type: ignore[attr-defined]
        return min(x, default=0), min(y, default=0), max(x, default=0), max(y, default=0)

    def _place(self) -> dict[str, Any]:
        polygon = self.polygon.astype(float).round(1).tolist()  # type: ignore[attr-defined]
        return {"polygon": polygon, "box": [round(value, 1) for value in self.box]}

    def to_dict(self) -> dict[str, Any]:
        return self._place()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(getattr(self, "text", ""))


class _Text(_Placed):
    """What has an outline, a text and a confidence."""

    def to_dict(self) -> dict[str, Any]:
        text, confidence = self.text, self.confidence  # type: ignore[attr-defined]
        return {"text": text, "confidence": round(confidence, 4), **self._place()}


@dataclass(frozen=True, eq=False)
class Region:
    """Where a word or a line is. `polygon` is (n, 2) x, y, clockwise from its top left."""

    polygon: Array
    score: float

    @property
    def thickness(self) -> float:
        return min(geometry.size(self.polygon))

    def crop(self, image: Source, max_height: int | None = 128) -> Array:
        """The text with a little margin, straightened, as RGB."""
        ribbon = geometry.padded(geometry.as_ribbon(self.polygon), *geometry.CROP_MARGINS)
        return geometry.straighten(load_image(image), ribbon, max_height)


@dataclass(frozen=True, eq=False)
class Char(_Text):
    """`polygon` is its part of its word's. It is empty in a `Reading`, which has no picture."""

    text: str
    confidence: float
    polygon: Array = field(default_factory=lambda: _NOWHERE, repr=False)


@dataclass(frozen=True)
class Reading:
    """What a crop says. `confidence` is the chance that the text is right, case aside."""

    text: str
    confidence: float
    chars: tuple[Char, ...] = ()


@dataclass(frozen=True, eq=False)
class Word(_Text):
    """`polygon` is (n, 2) x, y in the upright picture, clockwise from the word's own top left."""

    text: str
    confidence: float
    polygon: Array
    upscaled: bool = False
    chars: tuple[Char, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        chars = [char.to_dict() for char in self.chars]
        return super().to_dict() | {"upscaled": self.upscaled, "chars": chars}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Word:
        polygon, saved = np.array(data["polygon"], float), data["chars"]
        if all("polygon" in char for char in saved):
            outlines = [np.array(char["polygon"], float).reshape(-1, 2) for char in saved]
        else:  # format 1 has none, so they share the word evenly
            cuts = np.linspace(0, 1, len(saved) + 1)
            outlines = list(geometry.slices(geometry.as_ribbon(polygon), cuts).round(1))
        chars = (Char(c["text"], c["confidence"], o) for c, o in zip(saved, outlines, strict=True))
        return cls(data["text"], data["confidence"], polygon, data["upscaled"], tuple(chars))


@dataclass(frozen=True, eq=False)
class Line(_Text):
    """A line of text, or a row of a table. `confidence` is the mean of its words'."""

    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def confidence(self) -> float:
        return _mean_confidence(self.words)

    @cached_property
    def polygon(self) -> Array:
        ribbons = [geometry.as_ribbon(word.polygon) for word in self.words_as_seen]
        return geometry.joined(ribbons).astype(float).round(1)

    @property
    def words_as_seen(self) -> Sequence[Word]:
        """From left to right, whichever way its script runs."""
        if not RIGHT_TO_LEFT.search(self.text):
            return self.words
        forward = geometry.heading([geometry.as_ribbon(word.polygon) for word in self.words])
        return sorted(self.words, key=lambda word: float(word.polygon.mean(0) @ forward))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"words": [word.to_dict() for word in self.words]}


@dataclass(frozen=True, eq=False)
class Block(_Text):
    """A paragraph, a table or a sign. `confidence` is the mean of its words'."""

    lines: tuple[Line, ...]

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for line in self.lines for word in line.words)

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def confidence(self) -> float:
        return _mean_confidence(self.words)

    @cached_property
    def polygon(self) -> Array:
        ribbons = [line.polygon for line in self.lines]
        frame = geometry.frame(np.concatenate(ribbons), geometry.heading(ribbons))
        return frame.astype(float).round(1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Block) and self.lines == other.lines

    __hash__ = _Text.__hash__


def _mean_confidence(words: tuple[Word, ...]) -> float:
    # Of the figures as JSON has them, so that it is the same after a round trip.
    return fmean(round(word.confidence, 4) for word in words)


@dataclass(frozen=True, eq=False)
class Track(Line):
    """A line of text in a video, which is on screen from `start` to `end`, in seconds.

    Its words, polygon and box are those of the frame at `time`, where it was clearest.
    `polygons` has its outline in each frame that was read, by the frame's time.
    """

    start: float
    end: float
    time: float
    polygons: Mapping[float, Array] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        frames = [{"time": time, "polygon": p.tolist()} for time, p in self.polygons.items()]
        times = {"start": self.start, "end": self.end, "time": self.time}
        return times | super().to_dict() | {"frames": frames}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Track:
        try:
            words = tuple(map(Word.from_dict, data["words"]))
            polygons = {row["time"]: np.array(row["polygon"], float) for row in data["frames"]}
            return cls(words, data["start"], data["end"], data["time"], polygons)
        except (LookupError, TypeError, ValueError) as error:
            raise LabelError(f"not a textkit track ({error!r})") from error


@dataclass(frozen=True, eq=False)
class Unread(_Placed):
    """Text that was found and not returned. `reason` is "unsure" or "script"."""

    polygon: Array
    reason: str

    def to_dict(self) -> dict[str, Any]:
        return self._place() | {"reason": self.reason}


@dataclass(frozen=True)
class Scene:
    """A picture's blocks in reading order. `page` counts from 1, in a file that has several."""

    width: int
    height: int
    blocks: tuple[Block, ...] = ()
    source: str | None = None
    page: int | None = None
    unread: tuple[Unread, ...] = ()
    # A file is decoded again when it is drawn, so that a list of scenes stays small.
    pixels: Callable[[], Array] | None = field(default=None, repr=False, compare=False)

    @property
    def lines(self) -> tuple[Line, ...]:
        return tuple(line for block in self.blocks for line in block.lines)

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for block in self.blocks for word in block.words)

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    def __str__(self) -> str:
        return self.text

    def image(self) -> Array:
        """The picture that was read."""
        if not self.pixels:
            raise ImageError("a scene made from JSON has no picture; pass one, as in draw(image)")
        return self.pixels()

    def draw(self, image: Source | None = None) -> Image.Image:
        """The picture, with each word's outline and text, and what is unread in orange."""
        pixels = self.image() if image is None else load_image(image)
        if self.unread:
            pixels = np.asarray(
                draw_words(pixels, [(u.polygon, "") for u in self.unread], _UNREAD_INK)
            )
        return draw_words(pixels, [(word.polygon, word.text) for word in self.words])

    def to_dict(self) -> dict[str, Any]:
        """Lines are listed flat, and each block has the indexes of its own."""
        indexes = count()
        return {
            "format": FORMAT,
            "source": self.source,
            "page": self.page,
            "status": "ok" if self.text.strip() else "empty",
            "width": self.width,
            "height": self.height,
            "text": self.text,
            "blocks": [
                block.to_dict() | {"lines": [next(indexes) for _ in block.lines]}
                for block in self.blocks
            ],
            "lines": [line.to_dict() for line in self.lines],
            "unread": [place.to_dict() for place in self.unread],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Scene:
        try:
            if data["format"] > FORMAT:
                raise LabelError(f"a result of format {data['format']} needs a newer textkit")
            if data["status"] == "failed":
                raise ImageError(data["error"])
            if "start" in data:
                raise LabelError("this result is from a video; open it with Track.from_dict")
            lines = [Line(tuple(map(Word.from_dict, line["words"]))) for line in data["lines"]]
            # Format 1 does not say which lines belong together.
            groups = data.get("blocks", [{"lines": [index]} for index in range(len(lines))])
            blocks = tuple(Block(tuple(lines[index] for index in g["lines"])) for g in groups)
            unread = (
                Unread(np.array(u["polygon"], float), u["reason"]) for u in data.get("unread", ())
            )
            return cls(
                data["width"], data["height"], blocks, data["source"], data["page"], tuple(unread)
            )
        except (LookupError, TypeError, ValueError) as error:
            raise LabelError(f"not a textkit result ({error!r})") from error

    def _repr_png_(self) -> bytes | None:
        if not self.pixels:
            return None
        picture, file = self.draw(), io.BytesIO()
        picture.thumbnail((1600, 1600))
        picture.save(file, "PNG")
        return file.getvalue()
