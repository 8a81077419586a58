"""One word, followed through the frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from textkit import geometry
from textkit.images import Array
from textkit.pipeline.video.fusion import Observation
from textkit.pipeline.video.motion import Template
from textkit.recognition.decode import Decoder, Prediction
from textkit.results import Reading

Combine = Callable[[Sequence[Observation], Decoder], Prediction]

_MAX_OBSERVATIONS = 12  # the surest are kept
_SUPPORT = 0.35  # the share of the key frames that show it in which a word must be found
_MIN_TRACK_CONFIDENCE = (
    0.45  # higher than a picture's limit, as junk has many frames in which to read well once
)


@dataclass(eq=False)
class Link:
    """Two words that were read one after the other in a line."""

    votes: int
    offset: Array  # from this word's centre to the other's, when they were last seen so


@dataclass(eq=False)
class WordTrack:
    quad: Array  # where it is, or would be, in the latest key frame
    last_quad: Array  # and in the one before
    template: Template  # from the frame where it was last read
    start: float
    end: float
    observations: list[Observation] = field(default_factory=list)
    prediction: Prediction = field(init=False)  # of all its looks together
    reading: Reading = field(init=False)
    positions: dict[float, Array] = field(default_factory=dict)  # its outlines, by the frame's time
    clarity: dict[float, float] = field(
        default_factory=dict
    )  # its best looks' confidences, likewise
    links: dict[WordTrack, Link] = field(default_factory=dict)
    read_at: float = 0
    came_back: float = 0  # when it was last found again, at the place where it had vanished
    reads: int = 0
    found: int = 0  # key frames in which it was found,
    missed: int = 0  # and those in which it was not, though its pixels were there
    difference: float = 0  # of the latest key frame from its template
    is_found: bool = True  # in the latest key frame that was read
    is_lost: bool = False  # not even its pixels were there
    is_whole: bool = False  # it has been read clear of the frame's edges
    is_still: bool = False  # it did not move between the last two that it was in
    has_left: bool = False  # it was last seen at the frame's edge, moving
    replaces: list[WordTrack] = field(default_factory=list)  # until a second frame confirms it
    is_over: bool = False
    reported_until: float | None = None  # the end of an earlier line that it was a part of

    def add(self, observation: Observation, time: float, combine: Combine) -> None:
        self.observations = sorted(
            [*self.observations, observation], key=lambda own: -own.confidence
        )[:_MAX_OBSERVATIONS]
        ranked = sorted(
            [*self.clarity.items(), (time, observation.confidence)], key=lambda item: -item[1]
        )
        self.clarity = dict(ranked[:_MAX_OBSERVATIONS])
        by = self.observations[0].recognizer  # another's classes are not the same
        self.prediction = combine(
            [own for own in self.observations if own.recognizer is by], by.decoder
        )
        self.reading = by.decoder.best(self.prediction)
        self.read_at, self.reads = time, self.reads + 1

    def link(self, other: WordTrack) -> None:
        """Note that the other word was read next to this one, in one line."""
        votes = self.links[other].votes + 1 if other in self.links else 1
        offset = other.quad.mean(0) - self.quad.mean(0)
        self.links[other], other.links[self] = Link(votes, offset), Link(votes, -offset)

    def discard(self) -> None:
        self.is_over, self.found = True, 0

    @property
    def shift(self) -> Array:
        return np.asarray((self.quad - self.last_quad).mean(0))

    @property
    def has_moved(self) -> bool:
        return bool(np.abs(self.shift).max() > 0.2 * self.height)

    @property
    def is_reported(self) -> bool:
        return self.reported_until is not None and self.came_back <= self.reported_until

    @property
    def height(self) -> float:
        return geometry.size(self.quad)[1]

    @property
    def has_travelled(self) -> bool:
        first = next(iter(self.positions.values()))
        return bool(np.abs(self.quad.mean(0) - first.mean(0)).max() > 1.5 * self.height)

    @property
    def is_supported(self) -> bool:
        """Whether the detector found it often enough to be no accident."""
        if not self.is_whole and any(word.has_travelled for word in (self, *self.links)):
            return False  # the end of a word on its way in or out
        return self.found > 0 and self.found >= _SUPPORT * (self.found + self.missed)

    @property
    def is_solid(self) -> bool:
        return self.is_supported and self.reading.confidence >= _MIN_TRACK_CONFIDENCE
