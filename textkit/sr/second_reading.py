"""Weigh the reading of a sharpened crop against the first, and tell whether that helps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textkit.charset import is_right
from textkit.images import Array
from textkit.recognition.decode import Prediction
from textkit.recognition.recognizer import Recognizer
from textkit.sr.upscaler import Upscaler


def combined(
    recognizer: Recognizer, plain: Prediction, sharp: Prediction, margin: float
) -> Prediction:
    """The mean of the two predictions, so that a crisp wrong letter gains little confidence.

    If they differ in length, the sharp one must be the more confident by `margin`.
    """
    decoder = recognizer.decoder
    if decoder.text(sharp).count(" ") > decoder.text(plain).count(" ") or not sharp.positions.size:
        return plain
    if len(sharp.positions) == len(plain.positions):
        mean = (plain.probabilities + sharp.probabilities) / 2
        both = replace(plain, probabilities=mean, gaps=(plain.gaps + sharp.gaps) / 2, text=None)
        return replace(both, text=recognizer.in_alphabets([decoder.text(both)])[0])
    if decoder.best(sharp).confidence > decoder.best(plain).confidence + margin:
        return replace(sharp, gaps=np.append(sharp.gaps[:-1], sharp.gaps[-1] / 2))
    return plain


def gain(
    recognizer: Recognizer, upscaler: Upscaler, crops: Sequence[Array], labels: Sequence[str]
) -> int:
    """How many more crops are read right when the upscaler's rule is followed."""
    rule, best, total = upscaler.spec.decoding, recognizer.decoder.best, 0
    small = [index for index, crop in enumerate(crops) if len(crop) <= rule.max_height]
    for index, plain in zip(small, recognizer.predict([crops[i] for i in small]), strict=True):
        if rule.tries(len(crops[index]), best(plain).confidence):
            ((sharp, _),) = upscaler.sharpen([crops[index]], [(recognizer, plain)])
            both = combined(recognizer, plain, recognizer.predict([sharp])[0], rule.margin)
            before, after = (is_right(best(item).text, labels[index]) for item in (plain, both))
            total += after - before
    return total
