"""Mend words that the detector cut in two, as it tends to at a code's hyphen."""

import re

import numpy as np

from textkit import geometry, polygons
from textkit.images import Array
from textkit.pipeline.sighting import Sighting, sight_in
from textkit.recognition.recognizer import Recognizer
from textkit.results import Reading

_REACH = 0.9  # the widest gap that a mark may fill, as a share of the height
_TOUCHING = 0.2  # and the widest that may be no space
_MARKS = tuple("-./:,_'@=&")
_CUT = re.compile(r"\d|[-/_@=]\n|\.\n[a-z]|\n[-./:_'@=]")  # in two texts, a line each
_LEGIBLE = 0.1  # the confidence of a reading that says anything
_ROUNDS = 3  # each joins pairs, so a word may be in up to eight parts


def rejoined(recognizer: Recognizer, image: Array, words: list[Sighting]) -> list[Sighting]:
    """Read close neighbours as one, and join them if that shows a mark, or nothing, between."""
    fresh = list(range(len(words)))
    for _ in range(_ROUNDS):
        if fresh:
            words, fresh = _join_pairs(recognizer, image, words, set(fresh))
    return words


def _join_pairs(
    recognizer: Recognizer, image: Array, words: list[Sighting], fresh: set[int]
) -> tuple[list[Sighting], list[int]]:
    """Try the pairs that have a `fresh` word. Gives all the words, and which of them are new."""
    pairs = [
        (left, right, gap)
        for left, right, gap in _neighbours(words)
        if {left, right} & fresh
        and (gap < _TOUCHING or _may_be_marked(image, words[left], words[right]))
    ]
    outlines = [_spanning(words[left], words[right]) for left, right, _ in pairs]
    wholes = sight_in(recognizer, image, outlines)
    joined: dict[int, Sighting | None] = {}
    for (left, right, gap), whole in zip(pairs, wholes, strict=True):
        is_one = _is_one_word(words[left].reading, words[right].reading, whole.reading, gap)
        if is_one and not {left, right} & joined.keys():
            joined[left], joined[right] = whole, None
    old = [word for index, word in enumerate(words) if index not in joined]
    new = [word for word in joined.values() if word]
    return old + new, list(range(len(old), len(old) + len(new)))


def _is_one_word(left: Reading, right: Reading, whole: Reading, gap: float) -> bool:
    text, (worse, better) = whole.text, sorted((left, right), key=lambda part: part.confidence)
    if " " in text or whole.confidence <= 0.5 * worse.confidence:
        return False
    if worse.confidence <= _LEGIBLE:  # a piece that means nothing alone may complete the other
        completes = text.startswith(left.text) if better is left else text.endswith(right.text)
        return completes and text != better.text and whole.confidence > 0.8 * better.confidence
    inner = len(left.text.rstrip("".join(_MARKS)))
    marked = text[inner : inner + 1] in _MARKS and len(text) > inner + 1
    seamless = gap < _TOUCHING and text == left.text + right.text
    return seamless or (marked and abs(len(text) - len(left.text + right.text)) <= 1)


def _may_be_marked(image: Array, left: Sighting, right: Sighting) -> bool:
    """Whether a pair looks like a code or a link, or has ink in its gap. To read all is slow."""
    if _CUT.search(f"{left.reading.text}\n{right.reading.text}"):
        return True
    a, b = left.polygon, right.polygon
    gap = geometry.straighten(image, np.array([a[1], b[0], b[3], a[2]]), 32)
    middle = gap[:, gap.shape[1] // 3 : gap.shape[1] - gap.shape[1] // 3]
    return bool(np.ptp(middle[..., 1]) > 0.5 * np.ptp(left.crop[..., 1]))


def _neighbours(words: list[Sighting]) -> list[tuple[int, int, float]]:
    """Pairs that are close and in line, with the gap as a share of the height."""
    straight = [index for index, word in enumerate(words) if len(word.polygon) == 4]
    if len(straight) < 2:
        return []
    outlines = [words[index].polygon for index in straight]
    reaching = [geometry.padded(outline, 0, -0.3, _REACH, -0.3) for outline in outlines]
    firsts, seconds, *_ = polygons.overlaps(polygons.shapes(reaching), polygons.shapes(outlines))
    pairs = []
    for first, second in zip(firsts[firsts != seconds], seconds[firsts != seconds], strict=True):
        a, b, left, right = outlines[first], outlines[second], straight[first], straight[second]
        height, forward = geometry.size(a)[1], geometry.direction(a)
        step = (b[0] + b[3] - a[1] - a[2]) / 2 / max(height, 1)
        gap, drop = float(step @ forward), abs(step @ (-forward[1], forward[0]))
        worse, better = sorted(words[index].reading.confidence for index in (left, right))
        reach, parallel = (_REACH, 0.95) if worse > _LEGIBLE else (_TOUCHING, 0.85)
        in_line = drop < 0.25 and gap > -0.6 and forward @ geometry.direction(b) > parallel
        if in_line and gap < reach and better > _LEGIBLE:
            pairs.append((left, right, gap))
    return pairs


def _spanning(left: Sighting, right: Sighting) -> Array:
    """An illegible piece's corners are rough, so the other part is drawn out over it."""
    a, b = left.polygon, right.polygon
    if right.reading.confidence <= _LEGIBLE:
        b = a + _beyond(b, a[1:3], geometry.direction(a))
    elif left.reading.confidence <= _LEGIBLE:
        a = b + _beyond(a, b[[0, 3]], -geometry.direction(b))
    return np.array([a[0], b[1], b[2], a[3]], np.float32)


def _beyond(piece: Array, edge: Array, outwards: Array) -> Array:
    return np.asarray(((piece - edge.mean(0)) @ outwards).max() * outwards)
