"""Synthetic crops for a recogniser of lines: signs, print, and what machines write."""

from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.charset import FOREIGN
from textkit.data import augment, camera
from textkit.data.synth import devices, paint, plates, script_lines, sentences, unusual
from textkit.data.synth.printing import cut_out
from textkit.data.synth.rows import random_row, random_typography
from textkit.data.synth.typeset import Ink, reweighted
from textkit.data.synth.words import WordMaker
from textkit.images import Array

_PRINT = 0.32
_LOPSIDED = set("247ABCDFGJKPQRTUVY")  # upside down, these are no other character
_GROUP = 4  # characters; so few may be a part of a plate's number, with the rest beside them
_SPECIAL = {
    plates.plate: 0.1,
    devices.display: 0.015,
    devices.meter: 0.035,
    devices.marking: 0.045,
    devices.dot_matrix: 0.02,
    unusual.stacked: 0.03,
    unusual.signpost: 0.02,
    unusual.foreign: 0.025,
}


@dataclass
class LineMaker:
    words: WordMaker

    def line(self, rng: Random) -> tuple[Array, str]:
        """A crop and its text. With the user's own texts, it draws only those."""
        fonts, texts = self.words.fonts, self.words.texts
        if (script := self.words.script) and rng.random() < script.share:
            image, text = script_lines.line(self.words, script, rng)
            return image, texts.legible(text)
        if texts.words:
            return self.words.word(rng)
        if (kind := rng.random()) < _PRINT:
            return self.printed(rng)
        if kind < _PRINT + sum(_SPECIAL.values()):
            make = rng.choices(list(_SPECIAL), list(_SPECIAL.values()))[0]
            if (made := make(fonts, texts, rng)) and texts.knows(made[1]):
                crop, text = self._photographed(*made, make, rng), made[1]
                if make is devices.marking and len(set(text) & _LOPSIDED) > 1:
                    return _at_times_flipped(crop, text, "", 0.12, rng)
                return _at_times_flipped(crop, text, text, 0.3 * (text == FOREIGN), rng)
        return self.words.word(rng)

    def printed(self, rng: Random) -> tuple[Array, str]:
        """A line of a screen or a page, cut out as a detector would."""
        is_scan = rng.random() < 0.4 and self.words.degrades
        size = 10 * 4 ** rng.random() if is_scan else 11 * 2.9 ** (rng.random() ** 1.3)
        typography = random_typography(self.words.fonts, self.words.texts, size, rng)
        if typography.phrase is sentences.novel and self.words.degrades and rng.random() < 0.85:
            is_scan, typography = True, replace(typography, size=rng.uniform(20, 44))
        length = rng.randint(1, 14) if rng.random() < 0.3 else rng.randint(15, 34)
        if rng.random() < 0.04:  # a table's cell
            typography, length = replace(typography, phrase=sentences.figures, old_figures=False), 1
        crop, text = cut_out(
            random_row(typography, self.words.fonts, length, rng), typography, is_scan, rng
        )
        is_lopsided = sum(map(str.isalpha, text)) > 7 and self.words.texts.knows(FOREIGN)
        return _at_times_flipped(crop, text, FOREIGN, 0.03 * is_lopsided, rng)

    def _photographed(self, ink: Ink, text: str, kind: object, rng: Random) -> Array:
        is_far = kind is plates.plate
        ink = reweighted(ink, rng) if is_far and rng.random() < 0.4 else ink
        view = augment.random_perspective(ink.outline, rng, 0.6 if is_far else 1)
        outline = ink.outline
        if is_far and len(text) > _GROUP and rng.random() < 0.6:  # a reader's crop shows the frame
            outline = geometry.padded(outline, *(rng.uniform(0, most) for most in (0.35, 0.1) * 2))
        outline = geometry.transform(outline, view)
        box = augment.jittered_box(outline, 0.8 * geometry.size(outline)[1], rng)
        matrix, size = augment.crop_matrix(view, box, 40)
        mask = cv2.warpPerspective(cv2.blur(ink.mask, (2, 2)), matrix, size)
        background = self.words.backgrounds.surface(rng, *size)
        if is_far and rng.random() < 0.6:  # most plates are pale, and many are seen in shade
            background = (background * 0.3 + 170) * rng.choice((1, rng.uniform(0.25, 1)))
            picture = paint.over(
                background, paint.colour(rng) * background.mean() / 255 * 0.45, mask
            )
        elif kind in (devices.display, devices.meter) and rng.random() < 0.7:  # behind glass
            glare = augment.smooth_noise(rng, *size, rng.randint(2, 4)) * rng.uniform(3, 25)
            background = paint.filled(
                rng.choice((0.8 * paint.colour(rng) + 45, _backlight(rng))), *size
            )
            picture = paint.over(background, background * rng.uniform(0.3, 0.9), mask) + glare
            picture = _reflecting(picture, rng) if rng.random() < 0.35 else picture
        elif rng.random() < 0.2:
            picture = paint.lettered(background, mask, 30, rng)
        else:
            picture = paint.over(
                background, paint.contrasting(rng, background.mean((0, 1)), 60), mask
            )
        image = augment.lit(picture, rng) if rng.random() < 0.3 else augment.to_bytes(picture)
        if not self.words.degrades or rng.random() < 0.25:
            return image
        if is_far and rng.random() < 0.75:
            image = camera.photographed(image, rng.uniform(14, 28), rng.uniform(0.4, 1), rng)
            return augment.compressed(image, rng.randint(25, 70)) if rng.random() < 0.3 else image
        return augment.degraded(image, rng.uniform(18, 30), rng)


def _at_times_flipped(
    crop: Array, text: str, flipped_text: str, share: float, rng: Random
) -> tuple[Array, str]:
    """What is upside down must not read as letters, or a reader would never turn it."""
    if rng.random() < share:
        return np.ascontiguousarray(crop[::-1, ::-1]), flipped_text
    return crop, text


def _backlight(rng: Random) -> Array:
    """A liquid crystal's green, blue, amber or grey."""
    hue = rng.choice(((30, 220, 110), (60, 220, 30), (30, 140, 240), (240, 150, 20), (130,) * 3))
    return np.array([level + rng.gauss(0, 12) for level in hue], np.float32) * rng.uniform(0.5, 1.1)


def _reflecting(picture: Array, rng: Random) -> Array:
    """With pale patches, through which the digits still show."""
    patches = augment.smooth_noise(rng, picture.shape[1], len(picture), rng.randint(2, 5), 1)
    veil = (patches * rng.uniform(1, 5) - 0.4).clip(0, rng.uniform(0.2, 0.6))
    return np.asarray(picture + veil * (rng.uniform(140, 255) - picture))
