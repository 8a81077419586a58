"""Give small, doubtful words a second reading after super-resolution."""

from collections.abc import Sequence
from dataclasses import replace

from textkit.pipeline.candidate import ReadLine
from textkit.sr.second_reading import combined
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
        both = combined(word.recognizer, word.prediction, again, rule.margin)
        word = replace(word, sharp=sharp, guidance=guidance)
        if both is not word.prediction:
            reading = word.recognizer.decoder.best(both)
            is_new = reading.text != word.reading.text
            word = replace(word, prediction=both, reading=reading, upscaled=is_new)
        lines[number].words[index] = word
    return lines
