"""Build the generators that a `data` config asks for."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from textkit import scripts
from textkit.alphabets import ALPHABET_OF_LANGUAGE
from textkit.charset import fold
from textkit.data.formats.files import read_text
from textkit.data.mixing import DataConfig, listed
from textkit.data.samples import LabelSet, Photo
from textkit.data.synth.backgrounds import Backgrounds
from textkit.data.synth.fonts import FontBook, Split
from textkit.data.synth.patterns import expand
from textkit.data.synth.script_texts import ScriptTexts, characters_of
from textkit.data.synth.texts import Texts
from textkit.data.synth.vocabulary import language_words
from textkit.data.synth.words import WordMaker
from textkit.errors import LabelError
from textkit.images import Array
from textkit.scripts import Script, Writing

_BACKGROUND_PHOTOS = 500


def own_words(config: DataConfig) -> list[str]:
    """The texts from the user's word list, language and pattern, if any is given."""
    language = config.language
    if config.script and not config.words:
        language = language or scripts.load(config.script)[1].language
    words = language_words(language) if language else []
    if config.words:
        lines = read_text(Path(config.words)).split("\n")
        words += [unicodedata.normalize("NFC", line.strip()) for line in lines if line.strip()]
        if not words:
            raise LabelError(f"{config.words}: holds no words")
    if config.pattern:
        rng = Random(0)
        words += filter(None, (expand(config.pattern, rng).strip() for _ in range(50000)))
    return words


def script_of(config: DataConfig) -> tuple[Script, Writing] | None:
    """The script that is named, or that of a language which is written in none of Europe's."""
    if config.script:
        return scripts.load(config.script)
    if not config.language or config.language in ALPHABET_OF_LANGUAGE:
        return None
    for script, writing in map(scripts.load, scripts.names()):
        if writing.language == config.language:
            return script, writing
    letters = "".join(sorted(set("".join(language_words(config.language)))))
    direction: Any = "rtl" if scripts.RIGHT_TO_LEFT.search(letters) else "ltr"
    return Script(config.language, f"[{letters}]", direction), Writing(config.language)


def own_characters(config: DataConfig) -> str:
    """All that the user's texts and script bring."""
    if found := script_of(config):
        return characters_of(*found, own_words(config))
    return "".join(own_words(config))


def word_maker(
    config: DataConfig,
    characters: str,
    split: Split = "train",
    sets: Sequence[LabelSet] = (),
    max_length: int = 25,
    lines: bool = True,
) -> WordMaker:
    """The splits share no font family and, where the list is long enough, no word of the user's.

    A maker that is not for `lines` or scenes draws a script's words alone.
    """
    words = own_words(config)
    if split != "all" and len(set(words)) >= 1000:
        words = [word for word in words if _is_held_out(word) == (split == "val")] or words
    if config.backgrounds:
        sets = [labels for labels, _ in config.open(config.backgrounds)]
    backgrounds = Backgrounds(_empty_patches([photo for labels in sets for photo in labels.photos]))
    fonts = FontBook(map(str, listed(config.fonts)), split)
    if not lines or not (found := script_of(config)):
        return WordMaker(fonts, Texts(characters, words), backgrounds, max_length, config.augment)
    corpus = [read_text(Path(path)).split("\n") for path in listed(config.corpus)]
    if split != "all":
        corpus = [rows[::20] if split == "val" else _without_every(20, rows) for rows in corpus]
    share = 1 if split == "val" else config.script_share
    script = ScriptTexts(*found, own_characters(config), words, corpus, fonts, share)
    return WordMaker(fonts, Texts(characters), backgrounds, max_length, config.augment, script)


def _without_every(step: int, lines: list[str]) -> list[str]:
    return [line for index, line in enumerate(lines) if index % step] or lines


def _is_held_out(word: str) -> bool:
    return sum(index * ord(char) for index, char in enumerate(fold(word), 7)) % 19 == 0


def _empty_patches(photos: list[Photo]) -> list[Array]:
    """Parts of labelled photos that no word touches."""
    rng, patches = Random(0), []
    for photo in rng.sample(photos, min(len(photos), _BACKGROUND_PHOTOS)):
        image = photo.picture.load()
        boxes = np.array([[*w.polygon.min(0), *w.polygon.max(0)] for w in photo.words])
        boxes = boxes.reshape(-1, 4)
        for _ in range(8 if min(image.shape[:2]) > 256 else 0):
            x, y = rng.randint(0, image.shape[1] - 192), rng.randint(0, len(image) - 128)
            touched = (boxes[:, :2] < (x + 200, y + 136)) & (boxes[:, 2:] > (x - 8, y - 8))
            if not touched.all(1).any():
                patches.append(image[y : y + 128, x : x + 192].copy())
    return patches
