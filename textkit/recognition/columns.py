"""Turn a column of square characters, which is cut out on its side, into a row of upright ones."""

import cv2
import numpy as np

from textkit.images import Array

_SLACK = 0.2  # in heights: how far an edge may be from where even spacing puts it


def as_row(crop: Array, count: int) -> Array:
    """`count` characters follow each other to the right, with their tops to the left."""
    height, width = crop.shape[:2]
    # Between characters, little changes across the column.
    detail = np.abs(np.diff(crop.astype(np.float32), axis=0)).sum((0, 2))
    detail = cv2.blur(detail[None], (max(1, height // 12), 1))[0]
    inked = np.flatnonzero(detail > 0.75 * detail.min() + 0.25 * np.median(detail))
    start, stop = (inked[0], inked[-1] + 1) if inked.size else (0, width)
    side = min((stop - start) / count, 0.9 * height)
    middles = np.linspace(start + side / 2, stop - side / 2, count)
    half = min(np.diff(middles).min(initial=height), 1.05 * height) / 2

    def edge(near: float) -> int:
        tried = np.arange(near - _SLACK * height, near + _SLACK * height + 1).clip(0, width - 1)
        cost = detail[tried.astype(int)] + detail.mean() * np.abs(tried - near) / height
        return int(tried[cost.argmin()])

    edges = [(edge(middle - half), edge(middle + half)) for middle in middles]
    cells = (np.rot90(crop[:, left : max(right, left) + 1], -1) for left, right in edges)
    return np.hstack([cv2.resize(np.ascontiguousarray(cell), (height, height)) for cell in cells])
