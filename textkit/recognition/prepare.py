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
    """A crop is stretched to `height` and to one of `widths`, so short words cost less.

    With `stretch`, a line keeps that share of its own width, however long it is.
    """

    height: int
    widths: Sequence[int]
    stretch: float = 0.0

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
