"""The characters that a recogniser can emit, and their class numbers."""

import re
import string
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

ALPHANUMERIC = string.digits + string.ascii_lowercase
_ACCENTED = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿœ"
LATIN = "".join(map(chr, range(32, 127))) + _ACCENTED + _ACCENTED.upper() + "ß€£¥°"
NAMED = {"latin": LATIN, "alphanumeric": ALPHANUMERIC}


@dataclass(frozen=True)
class Charset:
    """Class 0 is the end of the word (or CTC's blank); character `i` is class `i + 1`."""

    characters: str

    @cached_property
    def classes(self) -> dict[str, int]:
        return {char: index for index, char in enumerate(self.characters, 1)}

    def __len__(self) -> int:
        return len(self.characters) + 1

    def encode(self, text: str) -> list[int]:
        return [self.classes[char] for char in text]

    def decode(self, classes: Iterable[int]) -> str:
        return "".join(self.characters[index - 1] for index in classes)

    def missing(self, text: Iterable[str]) -> set[str]:
        return set(text) - self.classes.keys()

    def extended(self, characters: Iterable[str]) -> "Charset":
        """Append the unknown characters, so that every known one keeps its class."""
        return Charset(self.characters + "".join(sorted(self.missing(characters))))


def fold(text: str) -> str:
    """Lower-cased letters and digits without accents."""
    return "".join(char for char in unicodedata.normalize("NFD", text.casefold()) if char.isalnum())


def scored(read: str, truth: str) -> tuple[str, str]:
    """A reading and its label in the form in which the public benchmarks compare them.

    That is a to z and 0 to 9 alone. Of a label in another script it would leave nothing, so
    there all letters count.
    """
    if any(char.isalpha() and char > "\u036f" for char in fold(truth)):
        return fold(read), fold(truth)
    composed = (unicodedata.normalize("NFC", text).lower() for text in (read, truth))
    read, truth = (re.sub("[^a-z0-9]", "", text) for text in composed)
    return read, truth


def is_right(read: str, truth: str) -> bool:
    read, truth = scored(read, truth)
    return read == truth
