"""Read letters that stand one under the other as a word, where they were found one by one."""

from collections.abc import Sequence
from dataclasses import replace

import shapely

from textkit import geometry, polygons
from textkit.images import Array
from textkit.layout.chains import chains
from textkit.pipeline.candidate import ReadLine, is_more_confident
from textkit.pipeline.lines import read_lines
from textkit.pipeline.linking import TextLine
from textkit.recognition.recognizer import Recognizer
from textkit.scripts import is_square

_FEWEST = 3
_GAP, _CLEAR = 1.2, 3  # in heights: between the letters; and beside them, where no row may run
_MARGIN = -0.4  # single letters are always sure, so the word need not be surer


def merge_stacks(recognizer: Recognizer, image: Array, lines: Sequence[ReadLine]) -> list[ReadLine]:
    others = shapely.STRtree(polygons.shapes([line.line.polygon for line in lines if line.text]))
    pieces = {}  # each line that may be a part of a stack, as a ribbon that runs downwards
    for index, line in enumerate(lines):
        ribbon = line.line.polygon
        if len(line.text) == 1:
            (strip,) = polygons.shapes([_widened(ribbon, _CLEAR, -0.3)])
            if len(others.query(strip, "intersects")) < 2:
                pieces[index] = geometry.turned(_widened(ribbon, 0.45, 0), 1)
        elif line.text.isupper() and " " not in line.text and geometry.direction(ribbon)[1] > 0.9:
            pieces[index] = ribbon
    found, indexes = dict(enumerate(lines)), list(pieces)
    for chain in chains(list(pieces.values()), _GAP):
        members = [indexes[place] for place in chain]
        text = "".join(lines[index].text for index in members)
        is_capitals = len(text) >= _FEWEST and sum(map(str.isupper, text)) > len(text) / 2
        if len(chain) < 2 or not (is_capitals or is_square(text)):
            continue
        column = TextLine(
            geometry.joined([pieces[i] for i in members]), lines[members[0]].line.score
        )
        letters = [lines[index].words[0] for index in members]
        if is_capitals:
            (stack,) = read_lines(recognizer, image, [column])
        else:  # such characters read best upright, as they have been
            turned = (replace(w, polygon=geometry.turned(w.polygon, 1)) for w in letters)
            stack = ReadLine(column, list(turned))
        if is_more_confident(stack.words, letters, _MARGIN):
            found = {index: line for index, line in found.items() if index not in members}
            found[members[0]] = stack
    return list(found.values())


def _widened(ribbon: Array, reach: float, taller: float) -> Array:
    """A letter's outline, to `reach` heights on each side of its middle."""
    length, height = geometry.size(quad := geometry.frame(ribbon, geometry.direction(ribbon)))
    side = reach - length / max(height, 1) / 2
    return geometry.padded(quad, side, taller, side, taller)
