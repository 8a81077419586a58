"""Find a model folder, and read and write what it says about itself. Needs no torch."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from textkit.errors import ModelError

ModelName: TypeAlias = str | os.PathLike[str]

FORMAT = 2
# Format 1 knew words alone, and so lacks these arguments.
_FOR_WORDS: dict[str, dict[str, Any]] = {
    "vsnet_small": {"reach": 0},
    "dca_east_small": {"lines": False},
}
CONFIG, WEIGHTS, GRAPH = "config.json", "model.safetensors", "model.onnx"
SHIPPED = Path(__file__).parent.parent / "pretrained"
_HUB = "hf-hub:"


@dataclass(frozen=True)
class ModelSpec:
    """The contents of `config.json`."""

    family: str
    architecture: str
    arguments: dict[str, Any] = field(default_factory=dict)
    charset: str = ""
    preprocessing: dict[str, Any] = field(default_factory=dict)
    decoding: dict[str, Any] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2, ensure_ascii=False) + "\n"


def shipped_names() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{CONFIG}"))


def locate(name: ModelName) -> Path:
    """The folder of a shipped name or a path. "hf-hub:owner/repo[@revision]" is downloaded."""
    if not isinstance(name, str | os.PathLike):
        hint = "; give languages as Reader(languages=[...])" if isinstance(name, list) else ""
        raise ModelError(f"a model is a name or a folder, not {name!r}{hint}")
    if isinstance(name, str) and name in shipped_names():
        return SHIPPED / name
    if isinstance(name, str) and name.startswith(_HUB):
        from huggingface_hub import snapshot_download

        wanted = [f"*{file}" for file in (CONFIG, WEIGHTS, GRAPH)]
        repository, _, revision = name.removeprefix(_HUB).partition("@")
        try:
            return Path(
                snapshot_download(repository, revision=revision or None, allow_patterns=wanted)
            )
        except Exception as error:  # the hub client's errors share no base class
            raise ModelError(f"{name}: cannot be downloaded ({error})") from error
    folder = Path(name).expanduser().absolute()
    if not folder.is_dir():
        shipped = ", ".join(shipped_names())
        raise ModelError(f"{name}: no such model folder; the shipped models are {shipped}")
    return folder


def read_spec(folder: Path, family: str | None = None) -> ModelSpec:
    if not (folder / CONFIG).is_file():
        hint = f"; did you mean {folder / 'best'}?" if (folder / "best").is_dir() else ""
        raise ModelError(f"{folder}: not a model folder, as it has no {CONFIG}{hint}")
    try:
        fields = json.loads((folder / CONFIG).read_bytes())
        if (version := fields.pop("format")) > FORMAT:
            raise ModelError(
                f"{folder}: has format {version}, and this textkit reads up to {FORMAT}; upgrade it"
            )
        spec = ModelSpec(**fields)
        if version == 1:
            spec.arguments.update(_FOR_WORDS.get(spec.architecture, {}))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise ModelError(f"{folder / CONFIG}: damaged ({error!r})") from error
    if family and spec.family != family:
        raise ModelError(f"{folder}: holds a {spec.family} model, where a {family} model is needed")
    return spec


def weights_hash(folder: Path) -> str:
    try:
        return hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()
    except OSError as error:
        raise ModelError(f"{folder / WEIGHTS}: {error.strerror}") from error


def replace_file(path: Path, content: bytes) -> None:
    """Write so that a kill at any moment leaves the old file or the new one."""
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
