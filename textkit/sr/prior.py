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


def as_prior(probabilities: Any, places: Any, characters: str, steps: int) -> Any:
    """(..., T, classes) to (..., steps, 37), for an array or, with its gradient, a tensor.

    The steps divide the crop's width, and each row goes to the one that holds its place, which is
    a share of that width. A step takes the mean of its rows, and is blank if it has none.
    """
    like = getattr(probabilities, "new_tensor", np.asarray)
    indexes = like(np.arange(steps, dtype=np.float32))
    held = (indexes[:, None] == (places * steps // 1)[..., None, :]) * like(np.float32(1))
    shares = held / held.sum(-1).clip(1, None)[..., None]
    kept = shares @ probabilities @ like(folding(characters))
    return kept + (1 - kept.sum(-1))[..., None] * like(folding("")[0])


def places_of(probabilities: Any, attention: Any, ends_by_eos: bool) -> Any:
    """Where each of a network's (..., T, classes) steps looks; outside the crop after the end."""
    like, count = getattr(probabilities, "new_tensor", np.asarray), probabilities.shape[-2]
    if attention is None:
        places = like(np.arange(0.5, count, dtype=np.float32)) / count
    else:
        places = (attention.sum(-2).argmax(-1) + 0.5) / attention.shape[-1]
    return places + ((probabilities.argmax(-1) == 0).cumsum(-1) > 0) * ends_by_eos
