"""Lay out a caller's crop as the recogniser knows it best, where its ground is of one colour."""

import cv2
import numpy as np

from textkit.images import Array

_INK = 24  # the most levels by which bare ground strays from the border's colour
_MARGIN = 0.15  # what is left round the ink, as a share of its height
_LOWEST = 7  # the pixels that a row of text needs


def trimmed(crop: Array) -> Array:
    """Cut off wide bare margins, as of a form's field."""
    x, y, width, height = cv2.boundingRect(_ink(crop).view(np.uint8))
    if height < _LOWEST or (height > 0.6 * len(crop) and width + 2 * height > crop.shape[1]):
        return crop
    margin = round(_MARGIN * height) + 1
    return crop[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]


def in_one_row(crop: Array) -> Array | None:
    """The crop's rows of text side by side, if it has several with bare ground between."""
    ink = _ink(crop)
    bands = np.flatnonzero(np.diff(ink.any(1), prepend=False, append=False)).reshape(-1, 2)
    heights = bands[:, 1] - bands[:, 0]
    # A lower band holds only dots or accents, and goes with the row under it.
    stops = bands[heights >= max(0.5 * heights.max(initial=0), _LOWEST), 1]
    if len(stops) < 2:
        return None
    rows = []
    for band, part in zip(np.split(ink, stops[:-1]), np.split(crop, stops[:-1]), strict=True):
        x, y, width, height = cv2.boundingRect(band.view(np.uint8))
        rows.append(part[y : y + height, x : x + width])
    height, background = max(map(len, rows)), _background(crop).tolist()
    margin, side = round(_MARGIN * height), round(0.3 * height)
    return np.hstack(
        [
            cv2.copyMakeBorder(
                row,
                margin,
                margin + height - len(row),
                side,
                side,
                cv2.BORDER_CONSTANT,
                value=background,
            )
            for row in rows
        ]
    )


def _background(crop: Array) -> Array:
    return np.asarray(np.median(np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), 0))


def _ink(crop: Array) -> Array:
    contrast = np.abs(crop - _background(crop)).max(2)
    return np.asarray(contrast > min(_INK, 0.2 * contrast.max()))
