"""Let known words settle the letters that the network is unsure of."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import regex

from textkit.charset import Charset
from textkit.errors import OptionError
from textkit.images import Array
from textkit.recognition.decode import Evidence

# Letters alone, but for punctuation round them: never a part of a code, a price or an address.
_WORD = regex.compile(r"(?<=(?:^| )[\"'(¿¡]*)\p{L}{3,20}(?=(?:'s|'S)?[\"'.,:;!?)]*(?: |$))")
_MOST = 200  # no word is favoured by more, so a letter with under 1/200 of the chance never wins
_FACTOR = 55  # for a word that occurs once in a million; it goes with the root of the frequency
_HOPELESS = 4e-3  # a reading with less chance is seldom mended, and is the slowest to search for
_RAREST = 720  # in centibels below 1: wordfreq's lists have a bucket of words for each


@cache
def _vocabulary(
    languages: tuple[str, ...], alphabet: tuple[int, ...]
) -> dict[int, tuple[Array, Array]]:
    """By length: (length, words) indexes in the code points `alphabet`, and each word's factor."""
    import wordfreq

    words, factors = [], []
    for rank, language in enumerate(languages):
        lists = wordfreq.available_languages("small" if rank else "best")
        if language not in lists:
            raise OptionError(f"no words for {language!r}; there are: {', '.join(sorted(lists))}")
        buckets = wordfreq.read_cBpack(lists[language])[:_RAREST]
        words += [word for bucket in buckets for word in bucket]
        # Words of the later languages count as a hundred times as rare.
        per_million = 10 ** ((4 if rank else 6) - np.arange(len(buckets)) / 100)
        factors.append(np.repeat(_FACTOR * per_million**0.5, list(map(len, buckets))))
    lengths = np.fromiter(map(len, words), int, len(words))
    index = np.zeros(sys.maxunicode + 1, np.uint16)
    index[list(alphabet)] = np.arange(len(alphabet))
    text = index[np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)]
    starts, favour = lengths.cumsum() - lengths, np.concatenate(factors).clip(0, _MOST)
    tables = {}
    for length in range(3, 21):
        chosen = np.flatnonzero(lengths == length)
        tables[length] = text[starts[chosen] + np.arange(length)[:, None]], favour[chosen]
    return tables


class Speller:
    """Applies Bayes' rule, with a prior under which any string may occur, and words more often."""

    def __init__(self, charset: Charset, languages: Sequence[str]) -> None:
        self._charset, self._languages = charset, tuple(languages)
        lower = [ord(c.lower()[0]) if c.isalpha() else 0 for c in charset.characters]
        points, self._letter_of_class = np.unique([0, *lower], return_inverse=True)
        self._by_letter = self._letter_of_class.argsort(kind="stable")
        self._firsts = np.searchsorted(self._letter_of_class[self._by_letter], range(len(points)))
        self._alphabet = tuple(points.tolist())

    def __call__(self, evidence: Evidence) -> Evidence:
        if not self._languages:
            return evidence
        chances = evidence.probabilities.copy()
        for word in _WORD.finditer(self._charset.decode(evidence.classes)):
            chances[slice(*word.span())] *= self._gains(chances[slice(*word.span())])
        return replace(evidence, probabilities=chances)

    def _gains(self, chances: Array) -> Array:
        """For one word's (letters, classes) probabilities, each one's posterior over itself."""
        letters = np.add.reduceat(chances[:, self._by_letter], self._firsts, 1)
        letters[:, 0] = 0  # letter 0 stands for all that is not a letter of this model
        if not _HOPELESS < math.prod(letters.max(1).tolist()) < 1 - 1 / _MOST:
            return np.ones_like(chances)
        words, favour = _vocabulary(self._languages, self._alphabet)[len(letters)]
        # A word drops out once it trails the best letters by more than any favour could make up.
        relative = letters / letters.max(1, keepdims=True)
        surest, *others = relative.sum(1).argsort().tolist()
        kept = np.flatnonzero((relative[surest] > 1 / _MOST).take(words[surest]))
        share = relative[surest].take(words[surest].take(kept))
        for place in others:
            share = share * relative[place].take(words[place].take(kept))
            kept, share = kept[close := share > 1 / _MOST], share[close]
        places, spelt = np.arange(len(letters))[:, None], words[:, kept]
        weights = favour[kept] * letters[places, spelt].prod(0)
        added = np.zeros(letters.shape)
        np.add.at(added, (places, spelt), weights)
        gains = (1 + added / np.maximum(letters, 1e-12)) / (1 + weights.sum())
        return np.asarray(gains[:, self._letter_of_class])
