"""Synthetic pairs for an upscaler: words, and pieces of lines in any script."""

from random import Random

from textkit.data import augment
from textkit.data.pairs import Pair, made_pair, piece_pair
from textkit.data.synth import script_lines
from textkit.data.synth.printing import cut_out
from textkit.data.synth.rows import random_row, random_typography
from textkit.data.synth.words import WordMaker

_LINES = 0.35


def pair(words: WordMaker, rng: Random, width: int, height: int, in_script: bool = False) -> Pair:
    script = words.script if in_script else None
    if script and rng.random() < 0.4:
        image, _, text = script_lines.lettered(words, script, rng)
        return piece_pair(image, text, rng, width, height)
    if not script and (words.texts.words or rng.random() > _LINES):
        if rng.random() < 0.6:  # plain letters in a tight box stay legible under more blur
            return made_pair(*words.small_print(rng), rng, width, height, strength=1.35)
        return made_pair(*words.sharp(rng)[:2], rng, width, height)
    size = rng.uniform(26, 36)
    if script:
        typography = script.random_typography(size, rng)
    else:
        typography = random_typography(words.fonts, words.texts, size, rng)
    row = random_row(typography, script.fonts if script else words.fonts, rng.randint(5, 16), rng)
    image, text = cut_out(row, typography, rng.random() < 0.2, rng)
    image = augment.lit(image, rng) if rng.random() < 0.15 else image
    return piece_pair(image, text, rng, width, height, 10 if script else 7)
