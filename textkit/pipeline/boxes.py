"""Read the boxes that a caller gives."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from textkit import geometry
from textkit.errors import OptionError
from textkit.images import Array
from textkit.pipeline.ink import in_one_row, trimmed
from textkit.pipeline.sighting import Sighting, sight
from textkit.recognition.recognizer import Recognizer


def as_polygons(boxes: Iterable[Any]) -> list[Array]:
    """Each of x1, y1, x2, y2; a polygon's points, in pairs or flat; or a `Region` or a `Word`."""
    found = []
    for index, box in enumerate(boxes):
        try:
            points = np.array(getattr(box, "polygon", box), np.float32).reshape(-1, 2)
        except (ValueError, TypeError):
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


def read_boxes(recognizer: Recognizer, image: Array, polygons: list[Array]) -> list[Sighting]:
    crops = [_crop(image, polygon) for polygon in polygons]
    found = recognizer.examine_any_way(crops)
    words = [
        Sighting(polygon, crop, evidence, recognizer.decoder.best(evidence))
        for polygon, crop, evidence in zip(polygons, crops, found, strict=True)
    ]
    rows = {index: row for index, row in enumerate(map(in_one_row, crops)) if row is not None}
    unrolled = sight(recognizer, [polygons[index] for index in rows], list(rows.values()))
    for index, word in zip(rows, unrolled, strict=True):
        words[index] = max(words[index], word, key=lambda option: option.reading.confidence)
    return words


def _crop(image: Array, polygon: Array) -> Array:
    inside = polygon.clip(0, image.shape[1::-1]).astype(np.float32)
    if abs(geometry.signed_area(inside)) < 1:
        return np.zeros((1, 1, 3), np.uint8)
    return trimmed(geometry.straighten(image, inside, 256))
