"""Words of many languages, from wordfreq's lists, spelt as they are printed."""

import unicodedata
from collections import Counter, defaultdict
from functools import cache
from itertools import accumulate
from random import Random

import regex

from textkit.alphabets import script_of
from textkit.errors import OptionError

# How often each is drawn, beside English. One with many letters of its own needs more.
SHARES = (
    dict.fromkeys(("it", "nl", "sv", "da", "nb", "fi", "is", "ca", "sl", "sh", "sk"), 0.6)
    | dict.fromkeys(("pt", "es", "ro", "hu", "lt", "lv", "bg", "mk"), 1.4)
    | {"fr": 2.5, "de": 2.5, "pl": 2.5, "cs": 2.5, "tr": 2, "vi": 13, "ru": 12, "uk": 3, "el": 13}
)
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}']*")
# Letters that run together: doubled ones, and narrow ones side by side, as in rn, li and fl.
_CLOSE_PAIR = regex.compile(r"(\p{L})\1|[filr][ijlmnrt]")
_SHARP_S = regex.compile(r"(ei|au|ie|äu|gr[oöü]|^[fs][uü]|spa|stra|^ma|blo)ss")


@cache
def vocabulary(language: str, size: int) -> tuple[list[str], list[float]]:
    """A language's commonest words, with cumulative weights far flatter than real use."""
    from wordfreq import top_n_list

    listed = top_n_list(language, size, "best" if size > 20000 else "small")
    words = [word for word in listed if _WORD.fullmatch(word)]
    # The lists are case-folded, which loses the final sigma and the sharp s.
    if language == "el":
        words = [word[:-1] + "ς" if word.endswith("σ") else word for word in words]
    if language == "de":
        words = [_SHARP_S.sub(r"\1ß", word) for word in words]
    words = [unicodedata.normalize("NFC", word) for word in words]
    return words, list(accumulate((rank + 60) ** -0.7 for rank in range(len(words))))


def _list_of(language: str) -> tuple[list[str], list[float]]:
    return vocabulary(language, 60000 if language == "en" else 12000)


def any_word(language: str, rng: Random) -> str:
    """Rare words nearly as often as common ones, and some chosen for a rare letter or pair."""
    if rng.random() < 0.12 and (groups := _by_close_pair(language)):
        return rng.choice(rng.choice(groups))
    if language != "en" and rng.random() < 0.3:
        return rng.choice(rng.choice(_by_letter(language)))
    words, weights = _list_of(language)
    return rng.choices(words, cum_weights=weights)[0]


def running_word(language: str, rng: Random) -> str:
    """Words about as often as running text has them."""
    if rng.random() < 0.3:
        return any_word(language, rng)
    words = _list_of(language)[0]
    word = words[int(len(words) ** rng.random()) - 1]
    # The lists have the parts of l'eau and d'un as words of their own.
    elides = language in ("fr", "it", "ca") and word[0] in "aeiouéh" and rng.random() < 0.4
    return rng.choice(("l'", "l'", "d'", "qu'", "n'", "s'")) + word if elides else word


@cache
def _by_letter(language: str) -> list[list[str]]:
    groups = defaultdict(list)
    for word in _list_of(language)[0]:
        for char in dict.fromkeys(word + word[0].upper() * is_accented(word[0])):
            groups[char].append(word)
    return [words for char, words in groups.items() if len(words) > 3 and not char.isascii()] or [
        _list_of(language)[0]
    ]


@cache
def _by_close_pair(language: str) -> list[list[str]]:
    groups = defaultdict(list)
    for word in _list_of(language)[0][:20000]:
        for pair in _CLOSE_PAIR.finditer(word, overlapped=True):
            groups[pair[0]].append(word)
    return [words for words in groups.values() if len(words) > 60]


def is_accented(letter: str) -> bool:
    return not unicodedata.is_normalized("NFD", letter)


def in_capitals(word: str, language: str) -> str:
    word = (word.replace("i", "İ") if language == "tr" else word).upper()
    if language == "el":  # Greek drops its accents in capitals
        word = unicodedata.normalize("NFD", word).replace("\u0301", "")
    return unicodedata.normalize("NFC", word)


def capitalised(word: str, language: str) -> str:
    return "İ" + word[1:] if language == "tr" and word[0] == "i" else word.capitalize()


def language_words(language: str) -> list[str]:
    """A language's commonest words in its own script, in lower, title and upper case."""
    from wordfreq import available_languages

    if language not in available_languages("small"):  # wordfreq would take the nearest that it has
        raise OptionError(f"no word list for the language {language!r}")
    words = vocabulary(language, 20000)[0]
    letters = Counter(char for word in words for char in word)
    scripts: Counter[str] = Counter()
    for char, count in letters.items():
        scripts[script_of(char)] += count
    own = {name for name, count in scripts.items() if count > 0.12 * scripts.total()}
    own |= {""}  # marks
    own |= {"KATAKANA", "KATAKANA-HIRAGANA"} if "HIRAGANA" in own else set()
    native = {char for char, count in letters.items() if count > 10 and script_of(char) in own} - {
        "'"
    }
    words = [word for word in words if native.issuperset(word)]
    return words + [case(word, language) for case in (capitalised, in_capitals) for word in words]
