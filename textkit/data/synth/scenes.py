"""Whole synthetic pictures with labelled words: signs at any angle, and pages of small text."""

import math
from dataclasses import dataclass
from functools import partial
from random import Random

import cv2
import numpy as np
import shapely

from textkit import geometry
from textkit.data import augment
from textkit.data.samples import UNREADABLE, Annotation
from textkit.data.synth import devices, pages, paint, plates, script_lines, unusual
from textkit.data.synth.fonts import EM
from textkit.data.synth.rows import random_typography
from textkit.data.synth.typeset import (
    MARGIN,
    Ink,
    bent,
    random_tracking,
    reweighted,
    stamp,
    typeset,
)
from textkit.data.synth.words import WordMaker
from textkit.images import Array

Labelled = tuple[Array, list[Annotation]]
_SPECIAL = {plates.plate: 20, devices.display: 3, devices.dot_matrix: 3}
_SPECIAL |= {unusual.stacked: 8, unusual.foreign: 3}


@dataclass
class SceneMaker:
    words: WordMaker

    def scene(self, rng: Random, width: int, height: int) -> Labelled:
        if rng.random() < 0.6:
            return self.page(rng, width, height)
        if rng.random() < 0.12:  # a close view
            image, labels = self.signs(rng, width, height, 1, heights=(60, 150))
        else:
            image, labels = self.signs(rng, width, height)
        if rng.random() < 0.6:
            image = augment.blurred(image, rng.uniform(0.3, 1), rng)
        return augment.noisy(image, rng), labels

    def signs(
        self,
        rng: Random,
        width: int,
        height: int,
        count: int | None = None,
        angle: float | None = None,
        curved: bool | None = None,
        heights: tuple[float, float] = (12, 90),
        photo: Labelled | None = None,
    ) -> Labelled:
        """Signs among clutter, or clear of the words in a `photo`.

        `angle` is in radians, clockwise; what is None is left to chance.
        """
        picture, present = photo or (self._backdrop(rng, width, height), [])
        picture, labels = picture.astype(np.float32), list(present)
        taken = shapely.union_all([shapely.multipoints(word.polygon).envelope for word in labels])
        count = rng.randint(1, 3 + width * height // 60000) if count is None else count
        for _ in range(6 * count):
            if not count:
                break
            bend = rng.random() < 0.18 if curved is None else curved
            special = self._special_sign(rng) if curved is None and rng.random() < 0.45 else None
            if (script := self.words.script) and rng.random() < script.share:
                special = script_lines.sign(script, rng)
            mask, words = special or (self._curved_sign if bend else self._straight_sign)(rng)
            is_free = not special and rng.random() < 0.2
            turn = rng.uniform(-math.pi, math.pi) if is_free else rng.gauss(0, 0.1)
            frame = geometry.rectangle(0, 0, *mask.shape[::-1])
            size = math.exp(rng.uniform(*map(math.log, heights)))
            if special:  # they are seen from afar
                size = (size * heights[0]) ** 0.5 * (1.1 if words[0].text.isascii() else 1.5)
            view = _placement(frame, turn if angle is None else angle, size, width, height, rng)
            if view is None:
                continue
            shape = shapely.Polygon(geometry.transform(frame, view))
            if not taken.intersects(shape):
                taken, count = taken.union(shape), count - 1
                self._hang(picture, mask, view, rng)
                labels += [word.moved(view) for word in words]
        return augment.to_bytes(
            augment.lit(picture, rng) if rng.random() < 0.3 else picture
        ), labels

    def page(self, rng: Random, width: int, height: int) -> Labelled:
        script, fonts = self.words.script, self.words.fonts
        if script and rng.random() < script.share:
            return pages.page(fonts, script.random_typography, width, height, rng)
        return pages.page(
            fonts, partial(random_typography, fonts, self.words.texts), width, height, rng
        )

    def _backdrop(self, rng: Random, width: int, height: int) -> Array:
        backgrounds = self.words.backgrounds
        picture = (backgrounds.texture if rng.random() < 0.7 else backgrounds.surface)(
            rng, width, height
        )
        for _ in range(rng.randint(0, 1 + width * height // 60000)):
            columns, rows = min(rng.randint(50, 220), width), min(rng.randint(20, 110), height)
            x, y = rng.randint(0, width - columns), rng.randint(0, height - rows)
            picture[y : y + rows, x : x + columns] = backgrounds.clutter(rng, columns, rows)
        return picture

    def _special_sign(self, rng: Random) -> tuple[Array, list[Annotation]] | None:
        make = rng.choices(list(_SPECIAL), list(_SPECIAL.values()))[0]
        if self.words.texts.words or not (made := make(self.words.fonts, self.words.texts, rng)):
            return None
        ink, text = made
        labels = [Annotation(geometry.padded(ink.outline, *pages.SLACK), text)]
        if make is unusual.stacked:
            upright = np.array([[0, -1, len(ink.mask)], [1, 0, 0]])
            return np.ascontiguousarray(np.rot90(ink.mask, -1)), [labels[0].moved(upright)]
        if make is not plates.plate:
            return ink.mask, labels
        # The board ends at the plate's frame, and its small print is left unjudged.
        (left, top), (right, bottom) = ink.outline[[0, 2]].tolist()
        strips = (top - 20, top - 3), (bottom + 3, bottom + 20)
        labels += [Annotation(geometry.rectangle(left, a, right, b), UNREADABLE) for a, b in strips]
        trimmed = np.array([[1, 0, -22], [0, 1, -12]])
        return ink.mask[12:-12, 22:-22], [label.moved(trimmed) for label in labels]

    def _curved_sign(self, rng: Random) -> tuple[Array, list[Annotation]]:
        text, font = self.words.phrase(rng)
        text = max(text.split(), key=len)
        ink = reweighted(typeset(text, font, random_tracking(rng)), rng)
        ink = Ink(ink.mask, geometry.padded(ink.outline, *pages.SLACK))
        if len(text) > 3:
            ink = bent(ink, rng.choice((1, -1)) * rng.uniform(0.6, min(2.6, 0.35 * len(text))))
        return ink.mask, [Annotation(ink.outline, text)]

    def _straight_sign(self, rng: Random) -> tuple[Array, list[Annotation]]:
        """One to three rows of one to three words, in one font."""
        first, font = self.words.phrase(rng)
        tracking, spare = random_tracking(rng), first.split()
        draw = self.words.texts.token
        if not self.words.texts.words and rng.random() < 0.35:
            draw, spare = self.words.texts.awkward, [self.words.texts.awkward(rng), *spare]
            spare = spare[:1] if font.can_draw(spare[0]) else spare[1:]
        space = EM * rng.uniform(0.3, 0.6) + 2.5 * max(tracking, 0)
        placed, y = [], 0.0
        for _ in range(rng.choice((1, 1, 2, 3))):
            x = rng.uniform(0, 30)
            for _ in range(rng.choice((1, 1, 2, 3))):
                text = spare.pop(0) if spare else draw(rng).split()[0]
                if font.can_draw(text):
                    ink = typeset(text, font, tracking)
                    ascent = -min(font.glyph(char).top for char in text)
                    placed.append((ink, text, np.array([round(x), round(y) + EM - ascent])))
                    x += ink.mask.shape[1] - 2 * MARGIN + space
            y += EM * rng.uniform(1.05, 1.5)
        corner = np.min([at for _, _, at in placed], axis=0) + MARGIN // 2
        width, height = np.max([at + ink.mask.shape[::-1] for ink, _, at in placed], axis=0)
        mask = np.zeros(
            (height - corner[1] - MARGIN // 2, width - corner[0] - MARGIN // 2), np.uint8
        )
        words = []
        for ink, text, at in placed:
            stamp(mask, ink.mask, *(at - corner))
            outline = geometry.padded(ink.outline + (at - corner), *pages.SLACK)
            words.append(Annotation(outline, text))
        return reweighted(Ink(mask, words[0].polygon), rng).mask, words

    def _hang(self, picture: Array, mask: Array, view: Array, rng: Random) -> None:
        """Paint a sign into a picture, in place."""
        frame = geometry.transform(geometry.rectangle(0, 0, *mask.shape[::-1]), view)
        (left, top), (right, bottom) = frame.min(0).astype(int), frame.max(0).astype(int) + 1
        background = picture[top:bottom, left:right]
        size = background.shape[1::-1]
        local = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ view
        scale = (geometry.signed_area(frame) / mask.size) ** 0.5
        soft = cv2.GaussianBlur(mask, (0, 0), 0.35 / scale) if scale < 0.7 else mask
        letters = cv2.warpPerspective(soft, local, size)
        if rng.random() < 0.6 or background.std((0, 1)).mean() > 22:
            board = cv2.warpPerspective(np.full_like(mask, 255), local, size)
            background[:] = paint.over(
                background, self.words.backgrounds.surface(rng, *size), board
            )
        background[:] = paint.lettered(background, letters, 0.8 * EM * scale, rng)


def _placement(
    frame: Array, turn: float, text_height: float, width: int, height: int, rng: Random
) -> Array | None:
    """The matrix that puts a sign wholly in the picture, or None if it would be too small."""
    cos, sin = math.cos(turn), math.sin(turn)
    view = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ augment.random_perspective(
        frame, rng, 0.5
    )
    seen = geometry.transform(frame, view)
    room = (np.array([width, height]) - 2) / np.ptp(seen, axis=0)
    scale = min(text_height / (0.8 * EM), *room)
    if scale * 0.8 * EM < min(text_height, 12):
        return None
    slack = np.array([width, height]) - 2 - scale * np.ptp(seen, axis=0)
    x, y = 1 + slack * (rng.random(), rng.random()) - scale * seen.min(0)
    return np.asarray(np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]]) @ view)
