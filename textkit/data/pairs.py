"""Small and sharp crops of the same word."""

from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from textkit import geometry
from textkit.data import augment, camera, crops
from textkit.data.samples import Crop
from textkit.images import Array


class Pair(NamedTuple):
    low: Array
    sharp: Array
    text: str


def made_pair(
    image: Array, text: str, rng: Random, width: int, height: int, strength: float = 1
) -> Pair:
    """A pair from a sharp crop alone."""
    sharp = geometry.resize(image, 2 * width, 2 * height)
    if rng.random() < 0.2:
        return Pair(augment.low_resolution(sharp, rng), sharp, text)
    low = camera.low_resolution_shot(image, rng, strength)
    return Pair(geometry.resize(low, width, height), sharp, text)


def pair_of(crop: Crop, rng: Random, width: int = 64, height: int = 16) -> Pair:
    """A crop's own pair at the given small size, or one made from its sharp picture."""
    sharp = geometry.resize(crop.load(), 2 * width, 2 * height)
    if crop.low:
        return Pair(geometry.resize(crop.low.load(), width, height), sharp, crop.reading)
    return Pair(augment.low_resolution(sharp, rng), sharp, crop.reading)


def varied_pair(crop: Crop, rng: Random, width: int, height: int) -> Pair:
    if not crop.low or rng.random() < 0.3:
        image = augment.recoloured(crops.boxed(crop, rng), rng)
        return made_pair(image, crop.reading, rng, width, height)
    low, sharp, text = pair_of(crop, rng, width, height)
    if rng.random() < 0.8:
        low, sharp = _stretched(low, sharp, rng)
    if rng.random() < 0.35:  # real pairs from one camera are seldom blurred enough
        low = augment.blurred(low, rng.uniform(0.4, 1.4), rng)
    seed = rng.random()
    low, sharp = (augment.recoloured(image, Random(seed), 0.1) for image in (low, sharp))
    return Pair(low, sharp, text)


def _stretched(low: Array, sharp: Array, rng: Random) -> tuple[Array, Array]:
    """Both pictures moved alike, or a long run would learn the few real pairs by heart."""
    rows, columns = low.shape[:2]
    linear = np.array(
        [
            [rng.uniform(0.88, 1.06), rng.gauss(0, 0.12)],
            [rng.gauss(0, 0.015), rng.uniform(0.88, 1.08)],
        ]
    )
    shift = np.array([rng.gauss(0, 0.015 * columns), rng.gauss(0, 0.03 * rows)])

    def moved(image: Array) -> Array:
        size = np.array(image.shape[1::-1])
        middle = (size - 1) / 2
        matrix = np.column_stack([linear, middle - linear @ middle + shift * len(image) / rows])
        return cv2.warpAffine(
            image, matrix, size.tolist(), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
        )

    return moved(low), moved(sharp)
