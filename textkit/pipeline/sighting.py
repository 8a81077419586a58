"""A word on its way through the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

from textkit.images import Array
from textkit.recognition.decode import Evidence
from textkit.recognition.recognizer import Recognizer
from textkit.results import Reading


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
