"""Small and sharp crops of the same word, or of the same piece of a line."""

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


def piece_pair(
    line: Array, text: str, rng: Random, width: int, height: int, fewest_rows: int = 7
) -> Pair:
    """A pair from one window of a sharp line. It has no text, unless the window holds it all."""
    window = round(len(line) * width / height * rng.uniform(0.75, 1.4))
    if (spare := line.shape[1] - window) > 0:
        start = min(max(rng.randint(-window // 4, spare + window // 4), 0), spare)
        line, text = np.ascontiguousarray(line[:, start : start + window]), ""
    rows = min(fewest_rows * (26 / fewest_rows) ** rng.random() ** 1.4, 0.7 * len(line))
    if rng.random() < 0.3:
        low = camera.photographed(line, 1.2 * rows, rng.uniform(0.3, 0.8), rng)
    else:  # as a scan or a screenshot is shrunk and saved
        size = max(round(line.shape[1] * rows / len(line)), 2), max(round(rows), 2)
        low = augment.blurred(line, rng.uniform(0.4, 1.3), rng) if rng.random() < 0.3 else line
        low = cv2.resize(low, size, interpolation=cv2.INTER_AREA)
        low = augment.noisy(low, rng, 3) if rng.random() < 0.45 else low
    sharp = geometry.resize(line, 2 * width, 2 * height)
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
        make = piece_pair if " " in crop.text or not crop.cased else made_pair
        return make(image, crop.reading, rng, width, height)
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
