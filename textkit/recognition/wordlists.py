"""wordfreq's word lists, in the forms that decoding searches. Each loads when first needed."""

import gzip
import sys
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
import numpy as np

from textkit.alphabets import HOMOGLYPHS
from textkit.errors import OptionError
from textkit.images import Array

MOST_FAVOUR = 200  # so a letter with under 1/200 of the chance never wins
LENGTHS = range(2, 21)
_FACTOR = 55  # for a word that occurs once in a million; it goes with the root of the frequency
_RAREST = 720  # in centibels below 1: the lists have a bucket of words for each


@cache
def _files() -> dict[str, Path]:
    """Found without importing wordfreq, which takes longer than reading a photo."""
    package = find_spec("wordfreq")
    assert package and package.origin
    files = Path(package.origin).with_name("data").glob("*.msgpack.gz")
    return {file.name.partition(".")[0]: file for file in files}


def has_list(language: str) -> bool:
    return f"small_{language}" in _files()


def buckets_of(language: str, size: str) -> list[list[str]]:
    """The nth bucket has the words whose frequency is n centibels under 1."""
    if not has_list(language):
        known = sorted(name[6:] for name in _files() if name.startswith("small_"))
        raise OptionError(f"no words for {language!r}; there are: {', '.join(known)}")
    file = _files().get(f"{size}_{language}") or _files()[f"small_{language}"]
    _header, *buckets = msgspec.msgpack.decode(gzip.decompress(file.read_bytes()))
    return list(buckets)


@cache
def _spellings(language: str, size: str, letters: str) -> dict[int, tuple[Array, Array]]:
    """By length: (length, words) indexes in `letters`, and how often in a million each occurs."""
    buckets = buckets_of(language, size)[:_RAREST]
    words = [word for bucket in buckets for word in bucket]
    rates = np.repeat(10 ** (6 - np.arange(len(buckets)) / 100), list(map(len, buckets)))
    lengths = np.fromiter(map(len, words), int, len(words))
    index = np.zeros(sys.maxunicode + 1, np.uint16)
    index[list(map(ord, letters))] = np.arange(len(letters))
    text = index[np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)]
    starts, tables = lengths.cumsum() - lengths, {}
    for length in LENGTHS:
        chosen = np.flatnonzero(lengths == length)
        tables[length] = text[starts[chosen] + np.arange(length)[:, None]], rates[chosen]
    return tables


@lru_cache(maxsize=128)
def known_words(
    usual: tuple[str, ...], rare: tuple[str, ...], letters: str, length: int
) -> tuple[Array, Array]:
    """(length, words) indexes in `letters`, and the factor by which each word is favoured.

    The words of the `rare` languages count as a hundred times as rare as they are.
    """
    words, rates = [], []
    for language in usual + rare:
        size = "large" if language == "en" else "small"
        spelt, rate = _spellings(language, size, letters)[length]
        words.append(spelt)
        rates.append(rate if language in usual else rate / 100)
    return np.hstack(words), np.minimum(_FACTOR * np.concatenate(rates) ** 0.5, MOST_FAVOUR)


@cache
def homoglyph_words(language: str) -> dict[str, float]:
    """The frequencies of the words that could pass for another alphabet's, in capitals."""
    shared = set(HOMOGLYPHS)
    accents = str.maketrans("ΆΈΉΊΌΎ", "ΑΕΗΙΟΥ")
    found: dict[str, float] = {}
    for centibels, bucket in enumerate(buckets_of(language, "small")):
        for word in filter(shared.issuperset, " ".join(bucket).upper().translate(accents).split()):
            found.setdefault(word, 10 ** (-centibels / 100))
    return found
