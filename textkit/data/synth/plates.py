"""Number plates. Their dies are strokes of one width, which hardly any open font resembles."""

from dataclasses import replace
from functools import cache
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.data.augment import smooth_noise
from textkit.data.synth.fonts import EM, Font, FontBook, Glyph
from textkit.data.synth.patterns import expand
from textkit.data.synth.texts import Texts
from textkit.data.synth.typeset import MARGIN, Ink, Lettering, reweighted, stamp, typeset
from textkit.images import Array

_NUMBERS = (
    r"[A-Z]{3}[ -]?\d{3,4}|\d{3}[ -]?[A-Z]{3}|\d[A-Z]{3}\d{3}|[A-Z0-9]{3} ?[A-Z0-9]{3,4}"
    r"|[A-Z]{2}\d\d [A-Z]{3}|[A-Z]{1,3}[ -][A-Z]{1,2} \d{1,4}|[A-Z]{2}-\d{3}-[A-Z]{2}"
    r"|[A-Z]{1,2}\d[ -]?[A-Z]\d[A-Z]|[A-Z]? ?\d{5,7}|([A-Z]|\d){5,7}|\d{4} [A-Z]{2,3}"
)
# Each character's forms, parted by "|"; a form's strokes, by ","; and a stroke's points, each an
# x from 0 to 4 and a y from 0 to 8. A stroke turns smoothly at a point that has a "~".
_STROKES = {
    "0": "04 00~ 40~ 48~ 08~ 04",
    "1": "20 28|11 20 28|01 20 28|11 20 28,08 48|11 20 28,18 38",
    "2": "02 00~ 40~ 43~ 07 08 48|02 00~ 40~ 44~ 05~ 08 48|01 10~ 40~ 43~ 08 48",
    "3": "01 00~ 40~ 44~ 14,14 44~ 48~ 08~ 07|00 40 23,23 43~ 48~ 08~ 07"
    "|02 00~ 40~ 44~ 24,24 44~ 48~ 08~ 06",
    "4": "38 30 06 46|20 06 46,34 38|10 05 45,32 38|00 05 45,30 38|30 06 46,34 38",
    "5": "40 00 03,03 43~ 48~ 08~ 07|40 00 04 13~ 43~ 48~ 08~ 06",
    "6": "41 40~ 00~ 08~ 48~ 43~ 03|30 03~ 08~ 48~ 44~ 04|30 00~ 08~ 48~ 44~ 04",
    "7": "00 40 18|01 00 40 41 18|00 40 41 24~ 28",
    "8": "24 04~ 00~ 40~ 44~ 24 04~ 08~ 48~ 44~ 24",
    "9": "07 08~ 48~ 40~ 00~ 05~ 45|18 45~ 40~ 00~ 04~ 44|18 48~ 40~ 00~ 04~ 44",
    "A": "08 20 48,16 36|08 10 30 48,05 45",
    "B": "04 44~ 40~ 00 08 48~ 44~ 04",
    "C": "42 40~ 00~ 08~ 48~ 46|41 40~ 00~ 08~ 48~ 47",
    "D": "04 00 40~ 48~ 08 04",
    "E": "40 00 08 48,04 34",
    "F": "40 00 08,04 34",
    "G": "42 40~ 00~ 08~ 48~ 44 24|42 40~ 00~ 08~ 48~ 45 25",
    "H": "00 08,40 48,04 44",
    "I": "20 28,10 30,18 38",
    "J": "40 48~ 08~ 06",
    "K": "00 08,40 05,23 48|00 08,40 14 48,04 14",
    "L": "00 08 48",
    "M": "08 00 25 40 48|08 00 24 40 48|08 00 27 40 48",
    "N": "08 00 48 40",
    "O": "04 00~ 40~ 48~ 08~ 04",
    "P": "08 00 40~ 44~ 04|08 00 40~ 45~ 05",
    "Q": "04 00~ 40~ 48~ 08~ 04,26 48",
    "R": "08 00 40~ 44~ 04,24 48",
    "S": "42 40~ 00~ 03~ 45~ 48~ 08~ 06|41 40~ 00~ 04~ 44~ 48~ 08~ 07",
    "T": "00 40,20 28",
    "U": "00 08~ 48~ 40",
    "V": "00 28 40",
    "W": "00 18 22 38 40|00 08 24 48 40|00 18 20 38 40",
    "X": "00 48,40 08",
    "Y": "00 24 40,24 28|00 25 40,25 28",
    "Z": "00 40 08 48|00 40 41 07 08 48",
    "-": "14 34",
}
_DIES, _HEIGHT, _FINE = 400, 36, 4  # sets of dies; pixels; and the factor that they are drawn at


class _Dies:
    """One issuer's characters, all of one width."""

    def __init__(self, seed: int) -> None:
        rng = Random(seed)
        self._forms = {char: rng.choice(forms.split("|")) for char, forms in _STROKES.items()}
        self._width = _HEIGHT * rng.uniform(0.34, rng.choice((0.48, 0.66)))
        self._stroke = min(_HEIGHT * rng.uniform(0.08, 0.15), 0.3 * self._width)
        self._rounding, self._gap = rng.uniform(0.3, 0.65), _HEIGHT * rng.uniform(0.05, 0.14)
        self._glyphs = {char: self._drawn(char) for char in _STROKES}

    def glyph(self, char: str) -> Glyph:
        return self._glyphs.get(char) or Glyph(np.zeros((0, 0), np.uint8), 0, 0, self._width)

    def _drawn(self, char: str) -> Glyph:
        size = np.array([round(self._width), _HEIGHT])
        mask = np.zeros((_FINE * size[::-1]).tolist(), np.uint8)
        scale = (size - self._stroke) / (4, 8)
        for stroke in self._forms[char].split(","):
            names = stroke.split()
            corners = np.array([(int(name[0]), int(name[1])) for name in names]) * scale
            points = [
                self._turn(*corners[i - 1 : i + 2]) if "~" in name else corners[i : i + 1]
                for i, name in enumerate(names)
            ]
            path = np.rint(_FINE * (np.concatenate(points) + self._stroke / 2)).astype(np.int32)
            cv2.polylines(mask, [path], False, 255, round(_FINE * self._stroke))
        return Glyph(geometry.resize(mask, *size.tolist()), 0, -_HEIGHT, self._width + self._gap)

    def _turn(self, before: Array, corner: Array, after: Array) -> Array:
        """A Bézier curve round a corner."""
        start, stop = (
            corner + (end - corner) * min(0.5, self._rounding * self._width / length)
            for end in (before, after)
            for length in [float(np.linalg.norm(end - corner))]
        )
        t = np.linspace(0, 1, 7)[:, None]
        return np.asarray((1 - t) ** 2 * start + 2 * t * (1 - t) * corner + t**2 * stop)


_dies = cache(_Dies)


def plate(fonts: FontBook, texts: Texts, rng: Random) -> Lettering | None:
    """Narrow capitals in a frame, with an emblem in the gap and small print above and below."""
    text = expand(_NUMBERS, rng).strip()
    if rng.random() < 0.9:  # most issuers leave out the letters that look like figures
        text = text.translate(str.maketrans("IOQ", "102"))
    if not (glyphs := _glyphs(text, fonts, rng)):
        return None
    gap, tracking = EM * rng.uniform(0.12, 0.5), EM * rng.uniform(-0.02, 0.04)
    glyphs = [glyph if glyph.mask.size else replace(glyph, advance=gap) for glyph in glyphs]
    ink = typeset(text, fonts.fonts[0], tracking, style=lambda _: glyphs)
    (left, top), (right, bottom) = ink.outline[[0, 2]].astype(int).tolist()
    first, _, rest = text.partition(" ")
    end = left + sum(glyph.advance + tracking for glyph in glyphs[: len(first)])
    if rest and rng.random() < 0.7:
        _emblem(ink.mask, round(end + tracking), round(gap), (top + bottom) // 2, rng)
    for x in (left - 14, right + 3):
        if rng.random() < 0.2:
            _emblem(ink.mask, x, 11, rng.randint(top + 8, bottom - 8), rng)
    _surround(ink, fonts, texts, rng)
    if min(len(first), len(rest)) > 1 and rng.random() < 0.35:  # one group, as a detector has it
        group, start, stop = rng.choice(((first, left, end), (rest, end + gap + tracking, right)))
        return replace(ink, outline=geometry.rectangle(start, top, stop, bottom)), group
    return ink, text


def national(text: str, font: Font, rng: Random) -> Ink:
    """A plate with a script's own letters from `font`, and a frame at `outline`."""
    dies = _dies(rng.randrange(_DIES))
    height, width = dies.glyph("0").mask.shape
    dot = np.zeros((height, round(width * rng.uniform(0.4, 0.6))), np.uint8)
    cv2.circle(dot, (dot.shape[1] // 2 - 1, height // 2), 2, 255, -1, cv2.LINE_AA)
    own = {char: dies.glyph(char) for char in (*_STROKES, " ")}
    own["·"] = Glyph(dot, 0, -height, dot.shape[1])
    glyphs = [own.get(char) or _fitted(font.glyph(char), own["0"]) for char in text]
    ink = typeset(text, font, rng.uniform(0, 2), style=lambda _: glyphs)
    ink = reweighted(ink, rng) if rng.random() < 0.3 else ink
    frame = geometry.padded(ink.outline, *(rng.uniform(0.1, 0.18), rng.uniform(0.2, 0.28)) * 2)
    (left, top), (right, bottom) = frame[[0, 2]].astype(int).tolist()
    cv2.rectangle(ink.mask, (left, top), (right, bottom), rng.randint(120, 255), rng.randint(1, 3))
    for x in (left + (right - left) // 4, right - (right - left) // 4):
        for y in (top + 4, bottom - 4):
            cv2.circle(ink.mask, (x, y), rng.randint(2, 4), rng.choice((0, 140, 230)), -1)
    return Ink(ink.mask, frame)


def _fitted(glyph: Glyph, die: Glyph) -> Glyph:
    return replace(die, mask=geometry.resize(glyph.mask, *die.mask.shape[::-1]))


def _glyphs(text: str, fonts: FontBook, rng: Random) -> list[Glyph]:
    if rng.random() < 0.65:
        return list(map(_dies(rng.randrange(_DIES)).glyph, text))
    if not (font := fonts.choose(rng, text + "0", rng.choice(("plate", "plate", "mono")))):
        return []
    height, width = font.glyph("0").mask.shape
    squeeze = min(rng.uniform(0.36, 0.62) * height / max(width, 1), 1.1)

    def narrow(glyph: Glyph) -> Glyph:
        rows, columns = glyph.mask.shape
        mask = geometry.resize(glyph.mask, round(columns * squeeze) + 1, rows) if rows else None
        left, advance = round(glyph.left * squeeze), glyph.advance * squeeze + 1
        return glyph if mask is None else Glyph(mask, left, glyph.top, advance)

    return [narrow(font.glyph(char)) for char in text]


def _surround(ink: Ink, fonts: FontBook, texts: Texts, rng: Random) -> None:
    """The issuer's name and slogan, bolts, stickers, and the holder."""
    (left, top), (right, bottom) = ink.outline[[0, 2]].astype(int).tolist()
    for is_above in (True, False):
        name = texts.speaking("en").word(rng)
        if rng.random() < 0.75 and (small := fonts.choose(rng, name)):
            mask = typeset(name, small).mask[MARGIN:-MARGIN, MARGIN:-MARGIN]
            mask = geometry.resize(mask, rng.randint(40, 90), rng.randint(7, 15))
            y = top - len(mask) - rng.randint(1, 5) if is_above else bottom + rng.randint(2, 5)
            faint = cv2.convertScaleAbs(mask, alpha=rng.uniform(0.4, 1))
            stamp(ink.mask, faint, (left + right - mask.shape[1]) // 2, y)
    for x in (left + (right - left) // 5, right - (right - left) // 5):
        cv2.circle(ink.mask, (x, top - 11), 2, rng.choice((0, 200)), -1)
    for x in rng.sample((left, right - 15), rng.randint(0, 2)):
        _emblem(ink.mask[: top - 2], x, 15, top - 9, rng)
    x, y = rng.randint(2, rng.choice((5, 12))), rng.choice((rng.randint(4, 8), rng.randint(10, 20)))
    thickness = rng.choice((1, 2, 4, 8, 16))
    x, y = x + thickness // 2, y + thickness // 2
    corners = (left - x, top - y), (right + x, bottom + y)
    cv2.rectangle(ink.mask, *corners, rng.randint(140, 255), thickness)
    if rng.random() < 0.3:
        _picture(ink.mask[max(top - y, 0) : bottom + y, max(left - x, 0) : right + x], rng)


def _picture(mask: Array, rng: Random) -> None:
    """Many issuers print a landscape or a badge behind the number."""
    rows, columns = mask.shape
    shapes = smooth_noise(rng, columns, rows, rng.randint(3, 9), 1)[..., 0] - rng.uniform(0.2, 0.9)
    shade = (shapes * rng.uniform(2, 10)).clip(0, 1) * rng.uniform(40, 130)
    np.maximum(mask, shade.astype(np.uint8), out=mask)


def _emblem(mask: Array, x: int, width: int, middle: int, rng: Random) -> None:
    """A dot, a seal or a badge."""
    height = rng.randint(5, 26)
    blob = np.zeros((height, width), np.uint8)
    reach = round(width * rng.uniform(0.2, 0.5)), height // 2
    cv2.ellipse(blob, (width // 2, height // 2), reach, 0, 0, 360, 255, -1)
    blob[:] = 255 if rng.random() < 0.3 else blob
    pattern = smooth_noise(rng, width, height, rng.randint(2, 6), 1)[..., 0] * rng.uniform(0, 0.6)
    shade = (rng.uniform(0.25, 0.9) + pattern).clip(0, 1)
    stamp(mask, np.asarray(blob * shade, np.uint8), x, middle - height // 2)
