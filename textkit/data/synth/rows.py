"""Set one row of print at its real size, with each word's box."""

import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.data.synth import sentences
from textkit.data.synth.fonts import EM, Font, FontBook, Glyph
from textkit.data.synth.texts import Texts
from textkit.data.synth.typeset import stamp
from textkit.images import Array
from textkit.scripts import reordered

ASCENT, DESCENT, SIDE = 1.25, 0.5, 1.0  # a row's mask above and below its baseline, and round it
HINTED = (11, 12, 13, 14, 16, 18)  # the sizes at which glyphs may be fitted to the pixels
_LIGATURES = {"ffi": "\ufb03", "ffl": "\ufb04", "ff": "\ufb00", "fi": "\ufb01", "fl": "\ufb02"}
# Each kind of line: how often it comes, and the roles of the fonts that it is set in.
KINDS: dict[sentences.Phrase, tuple[float, tuple[str | None, ...]]] = {
    sentences.prose: (52, ("text",) * 7 + ("mono", None)),
    sentences.novel: (30, ("book",)),
    sentences.heading: (7, ("text", "text", "mono", None)),
    sentences.menu: (2.5, ("text",)),
    sentences.program: (16, ("mono", "mono", "mono", "text")),
    sentences.receipt: (13, ("mono", "mono", "text", "text", "dots", "plate")),
    sentences.figures: (4.5, ("text", "text", "mono")),
    sentences.formula: (4, ("text", "text", "text", "mono")),
    sentences.passport: (2, ("passport", "passport", "mono")),
}


@dataclass(frozen=True)
class Row:
    mask: Array  # (H, W) uint8 coverage
    size: float  # pixels to the em
    words: list[str]  # as they are seen, from left to right
    boxes: Array  # (words, 4) left, top, right and bottom of the ink

    @property
    def text(self) -> str:
        return reordered(" ".join(self.words))

    @property
    def baseline(self) -> float:
        return ASCENT * self.size

    def box(self, words: slice = slice(None)) -> Array:
        """The ink of some words, and at least the height of a capital."""
        (left, top), (right, bottom) = self.boxes[words, :2].min(0), self.boxes[words, 2:].max(0)
        top, bottom = min(top, self.baseline - 0.68 * self.size), max(bottom, self.baseline)
        return geometry.rectangle(left, top, right, bottom)


@dataclass(frozen=True)
class Typography:
    """How a paragraph is set. Lengths are in ems."""

    phrase: sentences.Phrase
    texts: Texts
    font: Font
    size: float
    tracking: float = 0
    stretch: float = 1
    spacing: float = 1  # a factor on the space between words
    hinted: bool = False
    loose_marks: float = 0  # the thin space that old books put before ; : ! ? and inside quotes
    old_figures: bool = False  # digits that hang and rise like small letters
    wording: Callable[[int, Random], str] | None = None  # a whole line, in place of the phrases


def random_typography(fonts: FontBook, texts: Texts, size: float, rng: Random) -> Typography:
    phrase = rng.choices(list(KINDS), [share for share, _ in KINDS.values()])[0]
    is_prose = phrase in (sentences.prose, sentences.heading)
    texts = texts.speaking(texts.any_language(rng, 0.66 if is_prose else 0.15))
    sample = "".join(texts.ordinary(rng) + texts.prose(rng) for _ in range(3))
    role = rng.choice(KINDS[phrase][1])
    if not (font := fonts.choose(rng, sample, role)):
        texts = texts.speaking("en")
        font = fonts.choose(rng, texts.token(rng), role) or fonts.fonts[0]
    if phrase is sentences.novel:
        spacing = 0.6 * 4 ** rng.random()  # a justified line is as often tight as loose
        tracking, stretch = rng.uniform(-0.025, 0.02), rng.uniform(0.82, 1.08)
        loose_marks = min(rng.uniform(0.05, 0.36), spacing / 5.5)
        usual = Typography(phrase, texts, font, size, tracking, stretch, spacing)
        return replace(usual, loose_marks=loose_marks, old_figures=rng.random() < 0.5)
    if size < 19 and rng.random() < 0.3 and (not font.path or font.path.suffix == ".ttf"):
        return Typography(
            phrase, texts, font, min(HINTED, key=lambda s: abs(s - size)), hinted=True
        )
    tracking = rng.uniform(0.03, 0.16) if rng.random() < 0.08 else rng.uniform(-0.04, 0.025)
    stretch = rng.uniform(0.65, 1.3) if phrase is sentences.receipt else rng.uniform(0.92, 1.08)
    spacing = rng.uniform(1.2, 2.6) if rng.random() < 0.2 else rng.uniform(0.85, 1.15)
    return Typography(phrase, texts, font, size, tracking, stretch, spacing)


def random_row(typography: Typography, fonts: FontBook, length: int, rng: Random) -> Row:
    """About `length` characters. A few words are in another face, as emphasis and code are."""
    if typography.wording:
        words = reordered(typography.wording(length, rng)).split()
        return set_row([(word, typography.font) for word in words], typography)
    words = sentences.line_of(typography.phrase, typography.texts, length, rng)
    mixed, chosen = rng.random() < 0.4, []
    for word in words:
        font: Font | None = typography.font
        is_code = not word.strip(",.;:").isalpha()
        if not typography.font.can_draw(word) or (
            mixed and rng.random() < (0.5 if is_code else 0.13)
        ):
            font = fonts.choose(rng, word, "mono" if is_code or rng.random() < 0.3 else "text")
        chosen += [(word, font)] if font else []
    return set_row(chosen or [("0", typography.font)], typography)


def set_row(
    words: Sequence[tuple[str, Font]], typography: Typography, gaps: Sequence[float] = ()
) -> Row:
    """`gaps` are ems to add after the first words."""
    em = round(typography.size) if typography.hinted else EM
    pen, baseline, starts = SIDE * em, round(ASCENT * em), [0]
    placed: list[tuple[Array, int, int]] = []
    for index, (word, font) in enumerate(words):
        chars = _with_ligatures(word, font)
        for char, usual in zip(chars, font.glyphs(chars, em), strict=False):
            is_old = typography.old_figures and char in string.digits and font is typography.font
            glyph = _old_style_figure(char, font) if is_old else usual
            pen += typography.loose_marks * em * (char in ";:!?”" and len(placed) > starts[-1])
            placed.append((glyph.mask, round(pen) + glyph.left, baseline + glyph.top))
            pen += (
                glyph.advance + (typography.tracking + typography.loose_marks * (char in "“‘")) * em
            )
        starts.append(len(placed))
        pen += (
            typography.font.glyph(" ", em).advance * typography.spacing
            + 2 * max(typography.tracking, 0) * em
        )
        pen += gaps[index] * em if index < len(gaps) else 0
    mask: Array = np.zeros((baseline + round(DESCENT * em), round(pen + SIDE * em)), np.uint8)
    for glyph_mask, x, y in placed:
        stamp(mask, glyph_mask, x, y)
    inks = np.array([(x, y, x + m.shape[1], y + len(m)) for m, x, y in placed], np.float32)
    boxes = np.array(
        [(*inks[a:b, :2].min(0), *inks[a:b, 2:].max(0)) for a, b in pairwise(starts)], np.float32
    )
    if not typography.hinted:
        scale = np.array([typography.stretch, 1]) * typography.size / em
        size = np.maximum(np.rint(scale * mask.shape[::-1]), 1).astype(int)
        boxes *= np.tile(size / mask.shape[::-1], 2).astype(np.float32)
        mask = cv2.resize(mask, size.tolist(), interpolation=cv2.INTER_AREA)
    return Row(mask, typography.size, [word for word, _ in words], boxes)


def _with_ligatures(word: str, font: Font) -> str:
    if "f" in word and font.glyph("i").advance != font.glyph("m").advance:
        for letters, ligature in _LIGATURES.items():
            word = word.replace(letters, ligature) if font.can_draw(ligature) else word
    return word


def _old_style_figure(digit: str, font: Font) -> Glyph:
    """Made from a face's lining figure: 0, 1 and 2 are as high as an x, and 6 and 8 stay."""
    glyph, tall, low = font.glyph(digit), -font.glyph("8").top, -font.glyph("x").top
    if digit in "68" or -glyph.top < 0.9 * tall:  # the face's own may be old-style
        return glyph
    if digit not in "012":
        return replace(glyph, top=-low)
    glyph = font.glyph("I") if digit == "1" else glyph
    height = round(len(glyph.mask) * low / -glyph.top)
    return replace(glyph, mask=geometry.resize(glyph.mask, glyph.mask.shape[1], height), top=-low)
