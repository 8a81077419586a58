"""Give small, doubtful words a second reading after super-resolution."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textkit.pipeline.candidate import Candidate, ReadLine
from textkit.recognition.decode import Prediction
from textkit.sr.spec import Rule
from textkit.sr.upscaler import Upscaler


def sharpened(lines: Sequence[ReadLine], upscaler: Upscaler, rule: Rule) -> list[ReadLine]:
    chosen = {
        (number, index): word
        for number, line in enumerate(lines)
        for index, word in enumerate(line.words)
        if rule.tries(len(word.crop), word.reading.confidence)
    }
    seen = [(word.recognizer, word.prediction) for word in chosen.values()]
    pictures = upscaler.sharpen([word.crop for word in chosen.values()], seen)
    lines = [replace(line, words=list(line.words)) for line in lines]
    for ((number, index), word), (sharp, guidance) in zip(chosen.items(), pictures, strict=True):
        (again,) = word.recognizer.predict([sharp], [lines[number].text])
        first = replace(word, sharp=sharp, guidance=guidance)
        lines[number].words[index] = _combined(first, again, rule.margin)
    return lines


def _combined(word: Candidate, sharp: Prediction, margin: float) -> Candidate:
    """The mean of the two predictions, so that a crisp wrong letter gains little confidence.

    If they differ in length, the sharp one must be the more confident by `margin`.
    """
    plain, recognizer, decoder = word.prediction, word.recognizer, word.recognizer.decoder
    if decoder.text(sharp).count(" ") > decoder.text(plain).count(" ") or not sharp.positions.size:
        return word
    if len(sharp.positions) == len(plain.positions):
        mean = (plain.probabilities + sharp.probabilities) / 2
        both = replace(plain, probabilities=mean, gaps=(plain.gaps + sharp.gaps) / 2, text=None)
        both = replace(both, text=recognizer.in_alphabets([decoder.text(both)])[0])
    elif decoder.best(sharp).confidence > word.reading.confidence + margin:
        both = replace(sharp, gaps=np.append(sharp.gaps[:-1], sharp.gaps[-1] / 2))
    else:
        return word
    reading = decoder.best(both)
    return replace(
        word, prediction=both, reading=reading, upscaled=reading.text != word.reading.text
    )
