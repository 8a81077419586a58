"""Square training tiles cut from labelled photos."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.data import augment
from textkit.data.samples import UNREADABLE, Annotation, Photo
from textkit.images import Array

_LEARNABLE = (6, 150)  # the short sides of words that a tile's loss counts, in pixels
_LARGE_PHOTO = 40 * 10**6  # bytes


@dataclass
class TileCutter:
    size: int
    cache_bytes: int
    varied: bool = True
    _decoded: dict[Photo, Array] = field(default_factory=dict)

    def __call__(
        self, photo: Photo, rng: Random, near: Array | None = None
    ) -> tuple[Array, list[Annotation]]:
        """`near` is an outline to show, at about the size that it has in the photo."""
        image = self.decode(photo)
        if near is None:
            centre, scale = self._aim(photo, image, rng)
        else:
            height = max(min(geometry.size(geometry.as_ribbon(near))), 1)
            scale = min(math.exp(rng.gauss(0, 0.2)), rng.uniform(50, 110) / height)
            centre = near.mean(0) + self._shift(rng) * 0.75 / scale
        extent = np.array(image.shape[1::-1])
        reach = np.minimum(
            0.44 * self.size / scale, extent / 2
        )  # little of a tile is off the photo
        view = self._view(np.clip(centre, reach, extent - reach), scale, rng)
        corners = geometry.rectangle(0, 0, self.size, self.size)
        needed = geometry.transform(corners, np.linalg.inv(view))
        # Shrinking first, by area, keeps thin strokes that warping alone would skip.
        part, within = geometry.cut_out(image, needed, 2, 1.3 * scale)
        matrix = cv2.getAffineTransform(within[:3] - 0.5, corners[:3] - 0.5)
        tile = cv2.warpAffine(part, matrix, (self.size,) * 2, borderValue=cv2.mean(part[::8, ::8]))
        if self.varied:
            tile = augment.recoloured(tile, rng, invert=0.08)
            if rng.random() < 0.2:
                tile = augment.lit(tile, rng)
            if rng.random() < 0.15:
                tile = augment.blurred(tile, rng.uniform(0.4, 1.2), rng)
            tile = augment.noisy(tile, rng) if rng.random() < 0.3 else tile
        moved = (word.moved(view[:2]) for word in photo.words)
        words = [
            learnable(word)
            for word in moved
            if (word.polygon.max(0) > 0).all() and (word.polygon.min(0) < self.size).all()
        ]
        return _mirrored(tile, words) if self.varied and rng.random() < 0.2 else (tile, words)

    def preload(self, photos: Sequence[Photo]) -> None:
        """Fill the cache before workers are forked, so that they share it."""

        def fill(photo: Photo) -> None:
            if self.cache_bytes > _LARGE_PHOTO:
                self.decode(photo)

        with ThreadPoolExecutor() as pool:
            list(pool.map(fill, photos))
        self.cache_bytes = 0

    def decode(self, photo: Photo) -> Array:
        if (image := self._decoded.get(photo)) is None:
            image = photo.picture.load()
            if image.nbytes <= self.cache_bytes:  # draws are uniform, so none is evicted
                self._decoded[photo] = image
                self.cache_bytes -= image.nbytes
        return image

    def _aim(self, photo: Photo, image: Array, rng: Random) -> tuple[Array, float]:
        """Where the tile's middle is, mostly near a word, and how much the photo is enlarged."""
        words = [word for word in photo.words if not word.ignored]
        scale = math.exp(rng.gauss(0, 0.22))
        if not words or rng.random() < 0.25:
            anywhere = np.array([rng.random(), rng.random()])
            # The detector also sees photos as thumbnails, which must not pass for letters.
            shrunk = rng.choices((1, 0.7, 0.33, 0.11, 0.05), (10, 4, 4, 1, 1))[0]
            return anywhere * image.shape[1::-1], scale * shrunk
        polygon = rng.choice(words).polygon
        height = max(min(geometry.size(geometry.as_ribbon(polygon))), 1)
        if rng.random() < 0.4 or not 10 < height * scale < 80:
            scale = min(math.exp(rng.uniform(math.log(12), math.log(84))) / height, 2.6)
        # Anywhere along it, or the ends of long lines would never be seen.
        middle = np.mean(geometry.edges(geometry.as_ribbon(polygon)), axis=0)
        return geometry.along(middle, np.array([rng.random()]))[0] + self._shift(rng) / scale, scale

    def _shift(self, rng: Random) -> Array:
        return np.array([rng.uniform(-share, share) * self.size for share in (0.35, 0.4)])

    def _view(self, centre: Array, scale: float, rng: Random) -> Array:
        turn, stretch, shear = 0.0, 1.0, np.eye(2)
        if self.varied:
            quarter, free = rng.randint(1, 3) * math.pi / 2, rng.uniform(-math.pi, math.pi)
            turn = rng.gauss(0, 0.08) + rng.choices((0, quarter, free), (85, 9, 6))[0]
            stretch = math.exp(rng.gauss(0, 0.13))
            if rng.random() < 0.4:  # as a wall looks from one side
                shear += [[0, rng.gauss(0, 0.08)], [rng.gauss(0, 0.15), 0]]
        cos, sin = math.cos(turn), math.sin(turn)
        view = np.eye(3)
        view[:2, :2] = scale * np.array([[cos * stretch, -sin], [sin * stretch, cos]]) @ shear
        view[:2, 2] = self.size / 2 - view[:2, :2] @ centre
        return view


def learnable(word: Annotation) -> Annotation:
    """A word that is too small or too large to outline is marked as unreadable."""
    short = min(geometry.size(geometry.as_ribbon(word.polygon)))
    least = _LEARNABLE[0] / (2 if 0 < len(word.text) <= 2 else 1)  # a 1 or an I is thin
    return Annotation(word.polygon, word.text if least <= short <= _LEARNABLE[1] else UNREADABLE)


def _mirrored(tile: Array, words: list[Annotation]) -> tuple[Array, list[Annotation]]:
    def flipped(polygon: Array) -> Array:
        top, bottom = geometry.edges(geometry.as_ribbon(polygon))
        ribbon = geometry.from_edges(top[::-1], bottom[::-1])
        return np.asarray(ribbon * (-1, 1) + (tile.shape[1], 0), np.float32)

    return cv2.flip(tile, 1), [Annotation(flipped(word.polygon), word.text) for word in words]
