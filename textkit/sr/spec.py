"""An upscaler's settings."""

from dataclasses import dataclass, field

from textkit.runtime.spec import ModelSpec


@dataclass(frozen=True)
class Rule:
    """When a reader tries super-resolution, and when it believes the result."""

    max_height: int = 32
    """Crops up to this many pixels high are sharpened."""
    least: float = 0.05
    """But only if they were read with at least this confidence."""
    most: float = 0.7
    """And with less than this."""
    margin: float = 0.2
    """A new reading of another length is kept if its confidence is higher by this."""

    def tries(self, height: int, confidence: float) -> bool:
        return height <= self.max_height and self.least <= confidence < self.most


@dataclass(frozen=True)
class InputSize:
    """The size of the small crops."""

    height: int = 16
    """In pixels."""
    width: int = 64
    """In pixels. A longer crop is taken in windows of this width."""


@dataclass(frozen=True)
class Inputs(InputSize):
    prior_steps: int = 0
    glyphs: bool = False
    prior: str | None = None  # a shipped recogniser's name, or the subfolder that holds a copy


@dataclass(frozen=True, kw_only=True)
class UpscalingSpec(ModelSpec):
    family: str = "sr"
    preprocessing: Inputs = field(default_factory=Inputs)
    decoding: Rule = field(default_factory=Rule)
