"""Random strings that match a regular expression."""

import re
import string
from functools import cache
from random import Random
from typing import Any

from textkit.errors import OptionError

_VISIBLE = string.ascii_letters + string.digits + string.punctuation
_CATEGORIES = {
    "CATEGORY_DIGIT": string.digits,
    "CATEGORY_SPACE": " ",
    "CATEGORY_WORD": string.ascii_letters + string.digits + "_",
}
_OPEN_REPEATS = 6  # how far past its minimum a `*` or `+` goes


def expand(pattern: str, rng: Random) -> str:
    return _sequence(_parse(pattern), rng, pattern)


@cache
def _parse(pattern: str) -> Any:
    try:
        return re._parser.parse(pattern)  # type: ignore[attr-defined]
    except re.error as error:
        raise OptionError(f"pattern {pattern!r} is not a regular expression: {error}") from error


def _sequence(nodes: Any, rng: Random, pattern: str) -> str:
    text = ""
    for operation, value in nodes:
        match operation.name:
            case "LITERAL":
                text += chr(value)
            case "ANY":
                text += rng.choice(_VISIBLE)
            case "IN":
                text += rng.choice(_members(tuple(value)))
            case "NOT_LITERAL":
                text += rng.choice(_VISIBLE.replace(chr(value), ""))
            case "BRANCH":
                text += _sequence(rng.choice(value[1]), rng, pattern)
            case "SUBPATTERN":
                text += _sequence(value[-1], rng, pattern)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, part = value
                count = rng.randint(least, most if most < 1000 else least + _OPEN_REPEATS)
                text += "".join(_sequence(part, rng, pattern) for _ in range(count))
            case "AT":
                pass
            case _:
                raise OptionError(f"pattern {pattern!r}: look-arounds and references are not made")
    return text


@cache
def _members(items: tuple[tuple[Any, Any], ...]) -> str:
    chars = ""
    for operation, value in items:
        if operation.name == "LITERAL":
            chars += chr(value)
        elif operation.name == "RANGE":
            chars += "".join(map(chr, range(value[0], value[1] + 1)))
        elif operation.name == "CATEGORY":
            named = _CATEGORIES[value.name.replace("NOT_", "")]
            chars += _others(named) if "NOT_" in value.name else named
    return _others(chars) if items[0][0].name == "NEGATE" else chars


def _others(chars: str) -> str:
    return "".join(char for char in _VISIBLE if char not in chars)
