"""What every recognition network has in common."""

from typing import Literal

from torch import Tensor

from textkit.recognition.loss import CASED, Caseless, character_loss, ctc_loss
from textkit.runtime.network import Network


class RecognitionNetwork(Network):
    """`forward` maps (B, 3, H, W) RGB in 0..1 to a dict.

    "logits" is (B, steps, classes). "attention", where there is one, is (B, steps, rows, columns).
    "frames", beside attention, is a CTC head's (B, rows x columns, classes) second opinion.
    Class 0 ends the word where `decoding` is "eos", and is the blank where it is "ctc".
    """

    decoding: Literal["eos", "ctc"] = "eos"
    max_length: int = 25
    reads_lines = False  # whether "frames" reads any length, where "logits" is for short crops

    def losses(
        self, images: Tensor, targets: Tensor, caseless: Caseless = CASED
    ) -> dict[str, Tensor]:
        """The weighted parts of the loss. `targets` is (B, longest + 1) classes, padded with 0."""
        logits = caseless(self(images)["logits"])
        if self.decoding == "ctc":
            return {"ctc": ctc_loss(logits, targets)}
        return {"characters": character_loss(logits, targets)}
