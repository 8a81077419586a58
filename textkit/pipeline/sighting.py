"""A word on its way through the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

from textkit.images import Array
from textkit.recognition.decode import Evidence
from textkit.recognition.recognizer import Recognizer
from textkit.results import Reading, Region


@dataclass(frozen=True)
class Sighting:
    polygon: Array
    crop: Array
    evidence: Evidence
    reading: Reading  # with no constraints
    sharp: Array | None = None  # where super-resolution was tried,
    guidance: Array | None = None
    upscaled: bool = False  # and whether its reading was kept


def sight(
    recognizer: Recognizer, polygons: Sequence[Array], crops: Sequence[Array]
) -> list[Sighting]:
    return [
        Sighting(polygon, crop, evidence, recognizer.decoder.best(evidence))
        for polygon, crop, evidence in zip(polygons, crops, recognizer.examine(crops), strict=True)
    ]


def sight_in(recognizer: Recognizer, image: Array, polygons: Sequence[Array]) -> list[Sighting]:
    """Cut each outline out of a picture, and read it."""
    return sight(recognizer, polygons, [Region(polygon, 1).crop(image) for polygon in polygons])
