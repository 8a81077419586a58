"""Score recognisers and upscalers on word crops."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from random import Random

import numpy as np

from textkit.charset import is_right
from textkit.data import augment
from textkit.data.pairs import pair_of
from textkit.data.samples import Crop, LabelSet
from textkit.evaluation.scores import Mistake, Score
from textkit.geometry import resize
from textkit.images import Array
from textkit.recognition import metrics as reading_metrics
from textkit.recognition.recognizer import Recognizer
from textkit.sr import metrics as picture_metrics
from textkit.sr.upscaler import Upscaler, doubled


def _chunks(crops: Sequence[Crop]) -> Iterator[list[tuple[Random, Crop]]]:
    for start in range(0, len(crops), 256):
        yield [(Random(index), crops[index]) for index in range(len(crops))[start : start + 256]]


def occluded(image: Array, text: str, rng: Random) -> Array:
    """The VSNet paper's test: a line covers one character, and half the crops are made small."""
    image = augment.occluded(image, len(text), rng)
    scale = min(15 / len(image), 63 / image.shape[1], 1) if rng.random() < 0.5 else 1
    return resize(image, *(max(1, round(side * scale)) for side in image.shape[1::-1]))


def score_recognition(recognizer: Recognizer, labels: LabelSet, occlude: bool = False) -> Score:
    score, sums = Score(str(labels.path)), Counter[str]()
    for chunk in _chunks(labels.readable_words()):
        images = [occluded(c.load(), c.text, rng) if occlude else c.load() for rng, c in chunk]
        readings, crops = recognizer(images), [crop for _, crop in chunk]
        texts = [r.text for r in readings], [crop.reading for crop in crops]
        sums.update(reading_metrics.sums(*texts, recognizer.spec.script))
        for image, crop, reading in zip(images, crops, readings, strict=True):
            if not is_right(reading.text, crop.reading):
                caption = f"{crop.text!r} read as {reading.text!r}, {reading.confidence:.2f}"
                score.note(Mistake(reading.confidence, caption, partial(np.asarray, image)))
    score.count, score.figures = int(sums["count"]), reading_metrics.figures(sums)
    return score


def score_upscaling(upscaler: Upscaler, recognizer: Recognizer, labels: LabelSet) -> Score:
    """A set without small pictures has them made, from a fixed seed."""
    score = Score(str(labels.path))
    sums = {"": Counter[str](), "bicubic_": Counter[str]()}
    for chunk in _chunks(labels.readable_words()):
        low, true, texts = zip(*(pair_of(crop, rng) for rng, crop in chunk), strict=True)
        versions = {"": upscaler(low), "bicubic_": [doubled(image) for image in low]}
        read = {name: [r.text for r in recognizer(images)] for name, images in versions.items()}
        for name, images in versions.items():
            sums[name].update(picture_metrics.sums(images, true))
            sums[name]["right"] += sum(map(is_right, read[name], texts, strict=True))
        for index, text in enumerate(texts):
            sharp, plain = (read[name][index] for name in versions)
            if not is_right(sharp, text):
                stack = np.vstack([versions["bicubic_"][index], versions[""][index], true[index]])
                caption = f"{text!r}: bicubic {plain!r}, sharpened {sharp!r}"
                score.note(Mistake(is_right(plain, text), caption, partial(np.asarray, stack)))
    score.count = int(sums[""]["count"])
    for prefix, total in sums.items():
        score.figures |= {prefix + name: v for name, v in picture_metrics.figures(total).items()}
    return score
