"""What synthetic pictures say: words, numbers, prices, codes, addresses and random strings."""

import copy
import re
import string
from collections.abc import Callable, Sequence
from random import Random

from textkit.alphabets import ALPHABET_OF_LANGUAGE, script_of
from textkit.charset import FOREIGN, LATIN, Charset
from textkit.data.synth.vocabulary import (
    SHARES,
    any_word,
    capitalised,
    in_capitals,
    is_accented,
    running_word,
)

_CODE = string.ascii_uppercase + string.digits * 2
_UNITS = ("%", "kg", "g", "ml", "km", "m", "°C", "°", "V", "W", "kWh", "mm", "th", "st", "am", "pm")
# A letter that a character set must have, for a language to be drawn.
_NEEDS = {"ru": "я", "uk": "є", "bg": "я", "mk": "љ", "el": "λ", "vi": "ơ", "pl": "ł", "cs": "ř"}
_NEEDS |= {"sk": "č", "sl": "č", "sh": "č", "lt": "č", "lv": "č", "ro": "ă", "hu": "ő", "tr": "ğ"}


class Texts:
    """Draws strings over a character set. With `words`, it draws only those, as written."""

    def __init__(self, characters: str = LATIN, words: Sequence[str] = ()) -> None:
        self.characters = characters
        self.words = words
        self.language: str | None = None  # by default, each word has its own
        self._known = frozenset(Charset(characters).classes)
        self._visible = characters.replace(" ", "").replace(FOREIGN, "")
        self._shares = {name: n for name, n in SHARES.items() if self.knows(_NEEDS.get(name, ""))}
        self._letters = {
            alphabet: sorted(char for char in self._known if script_of(char) == alphabet)
            for alphabet in set(ALPHABET_OF_LANGUAGE.values())
        }

    def knows(self, text: str) -> bool:
        return self._known.issuperset(text)

    def legible(self, text: str) -> str:
        """With one `FOREIGN` for each stretch of characters that the set lacks."""
        marked = "".join(char if char in self._known else FOREIGN for char in text)
        return re.sub(f"{FOREIGN}(\\W*{FOREIGN})?", FOREIGN, marked)

    def speaking(self, language: str) -> Texts:
        """The same texts, with words of one language."""
        texts = copy.copy(self)
        texts.language = language
        return texts

    def any_language(self, rng: Random, others: float = 0.38) -> str:
        """`others` is the chance of one that is not English, if the characters allow them all."""
        if self.language:
            return self.language
        if rng.random() * sum(SHARES.values()) > others * sum(self._shares.values()):
            return "en"
        return rng.choices(list(self._shares), list(self._shares.values()))[0]

    def token(self, rng: Random) -> str:
        """One word, number or code."""
        if self.words:
            return rng.choice(self.words)
        kinds = (
            self.word,
            self._punctuated,
            number,
            code,
            self._noise,
            self._single,
            self._link,
            self._name,
        )
        while True:
            text = rng.choices(kinds, (52, 10, 9, 8, 6, 3, 4, 8))[0](rng)
            for form in (text, text.lower()):
                if self.knows(form):
                    return form

    def ordinary(self, rng: Random) -> str:
        """A token that is more often a common word."""
        return self._one_of(rng, self.word, self.word, self.prose, self.token)

    def awkward(self, rng: Random) -> str:
        """A token that a detector is apt to miss, or to cut at a mark."""
        kinds = self._single, self._single, code, code, self._punctuated, number
        return self._one_of(rng, *kinds)

    def _one_of(self, rng: Random, *kinds: Callable[[Random], str]) -> str:
        """A text of one of these kinds, if the characters and the user's own words allow it."""
        text = rng.choice(kinds)(rng)
        return text if not self.words and self.knows(text) else self.token(rng)

    def word(self, rng: Random) -> str:
        language = self.any_language(rng)
        word = any_word(language, rng)
        if language != "en" and rng.random() < 0.08:  # no list has every letter of its alphabet
            at, letters = rng.randrange(len(word)), self._letters[ALPHABET_OF_LANGUAGE[language]]
            word = word[:at] + rng.choice(letters or word).lower()[0] + word[at + 1 :]
        forms = in_capitals(word, language), capitalised(word, language), word
        return rng.choices(forms, (47, 28, 25))[0]

    def prose(self, rng: Random) -> str:
        """One word of running text: mostly lower case, sometimes with punctuation."""
        if self.words or rng.random() < 0.1:
            return self.token(rng)
        word = running_word(language := self.any_language(rng), rng)
        is_pronoun = language == "en" and word.partition("'")[0] == "i"
        chance = 0.5 if is_accented(word[0]) else 0.15  # or Ό and Ż would hardly be seen
        word = capitalised(word, language) if is_pronoun or rng.random() < chance else word
        word += rng.choice(",,,,,....;::!?") if rng.random() < 0.17 else ""
        return word if self.knows(word) else self.token(rng)

    def _punctuated(self, rng: Random) -> str:
        word = self.word(rng)
        style = rng.random()
        if style < 0.55:
            return word + rng.choice([*"....,,,,!!?::;*", "...", "'s", "'S"])
        if style < 0.75:
            left, right = tuple(rng.choice(["()", "()", '""', "''", "[]", "<>", "{}"]))
            return rng.choice([left + word + right, left + word, word + right])
        if style < 0.82:
            return rng.choice("#@-*+&~") + word
        return word + rng.choice("---/&_.+=|") + self.word(rng)

    def _name(self, rng: Random) -> str:
        """What no word list has: a brand made of two words or their parts, or a word cut short."""
        texts = self.speaking(self.any_language(rng))
        first, second = texts.word(rng), texts.word(rng)
        start, end = first[: rng.randint(2, 7)], second[-rng.randint(2, 6) :]
        joined = start + (end.upper() if first.isupper() else end.lower())
        return rng.choice(
            [joined, joined, start.capitalize() + second[:7].capitalize(), start, end]
        )

    def _noise(self, rng: Random) -> str:
        script = ALPHABET_OF_LANGUAGE[self.any_language(rng)]
        own = [char for char in self._letters[script] if char.isupper()]
        marks = [char for char in self._visible if not char.isalpha()]
        alphabet = rng.choice(
            [string.ascii_uppercase] * 2
            + [string.ascii_lowercase, string.ascii_letters + string.digits]
            + [self._letters[script], own, marks]
        )
        alphabet = alphabet or self._visible
        return "".join(rng.choices(alphabet, k=rng.randint(2, 9)))

    def _single(self, rng: Random) -> str:
        return rng.choice(string.digits * 3 + string.ascii_uppercase * 2 + "abdeghikmnrtxy&&@$€%?#")

    def address(self, rng: Random) -> str:
        name, other = (any_word("en", rng) for _ in range(2))
        host = name + rng.choice([".com", ".com", ".org", ".net", ".co.uk", ".de", ".io", ".sg"])
        query = f"?{other[:3]}={code(rng).lower()}"
        path = "".join(rng.choice("//-_") + any_word("en", rng) for _ in range(rng.randint(1, 3)))
        short = [
            f"www.{host}",
            host,
            f"{other}@{host}",
            f"https://{host}",
            f"{host}/{other}{query}",
        ]
        return rng.choice([*short, f"https://www.{host}/{other}{path}{rng.choice(['', query])}"])

    def _link(self, rng: Random) -> str:
        link = self.address(rng)
        start = rng.randint(0, max(0, len(link) - 22))  # long ones are read a window at a time
        return link[start : start + 22]


def _digits(rng: Random, low: int, high: int) -> str:
    return "".join(rng.choices(string.digits, k=rng.randint(low, high)))


def number(rng: Random) -> str:
    whole = str(rng.randrange(10 ** rng.randint(1, 3)))
    amount = whole + rng.choice(["", *(mark + _digits(rng, 2, 2) for mark in "..,"), ".99", ",000"])
    separator = rng.choice("/-.")
    return rng.choice(
        [
            _digits(rng, 2, 4),
            _digits(rng, 2, 4),
            _digits(rng, 4, 12),
            amount,
            rng.choice("$$€£¥") + amount,
            amount + rng.choice("€€$"),
            rng.choice(["", "", "-", "+"]) + whole + rng.choice(_UNITS),
            f"{rng.randrange(24)}:{rng.randrange(60):02}",
            separator.join([_digits(rng, 2, 2), _digits(rng, 2, 2), str(rng.randint(1950, 2040))]),
            "-".join(_digits(rng, 3, 4) for _ in range(rng.randint(2, 3))),
            str(rng.randint(1850, 2040)),
        ]
    )


def code(rng: Random) -> str:
    alphabets = (_CODE, _CODE, string.ascii_uppercase, string.digits, "O0I1B8S5Z2DQ")
    parts = [
        "".join(rng.choices(rng.choice(alphabets), k=rng.randint(1, 5)))
        for _ in range(rng.randint(2, 3))
    ]
    return rng.choice(["", "", "", "-", "-", "-", "/", ".", ":", "_"]).join(parts)


def with_lookalikes(text: str, rng: Random) -> str:
    """A code with more of the capitals and digits that only their shapes tell apart."""

    def alike(char: str) -> str:
        others = "OOIIQDBSZG" if char.isupper() else "00118526" if char.isdigit() else char
        return rng.choice(others) if rng.random() < 0.3 else char

    return "".join(map(alike, text))
