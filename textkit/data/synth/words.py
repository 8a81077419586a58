"""Synthetic word crops."""

import string
from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.data import augment
from textkit.data.synth import lettering, paint
from textkit.data.synth.backgrounds import Backgrounds
from textkit.data.synth.fonts import EM, Font, FontBook
from textkit.data.synth.script_texts import ScriptTexts
from textkit.data.synth.texts import Texts
from textkit.data.synth.typeset import (
    MARGIN,
    Ink,
    bent,
    random_tracking,
    reweighted,
    stamp,
    typeset,
)
from textkit.errors import OptionError
from textkit.images import Array

_SIGNS = "=+<>×÷±"


@dataclass
class WordMaker:
    fonts: FontBook
    texts: Texts = field(default_factory=Texts)
    backgrounds: Backgrounds = field(default_factory=Backgrounds)
    max_length: int = 25
    degrades: bool = True
    script: ScriptTexts | None = None  # a further script, for the makers of lines and scenes

    def word(self, rng: Random) -> tuple[Array, str]:
        """A crop as a camera and a detector would give it. A few hold no text at all."""
        if not self.texts.words and rng.random() < 0.025:
            return self._no_text(rng), ""
        if rng.random() < 0.06:
            return self.printed(rng)
        image, text, text_height = self.sharp(rng)
        if not self.degrades:
            return image, text
        if len(text) > 3 and rng.random() < 0.03:
            image = augment.occluded(image, len(text), rng)
        elif rng.random() < 0.04:
            image = augment.crossed(image, rng)
        if rng.random() < 0.85:
            image = augment.degraded(image, text_height, rng)
        return image, text

    def small_print(self, rng: Random) -> tuple[Array, str]:
        """An undegraded word of a notice or a label: text that is small in a photo is plain."""
        text = self.texts.ordinary(rng)
        if len(text) > self.max_length or not (font := self.fonts.choose(rng, text, "text")):
            return self.sharp(rng)[:2]
        tracking = rng.uniform(-0.03, 0.07) * EM
        ink = typeset(text, font, tracking)
        if rng.random() < 0.4:
            self.add_surroundings(ink, font, tracking, rng)
        ink = reweighted(ink, rng) if rng.random() < 0.5 else ink
        view = augment.random_perspective(ink.outline, rng, 0.6)
        outline = geometry.transform(ink.outline, view)
        box = augment.jittered_box(outline, 0.7 * max(geometry.size(outline)[1], EM / 2), rng)
        matrix, size = augment.crop_matrix(view, box, 40)
        mask, background = (
            cv2.warpPerspective(ink.mask, matrix, size),
            self.backgrounds.surface(rng, *size),
        )
        base = np.array(cv2.mean(background, mask)[:3], np.float32)
        picture = paint.over(background, paint.contrasting(rng, base, 60), mask)
        return augment.to_bytes(augment.lit(picture, rng) if rng.random() < 0.2 else picture), text

    def sharp(self, rng: Random) -> tuple[Array, str, float]:
        """An undegraded crop, its text, and the height in pixels of its rows of text."""
        text, font = self.phrase(rng)
        rows = text.count("\n") + 1
        tracking = random_tracking(rng)
        if any(c.isdigit() or c in _SIGNS for c in text):  # set well apart, each is a word
            tracking = min(tracking, 0.14 * EM)
        style = lettering.random_style(text, rng) if rows == 1 else None
        ink = typeset(text, font, tracking, rng.uniform(0.08, 0.3), style)
        if rng.random() < 0.35:
            self.add_surroundings(ink, font, tracking, rng)
        ink = reweighted(ink, rng)
        if rows == 1 and len(text) > 2 and rng.random() < 0.13:
            ink = bent(ink, rng.choice((1, 1, -1)) * rng.uniform(0.3, min(2.8, 0.38 * len(text))))
        image, height = self.painted(ink, rng, rows)
        return image, text.replace("\n", " "), height

    def painted(self, ink: Ink, rng: Random, rows: int = 1, tilt: float = 1) -> tuple[Array, float]:
        """Lettering on a sign, cut out; and the height in pixels of its rows."""
        view = augment.random_perspective(ink.outline, rng, tilt)
        outline = geometry.transform(ink.outline, view)
        height = geometry.size(outline)[1] / rows
        box = augment.jittered_box(outline, max(height, EM / 2), rng)
        span = float(box[2, 1] - box[0, 1])
        matrix, size = augment.crop_matrix(view, box, 40 if span < 1.6 * height else 48)
        mask = ink.mask if span < 1.4 * size[1] else cv2.blur(ink.mask, (2, 2))
        mask = cv2.warpPerspective(mask, matrix, size)
        height *= size[1] / span
        mask = augment.wobbled(mask, height, rng) if rng.random() < 0.2 else mask
        mask = lettering.worn(mask, rng) if rng.random() < 0.04 else mask
        background = self.backgrounds.wall if rng.random() < 0.22 else self.backgrounds.surface
        picture = paint.lettered(background(rng, *size), mask, height, rng)
        if rng.random() < 0.4:
            picture = augment.lit(picture, rng)
        return augment.to_bytes(picture), height

    def printed(self, rng: Random) -> tuple[Array, str]:
        """A word of running text as a screen or a scan has it: level, plain and small."""
        text, font = self.phrase(rng, prose=rng.random() < 0.6)
        joined = text.replace("fi", "\ufb01").replace("fl", "\ufb02")
        ink = typeset(
            joined if font.can_draw(joined) else text, font, rng.uniform(-0.02, 0.02) * EM
        )
        (left, top), (right, bottom) = ink.outline[[0, 2]].tolist()
        line = geometry.rectangle(
            left, min(top, bottom - rng.uniform(0.4, 0.8) * EM), right, bottom
        )
        (left, top), _, (right, bottom), _ = augment.jittered_box(line, 0.8 * EM, rng).astype(int)
        mask = ink.mask[max(top, 0) : bottom + 1, max(left, 0) : right + 1]
        scale = 11 * 3 ** rng.random() / EM
        mask = geometry.resize(mask, *(max(2, round(side * scale)) for side in mask.shape[::-1]))
        if rng.random() < 0.5:  # screens and printers make strokes darker or lighter
            mask = augment.to_bytes(255 * (mask / 255) ** rng.uniform(0.6, 1.4))
        paper = paint.colour(rng)
        background = paint.filled(paper, *mask.shape[::-1])
        image = augment.to_bytes(paint.over(background, paint.contrasting(rng, paper, 90), mask))
        return augment.noisy(image, rng) if rng.random() < 0.3 else image, text.replace("\n", " ")

    def phrase(self, rng: Random, prose: bool = False) -> tuple[str, Font]:
        """A word, or now and then several on one or two rows, and a font that can draw it."""
        for _ in range(200):
            texts = self.texts.speaking(self.texts.any_language(rng))
            draw = texts.prose if prose else texts.token
            text = draw(rng)
            layout = rng.random()
            if self.texts.words:
                text = text.replace(" ", "\n", 1) if layout < 0.25 else text
            elif " " in self.texts.characters and layout < 0.2:
                count = 1 if layout < 0.035 else rng.randint(1, 3)
                others = [draw(rng) for _ in range(count)]
                text = ("\n" if layout < 0.035 else " ").join([text, *others])
            if not self.texts.words and layout > 0.985 and texts.knows(string.digits + " "):
                text = " ".join(rng.choices(string.digits, k=rng.randint(2, 7)))
            fits = len(text) <= self.max_length
            if fits and (font := self.fonts.choose(rng, text.replace("\n", ""))):
                return text, font
        raise OptionError(
            f"cannot draw text such as {text!r}: no font has its glyphs, "
            f"or it is over {self.max_length} characters"
        )

    def add_surroundings(
        self, ink: Ink, font: Font, tracking: float, rng: Random, text: str = ""
    ) -> None:
        """Neighbouring words and a sign's edges, of which a loose box shows slivers."""
        (left, top), (right, bottom) = ink.outline[[0, 2]].astype(int).tolist()
        text = text or self.texts.token(rng).strip()
        if rng.random() < 0.06:  # underlined
            y = bottom + rng.randint(-2, 5)
            cv2.line(ink.mask, (left, y), (right, y), 255, 2)
            return
        if rng.random() < 0.3 or not font.can_draw(text):
            x, y = rng.randint(4, 16), rng.randint(3, 12)
            x = x if rng.random() < 0.4 else 2 * MARGIN
            corners = (left - x, top - rng.choice((y, 2 * MARGIN))), (right + x, bottom + y)
            cv2.rectangle(ink.mask, *corners, rng.randint(120, 255), rng.randint(1, 5))
            return
        other = typeset(text, font, tracking).mask[MARGIN:-MARGIN, MARGIN:-MARGIN]
        gap, space = rng.randint(4, 16), rng.randint(13, 24) + 2 * max(round(tracking), 0)
        x = rng.randint(left - 30, max(left, right - other.shape[1]))
        positions = [(x, top - gap - len(other)), (x, bottom + gap)]
        positions += [(left - space - other.shape[1], top), (right + space, top)]
        for place in rng.sample(positions, rng.randint(1, 3)):
            stamp(ink.mask, other, *place)

    def _no_text(self, rng: Random) -> Array:
        make = self.backgrounds.clutter if rng.random() < 0.35 else self.backgrounds.texture
        picture = augment.to_bytes(make(rng, rng.randint(30, 180), 40))
        return augment.degraded(picture, 32, rng)
