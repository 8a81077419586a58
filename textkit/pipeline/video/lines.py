"""From the words that were followed to lines of text, each given once."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from textkit import geometry
from textkit.images import Array
from textkit.layout.blocks import arrange
from textkit.pipeline.assembly import assemble
from textkit.pipeline.candidate import Candidate, ReadLine
from textkit.pipeline.linking import TextLine
from textkit.pipeline.request import Request
from textkit.pipeline.video.words import WordTrack
from textkit.recognition.recognizer import Recognizer
from textkit.results import Track

_LINKED = 0.3  # the share of their readings in which two words must be neighbours
_LONGEST = 30  # words: a ticker never ends, so it is given in pieces
_MOMENT = 0.09  # seconds: words that share less were not on screen together
_SAME_CUE = 0.25  # words that end within this of each other do so together
_NO_CROP = np.zeros((0, 0, 3), np.uint8)


def finished_lines(
    over: Sequence[WordTrack], recognizer: Recognizer, request: Request
) -> list[Track]:
    """The lines that end with these words, in order of their end and then of reading."""
    tracks, done = list[Track](), set()
    for word in over:
        if word not in done:
            done.update(group := _connected(word))
            found = (_track(*part, recognizer, request) for part in _ended(group))
            tracks += filter(None, found)
    blocks = arrange([t.polygon for t in tracks], [t.text for t in tracks], request.layout)
    in_order = [tracks[index] for block in blocks for row in block for index in row]
    return sorted(in_order, key=lambda track: track.end)


def _connected(word: WordTrack) -> list[WordTrack]:
    group = [word]
    for member in group:
        group += [other for other in _neighbours(member) if other not in group]
    return group


def _neighbours(word: WordTrack) -> list[WordTrack]:
    links = word.links.items()
    return [other for other, link in links if link.votes >= _LINKED * min(word.reads, other.reads)]


def _ended(group: list[WordTrack]) -> Iterator[tuple[list[WordTrack], float]]:
    """Each line that is complete, and its end.

    A line ends when one of its words goes, as "Tea 4.99" does when the price changes. The words
    that stay begin the next line. One that only leaves the picture waits for the rest.
    """
    left = list(group)
    for word in sorted((word for word in group if word.is_over), key=lambda word: word.end):
        if word not in left or not word.is_solid or word.has_left or not _lasts(word):
            continue
        line = [other for other in left if other.start < word.end - _MOMENT or other is word]
        if len(line) == len(left) and all(other.is_over for other in left):
            break
        end = max(w.end for w in line if (w.is_lost or w.is_over) and w.end < word.end + _SAME_CUE)
        yield line, end
        for other in line:
            other.reported_until = end if other.is_solid else other.reported_until
            other.start = max(other.start, end)
            if other.is_over and not _lasts(other):
                left.remove(other)
    waiting = [word for word in left if word.is_over]
    if waiting and (len(waiting) == len(left) or len(waiting) >= _LONGEST):
        yield (
            waiting,
            max(word.end for word in [word for word in waiting if word.is_solid] or waiting),
        )
        left = [word for word in left if not word.is_over]
    for word in set(group) - set(left):
        for other in word.links:
            del other.links[word]
        word.links = {}


def _lasts(word: WordTrack) -> bool:
    return word.end > word.start + _MOMENT * (word.reported_until is not None)


def _track(
    words: list[WordTrack], end: float, recognizer: Recognizer, request: Request
) -> Track | None:
    words = [word for word in words if word.is_supported and _lasts(word)]
    if not (new := [word for word in words if not word.is_reported]):
        return None
    is_default = request.min_confidence is None
    if (is_default or len(new) < len(words)) and not any(word.is_solid for word in new):
        return None
    clear = [word for word in new if word.is_solid] or new
    start = min(word.start if word.reported_until is None else word.came_back for word in clear)
    clarity = Counter[float]()
    for word in words:
        clarity.update(
            {t: 1 + confidence for t, confidence in word.clarity.items() if start <= t < end}
        )
    time = max(clarity, key=clarity.__getitem__, default=start)
    outlines = _outlines(words, time)
    forward = geometry.heading([geometry.as_ribbon(outline) for outline in outlines.values()])
    words.sort(key=lambda word: float(outlines[word].mean(0) @ forward))
    candidates = [_candidate(word, outlines[word]) for word in words]
    ribbon = geometry.joined([geometry.as_ribbon(outlines[word]) for word in words])
    blocks, _ = assemble([ReadLine(TextLine(ribbon, 0), candidates)], recognizer, request)
    kept = tuple(word for block in blocks for word in block.words if word.text)
    if not kept:
        return None
    shown = {word.polygon.tobytes() for word in kept}
    words = [w for w in words if outlines[w].astype(float).round(1).tobytes() in shown]
    return Track(
        kept,
        start,
        end,
        time,
        _polygons(words, start, end) or {time: ribbon.astype(float).round(1)},
    )


def _candidate(word: WordTrack, polygon: Array) -> Candidate:
    recognizer, upscaled = word.observations[0].recognizer, word.observations[0].upscaled
    prediction = replace(word.prediction, text=recognizer.decoder.text(word.prediction))
    return Candidate(recognizer, polygon, _NO_CROP, prediction, word.reading, upscaled=upscaled)


def _outlines(words: list[WordTrack], time: float) -> dict[WordTrack, Array]:
    """Each word's in one frame. One that was not seen there is put beside its neighbour."""
    outlines = {
        w: place for w in words if (place := _place(w, list(w.positions), time)) is not None
    }
    own = {word: word.positions[max(word.clarity, key=word.clarity.__getitem__)] for word in words}
    centres = {word: outline.mean(0) for word, outline in outlines.items()}
    for word in (queue := list(centres)):
        for other, link in word.links.items():
            if other not in centres:
                centres[other] = centres[word] + link.offset
                queue.append(other)
    shifts = {word: centres[word] - own[word].mean(0) for word in words if word in centres}
    moved = {word: own[word] + shifts.get(word, 0) for word in words}
    return moved | outlines


def _place(word: WordTrack, times: list[float], time: float) -> Array | None:
    """An outline is noted only when a word is read or has moved."""
    index = bisect_right(times, time)
    return word.positions[times[index - 1]] if index and time < word.end else None


def _polygons(words: list[WordTrack], start: float, end: float) -> dict[float, Array]:
    times = {word: list(word.positions) for word in words}
    polygons = {}
    for time in sorted({time for own in times.values() for time in own if start <= time < end}):
        positions = (_place(word, times[word], time) for word in words)
        if ribbons := [geometry.as_ribbon(place) for place in positions if place is not None]:
            polygons[time] = geometry.joined(ribbons).astype(float).round(1)
    return polygons
