"""Tell which track each word of a key frame belongs to, or whose place it has taken."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from rapidfuzz.distance import Levenshtein

from textkit import geometry, polygons
from textkit.charset import fold
from textkit.images import Array
from textkit.pipeline.candidate import Candidate
from textkit.pipeline.video.keyframes import GreyFrame
from textkit.pipeline.video.motion import SHOWING, Template
from textkit.pipeline.video.words import WordTrack

# Other text has come if both readings have this confidence, and the pixels this difference.
# Shake and blur seldom give over 0.12, and one other digit gives 0.2 or more.
_CHANGES = (0.8, 0.12), (0.5, 0.35)
_OVERLAP = 0.25  # the IoU from which two outlines may be one word's, whatever they say
_REACH = 6  # in heights: how far from where it was expected a word is known by its text alone


@dataclass(frozen=True, eq=False)
class FoundWord:
    """A word that was read in the present key frame."""

    candidate: Candidate
    quad: Array
    template: Template
    is_at_edge: bool

    @classmethod
    def of(cls, candidate: Candidate, frame: GreyFrame) -> FoundWord:
        if len(quad := candidate.polygon) != 4:
            quad = geometry.frame(quad, geometry.direction(geometry.as_ribbon(quad)))
        return cls(candidate, quad, Template.of(frame, quad), frame.is_at_edge(quad, 0.15))

    def is_cut_from(self, track: WordTrack) -> bool:
        """Whether it is what the frame's edge leaves of a word that was seen whole."""
        missing = geometry.size(track.quad)[0] - geometry.size(self.quad)[0]
        return self.is_at_edge and track.is_whole and missing > 0.2 * track.height


def match(
    found: list[FoundWord], tracks: list[WordTrack], before: GreyFrame
) -> tuple[dict[FoundWord, WordTrack], dict[FoundWord, list[WordTrack]]]:
    """The words' tracks; and for words without one, the tracks that they replace."""
    owners: dict[FoundWord, WordTrack] = {}
    replaced: dict[FoundWord, list[WordTrack]] = {}
    taken = set()
    for _, word, track, overlaps in sorted(_pairs(found, tracks), key=lambda pair: -pair[0]):
        if word in owners or track in taken:
            continue
        if overlaps and _has_changed(track, word, before):
            replaced.setdefault(word, []).append(track)
        else:
            owners[word] = track
            taken.add(track)
    return owners, {word: [t for t in own if t not in taken] for word, own in replaced.items()}


def comparable(text: str) -> str:
    """Without the case, accents and marks that vary between readings. In a number, marks count."""
    return text.casefold().strip(".,:;") if any(map(str.isdigit, text)) else fold(text)


def _pairs(
    found: list[FoundWord], tracks: list[WordTrack]
) -> Iterator[tuple[float, FoundWord, WordTrack, bool]]:
    """Those that could be one word, after a score; and whether their outlines overlap."""
    if not found or not tracks:
        return
    here, expected = (polygons.shapes([w.quad for w in part]) for part in (found, tracks))
    left, right, *areas = polygons.overlaps(here, expected)
    touching = zip(left.tolist(), right.tolist(), strict=True)
    ious = dict(zip(touching, polygons.iou(*areas).tolist(), strict=True))
    texts = [fold(word.candidate.reading.text) for word in found]
    known = [fold(track.reading.text) for track in tracks]
    reach = _REACH * np.array([geometry.size(word.quad)[1] for word in found])
    for one, other in shapely.STRtree(expected).query(here, "dwithin", distance=reach).T.tolist():
        word, track, iou = found[one], tracks[other], ious.get((one, other), 0)
        likeness = Levenshtein.normalized_similarity(texts[one], known[other])
        is_remnant = iou > 0 and word.is_cut_from(track) and texts[one] in known[other]
        if iou > _OVERLAP or (iou > 0.1 and likeness >= 0.5) or is_remnant:
            yield iou + likeness, word, track, True
        elif len(texts[one]) > 2 and not track.is_still and track.difference >= SHOWING:
            # A like number elsewhere, such as the next price on a shelf, is another one.
            if likeness < (1 if any(map(str.isdigit, texts[one])) else 0.7):
                continue
            apart = shapely.distance(here[one], expected[other]) / reach[one]
            yield likeness - 0.5 - 0.2 * apart, word, track, False


def _has_changed(track: WordTrack, word: FoundWord, before: GreyFrame) -> bool:
    """Whether other text now stands here. If not, a reading that differs is a misreading."""
    reading, difference = word.candidate.reading, track.difference
    old, new = comparable(track.reading.text), comparable(reading.text)
    is_part = (old in new or new in old) and not any(map(str.isdigit, old + new))
    if old == new:  # the next subtitle may have the same word a little to one side
        offset = np.abs((word.quad - track.quad).mean(0)).max()
        growth = abs(geometry.size(word.quad)[0] - geometry.size(track.quad)[0])
        return track.is_still and difference >= SHOWING and offset > 0.3 * track.height + growth
    if (is_part and difference < SHOWING) or word.is_cut_from(track):
        return False
    is_unlike = Levenshtein.normalized_similarity(old, new) < 0.5
    if not track.is_whole and track.has_moved:  # more of it may have come into view
        return is_unlike and old not in new
    if is_unlike and difference >= SHOWING:
        return True
    if old in new and not is_part:  # 4.99 becomes 14.99, and none of its own pixels change
        difference = max(difference, word.template.difference(before, word.quad - track.shift))
    confidence = min(track.reading.confidence, track.observations[0].confidence, reading.confidence)
    return any(confidence > sure and difference > least for sure, least in _CHANGES)
