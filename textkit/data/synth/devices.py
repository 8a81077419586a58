"""Lettering that machines make: seven-segment displays, dot-matrix print and part numbers."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.data.augment import disc
from textkit.data.synth import media, sentences
from textkit.data.synth.fonts import FontBook
from textkit.data.synth.patterns import expand
from textkit.data.synth.rows import Typography, set_row
from textkit.data.synth.texts import Texts, with_lookalikes
from textkit.data.synth.typeset import MARGIN, Ink, Lettering, reweighted, stamp, typeset
from textkit.images import Array

_READINGS = (
    r"-?\d{1,4}\.\d{1,3}|\d{1,5}\.\d|\d{2,7}|\d\d?:\d\d|0\.\d\d"
    r"|0{1,3}\d{3,5}|0{1,3}\d{3,4}\.\d"
)
_LEGENDS = "kWh", "kWh", "kW h", "kW", "kg", "V", "°C", "CUM", "MAX", "TOTAL", "AC", "R Y B", "%"
_PARTS = (
    r"\d{1,3}[A-Z]\d{1,3}|[A-Z]{1,3}\d{1,4}|[-=+]?[A-Z]{1,3}\d{1,2}([:./-]\d{1,3}){0,2}"
    r"|\d{1,5}|([A-Z]|\d){2,8}|\d{1,2}[A-Z]{1,2}\d\d|[A-Z]\d{1,3}[A-Z]\d{1,2}"
)
# Each digit's lit segments, and each segment's ends in a cell one unit wide and two high.
_SEGMENTS = {"0": "abcdef", "1": "bc", "2": "abdeg", "3": "abcdg", "4": "bcfg", "5": "acdfg"}
_SEGMENTS |= {"6": "acdefg", "7": "abc", "8": "abcdefg", "9": "abcdfg", "-": "g"}
_OTHER_FORMS = {"7": ("abcf", 0.45), "6": ("cdefg", 0.08), "9": ("abcfg", 0.1)}  # and their shares
_ENDS = {"a": (0, 0, 1, 0), "b": (1, 0, 1, 1), "c": (1, 1, 1, 2), "d": (0, 2, 1, 2)}
_ENDS |= {"e": (0, 1, 0, 2), "f": (0, 0, 0, 1), "g": (0, 1, 1, 1)}


def display(fonts: FontBook, texts: Texts, rng: Random) -> Lettering | None:
    """Seven-segment digits with their point, over the ghosts of the unlit segments."""
    text = expand(_READINGS, rng)
    if fonts.has("segments") and rng.random() < 0.15:
        font = fonts.choose(rng, text, "segments")
        return (typeset(text, font, rng.uniform(0, 5)), text) if font else None
    width, half, stroke = rng.uniform(15, 26), 20, rng.uniform(1.3, 4)
    parting, slant = rng.uniform(-0.5, 2), rng.choice((0, rng.uniform(0, 0.18)))
    ghost, gap = rng.choice((0, 0, rng.randint(10, 50))), 2 * stroke + rng.uniform(5, 13)
    mask = np.zeros((2 * (half + MARGIN), round(len(text) * (width + gap)) + 2 * MARGIN), np.uint8)

    def draw(points: Array, level: int) -> None:
        points = (points - (small_from, 2 * half)) * scale + (small_from, 2 * half)
        points = points + np.outer(2 * half - points[:, 1], (slant, 0)) + MARGIN
        cv2.fillPoly(mask, [np.rint(16 * points).astype(np.int32)], level, cv2.LINE_AA, 4)

    lit = _SEGMENTS | {d: form for d, (form, share) in _OTHER_FORMS.items() if rng.random() < share}
    x, room, small_from, scale = 0.0, rng.choice((0, rng.uniform(0, 10))), 0.0, 1.0
    is_small, point = rng.random() < 0.5, rng.uniform(0.5, 1) * stroke  # meters shrink the fraction
    has_point = not is_small or rng.random() < 0.6  # and then some do without the point
    for char in text:
        if char in ".:":
            for y in (0.6 * half, 1.4 * half) if char == ":" else (2 * half,) * has_point:
                draw(geometry.rectangle(-1, -1, 1, 1) * point + (x - gap / 2 + room / 2, y), 255)
            x += room
            if char == "." and is_small:
                small_from, scale = x, rng.uniform(0.48, 0.78)
            continue
        for name, ends in _ENDS.items():
            start, end = np.reshape(ends, (2, 2)) * (width, half) + (x, 0)
            along = (end - start) / np.linalg.norm(end - start)
            start, end, side = start + parting * along, end - parting * along, stroke * along[::-1]
            near, far = start + stroke * along, end - stroke * along
            if level := 255 if name in lit[char] else ghost:
                draw(
                    np.array([start, near + side, far + side, end, far - side, near - side]), level
                )
        x += width + gap
    label = text if has_point else text.replace(".", "")
    return _widened(_tight(mask), rng.choice((1, rng.uniform(1, 2.4)))), label


def meter(fonts: FontBook, texts: Texts, rng: Random) -> Lettering | None:
    """A display's whole window: digits to one side, the rim, and legends too small to count."""
    if not (made := display(fonts, texts, rng)):
        return None
    (digits, text), room = made, 3 * MARGIN
    mask = np.pad(digits.mask, ((MARGIN, MARGIN), (room, room)))
    outline = digits.outline + np.array([room, MARGIN], np.float32)
    (left, top), (right, bottom) = outline[0], outline[2]
    height = bottom - top
    before, after = (rng.uniform(0.1, rng.choice((0.6, 2.6))) for _ in range(2))
    window = geometry.padded(outline, before, rng.uniform(0, 0.35), after, rng.uniform(0, 0.35))
    for _ in range(rng.randint(0, 3)):
        legend = rng.choice(_LEGENDS)
        if font := fonts.choose(rng, legend, "text"):
            small, scale = _tight(typeset(legend, font).mask).mask, rng.uniform(0.2, 0.36)
            small = small[MARGIN:-MARGIN, MARGIN:-MARGIN]
            small = cv2.resize(small, None, fx=1.4 * scale, fy=scale, interpolation=cv2.INTER_AREA)
            if rng.random() < 0.25:  # in a box
                small = 255 - np.pad(small, 2)
            along, beside = rng.uniform(left, right), top + rng.uniform(0, 0.8) * height
            places = (right + 6, beside), (along, bottom + 3), (along, top - 3 - len(small))
            x, y = rng.choice((*places, places[0], (left - 8 - small.shape[1], beside)))
            stamp(mask, small, round(x), round(y))
    if rng.random() < 0.6:
        rim = np.full_like(mask, rng.randint(80, 255))
        inside = geometry.padded(window, *(rng.uniform(-0.05, 0.15) for _ in range(4)))
        mask = cv2.max(mask, cv2.fillPoly(rim, [inside.round().astype(np.int32)], 0))
    return Ink(mask, window), text


def _widened(ink: Ink, factor: float) -> Ink:
    mask = geometry.resize(ink.mask, round(ink.mask.shape[1] * factor), len(ink.mask))
    return Ink(mask, ink.outline * np.array([factor, 1], np.float32))


def marking(fonts: FontBook, texts: Texts, rng: Random) -> Lettering | None:
    """A code on a part. On a cable or a tube, its top or its foot curves out of sight."""
    text = with_lookalikes(expand(_PARTS, rng), rng)
    if not (font := fonts.choose(rng, text, rng.choice(("text", "plate", "mono")))):
        return None
    ink = reweighted(typeset(text, font, rng.uniform(-1, 6)), rng)
    if rng.random() < 0.4:
        ink = _on_a_tube(ink, rng)
    if rng.random() < 0.5:
        hidden = -rng.uniform(0.03, 0.3)
        sides = rng.choice(((0, hidden, 0, -0.05), (0, -0.05, 0, hidden)))
        ink = replace(ink, outline=geometry.padded(ink.outline, *sides))
    return _widened(ink, rng.uniform(0.55, 1.2)), text


def _on_a_tube(ink: Ink, rng: Random) -> Ink:
    """The rows crowd together towards the edge that turns away."""
    top, bottom = ink.outline[0, 1], ink.outline[2, 1]
    span, lean = rng.uniform(0.9, 1.7), rng.choice((-1, 1)) * rng.uniform(0.3, 0.75)
    first, last = np.sin(np.clip([lean - span / 2, lean + span / 2], -1.57, 1.57))
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in ink.mask.shape[::-1]))
    sines = first + (y - top) / (bottom - top) * (last - first)
    rows = top + ((np.arcsin(sines.clip(-1, 1)) - lean) / span + 0.5) * (bottom - top)
    mask = cv2.remap(ink.mask, x, rows.astype(np.float32), cv2.INTER_LINEAR)
    return replace(ink, mask=mask * (abs(sines) <= 1))


def dot_matrix(fonts: FontBook, texts: Texts, rng: Random) -> Lettering | None:
    """Letters seven to nine dots high, as ink jets and lit boards have them."""
    words = sentences.line_of(sentences.receipt, texts.speaking("en"), rng.randint(4, 16), rng)
    text = " ".join(words).upper() if rng.random() < 0.8 else " ".join(words)
    if not (font := fonts.choose(rng, text, rng.choice(("mono", "dots")))):
        return None
    if font.family.startswith("Doto"):  # it is drawn in dots already
        ink = typeset(text, font, rng.uniform(0, 3))
        return replace(ink, mask=cv2.dilate(ink.mask, disc(rng.randint(1, 2)))), text
    typography = Typography(
        sentences.receipt, texts, font, rng.choice((10, 11, 12, 13)), hinted=True
    )
    tiny = set_row([(word, font) for word in text.split()], typography).mask
    if np.count_nonzero(tiny > 110) < 0.75 * tiny.sum() / 255:  # its strokes are too thin
        return None
    return _tight(np.pad(media.in_dots(tiny, 5, rng), MARGIN)), text


def _tight(mask: Array) -> Ink:
    x, y, width, height = cv2.boundingRect((mask > 100).view(np.uint8))
    x_cut, y_cut = max(x - MARGIN, 0), max(y - MARGIN, 0)
    outline = geometry.rectangle(x, y, x + width, y + height) - np.array([x_cut, y_cut], np.float32)
    return Ink(mask[y_cut : y + height + MARGIN, x_cut : x + width + MARGIN], outline)
