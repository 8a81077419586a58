"""A detector's settings."""

from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

from textkit.runtime.spec import ModelSpec


@dataclass(frozen=True)
class Thresholds:
    """From the network's maps to outlines."""

    shrink: float = 0.25
    """The share of a word's short side that is cut off its region, in training too."""
    inside: float = 0.5
    """A cell's least probability of being in a word."""
    end: float = 0.5
    """An inside cell's least probability of being on a word's end."""
    score: float = 0.9
    """A word's least score: the probability that its mean inside logit stands for."""
    candidate: float = 0.85
    """The lower score that will do if a recogniser then reads the word."""
    lone: float = 0.7
    """The same, for a region with the shape of one character."""
    overlap: float = 0.3
    """The IoU above which two outlines are one word."""
    min_cells: int = 2
    """The fewest cells in a word's region."""
    on_line: float = 0.5
    """A cell's least probability of being on a line."""
    line: float = 0.7
    """The least mean of those probabilities over a line."""
    proposal: float = 0.2
    """The proposal network's probability of text, from which a place is searched."""
    baseline: bool = False
    """Decode as AdvancedEAST does: no curves, and no word without both ends."""


@dataclass(frozen=True)
class LossWeights:
    """The weights of the loss. They are saved, so that fine-tuning goes on with the same."""

    gamma: float = 2.0
    """The focal loss's exponent; 0 gives balanced cross-entropy."""
    inside_weight: float = 8.0
    """On the map of cells inside words."""
    end_weight: float = 4.0
    """On the maps of words' ends."""
    corner_weight: float = 1.0
    """On the offsets to corners."""
    dice_weight: float = 2.0
    """On the Dice loss of the inside map."""
    gap_weight: float = 0.3
    """On the cells between two words."""
    line_weight: float = 1.5
    """On the map of lines."""
    proposal_weight: float = 10.0
    """On the map of proposals."""


@dataclass(frozen=True, kw_only=True)
class DetectionSpec(ModelSpec):
    format_1: ClassVar[dict[str, dict[str, Any]]] = {"dca_east_small": {"lines": False}}

    family: str = "detection"
    decoding: Thresholds = field(default_factory=Thresholds)
    loss: LossWeights = field(default_factory=LossWeights)

    @property
    def parts(self) -> tuple[str, ...]:
        return ("proposer",) if self.arguments.get("proposals") else ()

    @classmethod
    def migrated(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Release 0.1.0 kept the weights of the loss among the network's arguments."""
        arguments = dict(fields.get("arguments") or {})
        moved = {key: arguments.pop(key) for key in asdict(LossWeights()) if key in arguments}
        return fields | {"arguments": arguments, "loss": fields.get("loss", {}) | moved}
