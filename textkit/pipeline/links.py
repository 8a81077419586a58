"""Read a web or mail address whole. The detector cuts one at its marks, and clips its letters."""

import re
from itertools import pairwise

import numpy as np

from textkit import geometry, polygons
from textkit.images import Array
from textkit.pipeline.order import lines_of
from textkit.pipeline.sighting import Sighting, sight_in
from textkit.recognition.recognizer import Recognizer

_LINK = re.compile(r"^https?|www\.|\.(com|org|net)\b|\w@\w|/[a-z]{3,}/|[?&]\w+=", re.IGNORECASE)
_MARKS = frozenset("-./:_@=&?#%+~'")
_NEAR = 0.4  # how far from a gap its mark may be placed, as a share of the height
_LEGIBLE = 0.85  # the mean chance of a character in an address that is kept


def with_whole_links(recognizer: Recognizer, image: Array, words: list[Sighting]) -> list[Sighting]:
    straight = [word for word in words if len(word.polygon) == 4]
    if not (seeds := [word for word in straight if _LINK.search(word.reading.text)]):
        return words
    # A piece such as "www" may have been taken to be upside down.
    forward = geometry.direction(seeds[0].polygon)
    outlines = [
        geometry.turned(word.polygon, 2 if geometry.direction(word.polygon) @ forward < -0.7 else 0)
        for word in straight
    ]

    def read(run: list[int]) -> Sighting:
        return sight_in(recognizer, image, [_covering([outlines[index] for index in run])])[0]

    def is_link(run: list[int]) -> bool:
        return any(_LINK.search(straight[index].reading.text) for index in run)

    links = []
    for line in filter(is_link, lines_of(outlines)):
        row = read(line)
        cuts = _breaks(recognizer, row, [outlines[index] for index in line])
        runs = [line[start:stop] for start, stop in pairwise([0, *cuts, len(line)])]
        for run in filter(is_link, runs):
            whole = read(run) if cuts else row
            if _improves(whole, [straight[index] for index in run]):
                links.append(whole)
    shapes = (polygons.shapes([word.polygon for word in part]) for part in (words, links))
    piece, _, shared, area, _ = polygons.overlaps(*shapes)
    covered = set(piece[shared > 0.6 * area].tolist())
    return [word for index, word in enumerate(words) if index not in covered] + links


def _covering(outlines: list[Array]) -> Array:
    """The rectangle along a row of pieces that is as high as they are together."""
    corners = np.concatenate(outlines)
    middles = np.concatenate([np.mean(geometry.edges(outline), axis=0) for outline in outlines])
    x, y = np.linalg.svd(middles - middles.mean(0))[2][0]
    axes = np.array([[x, y], [-y, x]]) * np.sign((middles[-1] - middles[0]) @ (x, y))
    level = corners @ axes.T
    return np.asarray(geometry.rectangle(*level.min(0), *level.max(0)) @ axes, np.float32)


def _breaks(recognizer: Recognizer, line: Sighting, outlines: list[Array]) -> list[int]:
    """The pieces that begin a new word: in the gap before them is a space, or no mark."""
    seen = geometry.padded(line.polygon, *geometry.CROP_MARGINS)
    (length, height), forward = geometry.size(seen), geometry.direction(seen)
    text = np.array(list(recognizer.decoder.charset.decode(line.evidence.classes)), str)
    places, cuts = line.evidence.places * length, []
    for index, (left, right) in enumerate(pairwise(outlines), 1):
        start, stop = sorted((np.stack([left[1:3], right[[0, 3]]]).mean(1) - seen[0]) @ forward)
        near = set(text[(places > start - _NEAR * height) & (places < stop + _NEAR * height)])
        if " " in near or not near & _MARKS:
            cuts.append(index)
    return cuts


def _improves(whole: Sighting, pieces: list[Sighting]) -> bool:
    if len(pieces) == 1:
        return whole.reading.confidence > pieces[0].reading.confidence
    chances = [char.confidence for char in whole.reading.chars]
    return bool(chances) and float(np.mean(chances)) > _LEGIBLE
