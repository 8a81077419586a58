"""Labelled samples, as every format gives them. Pictures are decoded only when asked for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

from textkit import geometry
from textkit.errors import ImageError, LabelError
from textkit.images import Array, load_image, load_stored

UNREADABLE = "###"
CACHED_PHOTOS = 8192  # whose words are kept in memory
NO_TEXT = "<no text>"  # the label of a crop that shows none; an empty one may be an oversight


class Stored(Protocol):
    """Where a picture's bytes are: a `Path`, or a value in a database."""

    def read_bytes(self) -> bytes: ...


@dataclass(frozen=True)
class Picture:
    """`upright` says whether the labels refer to the picture after its EXIF rotation."""

    place: Stored
    upright: bool = True

    def load(self) -> Array:
        load = load_image if self.upright else load_stored
        if isinstance(self.place, Path):
            return load(self.place)
        try:
            return load(self.place.read_bytes())
        except ImageError as error:
            raise ImageError(f"{self.place}: {str(error).partition(': ')[2]}") from error


@dataclass(frozen=True, eq=False)
class Annotation:
    """A word or a line. `text` is "###" if nobody could read it, and empty if none is given."""

    polygon: Array
    text: str
    parts: tuple[Annotation, ...] = ()  # a line's words, where their outlines are known

    def moved(self, matrix: Array) -> Annotation:
        parts = tuple(part.moved(matrix) for part in self.parts)
        return Annotation(geometry.transform(self.polygon, matrix), self.text, parts)

    @property
    def ignored(self) -> bool:
        return self.text == UNREADABLE

    @property
    def is_flat(self) -> bool:
        return abs(geometry.signed_area(self.polygon)) < 4


@dataclass(frozen=True, eq=False)
class Photo:
    picture: Picture
    words: tuple[Annotation, ...]
    origin: str  # the label's file and line


@dataclass(frozen=True, eq=False)
class Crop:
    """A word or a line. In a pair, `picture` is the sharp one and `low` its partner."""

    picture: Picture
    text: str
    origin: str
    low: Picture | None = None
    cased: bool = True  # false where the label is in capitals, whatever the print

    def load(self) -> Array:
        return self.picture.load()

    @property
    def reading(self) -> str:
        """What a recogniser should give."""
        return "" if self.text == NO_TEXT else self.text


@dataclass(frozen=True, eq=False, kw_only=True)
class PhotoCrop(Crop):
    """One word of a labelled photo."""

    photo: Photo
    word: Annotation

    def surroundings(self) -> tuple[Array, Array]:
        """The part of the photo round the word, and the word's ribbon within it."""
        return _surroundings(self.photo)[self.word]

    def load(self) -> Array:
        image, ribbon = self.surroundings()
        return geometry.straighten(image, geometry.padded(ribbon, *geometry.CROP_MARGINS))


@lru_cache(maxsize=CACHED_PHOTOS)
def _surroundings(photo: Photo) -> dict[Annotation, tuple[Array, Array]]:
    """All of a photo's words at once, at most 64 pixels high, so that it is decoded only once."""
    image, parts = photo.picture.load(), {}
    for word in photo.words:
        if not word.ignored:
            ribbon = geometry.as_ribbon(word.polygon)
            height = max(min(geometry.size(ribbon)), 1)
            part, ribbon = geometry.cut_out(image, ribbon, 0.7 * height + 2, 64 / height)
            parts[word] = part.copy(), ribbon
    return parts


@dataclass(frozen=True)
class LabelSet:
    """One labelled set, which holds either photos or crops."""

    path: Path
    format: str
    photos: Sequence[Photo] = ()
    crops: Sequence[Crop] = ()

    def labelled_photos(self) -> Sequence[Photo]:
        if not self.photos:
            raise LabelError(f"{self.path}: holds word crops, and this needs labelled photos")
        return self.photos

    @cached_property
    def has_lines(self) -> bool:
        """Whether the photos are labelled by the line, and not by the word."""
        return sum(" " in text for text in self._some_texts) > 0.15 * len(self._some_texts)

    @cached_property
    def is_cased(self) -> bool:
        """False where hundreds of words have hardly a small letter. Codes have no such words."""
        words = re.findall(r"[^\W\d_]{5,}", " ".join(self._some_texts))
        return len(words) < 100 or sum(map(str.isupper, words)) < 0.995 * len(words)

    @cached_property
    def _some_texts(self) -> list[str]:
        labels: Iterable[Crop | Annotation] = (w for photo in self.photos for w in photo.words)
        labels = islice(chain(self.crops, labels), 5000)
        return [label.text for label in labels if label.text != UNREADABLE]

    def readable_words(self) -> Sequence[Crop]:
        """As `words`, less the "###" regions of photos."""
        words = self.words()
        return words if self.crops else [word for word in words if word.text != UNREADABLE]

    def words(self) -> Sequence[Crop]:
        """The crops, or each label of the photos as a crop."""
        if self.crops and isinstance(self.crops, list) and not self.is_cased:
            return [replace(crop, cased=False) for crop in self.crops]
        return self.crops or [self.crop_of(p, word) for p in self.photos for word in p.words]

    def crop_of(self, photo: Photo, word: Annotation) -> PhotoCrop:
        return PhotoCrop(
            photo.picture, word.text, photo.origin, cased=self.is_cased, photo=photo, word=word
        )
