"""Give small, doubtful words a second reading after super-resolution."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textkit.pipeline.candidate import Candidate, ReadLine
from textkit.recognition.decode import Prediction
from textkit.recognition.recognizer import Recognizer
from textkit.sr.prior import priors_of
from textkit.sr.spec import Rule
from textkit.sr.upscaler import Upscaler


def sharpened(
    lines: Sequence[ReadLine], upscaler: Upscaler, recognizer: Recognizer, rule: Rule
) -> list[ReadLine]:
    chosen = {
        (number, index): word
        for number, line in enumerate(lines)
        for index, word in enumerate(line.words)
        if word.recognizer is recognizer and rule.tries(len(word.crop), word.reading.confidence)
    }
    priors = None
    if upscaler.prior_steps and upscaler.prior_folder == recognizer.folder:
        seen = (word.prediction for word in chosen.values())
        priors = priors_of(seen, recognizer, upscaler.prior_steps)
    pictures = upscaler.sharpen([word.crop for word in chosen.values()], priors)
    contexts = [lines[number].text for number, _ in chosen]
    again = recognizer.predict([sharp for sharp, _ in pictures], contexts)
    lines = [replace(line, words=list(line.words)) for line in lines]
    for (number, index), (sharp, guidance), prediction in zip(chosen, pictures, again, strict=True):
        first = replace(chosen[number, index], sharp=sharp, guidance=guidance)
        lines[number].words[index] = _combined(first, prediction, recognizer, rule.margin)
    return lines


def _combined(
    word: Candidate, sharp: Prediction, recognizer: Recognizer, margin: float
) -> Candidate:
    """The mean of the two predictions, so that a crisp wrong letter gains little confidence.

    If they differ in length, the sharp one must be the more confident by `margin`.
    """
    plain, decoder = word.prediction, recognizer.decoder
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
