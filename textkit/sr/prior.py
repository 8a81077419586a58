"""A recogniser's probabilities as PMDC takes them: the blank, ten digits and 26 letters."""

from functools import cache
from typing import Any

import numpy as np

from textkit.charset import ALPHANUMERIC, Charset, fold
from textkit.images import Array

CLASSES = len(ALPHANUMERIC) + 1


@cache
def folding(characters: str) -> Array:
    """(classes, 37). Case and accents are folded; the end and other symbols become the blank."""
    plain = Charset(ALPHANUMERIC).classes
    return np.eye(CLASSES, dtype=np.float32)[[0, *(plain.get(fold(c), 0) for c in characters)]]


def as_prior(probabilities: Any, characters: str, steps: int, ends_by_eos: bool) -> Any:
    """(..., T, classes) to (..., steps, 37), for an array or, with its gradient, a tensor."""
    like = getattr(probabilities, "new_tensor", np.asarray)
    folded = probabilities @ like(folding(characters))
    if ends_by_eos:  # nothing is trained after the word's end
        folded = folded * ((probabilities.argmax(-1) == 0).cumsum(-1) == 0)[..., None]
    kept = like(np.eye(steps, folded.shape[-2], dtype=np.float32)) @ folded
    return kept + (1 - kept.sum(-1))[..., None] * like(folding("")[0])
