"""Keep each word to one alphabet, and let known words settle the letters that are in doubt."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import regex

from textkit import alphabets
from textkit.alphabets import ALPHABET_OF_LANGUAGE, ALPHABETS
from textkit.charset import Charset
from textkit.images import Array
from textkit.recognition.casing import Casing
from textkit.recognition.decode import Prediction
from textkit.recognition.wordlists import LENGTHS, MOST_FAVOUR, has_list, known_words

# Letters alone, but for punctuation round them and dashes between them: never a part of a code, a
# price or an address.
_WORD = regex.compile(
    r"(?<=(?:^| )[\"'(¿¡«„“‘]*(?:\p{L}+[,.]?[-—])*)\p{L}+"
    r"(?=(?:[,.]?[-—]\p{L}+)*(?:['’][sS])?[\"'.,:;!?)»“”’—]*(?: |$))"
)
_MIN_PROB = 4e-3  # a reading with less chance is seldom mended, and is the slowest to search for
_HIGH_CONFIDENCE = 1 - 1 / MOST_FAVOUR
_UNEXPECTED = 0.1  # the prior of an alphabet that neither the line nor a hint speaks for
_FIRST_LANGUAGE = {"CYRILLIC": "ru", "GREEK": "el"}


@dataclass(frozen=True)
class _Alphabet:
    admits: Array  # (classes,) whether a word in it may hold each class
    letters: str  # its small letters; the first stands for all that is none of them
    letter_of: Array  # (classes,) indexes in those

    @classmethod
    def of(cls, name: str, charset: Charset) -> _Alphabet:
        european = [c for c in charset.characters if alphabets.LETTER_RUN.match(c)]
        own = {char: alphabets.written_in(char, name) for char in european}
        small = {c: twin.lower()[0].replace("ς", "σ") for c, twin in own.items() if twin}
        letters = "".join(sorted({"\0", *small.values()}))
        letter_of = np.array([0, *(letters.index(small.get(c, "\0")) for c in charset.characters)])
        # Marks, and the letters of further scripts, are no rivals of an alphabet's.
        admits = np.array([True, *(bool(own.get(char, True)) for char in charset.characters)])
        return cls(admits, letters, letter_of)

    def by_letter(self, probs: Array) -> Array:
        """(n, classes) to (n, letters). A matrix product would wake BLAS's threads, which spin."""
        size = len(self.letters)
        bins = self.letter_of + size * np.arange(len(probs))[:, None]
        sums = np.bincount(bins.ravel(), probs.ravel(), size * len(probs)).reshape(-1, size)
        sums[:, 0] = 0
        return sums


class Speller:
    """Applies Bayes' rule, with a prior under which any string may occur, and words more often.

    It expects `hints`, the first of `languages`, and the language whose own letters a line has.
    The words of the other `languages` count as rare.
    """

    def __init__(self, charset: Charset, languages: Sequence[str], hints: Sequence[str] = ()):
        self._charset, self._languages, self._hints = charset, tuple(languages), tuple(hints)
        scripts = set(map(alphabets.script_of, charset.characters))
        names = [name for name in ALPHABETS if name in scripts] or ["LATIN"]
        self._casing = Casing(charset)
        self._alphabets = {name: _Alphabet.of(name, charset) for name in names}

    def __call__(self, prediction: Prediction, context: str = "") -> Prediction:
        """`context` is the line that the crop was cut from."""
        text = self._charset.decode(prediction.classes.tolist())
        doubts = (
            np.append(False, prediction.probabilities.max(1, initial=0) < _HIGH_CONFIDENCE)
            .cumsum()
            .tolist()
        )
        runs = [
            run
            for run in alphabets.LETTER_RUN.finditer(text)
            if doubts[run.end()] > doubts[run.start()] or not alphabets.fitting(run[0])
        ]
        if not runs:
            return prediction
        probs, words = prediction.probabilities.copy(), {w.span() for w in _WORD.finditer(text)}
        context = context or text
        shown = alphabets.letters_shown(context)
        for run in runs:
            if len(run[0]) > 2 or alphabets.fitting(run[0]):  # kΩ has two alphabets, and is right
                part = probs[slice(*run.span())]
                others = shown - alphabets.letters_shown(run[0])
                part[:] = self._settled(part, run.span() in words, others, context)
        return replace(prediction, probabilities=probs)

    def _settled(self, probs: Array, is_word: bool, others: Counter[str], context: str) -> Array:
        """The posterior of one run of letters, given the alphabets of the line's `others`."""
        hinted = {"LATIN", *map(ALPHABET_OF_LANGUAGE.get, self._hints)}
        options = []
        for name, alphabet in self._alphabets.items():
            admitted = probs * alphabet.admits
            mass = admitted.sum(1, keepdims=True)
            prior = (1 if name in hinted else _UNEXPECTED) + 4 * others[name] / (others.total() + 4)
            options.append((prior * math.prod(mass.ravel().tolist()), name, admitted, mass))
        least, results = 0.05 * max(option[0] for option in options), []
        for weight, name, admitted, mass in options:
            if weight >= least:
                divisor = np.maximum(mass, 1e-30)
                given, favour = admitted / divisor, 1.0
                if is_word:
                    given = self._casing(given, context)
                    given, favour = self._with_known_words(given, name, context)
                # A letter that the network gave hardly a chance stays doubtful.
                results.append((weight * favour, given * np.minimum(mass / 0.2, 1) ** 0.5))
        return np.asarray(max(results, key=lambda result: result[0])[1])

    def _expected(self, name: str, context: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """An alphabet's usual languages, and its rare ones."""
        shown = alphabets.languages_shown(context) if self._languages else ()
        usual = [*self._languages[:1], *shown, *filter(has_list, self._hints)]
        usual += _FIRST_LANGUAGE.values() if self._languages else ()

        def own(languages: Sequence[str]) -> tuple[str, ...]:
            chosen = {code for code in languages if ALPHABET_OF_LANGUAGE.get(code, name) == name}
            return tuple(sorted(chosen))

        return own(usual), own([code for code in self._languages if code not in usual])

    def _with_known_words(self, probs: Array, name: str, context: str) -> tuple[Array, float]:
        """The posterior of (letters, classes) probabilities, and the factor on their total."""
        alphabet, languages = self._alphabets[name], self._expected(name, context)
        letters = alphabet.by_letter(probs)
        best = math.prod(letters.max(1).tolist())
        if best < _MIN_PROB or len(letters) not in LENGTHS or not any(languages):
            return probs, 1.0
        words, favour = known_words(*languages, alphabet.letters, len(letters))
        # A word drops out once it trails the best letters by more than any favour could make up.
        relative = letters / letters.max(1, keepdims=True)
        surest, *others = relative.sum(1).argsort().tolist()
        kept = np.flatnonzero((relative[surest] > 1 / MOST_FAVOUR).take(words[surest]))
        share = relative[surest].take(words[surest].take(kept))
        for place in others:
            share = share * relative[place].take(words[place].take(kept))
            kept, share = kept[close := share > 1 / MOST_FAVOUR], share[close]
        positions, spelt = np.arange(len(letters))[:, None], words[:, kept]
        weights = favour[kept] * letters[positions, spelt].prod(0)
        added = np.zeros(letters.shape, np.float32)
        np.add.at(added, (positions, spelt), weights)
        gains = 1 + (added / np.maximum(letters, 1e-12))[:, alphabet.letter_of]
        return probs * gains / (1 + weights.sum()), float(1 + weights.sum())
