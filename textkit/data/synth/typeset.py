"""Set text as a coverage mask, with its outline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.data.augment import disc
from textkit.data.synth.fonts import EM, Font, Glyph
from textkit.images import Array
from textkit.scripts import reordered

Style = Callable[[list[Glyph]], list[Glyph]]  # a change to one row
MARGIN = 36  # empty pixels round the text, for outlines, shadows, neighbours and loose boxes


@dataclass(frozen=True)
class Ink:
    mask: Array  # (H, W) uint8 coverage
    outline: Array  # a ribbon, tight round the glyphs


Lettering = tuple[Ink, str]  # with its text


def random_tracking(rng: Random) -> float:
    """Extra pixels between letters."""
    spans = (0.08, 0.45), (-0.035, 0.06), (-0.07, -0.03)
    return EM * rng.uniform(*rng.choices(spans, (12, 80, 8))[0])


def typeset(
    text: str, font: Font, tracking: float = 0, leading: float = 0.2, style: Style | None = None
) -> Ink:
    """Rows, which are separated by newlines, are centred and `leading` ems apart."""
    placed: list[tuple[Array, int, int]] = []
    floor = 0
    for row in text.split("\n"):
        glyphs = font.glyphs(reordered(row))
        glyphs = style(glyphs) if style else glyphs
        # A space must stay wider than the gaps between widely tracked letters.
        steps = [g.advance + tracking * (1 if g.mask.size else 2) for g in glyphs]
        inked = [glyph for glyph in glyphs if glyph.mask.size]
        ascent = -min(glyph.top for glyph in inked)
        height = ascent + max(glyph.top + len(glyph.mask) for glyph in inked)
        pen = -sum(steps) / 2
        for glyph, step in zip(glyphs, steps, strict=True):
            if glyph.mask.size:
                placed.append((glyph.mask, round(pen) + glyph.left, floor + ascent + glyph.top))
            pen += step
        floor += height + round(leading * EM)
    left = min(x for _, x, _ in placed) - MARGIN
    right = max(x + mask.shape[1] for mask, x, _ in placed) + MARGIN
    bottom = max(y + len(mask) for mask, _, y in placed) + MARGIN
    canvas = np.zeros((bottom + MARGIN, right - left), np.uint8)
    for mask, x, y in placed:
        stamp(canvas, mask, x - left, y + MARGIN)
    outline = geometry.rectangle(MARGIN, MARGIN, right - left - MARGIN, bottom)
    return Ink(canvas, outline)


def stamp(canvas: Array, mask: Array, x: int, y: int) -> None:
    """Add a mask to a canvas in place, clipped at the canvas's edges."""
    target = canvas[max(y, 0) : max(y + len(mask), 0), max(x, 0) : max(x + mask.shape[1], 0)]
    rows, columns = target.shape
    np.maximum(target, mask[max(-y, 0) :, max(-x, 0) :][:rows, :columns], out=target)


def reweighted(ink: Ink, rng: Random) -> Ink:
    """Sometimes thicken or thin the strokes, hollow them, or break them into lit dots."""
    style, mask = rng.random(), ink.mask
    if style < 0.2:
        mask = cv2.dilate(mask, disc(rng.choice((2, 3, 3, 4))))
    elif style < 0.32:
        thinner = cv2.erode(mask, disc(rng.choice((2, 3))))
        if cv2.countNonZero(thinner) > 0.65 * cv2.countNonZero(mask):
            hollow = cv2.subtract(cv2.dilate(mask, disc(3)), thinner)
            mask = hollow if style < 0.235 else thinner
    elif style < 0.335:
        rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
        mask = cv2.dilate(mask, disc(3)) * ((rows % 4 > 0) & (columns % 4 > 0))
    return replace(ink, mask=mask)


def bent(ink: Ink, angle: float) -> Ink:
    """Lay straight text along an arc of `angle` radians: an arch if positive, else a bowl."""
    length, height = geometry.size(ink.outline)
    middle = ink.outline.mean(0)
    sign = float(np.sign(angle))
    radius = max(length / abs(angle), 1.5 * height)

    def forward(points: Array) -> Array:
        x, y = (points - middle).T
        distance = radius - sign * y
        turn = x / radius
        return np.stack([distance * np.sin(turn), -sign * distance * np.cos(turn)], 1)

    outline = forward(geometry.from_edges(*geometry.edges(ink.outline), points=7))
    low, high = np.floor(outline.min(0) - MARGIN), np.ceil(outline.max(0) + MARGIN)
    x, y = np.meshgrid(*(np.arange(low[axis], high[axis], dtype=np.float32) for axis in (0, 1)))
    source_x = np.arctan2(x, -sign * y) * radius + middle[0]
    source_y = sign * (radius - np.sqrt(x * x + y * y)) + middle[1]
    mask = cv2.remap(ink.mask, source_x, source_y, cv2.INTER_LINEAR)
    return Ink(mask, (outline - low).astype(np.float32))
