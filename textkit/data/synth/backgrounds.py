"""What lies behind text, and the things that look like text and are not."""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from textkit.data.augment import smooth_noise
from textkit.data.synth.paint import colour, contrasting, filled, over
from textkit.images import Array


class Backgrounds:
    """Backgrounds made from text-free patches of photos, or from nothing if there are none."""

    def __init__(self, patches: Sequence[Array] = ()) -> None:
        self.patches = patches

    def texture(self, rng: Random, width: int, height: int) -> Array:
        """A busy float picture without text."""
        if not self.patches or rng.random() < 0.1:
            coarse = smooth_noise(rng, width, height, rng.randint(2, 6)) * rng.uniform(10, 60)
            fine = smooth_noise(rng, width, height, rng.randint(8, 40), 1) * rng.uniform(0, 40)
            return np.asarray(colour(rng) + coarse + fine)
        patch = rng.choice(self.patches)
        columns = max(2, round(patch.shape[1] * rng.uniform(0.4, 1)))
        rows = min(len(patch), max(2, round(columns * height / width * rng.uniform(0.7, 1.5))))
        x, y = rng.randint(0, patch.shape[1] - columns), rng.randint(0, len(patch) - rows)
        part = cv2.resize(patch[y : y + rows, x : x + columns], (width, height))
        return part.astype(np.float32)

    def surface(self, rng: Random, width: int, height: int) -> Array:
        """A float picture that text can be read on: one colour, with some texture in it."""
        plain = colour(rng)
        if rng.random() < 0.3:
            return filled(plain, width, height)
        texture = self.texture(rng, width, height)
        mean, spread = (value[:, 0].astype(np.float32) for value in cv2.meanStdDev(texture))
        strength = min(1, rng.uniform(2, 24) / (float(spread.mean()) + 1))
        base = (mean if rng.random() < 0.3 else plain) - strength * mean
        return np.asarray(texture * np.float32(strength) + filled(base, width, height))

    def wall(self, rng: Random, width: int, height: int) -> Array:
        """A harder ground than `surface`: bricks, slats or panels, or a busier part of a photo."""
        background = self.surface(rng, width, height)
        if rng.random() < 0.4:
            share = rng.uniform(0.3, 0.8)
            texture = self.texture(rng, width, height).astype(np.float32, copy=False)
            return cv2.addWeighted(texture, share, background, 1 - share, 0)
        mask = np.zeros((height, width), np.uint8)
        rng.choice((_bricks, _bricks, _fence, _shapes, _band, _band))(mask, rng)
        return over(
            background, colour(rng), cv2.convertScaleAbs(mask, alpha=rng.uniform(0.15, 0.55))
        )

    def clutter(self, rng: Random, width: int, height: int) -> Array:
        """A float picture of a barcode, a fence, windows or loose shapes."""
        background = self.surface(rng, width, height)
        mask = np.zeros((height, width), np.uint8)
        rng.choice((_barcode, _fence, _windows, _shapes))(mask, rng)
        return over(background, contrasting(rng, background.mean((0, 1))), mask)


def _barcode(mask: Array, rng: Random) -> None:
    unit, x = max(1, mask.shape[1] // rng.randint(50, 110)), rng.randint(0, 4)
    margin = round(len(mask) * rng.uniform(0, 0.15))
    while x < mask.shape[1]:
        bar = unit * rng.randint(1, 3)
        mask[margin : len(mask) - margin, x : x + bar] = 255
        x += bar + unit * rng.randint(1, 3)


def _fence(mask: Array, rng: Random) -> None:
    height, width = mask.shape
    gap = max(4, width // rng.randint(7, 24))
    thickness = max(1, round(gap * rng.uniform(0.1, 0.45)))
    lean = rng.choice((0, 0, round(height * rng.uniform(0.1, 1))))
    for x in range(-height, width + height, gap):
        for slant in {lean, -lean}:
            cv2.line(mask, (x, 0), (x + slant, height), 255, thickness, cv2.LINE_AA)
    for _ in range(rng.randint(0, 2)):
        y = rng.randrange(height)
        cv2.line(mask, (0, y), (width, y), 255, thickness)


def _bricks(mask: Array, rng: Random) -> None:
    height, width = mask.shape
    course, lean = max(3, height // rng.randint(2, 9)), round(width * rng.gauss(0, 0.05))
    length = course * rng.choice((2, 3, 100))
    for row, y in enumerate(range(-rng.randrange(course), height, course)):
        cv2.line(mask, (0, y), (width, y + lean), 255, 1, cv2.LINE_AA)
        mask[max(y, 0) : y + course, row % 2 * length // 2 :: length] = 255


def _band(mask: Array, rng: Random) -> None:
    height, width = mask.shape
    middle = rng.randrange(width), rng.choice((-height, 0, height, 2 * height))
    reach = round(width * rng.uniform(0.3, 2)), round(height * rng.uniform(0.3, 1.8))
    thickness = rng.choice((cv2.FILLED, rng.randint(1, 6)))
    cv2.ellipse(mask, middle, reach, 0, 0, 360, 255, thickness, cv2.LINE_AA)


def _windows(mask: Array, rng: Random) -> None:
    height, width = mask.shape
    across, down = max(4, width // rng.randint(4, 14)), max(4, height // rng.randint(1, 4))
    wide, tall = (round(step * rng.uniform(0.5, 0.85)) for step in (across, down))
    for x in range(1, width, across):
        for y in range(1, height, down):
            cv2.rectangle(mask, (x, y), (x + wide, y + tall), rng.randint(170, 255), cv2.FILLED)


def _shapes(mask: Array, rng: Random) -> None:
    height, width = mask.shape
    for _ in range(rng.randint(2, 7)):
        corners = np.array([(rng.randrange(width), rng.randrange(height)) for _ in range(3)])
        cv2.fillPoly(mask, [corners], rng.randint(60, 255), cv2.LINE_AA)
