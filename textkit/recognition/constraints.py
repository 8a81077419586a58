"""Steer a reading by an allowlist, a pattern or a lexicon, without inventing what is not there.

A character may give way to another in two ways. The change is *free* if the network itself had
doubts, or only the case differs. It is *forced* if the other is merely possible, or looks alike;
at most a third of a result's characters may be forced.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from textkit.alphabets import HOMOGLYPHS
from textkit.charset import fold
from textkit.errors import OptionError
from textkit.recognition.decode import Decoder, Prediction
from textkit.results import Reading

_DOUBTFUL, _POSSIBLE = 0.05, 0.003
_LOOKALIKES = ("0Oo", "1Il", "5S", "8B", "2Z")
_BEAM = 12
_NOTHING = Reading("", 0.0)


class _Choice(NamedTuple):
    """Some characters, the network's own probability for each, and how many were forced."""

    text: str = ""
    chances: tuple[float, ...] = ()
    forced: int = 0

    def then(self, other: "_Choice") -> "_Choice":
        joined = self.text + other.text, self.chances + other.chances, self.forced + other.forced
        return _Choice(*joined)

    def merit(self) -> tuple[float, float]:
        # A forced character pays for itself only if it lets the match go on past it.
        return len(self.text) - 1.5 * self.forced, float(np.prod(self.chances))

    def is_fair(self) -> bool:
        return bool(self.text.strip()) and 3 * self.forced <= len(self.text)


class Constraints:
    def __init__(
        self,
        allowlist: Iterable[str] | None = None,
        lexicon: Iterable[str] | None = None,
        pattern: Any = None,
    ) -> None:
        if isinstance(lexicon, str):
            raise OptionError("lexicon takes a list of words, not one string")
        self.allowed = None if allowlist is None else frozenset("".join(allowlist))
        try:
            flags = getattr(pattern, "flags", 0) & (regex.IGNORECASE | regex.VERBOSE)
            source = getattr(pattern, "pattern", pattern)
            self.pattern = None if pattern is None else regex.compile(source, flags)
        except (regex.error, TypeError) as error:
            raise OptionError(
                f"pattern {pattern!r} is not a regular expression: {error}"
            ) from error
        self.lexicon = None if lexicon is None else [word for word in lexicon if self._admits(word)]
        self._folded = [fold(word) for word in self.lexicon or ()]

    def __bool__(self) -> bool:
        return not (self.allowed is None and self.pattern is None and self.lexicon is None)

    def apply(self, prediction: Prediction, decoder: Decoder) -> Reading:
        """The best reading that meets every constraint, or an empty one."""
        if not self:
            return decoder.best(prediction)
        steps = _options(prediction, decoder)
        if self.lexicon is not None:
            found = self._entries(steps, self.lexicon, prediction.complete)
        else:
            if self.allowed is not None:
                steps = [[c for c in step if c.text in {*self.allowed, ""}] for step in steps]
            found = self._matches(steps) if self.pattern else _filtered(steps)
        best = max((c for c in found if c.is_fair()), key=_Choice.merit, default=None)
        return decoder.reading(best.text, best.chances, prediction.complete) if best else _NOTHING

    def _admits(self, word: str) -> bool:
        allowed = self.allowed is None or self.allowed.issuperset(word)
        return bool(fold(word) and allowed and (not self.pattern or self.pattern.fullmatch(word)))

    def _matches(self, steps: list[list[_Choice]]) -> Iterator[_Choice]:
        """Every run of steps that can be read as a match of the pattern."""
        assert self.pattern
        anchored_start = self.pattern.pattern.startswith(("^", r"\A"))
        anchored_end = bool(regex.search(r"(?<!\\)\$$|\\Z$", self.pattern.pattern))
        for start in range(1 if anchored_start else len(steps)):
            beam = [_Choice()]
            for stop, step in enumerate(steps[start:], start + 1):
                longer = (choice.then(option) for choice in beam for option in step)
                beam = [c for c in longer if self.pattern.fullmatch(c.text, partial=True)]
                beam = sorted(beam, key=_Choice.merit, reverse=True)[:_BEAM]
                if not beam:
                    break
                if stop == len(steps) or not anchored_end:
                    yield from (choice for choice in beam if self.pattern.fullmatch(choice.text))

    def _entries(
        self, steps: list[list[_Choice]], lexicon: list[str], complete: float
    ) -> Iterator[_Choice]:
        """The lexicon's words that the whole crop can be read as, punctuation aside."""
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
            if spelt := _respelled(letters, read, folded, complete):
                chances = iter(spelt.chances)
                word = lexicon[index]
                own = (min((next(chances) for _ in fold(char)), default=1.0) for char in word)
                yield _Choice(word, tuple(own), spelt.forced)
                if not distance:
                    return


def _options(prediction: Prediction, decoder: Decoder) -> list[list[_Choice]]:
    """For each character that was read, what it may be: itself first, the least likely last."""
    classes, steps = decoder.charset.classes, []
    rows = prediction.probabilities, decoder.caseless(prediction.probabilities)
    for read, exact, chances in zip(decoder.text(prediction), *rows, strict=True):
        likely = np.flatnonzero(chances[1:] >= min(_POSSIBLE, chances[1:].max())) + 1
        chars = read + decoder.charset.decode(likely[np.argsort(-exact[likely], kind="stable")])
        twins = (twin for char in chars for twin in char + HOMOGLYPHS.get(char, ""))
        chars = "".join(twin for twin in dict.fromkeys(twins) if twin in classes)
        alike = next((group for group in _LOOKALIKES if HOMOGLYPHS.get(read, read)[0] in group), "")
        chars += "".join(char for char in alike if char in classes and char not in chars)
        step = []
        for char in chars:
            chance = float(chances[classes[char]])
            step.append(_Choice(char, (chance,), int(chance < _DOUBTFUL and char != chars[0])))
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
    sure = [step[0].chances[0] for step in steps]
    chances, forced = list(sure), 0
    for edit in reversed(list(Levenshtein.editops(read, wanted))):
        kind, at, letter = edit.tag, edit.src_pos, wanted[edit.dest_pos : edit.dest_pos + 1]
        if kind == "replace":
            option = next((o for o in steps[at] if o.text and fold(o.text) == letter), None)
            if option is None:
                return None
            chances[at], forced = option.chances[0], forced + option.forced
            continue
        doubt = 1 - min([*sure, complete][max(at - 1, 0) : at + 2])
        if doubt < _DOUBTFUL:
            return None
        forced += 1
        chances[at : at + (kind == "delete")] = [] if kind == "delete" else [doubt]
    return _Choice(wanted, tuple(chances), forced)
