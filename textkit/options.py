"""For the dataclasses of a training config: fields that name files, and checks of their ranges."""

from dataclasses import field
from typing import Any, Literal

from textkit.errors import OptionError

Names = Literal["path", "paths", "model"]


def naming(what: Names, default: str | None = None) -> Any:
    """A field that holds a path; one or a list of them; or a model's name or folder.

    Such values need no quotes on the command line, and are saved as absolute paths.
    """
    return field(default=default, metadata={"names": what})


def at_least(least: float, section: str, config: object, *names: str) -> None:
    for name in names:
        if (value := getattr(config, name)) is not None and value < least:
            raise OptionError(f"{section}.{name} must be at least {least}, not {value}")


def shares(section: str, config: object, *names: str) -> None:
    for name in names:
        if not 0 <= (value := getattr(config, name)) <= 1:
            raise OptionError(f"{section}.{name} must be a share, from 0 to 1, not {value}")
