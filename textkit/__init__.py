"""Find, sharpen and read text in photos, PDFs and video.

>>> scene = textkit.Reader()("street.jpg")
>>> scene.text
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textkit.detection.detector import Detector
    from textkit.errors import (
        ImageError,
        LabelError,
        ModelError,
        OptionError,
        TextkitError,
        TrainingError,
    )
    from textkit.images import load_image
    from textkit.pipeline.reader import Reader
    from textkit.recognition.recognizer import Recognizer
    from textkit.registry import create_model, list_models, register
    from textkit.results import Block, Char, Line, Reading, Region, Scene, Track, Unread, Word
    from textkit.sources.opening import load_pages
    from textkit.sr.upscaler import Upscaler

__version__ = "0.1.0"
__all__ = [
    "Block",
    "Char",
    "Detector",
    "ImageError",
    "LabelError",
    "Line",
    "ModelError",
    "OptionError",
    "Reader",
    "Reading",
    "Recognizer",
    "Region",
    "Scene",
    "TextkitError",
    "Track",
    "TrainingError",
    "Unread",
    "Upscaler",
    "Word",
    "create_model",
    "list_models",
    "load_image",
    "load_pages",
    "register",
]

# Searched in order, lightest first, when a name is first used: `import textkit` loads nothing.
_HOMES = (
    *("errors", "registry", "images", "results", "sources.opening", "recognition.recognizer"),
    *("detection.detector", "sr.upscaler", "pipeline.reader"),
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if found := getattr(importlib.import_module(f"textkit.{home}"), name, None):
                return found
    raise AttributeError(f"module 'textkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
