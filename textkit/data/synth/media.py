"""What screens, printers and scanners make of a mask of print."""

from random import Random

import cv2
import numpy as np

from textkit.data import augment
from textkit.data.synth import paint
from textkit.images import Array

_LEVELS = np.linspace(0, 1, 256)


def colours(rng: Random) -> tuple[Array, Array]:
    """A ground and an ink: mostly black on white, and sometimes faint."""
    kind = rng.random()
    if kind < 0.5:
        paper = np.full(3, rng.uniform(225, 255), np.float32)
        return paper, np.full(3, rng.uniform(0, 90), np.float32)
    paper = paint.colour(rng)
    if kind < 0.57:
        return paper, paper + rng.uniform(25, 60) * (-1 if paper.mean() > 128 else 1)
    return paper, paint.contrasting(rng, paper, 90)


def on_screen(mask: Array, rng: Random) -> Array:
    """Strokes made darker or lighter, in any colours, perhaps with coloured fringes."""
    mask = cv2.LUT(mask, augment.to_bytes(255 * _LEVELS ** rng.uniform(0.6, 1.3)))
    paper, ink = colours(rng)
    cover: Array = cv2.merge([mask.astype(np.float32) / 255] * 3)
    if rng.random() < 0.25:  # the red and blue of a pixel lie a third of it to each side
        cover[:, 1:, 0] += (cover[:, :-1, 1] - cover[:, 1:, 1]) / 3
        cover[:, :-1, 2] += (cover[:, 1:, 1] - cover[:, :-1, 1]) / 3
    picture = cv2.transform(cover, np.column_stack([np.diag(ink - paper), paper]))
    for _ in range(rng.choice((0, 0, 0, 1, 2))):  # a link or a keyword, in its own colours
        part = np.s_[:, (x := rng.randrange(mask.shape[1])) : x + rng.randint(30, 150)]
        background = paper + rng.choice((0, rng.uniform(-25, 25)))
        other = paint.contrasting(rng, background, 70)
        picture[part] = background + cover[part] * (other - background)
    image = augment.to_bytes(picture)
    return augment.compressed(image, rng.randint(45, 95)) if rng.random() < 0.25 else image


def on_paper(mask: Array, size: float, rng: Random, is_old: bool = False) -> Array:
    """Print of `size` pixels that has spread or faded, and was then scanned or copied."""
    rows, columns = mask.shape
    if size > 22 and rng.random() < (0.55 if is_old else 0.3):
        mask = _worn(mask, size, rng)
    softness = size * rng.uniform(0.015, 0.04)
    ink: Array = cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), softness)
    grain = np.frombuffer(rng.randbytes(mask.size), np.int8).reshape(mask.shape) / np.float32(128)
    if rng.random() < (0.75 if is_old else 0.5):  # a copier leaves ragged black and white
        rough = cv2.GaussianBlur(grain, (0, 0), max(0.03 * size, 0.5)) * rng.uniform(0, 0.5)
        level = rng.uniform(0.3, 0.72 if size > 20 else 0.6) * float(
            np.percentile(ink[::2, ::2], 99) + 0.05
        )
        steepness = rng.choice((4, 8, 30)) if size > 17 else rng.uniform(1.5, 3.5)
        ink = ((ink * (1 + rough) - level) * steepness + 0.5).clip(0, 1) * (ink > 0.02)
    if rng.random() < 0.35:  # uneven ribbons and worn thermal heads
        cells = max(2, round(rows / size * rng.uniform(1, 5)))
        ink *= (1 + augment.smooth_noise(rng, columns, rows, cells, 1)[..., 0] * 0.6).clip(0.3, 1)
    if rng.random() < 0.08:
        ink[:, rng.randrange(7) :: rng.randint(round(size), round(4 * size))] *= 0.2
    if rng.random() < 0.2:  # dust
        for _ in range(1 + round(mask.size / size**2 * rng.uniform(0, 0.1))):
            ink[rng.randrange(rows), rng.randrange(columns)] = rng.uniform(0.3, 1)
    paper = np.float32(rng.uniform(170, 255)) - np.array([0, 5, 25], np.float32) * rng.random()
    dark = np.full(3, rng.uniform(0, 0.55) * paper.min(), np.float32)
    picture = cv2.transform(cv2.merge([ink] * 3), np.column_stack([np.diag(dark - paper), paper]))
    image = augment.lit(picture, rng) if rng.random() < 0.2 else augment.to_bytes(picture)
    if rng.random() < 0.2:
        image = augment.blurred(image, size * rng.uniform(0.02, 0.05), rng)
    return augment.noisy(image, rng, 5) if rng.random() < 0.6 else image


def _worn(mask: Array, size: float, rng: Random) -> Array:
    """Type that has lost its level hairlines here and there, such as the bars of e and H."""
    stems = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((max(3, round(size / 9)), 1), np.uint8))
    if stems.sum() < 0.55 * mask.sum():
        return mask
    cells = max(2, round(3 * len(mask) / size))
    wear = augment.smooth_noise(rng, mask.shape[1], len(mask), cells, 1)[..., 0] + rng.random()
    # What stands apart from any stem, as a dash or a point does, stays.
    wear = wear.clip(0, 0.78) * (cv2.dilate(stems, augment.disc(round(size / 3))) > 128)
    return augment.to_bytes(mask - wear * (mask - stems))


def in_dots(mask: Array, pitch: int, rng: Random) -> Array:
    """Each pixel of a tiny mask as a printed or lit dot, `pitch` pixels from the next."""
    y, x = (np.mgrid[:pitch, :pitch] - (pitch - 1) / 2) / pitch
    distance = np.hypot(x, y) if rng.random() < 0.8 else np.maximum(abs(x), abs(y))
    dot = ((rng.uniform(0.3, 0.55) - distance) * pitch + 0.5).clip(0, 1)
    return np.asarray(np.kron(mask > 110, 255 * dot), np.uint8)
