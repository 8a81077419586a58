"""Decide which way up words are. A detector gives only the line that each lies on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textkit import geometry
from textkit.detection.detector import Detector
from textkit.images import Array
from textkit.pipeline.sighting import Sighting, sight, sight_in
from textkit.recognition.recognizer import Recognizer

_SURE = 0.4  # a level word that reads this well is not tried upside down
_UPRIGHT, _LEGIBLE = 3.0, 28  # nor, given this much evidence, is a crop under this height
_TURNED = 1.0  # the least evidence, as `_weight` counts it, that a whole picture is turned
_DISSENT = 0.45  # how much better a word must read, to face another way than its fellows


def find_upright(detector: Detector, recognizer: Recognizer, image: Array) -> list[Sighting]:
    """Find and read the words. A picture that proves to be turned is searched again upright."""
    found = _read_upright(detector, recognizer, image)
    headings = [
        round(np.angle(complex(*geometry.direction(w.polygon)), True) / 90) % 4 for w in found
    ]
    votes = np.bincount(np.array(headings, int), list(map(_weight, found)), 4)
    if not (quarters := int(votes.argmax())) or votes[quarters] < _TURNED:
        return found
    upright = np.ascontiguousarray(np.rot90(image, quarters))
    again = _read_upright(detector, recognizer, upright)
    if sum(map(_weight, again)) < 0.9 * votes.sum():
        return found
    # One corner after another of the picture is the upright one's top left.
    origin = geometry.rectangle(0, 0, *image.shape[1::-1])[quarters]
    turn = np.linalg.matrix_power(np.array([[0, 1], [-1, 0]], np.float32), quarters)
    return [replace(word, polygon=word.polygon @ turn + origin) for word in again]


def _read_upright(detector: Detector, recognizer: Recognizer, image: Array) -> list[Sighting]:
    """Read each outline the way up that it, and the words that lie as it does, read best."""
    polygons = _squared_with_the_rest([r.polygon for r in detector(image, candidates=True)])
    found = sight_in(recognizer, image, polygons)
    for steep in (False, True):
        members = [index for index, polygon in enumerate(polygons) if _is_steep(polygon) == steep]
        group = _settled(recognizer, [found[index] for index in members], steep)
        for index, sighting in zip(members, group, strict=True):
            found[index] = sighting
    return found


def _is_steep(polygon: Array) -> bool:
    return bool(abs(geometry.direction(polygon)[0]) < 0.64)


def _squared_with_the_rest(polygons: Sequence[Array]) -> list[Array]:
    """A letter or two show no line of their own, so in a sideways photo they follow the others."""
    sizes = [geometry.size(polygon) for polygon in polygons]
    long = [length > 1.6 * height for length, height in sizes]
    votes = [_is_steep(polygon) for polygon, is_long in zip(polygons, long, strict=True) if is_long]
    if not votes or 0.25 <= np.mean(votes) <= 0.75:
        return list(polygons)
    steep = np.mean(votes) > 0.5
    return [
        polygon
        if is_long or _is_steep(polygon) == steep
        else geometry.turned(polygon, 1 if steep else 3)
        for polygon, is_long in zip(polygons, long, strict=True)
    ]


def _settled(recognizer: Recognizer, group: list[Sighting], steep: bool) -> list[Sighting]:
    flipped: dict[int, Sighting] = {}

    def flip(indexes: list[int]) -> None:
        polygons = [geometry.turned(group[index].polygon, 2) for index in indexes]
        crops = [np.rot90(group[index].crop, 2) for index in indexes]
        flipped.update(zip(indexes, sight(recognizer, polygons, crops), strict=True))

    # Most doubtful words are small and blurred, and need no second reading among upright ones.
    least = _LEGIBLE if sum(map(_weight, group)) > _UPRIGHT else 0
    doubtful = (word.reading.confidence < _SURE and len(word.crop) >= least for word in group)
    flip([index for index, is_doubtful in enumerate(doubtful) if steep or is_doubtful])
    lead = 0 if steep else 1  # level words are far more often upright
    inverted = sum(map(_weight, flipped.values())) > sum(map(_weight, group)) + lead
    if inverted:
        flip([index for index in range(len(group)) if index not in flipped])
    chosen = []
    for index, word in enumerate(group):
        other = flipped.get(index, word)
        usual, unusual = (other, word) if inverted else (word, other)
        gain = unusual.reading.confidence - usual.reading.confidence
        chosen.append(unusual if gain > _DISSENT and len(unusual.reading.text) > 2 else usual)
    return chosen


def _weight(word: Sighting) -> float:
    """The evidence that a word is the right way up. A lone 6 or N gives none."""
    return word.reading.confidence**2 * max(len(word.reading.text) - 1, 0)
