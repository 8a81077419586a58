"""The characters that a recogniser can emit, and their class numbers."""

import string
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import regex

from textkit.alphabets import HOMOGLYPHS, LETTERS, script_of
from textkit.images import Array

ALPHANUMERIC = string.digits + string.ascii_lowercase
_ACCENTED = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿœ"
LATIN = "".join(map(chr, range(32, 127))) + _ACCENTED + _ACCENTED.upper() + "ß€£¥°"
SYMBOLS = "‘’“”„«»–—•·§©®™×÷±≤≥≠µ½¼¾¡¿№†‰→←¢₽₴₺₹₫₩⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉"
FOREIGN = "\ufffd"  # what a recogniser gives for a word in a script that it cannot read
PLAIN_MARKS = dict(zip("‘’“”–—，：；！？（）～", "''\"\"--,:;!?()~", strict=True))
_EUROPEAN = (HOMOGLYPHS.get(char, char)[0] for char in LATIN + LETTERS + SYMBOLS + FOREIGN)
EUROPEAN = "".join(dict.fromkeys(_EUROPEAN))
NAMED = {"european": EUROPEAN, "latin": LATIN, "alphanumeric": ALPHANUMERIC}
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+")
_GREEK_ACCENTS = regex.compile(r"(?<=\p{Greek})\p{M}+")  # which its capitals never have
_NO_LETTER = regex.compile(r"[^\p{L}\p{M}\p{N}]")


@dataclass(frozen=True)
class Charset:
    """Class 0 is the end of the word (or CTC's blank); character `i` is class `i + 1`.

    A letter without a class of its own shares that of its homoglyph, if its alphabet is known.
    """

    characters: str

    @cached_property
    def classes(self) -> dict[str, int]:
        own = {char: index for index, char in enumerate(self.characters, 1)}
        scripts = set(map(script_of, own))
        shared = {
            char: own[group[0]]
            for char, group in HOMOGLYPHS.items()
            if group[0] in own and script_of(char) in scripts
        }
        return shared | own

    @cached_property
    def capitals(self) -> Array:
        """For each class, that of its capital letter, or else itself."""
        upper = (self.classes.get(char.upper(), self.classes[char]) for char in self.characters)
        return np.array([0, *upper])

    def __len__(self) -> int:
        return len(self.characters) + 1

    def encode(self, text: str) -> list[int]:
        return [self.classes[char] for char in text]

    def decode(self, classes: Iterable[int]) -> str:
        return "".join(self.characters[index - 1] for index in classes)

    def missing(self, text: Iterable[str]) -> set[str]:
        return set(text) - self.classes.keys()

    def extended(self, characters: Iterable[str]) -> Charset:
        """Append the unknown characters, so that every known one keeps its class."""
        return Charset(self.characters + "".join(sorted(self.missing(characters))))


def fold(text: str, accents: Any = _ACCENTS) -> str:
    """Lower-cased letters and digits, without the `accents` of Latin and Greek."""
    plain = accents.sub("", unicodedata.normalize("NFD", text.casefold()))
    return str(_NO_LETTER.sub("", unicodedata.normalize("NFC", plain)))


def scored(read: str, truth: str) -> tuple[str, str]:
    """A reading and its label in the form in which the public benchmarks compare them.

    That is a to z and 0 to 9 alone. For a label with any other letter, all letters count.
    """
    read, truth = (fold(text, _GREEK_ACCENTS) for text in (read, truth))
    return read.encode("ascii", "ignore").decode() if truth.isascii() else read, truth


def is_right(read: str, truth: str) -> bool:
    read, truth = scored(read, truth)
    return read == truth
