"""Steer a reading by an allowlist, a pattern or a lexicon, without inventing what is not there.

A character may give way to another in two ways. The change is *free* if the network itself had
doubts, or, but for a pattern, only the case differs. It is *forced* if the other is merely
possible, or looks alike; at most a third of a result's characters may be forced.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from textkit.alphabets import HOMOGLYPHS
from textkit.charset import Charset, fold
from textkit.errors import OptionError
from textkit.recognition.decode import Decoder, Prediction
from textkit.results import Reading

_LOW_PROB, _POSSIBLE = 0.05, 0.003
_LOOKALIKES = ("0Oo", "1Il", "5S", "8B", "2Z")
_ROUND_A_WORD = " .,:;!?()[]\"'«»„“”‘’"
_BEAM = 12
_NOTHING = Reading("", 0.0)


class _Choice(NamedTuple):
    """Some characters, the network's own probability for each, and how many were forced."""

    text: str = ""
    probs: tuple[float, ...] = ()
    forced: int = 0

    def then(self, other: _Choice) -> _Choice:
        joined = self.text + other.text, self.probs + other.probs, self.forced + other.forced
        return _Choice(*joined)

    def merit(self) -> tuple[float, float]:
        # A forced character pays for itself only if it lets the match go on past it.
        return len(self.text) - 1.5 * self.forced, float(np.prod(self.probs))

    def is_fair(self) -> bool:
        return bool(self.text.strip()) and 3 * self.forced <= len(self.text)


class Constraints:
    def __init__(
        self,
        allowlist: Iterable[str] | None = None,
        lexicon: Iterable[str] | None = None,
        pattern: Any = None,
    ) -> None:
        self.allowed = None if allowlist is None else _characters(allowlist)
        self.pattern = None if pattern is None else _compiled(pattern)
        self.lexicon = None if lexicon is None else list(filter(self._admits, _words(lexicon)))
        if self.lexicon == []:
            raise OptionError("no word of the lexicon meets the allowlist and the pattern")
        self._folded = [fold(word) for word in self.lexicon or ()]
        self._entries_as = {
            form(word): word
            for form in (str.casefold, str)
            for word in reversed(self.lexicon or ())
        }

    def check(self, charset: Charset) -> None:
        """Refuse constraints that a model with these characters could never meet."""
        known = charset.classes.keys() & (self.allowed or charset.classes.keys())
        if not known:
            raise OptionError("the recogniser reads none of the allowlist's characters")
        folded = set(fold("".join(charset.classes)))
        if self.lexicon and not any(map(folded.issuperset, self._folded)):
            raise OptionError("the recogniser lacks a character of every word of the lexicon")
        pattern = self.pattern
        if pattern and not regex.search(r"\(\?<[=!]|\\B", pattern.pattern):  # these need a context
            starts = (pattern.fullmatch(char, partial=True) for char in known)
            if not any(starts):
                raise OptionError(f"no character that may be read begins {pattern.pattern!r}")

    def __bool__(self) -> bool:
        return not (self.allowed is None and self.pattern is None and self.lexicon is None)

    def apply(self, prediction: Prediction, decoder: Decoder) -> Reading:
        """The best reading that meets every constraint, or an empty one."""
        if not self:
            return decoder.best(prediction)
        any_case = self.lexicon is not None or self.pattern is None
        steps, text = _options(prediction, decoder, any_case), decoder.text(prediction)
        complete = min(prediction.complete, 1)  # other views vouch for the whole reading alone
        if self.lexicon is not None:
            found: Iterable[_Choice]
            found = self._exact(steps, text) or self._entries(steps, text, complete)
        else:
            if self.allowed is not None:
                steps = [[c for c in step if c.text in {*self.allowed, ""}] for step in steps]
            found = self._matches(steps, text) if self.pattern else _filtered(steps)
        best = max((c for c in found if c.is_fair()), key=_Choice.merit, default=None)
        return decoder.reading(best.text, best.probs, complete) if best else _NOTHING

    def _admits(self, word: str) -> bool:
        allowed = self.allowed is None or self.allowed.issuperset(word)
        return bool(allowed and (not self.pattern or self.pattern.fullmatch(word)))

    def _matches(self, steps: list[list[_Choice]], text: str) -> Iterator[_Choice]:
        """Each run of steps that can be read so that a search of the whole text finds just it."""
        assert self.pattern
        for start in range(len(steps)):
            before, beam = text[:start], [_Choice()]
            viable = _after(self.pattern, start).fullmatch
            for stop, step in enumerate(steps[start:], start + 1):
                longer = (choice.then(option) for choice in beam for option in step)
                beam = [c for c in longer if viable(before + c.text, partial=True)]
                beam = sorted(beam, key=_Choice.merit, reverse=True)[:_BEAM]
                if not beam:
                    break
                for choice in beam:
                    found = self.pattern.search(before + choice.text + text[stop:])
                    if found and found.span() == (start, start + len(choice.text)):
                        yield choice

    def _exact(self, steps: list[list[_Choice]], text: str) -> list[_Choice]:
        """The entry that is the text itself; or is so but for case, or for the marks round it."""
        for bare in (text, text.strip(_ROUND_A_WORD)):
            word = self._entries_as.get(bare) or self._entries_as.get(bare.casefold())
            if word and len(word) == len(bare):
                own = steps[text.index(bare) :][: len(bare)]
                return [_Choice(word, tuple(step[0].probs[0] for step in own))]
        return []

    def _entries(self, steps: list[list[_Choice]], text: str, complete: float) -> Iterator[_Choice]:
        """The lexicon's words that the whole crop can be read as, punctuation aside."""
        assert self.lexicon
        letters = [step for step in steps for _ in fold(step[0].text)]
        read = "".join(fold(step[0].text) for step in steps)
        near = process.extract(
            read,
            self._folded,
            scorer=Levenshtein.distance,
            limit=8,
            score_cutoff=len(read) // 2 + 1,
        )
        for folded, distance, index in near:
            word = self.lexicon[index]
            if not folded or _number_marks(word) != _number_marks(text):  # 1.25 is not 12.5
                continue
            if spelt := _respelled(letters, read, folded, complete):
                probs = iter(spelt.probs)
                own = (min((next(probs) for _ in fold(char)), default=1.0) for char in word)
                yield _Choice(word, tuple(own), spelt.forced)
                if not distance:
                    return


def _characters(allowlist: Iterable[str]) -> frozenset[str]:
    parts = list(allowlist) if isinstance(allowlist, Iterable) else [allowlist]
    if not all(isinstance(part, str) for part in parts):
        raise OptionError(f"allowlist takes a string of characters, not {allowlist!r}")
    if not (text := "".join(parts)):
        raise OptionError("the allowlist is empty, so nothing could be read")
    for first, last in regex.findall(r"(?|(\d)-(\d)|([a-z])-([a-z])|([A-Z])-([A-Z]))", text):
        if set(map(chr, range(ord(first), ord(last)))) - set(text):
            raise OptionError(
                f"an allowlist has no ranges such as {first}-{last}: list each character, "
                "with any hyphen last, or give a pattern"
            )
    return frozenset(text)


def _words(lexicon: Iterable[str]) -> list[str]:
    if isinstance(lexicon, str | bytes) or not isinstance(lexicon, Iterable):
        raise OptionError(f"lexicon takes a list of words, not {lexicon!r}")
    for word in (words := list(lexicon)):
        if not isinstance(word, str):
            raise OptionError(f"lexicon takes a list of words as strings, and has {word!r}")
    if not (words := [word for word in words if word.strip()]):
        raise OptionError("the lexicon is empty, so nothing could be read")
    return words


def _compiled(pattern: Any) -> Any:
    """With `regex`, which can tell whether a text may still come to match, and `re`'s flags."""
    given = re.RegexFlag(pattern.flags) if isinstance(pattern, re.Pattern) else re.NOFLAG
    flags = sum(regex.RegexFlag[flag.name] for flag in given if flag.name)
    if not (source := pattern.pattern if isinstance(pattern, re.Pattern) else pattern):
        raise OptionError("the pattern is empty, so nothing could be read")
    try:
        return regex.compile(source, flags)
    except (regex.error, TypeError) as error:
        raise OptionError(f"pattern {pattern!r} is not a regular expression: {error}") from error


@lru_cache(maxsize=512)
def _after(pattern: Any, count: int) -> Any:
    """The pattern, after any `count` characters, which its anchors and look-behinds can see."""
    end = "\n" if pattern.flags & regex.VERBOSE else ""  # of a comment
    return regex.compile(f".{{{count}}}(?:{pattern.pattern}{end})", pattern.flags)


def _number_marks(text: str) -> list[tuple[int, str]]:
    """The marks that give a number its value, each with the count of digits before it."""
    marks = regex.finditer(r"(?<=\d)[.,:/](?=\d)|(?<!\w)-(?=\d)", text)
    return [(sum(map(str.isdigit, text[: mark.start()])), mark[0]) for mark in marks]


def _options(prediction: Prediction, decoder: Decoder, any_case: bool) -> list[list[_Choice]]:
    """For each character that was read, what it may be: itself first, the least likely last."""
    classes, steps = decoder.charset.classes, []
    rows = prediction.probabilities, decoder.caseless(prediction.probabilities)
    for read, exact, probs in zip(decoder.text(prediction), *rows, strict=True):
        rivals = (probs if any_case else exact)[1:]
        likely = np.flatnonzero(rivals >= min(_POSSIBLE, rivals.max())) + 1
        chars = read + decoder.charset.decode(likely[np.argsort(-exact[likely], kind="stable")])
        twins = (twin for char in chars for twin in char + HOMOGLYPHS.get(char, ""))
        chars = "".join(twin for twin in dict.fromkeys(twins) if twin in classes)
        alike = next((group for group in _LOOKALIKES if HOMOGLYPHS.get(read, read)[0] in group), "")
        chars += "".join(char for char in alike if char in classes and char not in chars)
        step = []
        for char in chars:
            prob = float(probs[classes[char]])
            step.append(_Choice(char, (prob,), int(prob < _LOW_PROB and char != chars[0])))
        steps.append([*step, _Choice()] if chars[0] == " " else step)  # a space may be left out
    return steps


def _filtered(steps: list[list[_Choice]]) -> Iterator[_Choice]:
    """The allowed characters in order: with forced ones if that is fair, or else without."""
    for most_forced in (1, 0):
        fitting = [[option for option in step if option.forced <= most_forced] for step in steps]
        choice = _Choice()
        for index, step in enumerate(fitting):
            # A forced character must stand among allowed ones, or the I of FRAGILE would be a 1.
            if step and (not step[0].forced or all(fitting[max(index - 1, 0) : index + 2])):
                choice = choice.then(step[0])
        if choice.is_fair():
            yield choice
            return


def _respelled(
    steps: list[list[_Choice]], read: str, wanted: str, complete: float
) -> _Choice | None:
    """`wanted` with a probability for each letter, if each edit that leads to it is possible."""
    confidence = [step[0].probs[0] for step in steps]
    probs, forced = list(confidence), 0
    for edit in reversed(list(Levenshtein.editops(read, wanted))):
        kind, at, letter = edit.tag, edit.src_pos, wanted[edit.dest_pos : edit.dest_pos + 1]
        if kind == "replace":
            option = next((o for o in steps[at] if o.text and fold(o.text) == letter), None)
            if option is None:
                return None
            probs[at], forced = option.probs[0], forced + option.forced
            continue
        doubt = 1 - min([*confidence, complete][max(at - 1, 0) : at + 2])
        if doubt < _LOW_PROB:
            return None
        forced += 1
        probs[at : at + (kind == "delete")] = [] if kind == "delete" else [doubt]
    return _Choice(wanted, tuple(probs), forced)
