"""Read a word again with more room, as its outline may have clipped a letter or a minus sign."""

from collections.abc import Iterable
from dataclasses import replace

from textkit import geometry, polygons
from textkit.images import Array
from textkit.pipeline.sighting import Sighting, sight
from textkit.recognition.recognizer import Recognizer
from textkit.results import Region

_DOUBTFUL = 0.02, 0.6
_LEGIBLE = 24  # the doubt about a lower crop is mostly blur, and such crops are many
_ROOM = 0.3, 0.1, 0.3, 0.1  # left, top, right and bottom, as shares of the height
_GAIN = 0.1  # how much surer the new reading must be
_SIGN_ROOM = 0.8, 0, 0, 0
_SIGN_WIDTH = 0.5, 0, 0, 0
_SIGNS = frozenset("-+$€£¥")


def with_more_room(recognizer: Recognizer, image: Array, words: list[Sighting]) -> list[Sighting]:
    found, (least, most) = list(words), _DOUBTFUL
    doubtful = {
        index: word
        for index, word in enumerate(found)
        if least < word.reading.confidence < most and len(word.crop) >= _LEGIBLE
    }
    for index, again in _read_again(recognizer, image, doubtful, _ROOM):
        if again.reading.confidence > found[index].reading.confidence + _GAIN:
            found[index] = again
    return _with_signs(recognizer, image, found)


def _with_signs(recognizer: Recognizer, image: Array, words: list[Sighting]) -> list[Sighting]:
    found, signed = list(words), []
    numbers = {
        index: word
        for index, word in enumerate(found)
        if word.reading.text[:1].isdigit() and word.reading.confidence > 0.3
    }
    for index, again in _read_again(recognizer, image, numbers, _SIGN_ROOM):
        old, new = found[index].reading, again.reading
        is_signed = new.text[1:] == old.text and new.text[0] in _SIGNS
        if is_signed and new.confidence > 0.6 * old.confidence:
            found[index] = replace(again, polygon=geometry.padded(again.polygon, *_SIGN_WIDTH))
            signed.append(found[index].polygon)
    # The sign may also have been found as a word of its own.
    signs = [index for index, word in enumerate(found) if word.reading.text in _SIGNS]
    shapes = polygons.shapes([found[index].polygon for index in signs]), polygons.shapes(signed)
    taken = {signs[index] for index in polygons.overlaps(*shapes)[0]}
    return [word for index, word in enumerate(found) if index not in taken]


def _read_again(
    recognizer: Recognizer, image: Array, words: dict[int, Sighting], room: tuple[float, ...]
) -> Iterable[tuple[int, Sighting]]:
    outlines = [word.polygon for word in words.values()]
    crops = [Region(geometry.padded(outline, *room), 1).crop(image) for outline in outlines]
    return zip(words, sight(recognizer, outlines, crops), strict=True)
