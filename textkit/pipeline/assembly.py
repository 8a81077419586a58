"""From the lines that were read to a scene's tree: keep, constrain and lay out their words."""

import math
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise
from statistics import fmean

import numpy as np

from textkit import geometry
from textkit.charset import FOREIGN
from textkit.images import Array
from textkit.layout.blocks import arrange
from textkit.pipeline import direction
from textkit.pipeline.candidate import MIN_CONFIDENCE, Candidate, ReadLine, mean_confidence
from textkit.pipeline.request import Request
from textkit.recognition.recognizer import Recognizer
from textkit.results import Block, Char, Line, Reading, Unread, Word
from textkit.scripts import RIGHT_TO_LEFT, is_square

_LONG, _CLEAR = 15, 0.85  # a line of more characters, with this mean confidence, is surely text
_BACKED = 0.18  # the confidence that a word needs where others vouch for it:
_LIKELY_LINE = 0.5  # those of its line, by this mean confidence;
_CLEAR_PAGE, _SURELY_FOUND = 0.96, 0.95  # or its picture's, if the detector's score agrees
_SQUARE_WORD = 4  # characters
_RUN, _WIDE_GAP = 10, 0.7  # characters on each side, and heights
_SPACED = 3  # in heights, from middle to middle
_BESIDE_FOREIGN = 0.8  # a doubtful word in a line of another script is most likely of it too
_FOREIGN_SHARE = 0.2  # of such a line's characters; fewer are an emblem or a pictogram
_MIN_UNREAD_SCORE = 0.9  # the detector's score from which what cannot be read is reported


def assemble(
    lines: Sequence[ReadLine], recognizer: Recognizer, request: Request
) -> tuple[tuple[Block, ...], tuple[Unread, ...]]:
    is_boxed = request.whole or request.boxes is not None
    pieces, unread, lines = [], [], list(map(direction.in_logical_order, lines))
    is_page = not is_boxed and _is_clear(lines, _CLEAR_PAGE)
    for line, text in zip(
        lines, recognizer.in_alphabets([line.text for line in lines]), strict=True
    ):
        words, start, least = [], 0, _least_confidence(line, request, is_page)
        for candidate in line.words:
            stop = start + len(candidate.prediction.text or "")
            candidate, start = _spelt(candidate, text[start:stop]), stop + 1
            seen = reading = candidate.reading
            if request.constraints:
                reading = request.constraints.apply(
                    candidate.prediction, candidate.recognizer.decoder
                )
            # A constraint that mends a letter lowers the confidence; that is no reason to drop it.
            is_kept = max(seen.confidence, reading.confidence) >= least
            is_text = line.line.score >= _MIN_UNREAD_SCORE or seen.confidence >= MIN_CONFIDENCE
            if candidate.is_foreign or (is_text and not is_kept and (seen.text or not is_boxed)):
                reason = "script" if candidate.is_foreign else "unsure"
                unread.append(Unread(candidate.polygon.astype(float).round(1), reason))
            if is_boxed or (is_kept and reading.text):
                words.append(
                    _word(candidate, reading if is_kept else Reading("", reading.confidence))
                )
        pieces += _pieces(line.line.polygon, text, words) if words else []
    if is_boxed:
        return tuple(Block((Line(tuple(words)),)) for _, _, words in pieces), tuple(unread)
    texts = [piece[1] for piece in pieces]
    blocks = arrange(direction.for_layout([p[0] for p in pieces], texts), texts, request.layout)
    return tuple(
        Block(tuple(_line([word for i in row for word in pieces[i][2]]) for row in block))
        for block in blocks
    ), tuple(unread)


def _line(words: list[Word]) -> Line:
    """Square characters that were found one by one, as widely spaced ones are, make one word."""
    runs = [words[:1]]
    for before, word in pairwise(words):
        is_pair = len(before.text) == len(word.text) == 1 and is_square(before.text + word.text)
        if is_pair and math.dist(*(w.polygon.mean(0) for w in (before, word))) < _SPACED * max(
            geometry.size(geometry.as_ribbon(word.polygon))
        ):
            runs[-1].append(word)
        else:
            runs.append([word])
    return Line(tuple(run[0] if len(run) == 1 else _joined(Line(tuple(run))) for run in runs))


def _joined(run: Line) -> Word:
    chars = tuple(char for word in run.words for char in word.chars)
    return Word("".join(c.text for c in chars), run.confidence, run.polygon, False, chars)


def _pieces(ribbon: Array, text: str, words: list[Word]) -> list[tuple[Array, str, list[Word]]]:
    """A line, cut at each wide gap between runs of text: only the layout can tell a gutter."""
    if len(ribbon) > 4 or len(text) <= 2 * _RUN or len(words) < 2 or RIGHT_TO_LEFT.search(text):
        return [(ribbon, text, words)]
    (length, height), forward = geometry.size(ribbon), geometry.direction(ribbon)
    spans = [(word.polygon - ribbon[0]) @ forward for word in words]
    counts = np.cumsum([len(word.text) + 1 for word in words])
    gaps = [float(after.min() - before.max()) for before, after in pairwise(spans)]
    # Monospaced and justified text has wide spaces throughout, none of which is a gutter.
    usual = sorted(gaps)[(len(gaps) - 1) // 2] if len(gaps) > 2 else 0
    for index, (before, after) in enumerate(pairwise(spans), 1):
        is_between_runs = _RUN <= counts[index - 1] <= counts[-1] - _RUN
        if is_between_runs and gaps[index - 1] > max(_WIDE_GAP * height, 1.3 * usual):
            left = geometry.section(ribbon, 0, before.max() / length)
            right = geometry.section(ribbon, after.min() / length, 1)
            first, rest = (
                " ".join(w.text for w in part) for part in (words[:index], words[index:])
            )
            return [(left, first, words[:index]), *_pieces(right, rest, words[index:])]
    return [(ribbon, text, words)]


def _least_confidence(line: ReadLine, request: Request, is_page: bool) -> float:
    """By default clear text keeps its doubtful words, as a hole in it would mislead more."""
    if request.min_confidence is not None:
        return request.min_confidence
    if line.text.count(FOREIGN) > _FOREIGN_SHARE * len(line.text.replace(" ", "")):
        return _BESIDE_FOREIGN
    if _is_clear([line], _CLEAR):
        return 1e-9
    words = len(line.text) / len(line.words) / _SQUARE_WORD
    if words > 1 and is_square(line.text):  # what has no spaces is several words in one
        return float(MIN_CONFIDENCE**words)
    own = [word for word in line.words if not word.is_foreign]
    is_backed = len(own) > 1 and mean_confidence(own) > _LIKELY_LINE
    is_backed |= is_page and line.line.score > _SURELY_FOUND
    return _BACKED if is_backed else MIN_CONFIDENCE


def _is_clear(lines: Sequence[ReadLine], least: float) -> bool:
    probs = [c.confidence for line in lines for word in line.words for c in word.reading.chars]
    length = len(probs) * (3 if is_square("".join(line.text for line in lines)) else 1)
    return length > _LONG and fmean(probs) > least


def _spelt(candidate: Candidate, text: str) -> Candidate:
    """With the alphabet that the whole picture gives it."""
    if text == candidate.prediction.text:
        return candidate
    prediction = replace(candidate.prediction, text=text)
    return replace(
        candidate, prediction=prediction, reading=candidate.recognizer.decoder.best(prediction)
    )


def _word(candidate: Candidate, reading: Reading) -> Word:
    cuts, seen = candidate.cuts(), candidate.prediction.text or ""
    if len(reading.text) != len(seen):  # a constraint has left some characters out
        match = SequenceMatcher(None, seen.lower(), reading.text.lower()).find_longest_match()
        start = max(match.a - match.b, 0)
        ends = cuts[[min(start, len(seen)), min(start + len(reading.text), len(seen))]]
        cuts = np.linspace(ends[0], ends[1], len(reading.text) + 1)
    outlines = geometry.slices(geometry.as_ribbon(candidate.polygon), cuts).round(1)
    if candidate.order is not None:
        outlines = outlines[candidate.order] if len(outlines) == len(seen) else outlines[::-1]
    pairs = zip(reading.chars, outlines, strict=True)
    chars = tuple(Char(char.text, char.confidence, outline) for char, outline in pairs)
    polygon = candidate.polygon.astype(float).round(1)
    return Word(reading.text, reading.confidence, polygon, candidate.upscaled, chars)
