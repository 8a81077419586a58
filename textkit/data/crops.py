"""Real word crops, augmented."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random

from textkit import geometry
from textkit.data import augment
from textkit.data.samples import CACHED_PHOTOS, UNREADABLE, Crop, PhotoCrop
from textkit.images import Array


def why_unusable(crop: Crop) -> str | None:
    """Why a crop shows nothing that a model could learn to read, if that is so."""
    if crop.text == UNREADABLE:
        return f"marked {UNREADABLE}"
    if isinstance(crop, PhotoCrop) and crop.word.is_flat:
        return "with an outline that has no area"
    return None


def preload(sets: Iterable[Sequence[Crop]]) -> None:
    """Cut the words out of their photos before workers are forked, or each would do it again."""
    crops = (crop for crops in sets if isinstance(crops, list) for crop in crops)
    firsts = {c.photo: c for c in crops if isinstance(c, PhotoCrop) and not why_unusable(c)}
    with ThreadPoolExecutor() as pool:
        list(pool.map(PhotoCrop.surroundings, list(firsts.values())[:CACHED_PHOTOS]))


def boxed(crop: Crop, rng: Random) -> Array:
    """A real word in a new box, as sharp as it was."""
    if not isinstance(crop, PhotoCrop):
        image = crop.load()
        if len(image) > 64:
            image = geometry.resize(image, max(1, image.shape[1] * 64 // len(image)), 64)
        if rng.random() < 0.15:
            return image
        inset = 0.02 * min(image.shape[:2])
        right, bottom = image.shape[1] - inset, len(image) - inset
        return augment.reframed(image, geometry.rectangle(inset, inset, right, bottom), rng, 0.8)
    image, ribbon = crop.surroundings()
    length, height = geometry.size(ribbon)
    is_line = length > 8 * height or " " in crop.text
    # Straightened is how the pipeline shows a word; an upright box is how people crop one.
    if is_line or geometry.direction(ribbon)[0] < 0.8 or rng.random() < 0.45:
        image = geometry.straighten(image, geometry.padded(ribbon, 0.5, 0.4, 0.5, 0.4))
        height = len(image) / 1.8
        side = min(0.5 * height, 0.45 * image.shape[1])
        ribbon = geometry.rectangle(side, 0.4 * height, image.shape[1] - side, 1.4 * height)
    return augment.reframed(image, ribbon, rng, 0.45 if is_line else 1)


def augmented(crop: Crop, rng: Random) -> Array:
    if crop.low and rng.random() < 0.35:
        small = geometry.resize(crop.low.load(), 128, 32)
        frame = geometry.rectangle(2, 1, 126, 31)
        return augment.recoloured(augment.reframed(small, frame, rng, 0.5), rng)
    image = augment.recoloured(boxed(crop, rng), rng)
    if rng.random() < 0.25:
        image = augment.wobbled(image, 0.7 * min(image.shape[:2]), rng)
    if len(crop.reading) > 3 and rng.random() < 0.04:
        image = augment.crossed(image, rng)
    if rng.random() < 0.2:
        image = augment.lit(image, rng)
    # Only a word that was large has sharpness to spare.
    if len(image) >= 32 and rng.random() < 0.4:
        return augment.degraded(image, 0.6 * len(image), rng)
    return augment.noisy(image, rng, most=5)
