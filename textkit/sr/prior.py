"""A recogniser's reading as PMDC takes it: at each step along a crop, a character's code."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from textkit.charset import ALPHANUMERIC, FOREIGN, Charset, fold
from textkit.drawing import caption_face
from textkit.images import Array
from textkit.recognition.decode import Prediction

_SIDE = 16  # pixels of a glyph's sketch
_LIKELY = 0.003  # a class that is never as probable is left out, and its glyph is not drawn


def code_size(glyphs: bool) -> int:
    return 1 + (_SIDE**2 if glyphs else len(ALPHANUMERIC))


@cache
def _code(char: str, glyphs: bool) -> Array:
    """The first number is 1 for no character. The rest are a sketch of its glyph, which suits any
    script; or else one for each digit and letter of the paper, with case and accents folded.
    """
    if not glyphs or char in ("", " ", FOREIGN):
        index = 0 if glyphs else Charset(ALPHANUMERIC).classes.get(fold(char), 0)
        return np.eye(1, code_size(glyphs), index, np.float32).ravel()
    sketch = Image.new("L", (3 * _SIDE,) * 2)
    ImageDraw.Draw(sketch).text((24, 40), char, 255, caption_face(46), anchor="ms")
    ink = np.asarray(sketch.reduce(3), np.float32).ravel()
    return np.append(np.float32(0), ink / (np.linalg.norm(ink) + 1))


def codes_of(characters: Sequence[str], glyphs: bool) -> Array:
    """(classes, code), for the blank and these characters."""
    return np.stack([_code(char, glyphs) for char in ("", *characters)])


def prior_of(prediction: Prediction, characters: str, steps: int, glyphs: bool) -> Array:
    likely = np.flatnonzero((prediction.probabilities[:, 1:] > _LIKELY).any(0))
    codes = codes_of([characters[index] for index in likely], glyphs)
    probs = prediction.probabilities[:, [0, *(likely + 1)]]
    return np.asarray(as_prior(probs, prediction.positions, codes, steps), np.float32)


def as_prior(probabilities: Any, positions: Any, codes: Any, steps: int) -> Any:
    """(..., T, classes) to (..., steps, code), for an array or, with its gradient, a tensor.

    The steps divide the crop's width, and each row goes to the one that holds its place, which is
    a share of that width. A step takes the mean of its rows, and is blank if it has none.
    """
    like = getattr(probabilities, "new_tensor", np.asarray)
    indexes = like(np.arange(steps, dtype=np.float32))
    held = (indexes[:, None] == (positions * steps // 1)[..., None, :]) * like(np.float32(1))
    shares = held / held.sum(-1).clip(1, None)[..., None]
    empty = 1 - shares @ probabilities.sum(-1)[..., None]
    return shares @ (probabilities @ codes) + empty * codes[0]
