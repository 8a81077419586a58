"""Give small, doubtful words a second reading after super-resolution."""

from collections.abc import Sequence
from dataclasses import replace

from textkit.pipeline.candidate import ReadLine
from textkit.recognition.decode import Prediction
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
    crops = [word.crop for word in chosen.values()]
    pictures = dict(zip(chosen, upscaler.sharpen(crops, seen), strict=True))
    lines = [replace(line, words=list(line.words)) for line in lines]
    again: dict[tuple[int, int], Prediction] = {}
    for by in {word.recognizer for word in chosen.values()}:
        own = {place: pictures[place][0] for place, word in chosen.items() if word.recognizer is by}
        contexts = [lines[number].text for number, _ in own]
        again.update(zip(own, by.predict(list(own.values()), contexts), strict=True))
    for (number, index), word in chosen.items():
        sharp, guidance = pictures[number, index]
        both = combined(word.recognizer, word.prediction, again[number, index], rule.margin)
        word = replace(word, sharp=sharp, guidance=guidance)
        if both is not word.prediction:
            reading = word.recognizer.decoder.best(both)
            is_new = reading.text != word.reading.text
            word = replace(word, prediction=both, reading=reading, upscaled=is_new)
        lines[number].words[index] = word
    return lines
