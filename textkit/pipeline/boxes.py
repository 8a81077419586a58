"""Read the boxes that a caller gives."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from textkit import geometry
from textkit.errors import OptionError
from textkit.images import Array
from textkit.pipeline.candidate import Candidate, ReadLine, is_more_confident
from textkit.pipeline.ink import in_one_row, trimmed
from textkit.pipeline.linking import TextLine
from textkit.recognition.recognizer import Recognizer


def as_polygons(boxes: Iterable[Any]) -> list[Array]:
    """Each of x1, y1, x2, y2; a polygon's points, in pairs or flat; or a `Region` or a `Word`."""
    found = []
    for index, box in enumerate(boxes):
        try:
            points = np.array(getattr(box, "polygon", box), np.float32).reshape(-1, 2)
        except ValueError, TypeError:
            points = np.empty((0, 2), np.float32)
        if len(points) < 2 or not (np.abs(points) < 1e6).all():
            raise OptionError(
                f"boxes[{index}] is {box!r}; give [x1, y1, x2, y2] or a polygon's points"
            )
        if len(points) == 2 and (points[1] < points[0]).any():
            raise OptionError(
                f"boxes[{index}] is {box!r}; give [x1, y1, x2, y2], not a width and height"
            )
        if len(points) == 2:
            points = geometry.bounding_box(points)
        found.append(
            points if geometry.signed_area(points) >= 0 else geometry.from_top_left(points)
        )
    return found


def read_boxes(recognizer: Recognizer, image: Array, polygons: list[Array]) -> list[ReadLine]:
    """Each box as one word, whatever it holds."""
    crops, best = [_crop(image, polygon) for polygon in polygons], recognizer.decoder.best
    found = zip(polygons, crops, recognizer.predict_any_way(crops), strict=True)
    words = [
        Candidate(recognizer, *_turned(polygon, crop, seen.quarters), seen, best(seen))
        for polygon, crop, seen in found
    ]
    rows = {index: row for index, row in enumerate(map(in_one_row, crops)) if row is not None}
    for index, seen in zip(rows, recognizer.predict(list(rows.values())), strict=True):
        unrolled = Candidate(recognizer, polygons[index], rows[index], seen, best(seen))
        words[index] = (
            unrolled if is_more_confident([unrolled], [words[index]], 0) else words[index]
        )
    return [ReadLine(TextLine(word.polygon, 1), [word]) for word in words]


def _turned(polygon: Array, crop: Array, quarters: int) -> tuple[Array, Array]:
    """A box from its text's own top left, and its crop upright."""
    if not quarters:
        return polygon, crop
    upright = np.ascontiguousarray(np.rot90(crop, quarters))
    return geometry.turned(geometry.as_ribbon(polygon), quarters), upright


def _crop(image: Array, polygon: Array) -> Array:
    inside = polygon.clip(0, image.shape[1::-1]).astype(np.float32)
    if abs(geometry.signed_area(inside)) < 1:
        return np.zeros((1, 1, 3), np.uint8)
    return trimmed(geometry.straighten(image, inside, 256))
