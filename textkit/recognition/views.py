"""Other views of a crop, for a second look where the first reading is in doubt."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from textkit.images import Array

_SMALL = 32  # pixels


class View(NamedTuple):
    of: Callable[[Array], Array]
    stretch: float


def _fine(crop: Array) -> Array:
    """In a small crop, a whole pixel would be too coarse a step."""
    if len(crop) >= _SMALL:
        return crop
    return cv2.resize(crop, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)


def _negative(crop: Array) -> Array:
    return 255 - crop


def _tighter(share: float, crop: Array) -> Array:
    """Which shows dense letters larger, and cuts off an underline."""
    crop = _fine(crop)
    margin = round(share * len(crop))
    return crop[margin : len(crop) - margin]


def slanted(shear: float, crop: Array) -> Array:
    """Sheared about its middle row; above 0, as if to set italics upright."""
    crop = _fine(crop)
    height, width = crop.shape[:2]
    room = abs(shear) * height / 2
    matrix = np.array([[1, shear, (room - shear * height) / 2], [0, 1, 0]])
    size = width + round(room), height
    return cv2.warpAffine(crop, matrix, size, borderMode=cv2.BORDER_REPLICATE)


_TIGHTER = View(partial(_tighter, 0.09), 1)
# None moves a character far along the crop, so their positions hold for the crop itself.
VIEWS = (
    View(np.asarray, 0.82),
    _TIGHTER,
    View(_negative, 1.3),
    View(partial(slanted, 0.15), 1.1),
    View(partial(slanted, -0.15), 1.1),
)
# Square characters lack pixels above all.
SQUARE_VIEWS = _TIGHTER, View(partial(_tighter, 0.05), 1.3), View(partial(_tighter, 0.13), 1)
