"""A recogniser's settings."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from textkit.recognition.prepare import Sizing
from textkit.runtime.spec import ModelSpec
from textkit.scripts import Script


@dataclass(frozen=True)
class Decoding:
    end: Literal["eos", "ctc"] = "eos"  # whether class 0 ends a word, or is CTC's blank
    max_length: int = 25
    languages: tuple[str, ...] = ()
    calibration: tuple[float, ...] = (1.0, 0.0, 1.0, 0.0)  # as `Decoder` takes it
    fallback: str | None = None  # the shipped recogniser that reads what is foreign to this one
    sharpened: bool = False  # whether the shipped upscaler helped it on its validation samples


@dataclass(frozen=True, kw_only=True)
class RecognitionSpec(ModelSpec):
    format_1: ClassVar[dict[str, dict[str, Any]]] = {"vsnet_small": {"reach": 0}}

    family: str = "recognition"
    preprocessing: Sizing = field(default_factory=Sizing)
    decoding: Decoding = field(default_factory=Decoding)
    script: Script = field(default_factory=Script)
