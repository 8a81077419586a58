"""A recogniser's probabilities as PMDC takes them: the blank, ten digits and 26 letters."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from textkit.charset import ALPHANUMERIC, Charset, fold
from textkit.images import Array
from textkit.recognition.decode import Prediction
from textkit.recognition.recognizer import Recognizer

CLASSES = len(ALPHANUMERIC) + 1


def priors_of(readings: Iterable[Prediction], recognizer: Recognizer, steps: int) -> list[Array]:
    """From finished readings: given a raw one, PMDC would draw slips that known words settle."""
    characters = recognizer.spec.charset
    return [as_prior(item.probabilities, item.positions, characters, steps) for item in readings]


@cache
def folding(characters: str) -> Array:
    """(classes, 37). Case and accents are folded; the end and other symbols become the blank."""
    plain = Charset(ALPHANUMERIC).classes
    return np.eye(CLASSES, dtype=np.float32)[[0, *(plain.get(fold(c), 0) for c in characters)]]


def as_prior(probabilities: Any, positions: Any, characters: str, steps: int) -> Any:
    """(..., T, classes) to (..., steps, 37), for an array or, with its gradient, a tensor.

    The steps divide the crop's width, and each row goes to the one that holds its place, which is
    a share of that width. A step takes the mean of its rows, and is blank if it has none.
    """
    like = getattr(probabilities, "new_tensor", np.asarray)
    indexes = like(np.arange(steps, dtype=np.float32))
    held = (indexes[:, None] == (positions * steps // 1)[..., None, :]) * like(np.float32(1))
    shares = held / held.sum(-1).clip(1, None)[..., None]
    kept = shares @ probabilities @ like(folding(characters))
    return kept + (1 - kept.sum(-1))[..., None] * like(folding("")[0])
