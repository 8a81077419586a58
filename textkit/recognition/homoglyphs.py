"""Write each word in its own alphabet. The network gives A, А and Α as one class."""

import re
from collections import Counter
from collections.abc import Sequence

from textkit import alphabets
from textkit.alphabets import ALPHABET_OF_LANGUAGE, LETTER_RUN, letters_shown
from textkit.charset import Charset
from textkit.recognition.wordlists import homoglyph_words

_LISTS = {"LATIN": ("en",), "CYRILLIC": ("ru", "uk"), "GREEK": ("el",)}
# How much each speaks for an alphabet: the word's own token, its line, its page, a hint, nothing.
_TOKEN, _LINE, _PAGE, _HINT, _PRIOR = 10.0, 0.1, 0.02, 0.05, 3e-4
_LATIN_PRIOR = 0.01
_UNLISTED = 2e-8  # the frequency of a word that is in no list
_CODE = re.compile(r"\d|^-|\w[/_=.@]\w\w|[/_=@]")
_CODES = 14  # codes and acronyms are so many times likelier to be Latin, unless a hint says not
_MIN_LOOKUP_LENGTH = 5  # a word of so many letters is looked up even where all else is Latin


def in_alphabets(lines: Sequence[str], charset: Charset, hints: Sequence[str] = ()) -> list[str]:
    """A picture's lines, of the same lengths.

    A word whose letters fit several alphabets follows the text round it, and the word lists.
    """
    known = {name for name, letter in zip(_LISTS, "aяλ", strict=True) if letter in charset.classes}
    if known <= {"LATIN"}:
        return list(lines)
    shown = list(map(letters_shown, lines))
    priors = {
        name: _PRIOR + _PAGE * share for name, share in _shares(sum(shown, Counter())).items()
    }
    priors["LATIN"] += _LATIN_PRIOR
    for name in {ALPHABET_OF_LANGUAGE[code] for code in hints}:
        priors[name] += _HINT
    written = []
    for line, counts in zip(lines, shown, strict=True):
        context = {
            n: priors[n] + _LINE * share for n, share in _shares(counts).items() if n in known
        }
        written.append(" ".join(_token(token, context) for token in line.split(" ")))
    return written


def _shares(counts: Counter[str]) -> dict[str, float]:
    return {name: counts[name] / max(counts.total(), 1) for name in _LISTS}


def _token(token: str, context: dict[str, float]) -> str:
    def rewritten(run: str) -> str:
        names = [name for name in alphabets.fitting(run) if name in context]
        if len(names) > 1:
            names = [_likeliest(run, token, {name: context[name] for name in names})]
        if not names or (names == ["LATIN"] and run.isascii()):
            return run
        return "".join(alphabets.written_in(char, names[0]) or char for char in run)

    return str(LETTER_RUN.sub(lambda run: rewritten(run[0]), token))


def _likeliest(run: str, token: str, context: dict[str, float]) -> str:
    if own := letters_shown(token):
        context = {name: weight + _TOKEN * (name in own) for name, weight in context.items()}
    is_code = bool(_CODE.search(token))
    is_plain = all(weight <= _PRIOR for name, weight in context.items() if name != "LATIN")
    if "LATIN" in context and is_plain and (is_code or len(run) < _MIN_LOOKUP_LENGTH):
        return "LATIN"
    if is_code:
        return max(context, key=lambda name: context[name] * (_CODES if name == "LATIN" else 1))

    def frequency(name: str) -> float:
        word = "".join(alphabets.written_in(char, name) for char in run).upper()
        return max(homoglyph_words(code).get(word, 0) for code in _LISTS[name])

    if "LATIN" in context and is_plain and frequency("LATIN"):
        return "LATIN"  # which spares loading the other lists
    floors = {
        "LATIN": _UNLISTED * (_CODES if run.isupper() and len(run) < _MIN_LOOKUP_LENGTH else 1)
    }
    return max(context, key=lambda n: context[n] * (frequency(n) + floors.get(n, _UNLISTED)))
