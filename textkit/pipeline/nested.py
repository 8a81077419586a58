"""Drop what is only a part of a large letter: from close up, the hole in a B reads as a D."""

from textkit import polygons
from textkit.pipeline.sighting import Sighting

_SURE = 0.5  # the confidence of a word that accounts for the ink inside its outline
_INSIDE = 0.8  # the share of a part that lies in that outline


def without_letter_parts(words: list[Sighting]) -> list[Sighting]:
    short = [index for index, word in enumerate(words) if len(word.reading.text) <= 2]
    sure = [word for word in words if word.reading.confidence > _SURE]
    if not short or not sure:
        return words
    inner, _, shared, inner_area, outer_area = polygons.overlaps(
        polygons.shapes([words[index].polygon for index in short]),
        polygons.shapes([word.polygon for word in sure]),
    )
    is_part = (shared > _INSIDE * inner_area) & (outer_area > 4 * inner_area)
    parts = {short[index] for index in inner[is_part]}
    return [word for index, word in enumerate(words) if index not in parts]
