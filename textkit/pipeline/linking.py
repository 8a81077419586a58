"""Link what the detector found into the lines that are read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textkit import geometry, polygons
from textkit.images import Array
from textkit.layout.chains import chains
from textkit.results import Region

_GAP = 0.9  # in heights: closer pieces are one line
_MIN_SIZE = 8  # pixels: what is smaller each way is a dot or dust, and no letter
_SHORT = 1.7  # in heights: a shorter outline shows no direction of its own


@dataclass(frozen=True)
class TextLine:
    """A ribbon to read along, and the detector's words on it."""

    polygon: Array
    score: float
    words: tuple[Region, ...] = ()

    @classmethod
    def of(cls, word: Region) -> TextLine:
        return cls(word.polygon, word.score, (word,))

    @property
    def is_word(self) -> bool:
        return len(self.words) == 1 and self.words[0].polygon is self.polygon

    def turned(self, quarters: int) -> TextLine:
        words = tuple(Region(geometry.turned(w.polygon, quarters), w.score) for w in self.words)
        polygon = words[0].polygon if self.is_word else geometry.turned(self.polygon, quarters)
        return replace(self, polygon=polygon, words=words)


def link(words: Sequence[Region], lines: Sequence[Region]) -> list[TextLine]:
    """Each line with its words. A word on no line is a line of its own."""
    shapes = (polygons.shapes([region.polygon for region in part]) for part in (words, lines))
    word, line, shared, area, line_area = polygons.overlaps(*shapes)
    members: list[list[Region]] = [[] for _ in lines]
    loose, absorbed = dict(enumerate(words)), set()
    for index in np.argsort(-shared, kind="stable").tolist():
        # Far smaller words stay apart: the line may be a whole page, seen from afar.
        is_alike = (
            geometry.size(words[word[index]].polygon)[1] > 0.25 * lines[line[index]].thickness
        )
        if shared[index] > 0.5 * area[index] and is_alike and word[index] in loose:
            members[line[index]].append(loose.pop(word[index]))
    for index in np.flatnonzero(shared > 0.5 * line_area).tolist():
        if not members[line[index]]:  # it is only a part of a word
            absorbed.add(line[index])
    pieces = [_fitted(lines[i], own) for i, own in enumerate(members) if i not in absorbed]
    pieces += map(TextLine.of, loose.values())
    pieces = align_short_boxes(
        [piece for piece in pieces if max(geometry.size(piece.polygon)) >= _MIN_SIZE]
    )
    return [
        _joined([pieces[i] for i in chain]) for chain in chains([p.polygon for p in pieces], _GAP)
    ]


def _fitted(line: Region, words: list[Region]) -> TextLine:
    """The words' own outlines are the more exact, where they account for the whole line."""
    length, height = geometry.size(line.polygon)
    if len(words) == 1:
        own_length, own_height = geometry.size(words[0].polygon)
        is_askew = (
            abs(geometry.direction(words[0].polygon) @ geometry.direction(line.polygon)) < 0.9
        )
        is_whole = own_length > length - 0.35 * height and own_height > 0.6 * height
        if is_whole and not (is_askew and length < _SHORT * height):
            return TextLine.of(words[0])
    forward, polygon = geometry.direction(line.polygon), line.polygon
    if words:
        ends = np.concatenate([word.polygon for word in words]) @ forward
        own = polygon @ forward
        left, right = max(own.min() - ends.min(), 0), max(ends.max() - own.max(), 0)
        polygon = geometry.padded(polygon, left / height, 0, right / height, 0)
    words = [_along(word, forward) for word in words]
    return TextLine(polygon, max([line.score, *(word.score for word in words)]), tuple(words))


def _along(word: Region, forward: Array) -> Region:
    is_back = geometry.direction(word.polygon) @ forward < -0.5
    return Region(geometry.turned(word.polygon, 2), word.score) if is_back else word


def _joined(pieces: list[TextLine]) -> TextLine:
    if len(pieces) == 1:
        return pieces[0]
    polygon = geometry.joined([piece.polygon for piece in pieces])
    words = tuple(word for piece in pieces for word in piece.words)
    return TextLine(polygon, max(piece.score for piece in pieces), words)


def is_steep(polygon: Array) -> bool:
    return bool(abs(geometry.direction(polygon)[0]) < 0.64)


def align_short_boxes(lines: Sequence[TextLine]) -> list[TextLine]:
    """A letter or two show no direction, so in a sideways photo they follow the rest."""
    sizes = (geometry.size(line.polygon) for line in lines)
    long = [length > _SHORT * height for length, height in sizes]
    votes = [is_steep(line.polygon) for line, is_long in zip(lines, long, strict=True) if is_long]
    if not votes or 0.25 <= np.mean(votes) <= 0.75:
        return list(lines)
    steep = np.mean(votes) > 0.5
    return [
        line if is_long or is_steep(line.polygon) == steep else line.turned(1 if steep else 3)
        for line, is_long in zip(lines, long, strict=True)
    ]
