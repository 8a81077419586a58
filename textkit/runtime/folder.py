"""Find a model folder, and write its files safely."""

import hashlib
import os
from pathlib import Path

from textkit.errors import ModelError

type ModelName = str | os.PathLike[str]

CONFIG, WEIGHTS, GRAPH = "config.json", "model.safetensors", "model.onnx"
SHIPPED = Path(__file__).parent.parent / "pretrained"
_HUB = "hf-hub:"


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
        try:
            from huggingface_hub import snapshot_download
        except ModuleNotFoundError:
            raise ModelError(
                f'{name}: needs the hub\'s client: pip install "textkit-ocr[hub]"'
            ) from None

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


def graph_file(folder: Path, part: str = "") -> Path:
    """That of the whole network, or of one of its `ModelSpec.parts`."""
    return folder / (f"{part}.{GRAPH}" if part else GRAPH)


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
