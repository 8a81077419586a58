"""What every recognition network has in common."""

from dataclasses import dataclass, field
from typing import Literal

from torch import Tensor

from textkit.runtime.network import Network


@dataclass(frozen=True)
class Heads:
    """What a network gives in training, from each head that it has."""

    frames: Tensor | None = None  # (B, N, classes) CTC logits
    steps: dict[str, Tensor] = field(default_factory=dict)  # (B, T, classes) logits, by branch
    attention: dict[str, Tensor] = field(default_factory=dict)  # (B, T, N), by branch
    mask: Tensor | None = None  # (B, 1, rows, columns) logits that a cell shows
    hidden: Tensor | None = None  # this (B,) character
    classes: Tensor | None = None  # where the logits are for a shortlist, its sorted classes


class RecognitionNetwork(Network):
    """`forward` maps (B, 3, H, W) RGB in 0..1 to a dict.

    "logits" is (B, steps, classes). "attention", where there is one, is (B, steps, rows, columns).
    "frames", beside attention, is a CTC head's (B, rows x columns, classes) logits.
    Class 0 ends the word where `decoding` is "eos", and is the blank where it is "ctc".
    """

    decoding: Literal["eos", "ctc"] = "eos"
    max_length: int = 25
    reads_lines = False  # whether "frames" reads any length, where "logits" is for short crops

    def training_heads(self, images: Tensor, targets: Tensor) -> Heads:
        """`targets` is (B, longest + 1) classes, padded with 0."""
        logits = self(images)["logits"]
        return Heads(logits) if self.decoding == "ctc" else Heads(steps={"characters": logits})
