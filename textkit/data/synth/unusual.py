"""Lettering that is no row of known letters: stacked words, signposts, and other scripts."""

from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.charset import FOREIGN
from textkit.data.synth.fonts import FontBook
from textkit.data.synth.texts import Texts
from textkit.data.synth.typeset import MARGIN, Ink, Lettering, stamp, typeset
from textkit.data.synth.vocabulary import in_capitals, vocabulary
from textkit.images import Array

_LISTED = ("zh", "ja", "ja", "ko", "ko", "ar", "ar", "he", "hi", "bn", "ta")
# Thai, Georgian and Armenian, which wordfreq has no lists for.
_UNLISTED = (range(0xE01, 0xE2F), range(0xE01, 0xE2F), range(0x10D0, 0x10F1), range(0x561, 0x587))


def stacked(fonts: FontBook, texts: Texts, rng: Random) -> Lettering | None:
    """Capitals one under the other, turned as their crop is, so that they follow to the right."""
    text = in_capitals(texts.speaking("en").ordinary(rng), "en")
    font = fonts.choose(rng, text, rng.choice(("text", None)))
    if not font or not text.isalnum() or not 2 < len(text) < 10:
        return None
    return on_its_side(typeset("\n".join(text), font, leading=rng.uniform(0.06, 0.6))), text


def on_its_side(column: Ink) -> Ink:
    mask = np.ascontiguousarray(np.rot90(column.mask))
    return Ink(mask, geometry.rectangle(MARGIN, MARGIN, mask.shape[1] - MARGIN, len(mask) - MARGIN))


def signpost(fonts: FontBook, texts: Texts, rng: Random) -> Lettering | None:
    """Words beside an arrow that points up, down or aslant, which is no character, nor 个."""
    text = " ".join(texts.speaking("en").ordinary(rng) for _ in range(rng.choice((1, 1, 2))))
    if len(text) > 16 or not (font := fonts.choose(rng, text, "text")):
        return None
    ink = typeset(text, font)
    (left, top), (right, bottom) = ink.outline[[0, 2]].astype(int).tolist()
    side = round((bottom - top) * rng.uniform(0.9, 1.45))
    room = side + rng.randint(4, 24)
    before = rng.choice((0, room))
    mask = np.pad(ink.mask, ((0, 0), (before, room - before)))
    y = (top + bottom - side) // 2
    stamp(mask, _arrow(side, rng), left if before else right + room - side, y)
    return Ink(
        mask, geometry.rectangle(left, min(top, y), right + room, max(bottom, y + side))
    ), text


def _arrow(side: int, rng: Random) -> Array:
    """A shaft, with a head of two strokes or a solid one."""
    mask, wing, thickness = np.zeros((100, 100), np.uint8), rng.randint(26, 42), rng.randint(7, 20)
    head = np.array([(50 - wing, 10 + wing), (50, 10), (50 + wing, 10 + wing)], np.int32)
    cv2.line(mask, (50, 25), (50, 92), 255, thickness)
    if rng.random() < 0.35:
        cv2.fillPoly(mask, [head], 255)
    else:
        cv2.polylines(mask, [head], False, 255, thickness)
    turn = cv2.getRotationMatrix2D((50, 50), rng.choice((0, 0, 0, 180, 45, -45, 135, -135)), 1)
    return geometry.resize(cv2.warpAffine(mask, turn, (100, 100)), side, side)


def foreign(fonts: FontBook, texts: Texts, rng: Random) -> Lettering | None:
    """Words in a script that the model does not read. Each run of them is one `FOREIGN`."""
    if not fonts.has("foreign"):
        return None
    source = rng.choice(_LISTED + _UNLISTED)
    if isinstance(source, str):
        listed = rng.choices(vocabulary(source, 6000)[0], k=rng.randint(1, 4))
        words = [word for word in listed if not word.isascii()]
    else:
        words = ["".join(map(chr, rng.choices(source, k=rng.randint(3, 9))))]
    text = ("" if source in ("zh", "ja") else " ").join(words)
    if source in ("zh", "ja", "ko") and rng.random() < 0.3:
        text = " ".join(rng.sample([text, texts.speaking("en").token(rng)], 2)).strip()
    label = texts.legible(text)
    if FOREIGN not in label or not (font := fonts.choose(rng, text, "foreign")):
        return None
    return typeset(text, font), label
