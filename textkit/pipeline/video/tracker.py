"""Follow words from one key frame to the next: when each comes, where it is, and when it goes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from textkit import polygons
from textkit.pipeline.candidate import MIN_CONFIDENCE, Candidate, ReadLine
from textkit.pipeline.linking import TextLine
from textkit.pipeline.video.fusion import Observation
from textkit.pipeline.video.keyframes import GreyFrame, KeyFrame
from textkit.pipeline.video.matching import FoundWord, comparable, match
from textkit.pipeline.video.motion import SHOWING, last_showing, locate
from textkit.pipeline.video.words import Combine, WordTrack

_PATIENCE, _PATIENCE_IF_HIDDEN = 1.0, 3.0  # seconds for which a lost word may come back
_SETTLED_READS, _SETTLED_CONFIDENCE = 3, 0.9
_SAME_WORD, _SAME_NUMBER = 0.25, 0.1  # differences within which it is taken to be unchanged
_RECHECK = 1.0  # seconds after which a settled word is read again, if any pixel of it has changed
_HIGH_CONFIDENCE = (
    0.8  # the confidence from which one reading needs no second, nor the line round it
)
_SHORT_STEP = 0.1  # seconds: key frames that are closer cannot show that a word stands still


class Tracker:
    """For each key frame: `advance`, read the lines that `unsettled` leaves, and `update`."""

    def __init__(self, combine: Combine) -> None:
        self._combine = combine
        self._words: list[WordTrack] = []
        self._frames: list[GreyFrame] = []  # from the last key frame to the present one
        self._skipped: set[WordTrack] = set()  # found in the present one, and not read again

    def advance(self, key: KeyFrame) -> None:
        """Move each word to where it should now be."""
        self._frames, self._skipped = [*self._frames[-1:], *key.before, key.grey], set()
        for word in self._words:
            word.last_quad = word.quad
        if key.is_unchanged:
            return
        quads, templates = [w.quad for w in self._words], [w.template for w in self._words]
        for word, place in zip(self._words, locate(self._frames, quads, templates), strict=True):
            # What stood still is more likely hidden or gone than carried off by what passes it.
            if place.difference < SHOWING or not word.is_still:
                word.quad = place.quad
            word.difference = place.difference
        self._guide([word for word in self._words if word.difference < SHOWING])

    def unsettled(self, lines: Sequence[TextLine]) -> list[TextLine]:
        """Without the lines whose words are all known, and look as they did."""
        words = [word for word in self._words if not word.is_lost]
        is_settled = np.array([self._is_settled(word) for word in words])
        if not is_settled.any() or not lines:
            return list(lines)
        shapes = polygons.shapes([word.quad for word in words])
        parts = [(n, part.polygon) for n, line in enumerate(lines) for part in line.words or [line]]
        outlines = polygons.shapes([polygon for _, polygon in parts])
        part, _, shared, area, _ = polygons.overlaps(outlines, shapes[is_settled])
        known = np.bincount(part, shared / np.maximum(area, 1), len(parts))
        wanted = {parts[index][0] for index in np.flatnonzero(known < 0.8)}
        line, word, *areas = polygons.overlaps(polygons.shapes([n.polygon for n in lines]), shapes)
        on_lines = np.column_stack([line, word])[polygons.coverage(*areas) > 0.5].tolist()
        wanted |= {number for number, index in on_lines if not is_settled[index]}
        self._skipped = {words[index] for number, index in on_lines if number not in wanted}
        return [lines[number] for number in sorted(wanted)]

    def update(self, lines: Sequence[ReadLine] | None) -> list[WordTrack]:
        """Take what was read, or None for an unchanged frame. Gives the words that are over."""
        if lines is None:
            for word in (word for word in self._words if not word.is_lost):
                word.end, word.is_still, word.has_left = self._frames[-1].end, True, False
                word.found += word.is_found
                word.missed += not word.is_found
        else:
            self._account(self._take(lines) | self._skipped)
        self._confirm_changes()
        over = [word for word in self._words if word.is_over]
        self._words = [word for word in self._words if not word.is_over]
        return over

    def finish(self) -> list[WordTrack]:
        over, self._words = self._words, []
        for word in over:
            word.is_over = True
        return over

    def _is_settled(self, word: WordTrack) -> bool:
        if word.difference == 0:  # reading the same pixels again would tell nothing new
            return True
        is_confident = (
            word.reads >= _SETTLED_READS and word.reading.confidence >= _SETTLED_CONFIDENCE
        )
        is_recent = self._frames[-1].start < word.read_at + _RECHECK
        limit = _SAME_NUMBER if any(map(str.isdigit, word.reading.text)) else _SAME_WORD
        return is_confident and is_recent and word.difference <= limit

    def _take(self, lines: Sequence[ReadLine]) -> set[WordTrack]:
        """Give each word that was read to its track, or to a new one."""
        frame = self._frames[-1]
        rows = [[FoundWord.of(word, frame) for word in _legible(line)] for line in lines]
        found = [word for row in rows for word in row]
        owners, replaced = match(found, self._words, self._frames[0])
        new = [word for word in found if word not in owners]
        back = [word for word, track in owners.items() if track.is_lost and track.is_still]
        for word, start in self._first_shown(new + back).items():
            if word in owners:
                owners[word].came_back = start
            else:
                owners[word] = WordTrack(word.quad, word.quad, word.template, start, frame.end)
                owners[word].replaces = replaced.get(word, [])
        for word, track in owners.items():
            if not word.is_cut_from(track):
                self._add(word, track)
        for first, second in (pair for row in rows for pair in pairwise(row)):
            owners[first].link(owners[second])
        self._guide([word for word in self._words if word.read_at == frame.start])
        self._words += [owners[word] for word in new]
        return set(owners.values())

    def _add(self, word: FoundWord, track: WordTrack) -> None:
        time, seen = self._frames[-1].start, word.candidate
        if not track.is_whole and not word.is_at_edge:
            track.is_whole, track.observations, track.clarity = True, [], {}
        observation = Observation(
            seen.prediction, seen.reading.confidence, seen.upscaled, seen.recognizer
        )
        track.add(observation, time, self._combine)
        track.positions[time], track.quad, track.difference = seen.polygon, word.quad, 0
        # A change that is too blurred to be sure of now must still show in the next key frame.
        if not track.is_solid or comparable(seen.reading.text) == comparable(track.reading.text):
            track.template = word.template

    def _guide(self, located: list[WordTrack]) -> None:
        """Flow fails at the frame's edge and behind an obstacle, so a word goes with its line."""
        guides, placed = [word for word in located if word.is_whole], set(located)
        for word in guides:
            for other in word.links:
                if not other.is_over and other not in placed and other.difference >= SHOWING:
                    other.quad = other.last_quad + word.shift
                    other.difference = other.template.difference(self._frames[-1], other.quad)
                    guides.append(other)
                    placed.add(other)

    def _first_shown(self, words: list[FoundWord]) -> dict[FoundWord, float]:
        """When each appeared, since the last key frame."""
        frames, first = self._frames[::-1], dict.fromkeys(words, self._frames[-1])
        if len(frames) > 2:
            clear = [word for word in words if word.candidate.reading.confidence >= MIN_CONFIDENCE]
            quads, templates = [word.quad for word in clear], [word.template for word in clear]
            absent = [place.difference for place in locate(frames, quads, templates)]
            first |= zip(clear, last_showing(frames[:-1], quads, templates, absent), strict=True)
        return {word: frame.start for word, frame in first.items()}

    def _account(self, seen: set[WordTrack]) -> None:
        """Note which words are still there, and when the others went."""
        frame, gone = self._frames[-1], []
        replaced = {old for word in seen if not word.found for old in word.replaces}
        covered = _covered([word for word in self._words if word not in seen], list(seen))
        for word in self._words:
            word.is_found = word in seen
            # Where one digit was changed, the old word's pixels are still nearly there.
            is_displaced = word in replaced or (word.is_lost and word in covered)
            if word.is_found or (word.difference < SHOWING and not is_displaced):
                self._prolong(word, word in covered)
            elif not word.is_lost:
                word.is_lost = True
                word.has_left |= not word.is_still and frame.is_at_edge(word.quad, 0.5)
                gone += [word] if word.is_solid else []
            if frame.start not in word.positions and word.shift.any():
                word.positions[frame.start] = word.quad
        quads, templates = [word.last_quad for word in gone], [word.template for word in gone]
        ends = last_showing(self._frames[:-1], quads, templates, [w.difference for w in gone])
        for word, last in zip(gone, ends, strict=True):
            word.end = last.end

    def _prolong(self, word: WordTrack, is_covered: bool) -> None:
        """A word that another one covers is most likely a piece of that."""
        before, frame = self._frames[0], self._frames[-1]
        word.found += word.is_found
        word.missed += (not word.is_found) + is_covered
        if is_covered and word.reads < _SETTLED_READS:
            word.discard()
        can_tell = word.found > 1 and frame.start - before.start > _SHORT_STEP
        word.is_still = (word.is_still or can_tell) and not word.has_moved
        word.has_left = not word.is_still and frame.is_at_edge(word.quad, 1)
        word.end, word.is_lost = frame.end, False

    def _confirm_changes(self) -> None:
        """End the words that have been lost for long, or surely replaced."""
        hidden = {old for word in self._words for old in word.replaces if _is_piece(word, old)}
        for word in self._words:
            patience = _PATIENCE_IF_HIDDEN if word in hidden else _PATIENCE
            word.is_over |= word.is_lost and self._frames[-1].end > word.end + patience
            is_confident = not word.replaces or _is_confident_change(word)
            if word.is_lost and not is_confident and not all(old.is_lost for old in word.replaces):
                word.discard()  # the old text is back
            for old in word.replaces:
                if old.is_lost and not word.is_lost:
                    old.end = min(old.end, max(word.start, old.start))
                    old.is_over |= is_confident
            word.replaces = [old for old in word.replaces if not old.is_over and not is_confident]


def _legible(line: ReadLine) -> list[Candidate]:
    """A doubtful word in a line of another script is most likely of it too."""
    least = _HIGH_CONFIDENCE if any(word.is_foreign for word in line.words) else 0
    return [word for word in line.words if word.reading.text and word.reading.confidence >= least]


def _is_confident_change(word: WordTrack) -> bool:
    """A piece of the old word is most likely all that a passer-by leaves to be seen."""
    if any(_is_piece(word, old) for old in word.replaces):
        return False
    is_gone = all(old.difference >= SHOWING for old in word.replaces)
    return word.found > 1 or (is_gone and word.reading.confidence >= _HIGH_CONFIDENCE)


def _is_piece(word: WordTrack, whole: WordTrack) -> bool:
    """Whether it is the whole one less some letters, at its ends or in its middle."""
    piece, text = comparable(word.reading.text), comparable(whole.reading.text)
    letters = iter(text)
    return piece != text and all(letter in letters for letter in piece)


def _covered(words: list[WordTrack], others: list[WordTrack]) -> set[WordTrack]:
    shapes = (polygons.shapes([word.quad for word in part]) for part in (words, others))
    index, _, shared, area, _ = polygons.overlaps(*shapes)
    return {words[i] for i in index[shared > 0.5 * area].tolist()}
