"""A picture's way through the stages: detect, link, read, and look again where in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from textkit import geometry
from textkit.detection.detector import Detector
from textkit.images import Array
from textkit.pipeline import orientation
from textkit.pipeline.boxes import read_boxes
from textkit.pipeline.candidate import ReadLine
from textkit.pipeline.fallback import read_other_script
from textkit.pipeline.lines import read_lines
from textkit.pipeline.linking import TextLine, align_short_boxes, link
from textkit.pipeline.reread import reread_words
from textkit.pipeline.stacks import merge_stacks
from textkit.recognition.recognizer import Recognizer


@dataclass(frozen=True)
class Steps:
    """Each can be switched off, to measure what it buys."""

    lines: bool = True  # read whole lines, and not each word alone
    turned: bool = True  # try doubtful lines upside down
    alone: bool = True  # read a line's doubtful words again
    fallback: bool = True  # read Chinese, with a second recogniser
    voting: bool = True  # let other views vote on the words that are still in doubt


def find(detector: Detector, recognizer: Recognizer, image: Array, steps: Steps) -> list[TextLine]:
    words, lines = detector.find(image)
    if steps.lines and recognizer.reads_lines:
        return link(words, lines)
    return align_short_boxes(list(map(TextLine.of, words)))


def first_reading(
    recognizer: Recognizer, image: Array, lines: list[TextLine], steps: Steps
) -> list[ReadLine]:
    """Each line the right way up, and by the recogniser of its script."""

    def read(by: Recognizer, some: list[TextLine], others: Sequence[ReadLine]) -> list[ReadLine]:
        found = read_lines(by, image, some)
        return orientation.upright(by, image, found, others) if steps.turned else found

    found = read(recognizer, lines, ())
    if not steps.fallback:
        return found
    return read_other_script(recognizer, found, partial(read, others=found))


def refined(
    recognizer: Recognizer, image: Array, lines: list[ReadLine], steps: Steps
) -> list[ReadLine]:
    if steps.lines and recognizer.reads_lines:
        lines = merge_stacks(recognizer, image, lines)
    return reread_words(recognizer, image, lines) if steps.alone else lines


def read_given(
    recognizer: Recognizer, image: Array, boxes: list[Array], steps: Steps
) -> list[ReadLine]:
    def read(by: Recognizer, lines: list[TextLine]) -> list[ReadLine]:
        return read_boxes(by, image, [line.polygon for line in lines])

    found = read_boxes(recognizer, image, boxes)
    return read_other_script(recognizer, found, read) if steps.fallback else found


def find_and_read(
    detector: Detector, recognizer: Recognizer, image: Array, steps: Steps
) -> list[ReadLine]:
    """A picture that proves to be turned is searched again upright."""

    def read(pixels: Array) -> list[ReadLine]:
        return first_reading(recognizer, pixels, find(detector, recognizer, pixels, steps), steps)

    found = read(image)
    if not steps.turned or not (quarters := orientation.quarters_turned(found)):
        return refined(recognizer, image, found, steps)
    again = read(upright := np.ascontiguousarray(np.rot90(image, quarters)))
    if orientation.upright_score(again) < 0.9 * orientation.upright_score(found):
        return refined(recognizer, image, found, steps)
    # One corner after another of the picture is the upright one's top left.
    origin = geometry.rectangle(0, 0, *image.shape[1::-1])[quarters]
    turn = np.linalg.matrix_power(np.array([[0, 1], [-1, 0]], np.float32), quarters)
    return [
        ReadLine(
            TextLine(line.line.polygon @ turn + origin, line.line.score),
            [replace(word, polygon=word.polygon @ turn + origin) for word in line.words],
        )
        for line in refined(recognizer, upright, again, steps)
    ]
