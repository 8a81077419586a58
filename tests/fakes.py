"""Models with no weights, for testing the pipeline apart from what the networks have learnt.

They read pictures whose "letters" are bars of colour. Red holds the character, green runs from
light to dark down the bar, which shows which way up it is, and blue holds how sure to be.
"""

import cv2
import numpy as np

from textkit import Detector, Reader, Recognizer, Region, geometry
from textkit.charset import FOREIGN
from textkit.recognition.prepare import Sizing
from textkit.recognition.spec import Decoding, RecognitionSpec
from textkit.scripts import Script

CHARACTERS = " .0123456789=abcdefghilmnoprstuwy" + FOREIGN
WIDTH, HEIGHT, STEP = 12, 20, 7  # of a bar, in pixels; and of red, from one class to the next


def page(size, placed):
    """Each text at its x, y, and perhaps with a probability for each character."""
    image = np.full((*size[::-1], 3), 255, np.uint8)
    for text, (x, y), *prob in placed:
        for index, char in enumerate(text):
            bar = image[y : y + HEIGHT, x + WIDTH * index : x + WIDTH * (index + 1) - 3]
            if char != " ":
                bar[:] = STEP * CHARACTERS.index(char), 0, round(250 * (prob or [0.999])[0])
                bar[: HEIGHT // 2, :, 1] = 150
    return image


class BarDetector(Detector):
    score = 0.99

    def __init__(self):
        self.folder = None

    def find(self, pixels, candidates=True):
        ink = (pixels[..., 1] < 200).astype(np.uint8)

        def regions(gap):
            joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, gap), np.uint8))
            boxes = cv2.connectedComponentsWithStats(joined)[2][1:, :4].tolist()
            outlines = (geometry.rectangle(x, y, x + w, y + h) for x, y, w, h in boxes)
            return [Region(outline, self.score) for outline in outlines]

        return regions(5), regions(WIDTH + 5)


class BarRunner:
    """A CTC network with a frame for each column of pixels."""

    batch_pixels = 1

    def __call__(self, images):
        upper, lower = images[0, [9, 22]].astype(int)
        probs = np.full((len(upper), len(CHARACTERS) + 1), 1e-9)
        probs[:, 0] = 1
        is_bar = (upper[:, 1] < 200) & (lower[:, 1] < 200)
        bars = np.flatnonzero(np.diff(is_bar, prepend=False, append=False)).reshape(-1, 2)
        for start, stop in bars:
            red, green, blue = upper[middle := (start + stop) // 2]
            prob = min(blue / 250, 0.9999) if green > lower[middle, 1] else 0.05
            probs[middle] = (1 - prob) / len(CHARACTERS)
            probs[middle, min(round(red / STEP), len(CHARACTERS) - 1) + 1] = prob
        for stop, start in zip(bars[:-1, 1], bars[1:, 0], strict=True):
            if start - stop > np.ptp(bars[0]):
                probs[(start + stop) // 2, :2] = 1e-9, 1
        return {"logits": np.log(probs, dtype=np.float32)[None]}


def fake_recognizer(spelling=None, script=None, fallback=None):
    """`spelling` maps the pictures' characters to those that it gives."""
    spec = RecognitionSpec(
        architecture="bars",
        charset=CHARACTERS.translate(str.maketrans(spelling or {})),
        script=script or Script(),
        preprocessing=Sizing(stretch=1.5),
        decoding=Decoding("ctc", fallback=fallback),
    )
    return Recognizer(spec, BarRunner())


def fake_reader(recognizer=None, **options):
    return Reader(BarDetector(), recognizer or fake_recognizer(), None, threads=1, **options)
