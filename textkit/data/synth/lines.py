"""Synthetic crops for a recogniser of lines: signs, print, and what machines write."""

from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.charset import FOREIGN
from textkit.data import augment, camera
from textkit.data.synth import devices, media, paint, plates, sentences, unusual
from textkit.data.synth.rows import Row, Type, random_row, random_type, set_row
from textkit.data.synth.typeset import Ink, reweighted, stamp
from textkit.data.synth.words import WordMaker
from textkit.images import Array

_PRINT = 0.4
_SPECIAL = {
    plates.plate: 0.08,
    devices.display: 0.017,
    devices.dot_matrix: 0.02,
    unusual.stacked: 0.03,
    unusual.foreign: 0.025,
}


@dataclass
class LineMaker:
    words: WordMaker

    def line(self, rng: Random) -> tuple[Array, str]:
        """A crop and its text. With the user's own texts, it draws only those."""
        fonts, texts = self.words.fonts, self.words.texts
        if texts.words:
            return self.words.word(rng)
        if (kind := rng.random()) < _PRINT:
            return self.printed(rng)
        if kind < _PRINT + sum(_SPECIAL.values()):
            make = rng.choices(list(_SPECIAL), list(_SPECIAL.values()))[0]
            if (made := make(fonts, texts, rng)) and texts.knows(made[1]):
                return self._photographed(made[0], make is plates.plate, rng), made[1]
        return self.words.word(rng)

    def printed(self, rng: Random) -> tuple[Array, str]:
        """A line of a screen or a page, cut out as a detector would."""
        is_scan = rng.random() < 0.4 and self.words.degrades
        size = 10 * 4 ** rng.random() if is_scan else 11 * 2.9 ** (rng.random() ** 1.3)
        type_ = random_type(self.words.fonts, self.words.texts, size, rng)
        if type_.phrase is sentences.novel and self.words.degrades and rng.random() < 0.85:
            is_scan, type_ = True, replace(type_, size=rng.uniform(17, 40))
        length = rng.randint(1, 14) if rng.random() < 0.3 else rng.randint(15, 34)
        if rng.random() < 0.04:  # a table's cell
            type_, length = replace(type_, phrase=sentences.figures), 1
        row = _decorated(random_row(type_, self.words.fonts, length, rng), type_, rng)
        box, text = row.box(), " ".join(row.words)
        if rng.random() < 0.5:  # other words of a longer line would reach further
            box[:2, 1] = min(box[0, 1], row.baseline - 0.76 * row.size)
            box[2:, 1] = max(box[2, 1], row.baseline + 0.21 * row.size)
        if rng.random() < 0.35:
            _add_neighbours(row, rng)
        slack = rng.choice((0.15, 0.15, 0.35))
        top, bottom = (rng.uniform(-0.03, slack) for _ in range(2))
        left, right = (rng.uniform(0, rng.choice((0.3, 0.8))) for _ in range(2))
        box = geometry.padded(box, left, top, right, bottom)
        if is_scan or rng.random() < 0.3:
            box[1:3, 1] += rng.gauss(0, 0.07 * row.size)
        mask = row.mask
        image = media.on_paper(mask, row.size, rng) if is_scan else media.on_screen(mask, rng)
        crop = geometry.straighten(image, box)
        is_lopsided = sum(map(str.isalpha, text)) > 7
        if is_lopsided and self.words.texts.knows(FOREIGN) and rng.random() < 0.03:
            return np.ascontiguousarray(crop[::-1, ::-1]), FOREIGN  # so that a reader turns it
        return crop, text

    def _photographed(self, ink: Ink, is_far: bool, rng: Random) -> Array:
        ink = reweighted(ink, rng) if is_far and rng.random() < 0.4 else ink
        view = augment.viewpoint(ink.outline, rng, 0.6)
        outline = geometry.transform(ink.outline, view)
        box = augment.loose_box(outline, 0.8 * geometry.size(outline)[1], rng)
        matrix, size = augment.framing(view, box, 40)
        mask = cv2.warpPerspective(cv2.blur(ink.mask, (2, 2)), matrix, size)
        ground = self.words.grounds.surface(rng, *size)
        if is_far and rng.random() < 0.6:  # most plates are pale, and many are seen in shade
            ground = (ground * 0.3 + 170) * rng.choice((1, rng.uniform(0.25, 1)))
            picture = paint.over(ground, paint.colour(rng) * ground.mean() / 255 * 0.45, mask)
        elif rng.random() < 0.2:
            picture = paint.lettered(ground, mask, 30, rng)
        else:
            picture = paint.over(ground, paint.contrasting(rng, ground.mean((0, 1)), 60), mask)
        image = augment.lit(picture, rng) if rng.random() < 0.3 else augment.to_bytes(picture)
        if not self.words.degrades or rng.random() < 0.25:
            return image
        if is_far and rng.random() < 0.75:
            image = camera.photographed(image, rng.uniform(14, 28), rng.uniform(0.4, 1), rng)
            return augment.compressed(image, rng.randint(25, 70)) if rng.random() < 0.3 else image
        return augment.degraded(image, rng.uniform(18, 30), rng)


def _decorated(row: Row, type_: Type, rng: Random) -> Row:
    """Underlining, striking out, a table's rules, or a leader. None of them is read."""
    kind, thickness = rng.random(), max(1, round(row.size * rng.uniform(0.04, 0.08)))
    if kind < 0.06 and len(row.words) > 1 and type_.font.can_draw("".join(row.words)):
        gaps = [rng.choice((0, rng.uniform(0.5, 2.5))) for _ in row.words[1:]]
        row = set_row([(word, type_.font) for word in row.words], type_, gaps)
        for end, start in zip(row.boxes[:-1, 2], row.boxes[1:, 0], strict=True):
            if start - end > row.size and kind < 0.03:
                row.mask[:, (x := round((end + start) / 2)) : x + thickness] = 200
    elif kind < 0.095 and type_.font.can_draw(dots := rng.choice("..._") * rng.randint(5, 12)):
        if type_.font.can_draw("".join(row.words)):
            at = rng.choice((0, len(row.words), rng.randint(0, len(row.words))))
            if dots[0] == "." and at in (0, len(row.words)):  # a crop may hold only its end
                dots = dots[: rng.choice((1, 2, 12))]
            words = [(word, type_.font) for word in (*row.words[:at], dots, *row.words[at:])]
            row = replace(set_row(words, type_), words=row.words)
    elif kind < 0.18:
        first, last = sorted(rng.choices(range(len(row.boxes)), k=2))
        left, right = round(row.boxes[first, 0]), round(row.boxes[last, 2])
        left, right = (0, row.mask.shape[1]) if rng.random() < 0.4 else (left, right)
        depth = rng.uniform(-0.36, -0.25) if kind < 0.12 else rng.uniform(0.06, 0.3)
        y = round(row.baseline + depth * row.size)
        row.mask[y : y + thickness, max(left, 0) : right] = rng.randint(170, 255)
    return row


def _add_neighbours(row: Row, rng: Random) -> None:
    """The lines above and below, of which a crop shows slivers."""
    pitch = round(row.size * rng.uniform(1.08, 1.35))
    other = np.roll(row.mask, rng.randrange(row.mask.shape[1]), 1)
    stamp(row.mask, other, 0, -pitch)
    stamp(row.mask, other[:, ::-1], 0, pitch)
