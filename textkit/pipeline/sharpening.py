"""When super-resolution is tried, and when its reading is believed."""

from dataclasses import dataclass, replace

from textkit.pipeline.sighting import Sighting, sight
from textkit.recognition.recognizer import Recognizer
from textkit.sr.prior import as_prior
from textkit.sr.upscaler import Upscaler


@dataclass(frozen=True)
class Rule:
    """An upscaler's `config.json` may set these under "decoding"."""

    max_height: int = 32  # crops up to this high are sharpened,
    least: float = 0.05  # if they were read with a confidence from this
    most: float = 0.7  # up to this;
    margin: float = 0.2  # the new reading is kept if its confidence is higher by this

    def tries(self, word: Sighting) -> bool:
        return (
            len(word.crop) <= self.max_height and self.least <= word.reading.confidence < self.most
        )

    def keeps(self, before: float, after: float) -> bool:
        return after > before + self.margin


def sharpened(
    words: list[Sighting], upscaler: Upscaler, recognizer: Recognizer, rule: Rule
) -> list[Sighting]:
    chosen = [index for index, word in enumerate(words) if rule.tries(word)]
    priors = None
    if upscaler.prior_steps and upscaler.prior_folder == recognizer.folder:
        characters, steps = recognizer.spec.charset, upscaler.prior_steps
        priors = [
            as_prior(words[i].evidence.probabilities, characters, steps, False) for i in chosen
        ]
    pictures = upscaler.sharpen([words[index].crop for index in chosen], priors)
    again = sight(recognizer, [words[i].polygon for i in chosen], [sharp for sharp, _ in pictures])
    words = list(words)
    for index, (sharp, guidance), second in zip(chosen, pictures, again, strict=True):
        word = replace(words[index], sharp=sharp, guidance=guidance)
        # The upscaler is told the first reading, so the same text again is no new evidence.
        differs = second.reading.text != word.reading.text
        if differs and rule.keeps(word.reading.confidence, second.reading.confidence):
            word = replace(word, evidence=second.evidence, reading=second.reading, upscaled=True)
        words[index] = word
    return words
