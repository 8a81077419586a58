"""Other views of a crop, for a second look where the first reading is in doubt."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2

from textkit.images import Array

_SMALL = 32  # pixels


class View(NamedTuple):
    of: Callable[[Array], Array]
    stretch: float


def _negative(crop: Array) -> Array:
    return 255 - crop


def _tighter(share: float, crop: Array) -> Array:
    """Which shows dense letters larger, and cuts off an underline."""
    if len(crop) < _SMALL:  # a whole pixel would be too coarse a step
        crop = cv2.resize(crop, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    margin = round(share * len(crop))
    return crop[margin : len(crop) - margin]


def _looser(crop: Array) -> Array:
    margin = len(crop) // 10
    return cv2.copyMakeBorder(crop, margin, margin, 0, 0, cv2.BORDER_REPLICATE)


# None moves a character along the crop, so their positions hold for the crop itself.
VIEWS = View(partial(_tighter, 0.09), 1), View(_negative, 1.3), View(_looser, 1.15)
# Square characters lack pixels above all.
SQUARE_VIEWS = VIEWS[0], View(partial(_tighter, 0.05), 1.3), View(partial(_tighter, 0.13), 1)
