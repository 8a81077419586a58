"""Give small, doubtful words a second reading after super-resolution."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from textkit.pipeline.candidate import Candidate, ReadLine
from textkit.recognition.decode import Prediction
from textkit.recognition.recognizer import Recognizer
from textkit.sr.second_reading import combined
from textkit.sr.spec import Rule
from textkit.sr.upscaler import Upscaler


def sharpened(lines: Sequence[ReadLine], upscaler: Upscaler, rule: Rule) -> list[ReadLine]:
    chosen: dict[Recognizer, list[tuple[Candidate, str]]] = defaultdict(list)
    for line in lines:
        for word in line.words:
            is_lone = line.is_lone_character(word)
            if rule.tries(len(word.crop), word.reading.confidence) and not is_lone:
                chosen[word.recognizer].append((word, line.text))
    better = {}
    for by, pairs in chosen.items():
        words, contexts = zip(*pairs, strict=True)
        pictures = upscaler.sharpen([w.crop for w in words], [(by, w.prediction) for w in words])
        again = by.predict([sharp for sharp, _ in pictures], contexts)
        for word, (sharp, guidance), second in zip(words, pictures, again, strict=True):
            better[id(word)] = replace(_with(word, second, rule), sharp=sharp, guidance=guidance)
    return [replace(line, words=[better.get(id(w), w) for w in line.words]) for line in lines]


def _with(word: Candidate, second: Prediction, rule: Rule) -> Candidate:
    """The word as both of its readings have it."""
    both = combined(word.recognizer, word.prediction, second, rule.margin)
    if both is word.prediction:
        return word
    reading = word.recognizer.decoder.best(both)
    is_new = reading.text != word.reading.text
    return replace(word, prediction=both, reading=reading, upscaled=is_new)
