"""Size crops for a recogniser, the same way in training and in reading."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textkit import geometry
from textkit.images import Array

WORD_WIDTH = 256  # VSNet's two branches read a crop up to this wide, and its CTC head any crop


def aspect(crop: Array) -> float:
    return float(crop.shape[1] / crop.shape[0])


@dataclass(frozen=True)
class Sizing:
    """A crop is resized to one height and one of a few widths, so that short words cost less."""

    height: int = 32
    """In pixels."""
    widths: tuple[int, ...] = (64, 80, 96, 112, 128, 160, 192, 224, 256)
    """In pixels."""
    stretch: float = 0.0
    """A longer line keeps this share of its own width. Set for a network that reads lines."""

    def ideal_width(self, ratio: float) -> float:
        # Squat crops get more than their share: they hold curved words, or two rows.
        return self.height * max(1.125 + 0.625 * ratio, self.stretch * ratio)

    def nearest_width(self, ideal: float) -> int:
        if self.stretch and ideal > max(self.widths):
            return 32 * round(ideal / 32)
        return min(self.widths, key=lambda width: abs(width - ideal))

    def width_for(self, ratio: float) -> int:
        return self.nearest_width(self.ideal_width(ratio))

    def stack(self, crops: Sequence[Array], width: int) -> Array:
        return np.stack([geometry.resize(crop, width, self.height) for crop in crops])
