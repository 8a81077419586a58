"""Other views of a word's crop, for a second look where the first reading is in doubt."""

from collections.abc import Callable
from typing import NamedTuple

import cv2

from textkit.images import Array


class View(NamedTuple):
    of: Callable[[Array], Array]
    stretch: float


def _negative(crop: Array) -> Array:
    return 255 - crop


def _tighter(crop: Array) -> Array:
    margin = len(crop) // 12
    return crop[margin : len(crop) - margin]


def _looser(crop: Array) -> Array:
    margin = len(crop) // 10
    return cv2.copyMakeBorder(crop, margin, margin, 0, 0, cv2.BORDER_REPLICATE)


# None moves a character along the crop, so their positions hold for the crop itself.
VIEWS = View(_negative, 1.3), View(_tighter, 1.15), View(_looser, 1.15)
