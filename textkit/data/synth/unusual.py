"""Lettering that is no row of known letters: stacked words, and other scripts."""

from random import Random

import numpy as np

from textkit import geometry
from textkit.charset import FOREIGN
from textkit.data.synth.fonts import FontBook
from textkit.data.synth.texts import Texts
from textkit.data.synth.typeset import MARGIN, Ink, Lettering, typeset
from textkit.data.synth.vocabulary import in_capitals, vocabulary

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
