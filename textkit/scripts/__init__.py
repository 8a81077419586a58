"""A script is data: one TOML file, of which this folder holds some.

Its top level says how the text is stored, and is saved with a model. Its `[writing]` table says
how to generate it.
"""

import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
import regex

from textkit.errors import OptionError

_FOLDER = Path(__file__).parent
_RTL = r"\p{Bidi_Class=R}\p{Bidi_Class=AL}"
RIGHT_TO_LEFT = regex.compile(f"[{_RTL}]")
# What keeps its order within right-to-left text: a number, or a stretch from a letter onwards.
_LEFT_TO_RIGHT = regex.compile(
    rf"\p{{Bidi_Class=L}}(?:[^{_RTL}]*[\p{{Bidi_Class=L}}0-9])?"
    r"|\d+(?:(?:[.,:/]\d+)+|\p{Bidi_Class=L}\w*)?"
)
MIRRORED = dict(zip("()[]{}<>«»", ")(][}{><»«", strict=True))


@dataclass(frozen=True)
class Script:
    """How a model's text is stored. Its characters are the model's `charset`."""

    name: str = "european"
    letters: str = ""
    """A regular expression for one of its own letters."""
    direction: Literal["ltr", "rtl"] = "ltr"
    separator: str = " "
    """What stands between words."""
    normalisation: Literal["NFC", "NFKC"] = "NFC"
    unscored: str = ""
    """Characters that writers may leave out, and that scores pass over."""

    def has_letter_in(self, text: str) -> bool:
        return bool(self.letters and regex.search(self.letters, text))

    def normalised(self, text: str) -> str:
        return unicodedata.normalize(self.normalisation, text)

    def scored(self, text: str) -> str:
        return self.normalised(text).translate(dict.fromkeys(map(ord, self.unscored)))


@dataclass(frozen=True)
class Writing:
    """What the generator needs to know of a script."""

    language: str = ""
    """The code of a wordfreq list."""
    characters: str = ""
    """All its letters; by default, those of its words."""
    words: str = ""
    """A regular expression for a word, where no list is given."""
    marks: tuple[str, ...] = ("{},", "{}.", "{}:", "({})")
    """Its punctuation, each round a `{}`. One that is given twice is drawn twice as often."""
    numbers: str = ""
    """A regular expression for its own numbers, dates and prices."""
    plates: str = ""
    """And one for its number plates."""
    random: float = 0.0
    """The share of lines that are letters in no order, so that rare ones are seen."""
    square: bool = False
    """Whether its letters fill a square each, and may be written downwards."""
    everyday: str = "noto|dejavu|free"
    """A regular expression for the font families that most of its text is set in."""
    avoided: str = "$^"
    """And one for those whose forms are another country's."""


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


@cache
def load(name: str) -> tuple[Script, Writing]:
    """One of `names()`, or the path of a file."""
    path = _FOLDER / f"{name}.toml" if name in names() else Path(name)
    try:
        fields = tomllib.loads(path.read_text("utf-8-sig"))
        writing = fields.pop("writing", {})
        script, writing = Script(name=path.stem, **fields), Writing(**writing)
        return msgspec.convert(vars(script), Script), msgspec.convert(vars(writing), Writing)
    except OSError as error:
        raise OptionError(f"no script {name!r}; give a file, or {', '.join(names())}") from error
    except (TypeError, ValueError, msgspec.ValidationError) as error:
        raise OptionError(f"{path}: {error}") from error


def is_square(text: str) -> bool:
    """Whether most of a text's characters fill a square each, as Chinese ones do."""
    return 2 * sum(unicodedata.east_asian_width(char) in "WF" for char in text) > len(text)


def visual_order(text: str) -> list[int]:
    """The indexes of a line's characters from left to right; and, given those, the way back.

    This is Unicode's bidirectional algorithm for one right-to-left line without controls.
    python-bidi gives the reordered text, and not the indexes that outlines need.
    """
    order = list(range(len(text)))
    if not RIGHT_TO_LEFT.search(text):
        return order
    for run in _LEFT_TO_RIGHT.finditer(text):
        order[slice(*run.span())] = order[slice(*run.span())][::-1]
    return order[::-1]


def reordered(text: str) -> str:
    """A line as it is seen from left to right, or the other way. Brackets turn with the text."""
    if not RIGHT_TO_LEFT.search(text):
        return text
    kept = {index for run in _LEFT_TO_RIGHT.finditer(text) for index in range(*run.span())}
    return "".join(
        text[i] if i in kept else MIRRORED.get(text[i], text[i]) for i in visual_order(text)
    )
