"""What a model folder says about itself, in `config.json`."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from textkit.errors import ModelError
from textkit.runtime.folder import CONFIG

FORMAT = 2


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    """Each family derives its own, and gives a type to the sections that it uses."""

    # Arguments that an architecture's name implied in format 1, which knew words alone.
    format_1: ClassVar[dict[str, dict[str, Any]]] = {}

    family: str = ""
    architecture: str
    arguments: dict[str, Any] = field(default_factory=dict)
    charset: str = ""
    preprocessing: Any = field(default_factory=dict)
    decoding: Any = field(default_factory=dict)

    @property
    def parts(self) -> tuple[str, ...]:
        """The network's submodules that run apart from it, each as a graph of its own."""
        return ()

    @property
    def graphs(self) -> tuple[str, ...]:
        """The whole network, whose name is "", and its parts."""
        return "", *self.parts

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def migrated(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """A stored spec's fields, or a stored run's `model` section, laid out as they are now."""
        return fields

    @classmethod
    def read(cls, folder: Path) -> Self:
        fields = _fields(folder)
        if (family := fields.get("family")) != cls.family:
            raise ModelError(
                f"{folder}: holds a {family} model, where a {cls.family} model is needed"
            )
        try:
            if fields.pop("format") == 1:
                fields["arguments"] |= cls.format_1.get(fields["architecture"], {})
            spec = msgspec.convert(fields := cls.migrated(fields), cls)
        except (msgspec.ValidationError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / CONFIG}: damaged ({error})") from error
        if key := _unknown_key(fields, asdict(spec)):
            raise ModelError(f"{folder / CONFIG}: damaged (no setting is called {key})")
        return spec


def family_in(folder: Path) -> str:
    return str(_fields(folder).get("family"))


def _fields(folder: Path) -> dict[str, Any]:
    if not (folder / CONFIG).is_file():
        hint = f"; did you mean {folder / 'best'}?" if (folder / "best").is_dir() else ""
        raise ModelError(f"{folder}: not a model folder, as it has no {CONFIG}{hint}")
    try:
        fields: dict[str, Any] = json.loads((folder / CONFIG).read_bytes())
        is_newer = fields["format"] > FORMAT
    except (ValueError, TypeError, KeyError) as error:
        raise ModelError(f"{folder / CONFIG}: damaged ({error!r})") from error
    if is_newer:
        raise ModelError(
            f"{folder}: has format {fields['format']}, and this textkit reads up to {FORMAT}; "
            "upgrade it"
        )
    return fields


def _unknown_key(given: dict[str, Any], known: dict[str, Any]) -> str | None:
    """msgspec passes over the keys that a dataclass lacks."""
    for key, value in given.items():
        if key not in known:
            return key
        if isinstance(value, dict) and (inner := _unknown_key(value, known[key])):
            return f"{key}.{inner}"
    return None
