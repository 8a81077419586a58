"""Size crops for a recogniser, the same way in training and in reading."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textkit import geometry
from textkit.images import Array


def aspect(crop: Array) -> float:
    return float(crop.shape[1] / crop.shape[0])


@dataclass(frozen=True)
class Sizing:
    """A crop is stretched to `height` and to one of `widths`, so short words cost less."""

    height: int
    widths: Sequence[int]

    def width_for(self, ratio: float) -> int:
        # Squat crops get more than their share: they hold curved words, or two rows.
        ideal = self.height * (1.125 + 0.625 * ratio)
        return min(self.widths, key=lambda width: abs(width - ideal))

    def stack(self, crops: Sequence[Array], width: int) -> Array:
        return np.stack([geometry.resize(crop, width, self.height) for crop in crops])
