"""Give small, doubtful words a second reading after super-resolution."""

from collections.abc import Sequence
from dataclasses import replace

from textkit.pipeline.candidate import ReadLine, is_surer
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
        if rule.tries(len(word.crop), word.reading.confidence)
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
        reading = recognizer.decoder.best(prediction)
        second = replace(first, prediction=prediction, reading=reading, upscaled=True)
        is_word = reading.text.count(" ") <= first.reading.text.count(" ")
        kept = is_word and is_surer([second], [first], rule.margin)
        lines[number].words[index] = second if kept else first
    return lines
