"""Settle the case of letters such as o, т and к, whose two forms differ in size alone."""

import numpy as np

from textkit.charset import Charset
from textkit.images import Array

_MIXED = 0.02  # the prior of each other mixture of cases, as in iPhone, beside 1 for a usual one
_OUT_OF_PLACE = 0.1  # and that of a word in capitals, in a line that is mostly in small letters


class Casing:
    """Bayes' rule, with a prior for words in small letters, in capitals, or capitalised."""

    def __init__(self, charset: Charset) -> None:
        self._forms = np.array(
            [(0, 0), *((c.islower(), c.isupper()) for c in charset.characters)], np.float32
        )

    def __call__(self, probs: Array, line: str) -> Array:
        """The posterior of one word's (letters, classes) probabilities."""
        forms = probs @ self._forms + 1e-12  # (letters, 2): small, and capital
        total = forms.sum(1, keepdims=True)
        if total.min() < 0.1:  # a script without case
            return probs
        forms /= total
        is_capital = np.zeros((3, len(forms)), int)
        is_capital[1, 0] = is_capital[2] = 1
        is_small_print = sum(map(str.islower, line)) > max(2 * sum(map(str.isupper, line)), 8)
        priors = (1, 0.4, _OUT_OF_PLACE) if is_small_print else (1, 1, 1)
        weights = priors * forms[np.arange(len(forms)), is_capital].prod(1)
        capitals = _MIXED * forms[:, 1] + weights @ is_capital
        posterior = np.stack([_MIXED + weights.sum() - capitals, capitals], 1) / (
            _MIXED + weights.sum()
        )
        gains = (posterior.clip(0) / forms - 1) @ self._forms.T + 1
        return np.asarray(probs * gains, probs.dtype)
