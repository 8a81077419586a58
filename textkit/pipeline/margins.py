"""Read a doubtful word again with more room, as its outline may have clipped a letter."""

from textkit import geometry
from textkit.images import Array
from textkit.pipeline.sighting import Sighting, sight
from textkit.recognition.recognizer import Recognizer
from textkit.results import Region

_DOUBTFUL = 0.02, 0.6
_LEGIBLE = 24  # the doubt about a lower crop is mostly blur, and such crops are many
_ROOM = 0.3, 0.1, 0.3, 0.1  # left, top, right and bottom, as shares of the height
_GAIN = 0.1  # how much surer the new reading must be


def with_more_room(recognizer: Recognizer, image: Array, words: list[Sighting]) -> list[Sighting]:
    least, most = _DOUBTFUL
    doubtful = [
        index
        for index, word in enumerate(words)
        if least < word.reading.confidence < most and len(word.crop) >= _LEGIBLE
    ]
    outlines = [words[index].polygon for index in doubtful]
    crops = [Region(geometry.padded(outline, *_ROOM), 1).crop(image) for outline in outlines]
    found = list(words)
    for index, again in zip(doubtful, sight(recognizer, outlines, crops), strict=True):
        if again.reading.confidence > words[index].reading.confidence + _GAIN:
            found[index] = again
    return found
