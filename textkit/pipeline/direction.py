"""Put what was read from left to right into logical order, for scripts that run the other way."""

from dataclasses import replace

import numpy as np

from textkit import geometry, scripts
from textkit.images import Array
from textkit.pipeline.candidate import ReadLine


def in_logical_order(line: ReadLine) -> ReadLine:
    if not scripts.RIGHT_TO_LEFT.search(seen := line.text):
        return line
    # For each character from left to right, its index in the logical text.
    indexes, text = np.argsort(scripts.visual_order(seen)), scripts.reordered(seen)
    words, start = [], 0
    for word in line.words:
        own = indexes[start : start + len(word.prediction.text or "")]
        order, start = own.argsort().tolist(), start + len(own) + 1
        prediction = word.prediction.reordered(order, "".join(text[i] for i in own[order]))
        reading = word.recognizer.decoder.best(prediction)
        words.append(
            (
                own.min(initial=len(text)),
                replace(word, prediction=prediction, reading=reading, order=order),
            )
        )
    return replace(line, words=[word for _, word in sorted(words, key=lambda pair: pair[0])])


def for_layout(ribbons: list[Array], texts: list[str]) -> list[Array]:
    """Mirrored, if most of the text runs from right to left: then so do its rows and columns."""
    whole = "".join(texts)
    if 2 * len(scripts.RIGHT_TO_LEFT.findall(whole)) <= sum(map(str.isalpha, whole)):
        return ribbons
    edges = (geometry.edges(ribbon * np.array([-1, 1], np.float32)) for ribbon in ribbons)
    return [np.concatenate([top[::-1], bottom]) for top, bottom in edges]
