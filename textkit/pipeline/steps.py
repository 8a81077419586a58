"""A picture's way through the stages: detect, link, read, and look again where in doubt."""

from dataclasses import dataclass, replace

import numpy as np

from textkit import geometry
from textkit.detection.detector import Detector
from textkit.images import Array
from textkit.pipeline import orientation
from textkit.pipeline.alone import with_words_alone
from textkit.pipeline.candidate import ReadLine
from textkit.pipeline.lines import read_lines
from textkit.pipeline.linking import TextLine, link, squared
from textkit.pipeline.stacks import with_stacks
from textkit.recognition.recognizer import Recognizer


@dataclass(frozen=True)
class Steps:
    """Each can be switched off, to measure what it buys."""

    lines: bool = True  # read whole lines, and not each word alone
    turned: bool = True  # try doubtful lines upside down
    alone: bool = True  # read a line's doubtful words again


def find_and_read(
    detector: Detector, recognizer: Recognizer, image: Array, steps: Steps
) -> list[ReadLine]:
    """A picture that proves to be turned is searched again upright."""
    by_lines = steps.lines and recognizer.reads_lines

    def read(pixels: Array) -> list[ReadLine]:
        words, lines = detector.find(pixels)
        linked = link(words, lines) if by_lines else squared(list(map(TextLine.of, words)))
        found = read_lines(recognizer, pixels, linked)
        return orientation.upright(recognizer, pixels, found) if steps.turned else found

    def finished(pixels: Array, lines: list[ReadLine]) -> list[ReadLine]:
        lines = with_stacks(recognizer, pixels, lines) if by_lines else lines
        return with_words_alone(recognizer, pixels, lines) if steps.alone else lines

    found = read(image)
    if not steps.turned or not (quarters := orientation.quarters_turned(found)):
        return finished(image, found)
    again = read(upright := np.ascontiguousarray(np.rot90(image, quarters)))
    if orientation.evidence(again) < 0.9 * orientation.evidence(found):
        return finished(image, found)
    # One corner after another of the picture is the upright one's top left.
    origin = geometry.rectangle(0, 0, *image.shape[1::-1])[quarters]
    turn = np.linalg.matrix_power(np.array([[0, 1], [-1, 0]], np.float32), quarters)
    return [
        ReadLine(
            TextLine(line.line.polygon @ turn + origin, line.line.score),
            [replace(word, polygon=word.polygon @ turn + origin) for word in line.words],
        )
        for line in finished(upright, again)
    ]
