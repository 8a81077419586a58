"""What sign writers do to letters that no font does: unequal sizes, bounce, and worn paint."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from textkit.data.augment import smooth_noise
from textkit.data.synth.fonts import EM, Glyph
from textkit.data.synth.typeset import Style
from textkit.images import Array


def random_style(text: str, rng: Random) -> Style | None:
    """A change to each row of glyphs, now and then. Sizes vary only where that keeps the case."""
    kind = rng.random()
    if kind < 0.07 and len(text) > 2 and text[0].isupper():
        factor, drop = rng.uniform(1.15, 1.6), rng.choice((0, 0, rng.random()))
        ends = {0, len(text) - 1} if text.isupper() and rng.random() < 0.25 else {0}
        return lambda row: [
            _scaled(glyph, factor, drop) if index in ends else glyph
            for index, glyph in enumerate(row)
        ]
    if kind < 0.12:
        return lambda row: [_bounced(glyph, rng) for glyph in row]
    return None


def _scaled(glyph: Glyph, factor: float, drop: float = 0) -> Glyph:
    """`drop` is the share of the added height that goes below the baseline."""
    if not glyph.mask.size:
        return glyph
    size = [max(1, round(side * factor)) for side in glyph.mask.shape[::-1]]
    top = round(glyph.top * (factor - drop * (factor - 1)))
    return Glyph(
        cv2.resize(glyph.mask, size), round(glyph.left * factor), top, glyph.advance * factor
    )


def _bounced(glyph: Glyph, rng: Random) -> Glyph:
    if not glyph.mask.size:
        return glyph
    glyph = _scaled(glyph, rng.uniform(0.92, 1.1))
    rows, columns = glyph.mask.shape
    turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), rng.gauss(0, 7), 1)
    turn[:, 2] += 4
    mask = cv2.warpAffine(glyph.mask, turn, (columns + 8, rows + 8))
    top = glyph.top - 4 + round(rng.gauss(0, 0.05 * EM))
    return replace(glyph, mask=mask, left=glyph.left - 4, top=top)


def worn(mask: Array, rng: Random) -> Array:
    """Paint that has flaked off in specks."""
    specks = smooth_noise(rng, mask.shape[1], len(mask), rng.randint(10, 30), 1)[..., 0]
    return np.asarray(mask * ((specks + rng.uniform(0.4, 0.8)) * 4).clip(0.1, 1), np.uint8)
