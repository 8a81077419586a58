"""Crops and signs in a further script: print, lettering, columns and number plates."""

from dataclasses import replace
from functools import partial
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.data import augment, camera
from textkit.data.samples import Annotation
from textkit.data.synth import lettering, paint, plates
from textkit.data.synth.fonts import EM, Font
from textkit.data.synth.pages import SLACK
from textkit.data.synth.patterns import expand
from textkit.data.synth.printing import add_rule, cut_out
from textkit.data.synth.rows import random_row
from textkit.data.synth.script_texts import ScriptTexts
from textkit.data.synth.typeset import MARGIN, Ink, bent, reweighted, stamp, typeset
from textkit.data.synth.unusual import on_its_side
from textkit.data.synth.words import WordMaker
from textkit.images import Array

# Grounds and inks: blue, yellow, green, white and black.
_PLATES = [((20, 50, 180), (240,) * 3)] * 5 + [
    ((235, 190, 20), (15,) * 3),
    ((150, 225, 160), (15,) * 3),
]
_PLATES += [((235,) * 3, (15,) * 3), ((25,) * 3, (235,) * 3)]


def line(words: WordMaker, script: ScriptTexts, rng: Random) -> tuple[Array, str]:
    kind, writing = rng.random(), script.writing
    if kind < 0.22 and words.degrades:
        return _resized_screenshot(script, rng)
    if kind < (0.53 if writing.square else 0.65):
        is_scan = rng.random() < 0.25 and words.degrades
        size = 14 * 3 ** rng.random() if is_scan else 10.5 * 3 ** (rng.random() ** 1.5)
        typography = script.random_typography(size, rng)
        length = rng.randint(2, 14) if rng.random() < 0.3 else rng.randint(15, 32)
        return cut_out(random_row(typography, script.fonts, length, rng), typography, is_scan, rng)
    if kind > 0.94 and writing.plates and (plate := _plate(script, rng)):
        return _on_a_car(words, plate[0], rng), plate[1]
    image, height, text = lettered(words, script, rng, writing.square and kind < 0.63)
    if not words.degrades or rng.random() < 0.2:
        return image, text
    # These letters have more strokes to the em than Latin ones, and bear less blur.
    rows = len(image) / height * 12 * 2.8 ** rng.random()
    if rng.random() < 0.5:
        return camera.photographed(image, rows, rows * rng.uniform(0.012, 0.03), rng), text
    image = geometry.resize(image, max(2, round(image.shape[1] * rows / len(image))), round(rows))
    return augment.noisy(augment.blurred(image, rows * rng.uniform(0, 0.03), rng), rng), text


def lettered(
    words: WordMaker, script: ScriptTexts, rng: Random, downwards: bool = False
) -> tuple[Array, float, str]:
    """An undegraded crop of a sign, the height of its letters, and its text."""
    font = script.random_font(rng)
    text = script.name(font, rng)
    if downwards and len(text) > 1 and text.isalpha():
        ink = on_its_side(_column(text, font, rng))
    else:
        ink = _row(text, font, script, rng)
        if rng.random() < 0.3:
            words.add_surroundings(ink, font, 0, rng, script.name(font, rng))
        if len(text) > 3 and rng.random() < 0.05:
            ink = bent(ink, rng.choice((1, 1, -1)) * rng.uniform(0.2, 1))
    return *words.painted(_reweighted(ink, rng), rng, tilt=rng.choice((0.5, 1))), text


def _resized_screenshot(script: ScriptTexts, rng: Random) -> tuple[Array, str]:
    """So small that strokes merge, and only whole words can be told."""
    font, size = script.random_font(rng, "text"), rng.choice((12, 13, 14, 16))
    typography = replace(script.random_typography(size, rng), font=font, size=size, tracking=0)
    wording = partial(script.line, font, is_natural=True)
    typography = replace(typography, hinted=rng.random() < 0.7, wording=wording)
    row = random_row(typography, script.fonts, rng.randint(6, 28), rng)
    if rng.random() < 0.15:  # a link
        add_rule(row, (0.1, 0.24), 1, rng)
    if rng.random() < 0.5:  # light letters on a dark screen look bolder
        row = replace(row, mask=cv2.convertScaleAbs(row.mask, alpha=rng.uniform(1, 1.5)))
    image, text = cut_out(row, typography, False, rng)
    down = rng.uniform(9.5, 12.5) / size
    across = down * rng.uniform(0.8, 1.03)
    method = rng.choice((cv2.INTER_LINEAR, cv2.INTER_LINEAR, cv2.INTER_AREA, cv2.INTER_CUBIC))
    image = cv2.resize(image, None, fx=across, fy=down, interpolation=method)
    return augment.compressed(image, rng.randint(60, 95)) if rng.random() < 0.6 else image, text


def sign(script: ScriptTexts, rng: Random) -> tuple[Array, list[Annotation]]:
    """A mask with one or two rows or columns, or a plate, and their outlines."""
    if script.writing.plates and rng.random() < 0.08 and (plate := _plate(script, rng)):
        (ink, text), inset = plate, (-0.05, -0.12) * 2
        return ink.mask, [Annotation(geometry.padded(ink.outline, *inset), text)]
    font = script.random_font(rng)
    texts = [script.name(font, rng) for _ in range(rng.choice((1, 1, 2)))]
    is_column = script.writing.square and rng.random() < 0.35 and "".join(texts).isalpha()
    inks = [
        on_its_side(_column(text, font, rng)) if is_column else _row(text, font, script, rng)
        for text in texts
    ]
    pitch = round(EM * rng.uniform(1.25, 1.8))
    rows, columns = (max(ink.mask.shape[axis] for ink in inks) for axis in (0, 1))
    mask = np.zeros((rows + pitch * len(inks[1:]), columns), np.uint8)
    labels = []
    for index, (ink, text) in enumerate(zip(inks, texts, strict=True)):
        stamp(mask, _reweighted(ink, rng).mask, 0, index * pitch)
        outline = ink.outline + np.array([0, index * pitch], np.float32)
        labels.append(Annotation(geometry.padded(outline, *SLACK), text))
    if not is_column:
        return mask, labels
    upright = np.array([[0, -1, len(mask)], [1, 0, 0]])
    return np.ascontiguousarray(np.rot90(mask, -1)), [label.moved(upright) for label in labels]


def _row(text: str, font: Font, script: ScriptTexts, rng: Random) -> Ink:
    if not script.writing.square:
        return typeset(text, font)
    is_wide = len(text) < 7 and script.script.has_letter_in(text[-1]) and rng.random() < 0.25
    tracking = EM * (
        rng.uniform(0.2, 1.1) if is_wide and text.isalpha() else rng.uniform(-0.04, 0.15)
    )
    ink = typeset(text, font, tracking, style=lettering.random_style(text, rng))
    lacking = max(0.8 * EM - geometry.size(ink.outline)[1], 0) / 2  # as for 一
    return replace(
        ink,
        outline=ink.outline + np.array([[0, -1], [0, -1], [0, 1], [0, 1]], np.float32) * lacking,
    )


def _column(text: str, font: Font, rng: Random) -> Ink:
    """Each character in a square of its own."""
    pitch = round(EM * (rng.uniform(1.2, 1.9) if rng.random() < 0.25 else rng.uniform(0.98, 1.2)))
    mask = np.zeros((pitch * (len(text) - 1) + EM + 2 * MARGIN, EM + 2 * MARGIN), np.uint8)
    for index, glyph in enumerate(font.glyphs(text)):
        y, x = (MARGIN + (EM - side) // 2 for side in glyph.mask.shape)
        stamp(mask, glyph.mask, x, y + index * pitch)
    return Ink(mask, geometry.rectangle(MARGIN, MARGIN, MARGIN + EM, len(mask) - MARGIN))


def _reweighted(ink: Ink, rng: Random) -> Ink:
    """But never so heavy that the strokes run together. Few fonts exist, so strokes bend too."""
    other = reweighted(ink, rng)
    holes = (cv2.connectedComponents((own.mask < 128).view(np.uint8))[0] for own in (ink, other))
    ink = other if 0.8 * next(holes) <= next(holes) else ink
    if rng.random() < 0.75:
        return ink
    rows, columns = ink.mask.shape
    shift = augment.smooth_noise(rng, columns, rows, rows // rng.randint(5, 12), 2) * rng.uniform(
        1, 2.2
    )
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in (columns, rows)))
    x, y = x + shift[..., 0], y + shift[..., 1]
    return replace(ink, mask=cv2.remap(ink.mask, x, y, cv2.INTER_LINEAR))


def _plate(script: ScriptTexts, rng: Random) -> tuple[Ink, str] | None:
    text = expand(script.writing.plates, rng)
    font = script.fonts.choose(
        rng, "".join(c for c in text if c.isalpha() and not c.isascii()), "text"
    )
    return (plates.national(text, font, rng), text) if font else None


def _on_a_car(words: WordMaker, ink: Ink, rng: Random) -> Array:
    """Seen askew, in an upright box that is brought to about the plate's own shape."""
    slope = rng.gauss(0, rng.choice((0.02, 0.09)))
    view = np.array([[1, rng.gauss(0, 0.12), 0], [slope, 1, 0], [0, 0, 1]])
    view = view @ augment.random_perspective(ink.outline, rng, 0.3)
    box = geometry.bounding_box(geometry.transform(ink.outline, view))
    box = geometry.padded(box, *(rng.uniform(-0.1, 0.08) for _ in range(4)))
    matrix, (width, height) = augment.crop_matrix(view, box, 40)
    size = round(height * rng.uniform(2.8, 4.3)), height
    matrix = np.diag([size[0] / width, 1, 1]) @ matrix
    board = np.zeros_like(ink.mask)
    cv2.fillPoly(board, [geometry.padded(ink.outline, *[0.05] * 4).astype(np.int32)], 255)
    background, letters = (
        np.array(c) + [rng.gauss(0, 18) for _ in "rgb"] for c in rng.choice(_PLATES)
    )
    picture = words.backgrounds.texture(rng, *size)
    for colour, mask in ((background, board), (letters, cv2.blur(ink.mask, (2, 2)))):
        picture = paint.over(picture, colour, cv2.warpPerspective(mask, matrix, size))
    image = augment.lit(picture * rng.uniform(0.25, 1.3) + rng.uniform(0, 50), rng)
    image = camera.photographed(image, rng.uniform(17, 34), rng.uniform(0.3, 0.85), rng)
    return augment.compressed(image, rng.randint(40, 90)) if rng.random() < 0.4 else image
