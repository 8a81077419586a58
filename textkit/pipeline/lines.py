"""Straighten lines, read each once, and split it into words."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from textkit import geometry
from textkit.charset import FOREIGN
from textkit.images import Array
from textkit.pipeline.candidate import Candidate, ReadLine
from textkit.pipeline.linking import TextLine
from textkit.recognition.decode import Prediction
from textkit.recognition.recognizer import Recognizer

LINE_MARGINS = (0.3, 0.07, 0.3, 0.11)  # in heights; the ends may hold a mark that was not found
WORD_MARGINS = (0.2, 0.06, 0.2, 0.06)
# Square characters have no ascenders or descenders to leave room for, and need the pixels.
_SQUARE_MARGINS = (1, 0.3, 1, 0.3)  # as shares of those
_HIGHEST = 96  # pixels, for a crop
_STEEP = 0.77  # the sine of a line that runs downwards
_HALF_LETTER = 0.4  # in heights, at most
_SECOND_ROW = 0.3  # as a share of the line
_SAME_WORD = 0.65  # the IoU, along the line, from which a word takes the detector's outline


def read_lines(
    recognizer: Recognizer, image: Array, lines: Sequence[TextLine], contexts: Sequence[str] = ()
) -> list[ReadLine]:
    margins = [WORD_MARGINS if line.is_word else LINE_MARGINS for line in lines]
    if recognizer.is_square:
        margins = [tuple(np.multiply(own, _SQUARE_MARGINS).tolist()) for own in margins]
    crops = [cut_out(image, line.polygon, own) for line, own in zip(lines, margins, strict=True)]
    downwards = [i for i, line in enumerate(lines) if geometry.direction(line.polygon)[1] > _STEEP]
    found = zip(lines, crops, recognizer.predict(crops, contexts, downwards), margins, strict=True)
    return [
        ReadLine(line, _split(recognizer, line, crop, prediction, margin[0]))
        for line, crop, prediction, margin in found
    ]


def cut_out(image: Array, polygon: Array, margins: Sequence[float]) -> Array:
    return geometry.straighten(image, geometry.padded(polygon, *margins), _HIGHEST)


def _split(
    recognizer: Recognizer, line: TextLine, crop: Array, prediction: Prediction, margin: float
) -> list[Candidate]:
    decoder = recognizer.decoder
    spans, (length, height) = decoder.spans(prediction), geometry.size(line.polygon)
    if len(spans) < 2:
        reading = decoder.best(prediction)
        return [Candidate(recognizer, line.polygon, crop, prediction, reading, line.words)]
    # A first character may come a little late. Only on a second row do places go far back.
    positions = np.minimum.accumulate(prediction.positions[::-1])[::-1]
    if (prediction.positions - positions).max() > _SECOND_ROW:
        positions = np.linspace(0.05, 0.95, len(positions))
    unit = height / max(length, 1)  # a height, as a share of the line
    scale = 1 + 2 * margin * unit
    taper = _taper(line.polygon)
    positions = _foreshortened(positions, taper) * scale - margin * unit
    # CTC gives a crop's first character at once, wherever it stands.
    positions[0] = max(positions[0], min(positions[1] / 2, _HALF_LETTER * unit))
    extents = _extents(positions, spans, decoder.text(prediction), _HALF_LETTER * unit)
    overlaps, ious = _overlaps(extents, line)
    words = []
    for (start, stop), (left, right), touched, iou in zip(
        spans, extents.tolist(), overlaps, ious, strict=True
    ):
        regions = tuple(line.words[index] for index in np.flatnonzero(touched))
        if iou.max(initial=0) > _SAME_WORD:
            polygon = line.words[iou.argmax()].polygon
        else:
            polygon = geometry.section(line.polygon, left, right)
        part = prediction.part(start, stop)
        part = replace(part, positions=((positions[start:stop] - left) / (right - left)).clip(0, 1))
        first, last = (
            _foreshortened((x + margin * unit) / scale, 1 / taper) * crop.shape[1]
            for x in (left, right)
        )
        own = crop[:, max(int(first) - 1, 0) : int(last) + 2]
        if part.attention is not None:
            columns = part.attention.shape[2] / crop.shape[1]
            seen = part.attention[..., int(first * columns) : int(last * columns) + 1]
            part = replace(part, attention=seen)
        words.append(Candidate(recognizer, polygon, own, part, decoder.best(part), regions))
    return words


def _taper(ribbon: Array) -> float:
    """The height of a quadrilateral's start over that of its end. It is cut out in perspective."""
    if len(ribbon) > 4:
        return 1
    return max(math.dist(ribbon[0], ribbon[3]), 1) / max(math.dist(ribbon[1], ribbon[2]), 1)


def _foreshortened(positions: Any, taper: float) -> Any:
    """Shares of a crop's width as shares of its line's length."""
    return positions * taper / (positions * taper + 1 - positions)


def _extents(positions: Array, spans: list[tuple[int, int]], text: str, half: float) -> Array:
    """(words, 2): the fractions of the line's length at which each word starts and stops."""
    starts, stops = np.array(spans).T
    between = np.concatenate([[0], (positions[:-1] + positions[1:]) / 2, [1]])
    reach = np.array([1 if text[start] == FOREIGN else half for start in starts])
    left = np.maximum(between[starts], positions[starts] - reach)
    right = np.minimum(between[stops], positions[stops - 1] + reach)
    left[0], right[-1] = 0, 1
    left = left.clip(0, 1 - half / 2)
    return np.stack([left, np.maximum(right.clip(0, 1), left + half / 2)], 1)


def _overlaps(extents: Array, line: TextLine) -> tuple[Array, Array]:
    """(words, regions): whether each word that was read lies on each that was found; their IoU."""
    if not line.words:
        return np.zeros((len(extents), 0), bool), np.zeros((len(extents), 0))
    ribbons = [word.polygon for word in line.words]
    ends = np.array([(r[0] + r[-1], r[len(r) // 2 - 1] + r[len(r) // 2]) for r in ribbons]) / 2
    centre = shapely.linestrings(np.mean(geometry.edges(line.polygon), axis=0))
    starts, stops = shapely.line_locate_point(centre, shapely.points(ends), normalized=True).T
    left, right = extents.T[..., None]
    shared = np.minimum(right, stops) - np.maximum(left, starts)
    lengths = right - left, np.abs(stops - starts)
    return shared > 0.3 * np.minimum(*lengths), shared / (sum(lengths) - shared)
