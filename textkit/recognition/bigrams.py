"""Let known words settle doubtful characters, in a script that puts no spaces between words."""

import sys
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import regex

from textkit.charset import Charset
from textkit.images import Array
from textkit.recognition.decode import Prediction
from textkit.recognition.wordlists import buckets_of

_RIVALS = 6
_HIGH_PROB = 0.999
_POWER = 0.6  # the network knows something of the language already
_UNLISTED = 3e-6  # the frequency of a character that is in no word
_RARE, _MOST_RARE = 1e-6, 0.1  # a line with more such characters is not in the language


class Bigrams:
    """Bayes' rule, with a prior of each letter given the one before, from a wordfreq list."""

    def __init__(self, charset: Charset, language: str, letters: str) -> None:
        self._key = charset.characters, language, letters

    def __call__(self, prediction: Prediction) -> Prediction:
        classes, probs = prediction.classes, prediction.probabilities
        peaks = probs[np.arange(len(classes)), classes]
        if not (peaks < _HIGH_PROB).any():
            return prediction
        is_letter, singles, *pairs = _table(*self._key)
        own = is_letter[classes]
        # Traditional Chinese, say, where the list is of simplified.
        if (singles[classes[own & (peaks > 0.9)]] < _RARE).sum() > _MOST_RARE * own.sum() + 0.5:
            return prediction
        beside = np.pad(own, 1)  # a lone letter, as on a number plate, is no word
        probs, doubtful = probs.copy(), own & (beside[2:] | beside[:-2]) & (peaks < _HIGH_PROB)
        spans = np.flatnonzero(np.diff(doubtful, prepend=False, append=False)).reshape(-1, 2)
        for start, stop in spans.tolist():
            rivals = np.argpartition(probs[start:stop] * is_letter, -_RIVALS)[:, -_RIVALS:]
            before, after = (
                classes[at : at + 1] if 0 <= at < len(own) and own[at] else np.zeros(1, int)
                for at in (start - 1, stop)
            )
            steps = [_prior(a, b, singles, *pairs) for a, b in pairwise([before, *rivals, after])]
            seen = np.take_along_axis(probs[start:stop], rivals, 1)
            posterior = _posterior(seen, steps) * seen.sum(1, keepdims=True)
            np.put_along_axis(probs[start:stop], rivals, posterior, 1)
        return replace(prediction, probabilities=probs)


def _prior(firsts: Array, seconds: Array, singles: Array, keys: Array, shares: Array) -> Array:
    """(firsts, seconds): in proportion to the probability that one follows the other."""
    wanted = firsts[:, None] * len(singles) + seconds
    found = np.searchsorted(keys, wanted).clip(0, len(keys) - 1)
    within_words = shares[found] * (keys[found] == wanted)
    return np.asarray((within_words + 0.5 * singles[seconds] + _UNLISTED) ** _POWER)


def _posterior(seen: Array, steps: list[Array]) -> Array:
    """Forward-backward, on (n, rivals) probabilities and the n + 1 steps round them."""
    forward, backward = [np.ones(1)], [np.ones(1)]
    for row, step in zip(seen, steps, strict=False):
        forward.append((alpha := forward[-1] @ step * row) / alpha.sum())
    for row, step in zip([np.ones(1), *seen[::-1]], steps[:0:-1], strict=False):
        backward.append((beta := step @ (backward[-1] * row)) / beta.sum())
    joint = np.array(forward[1:]) * backward[:0:-1]
    return np.asarray(joint / joint.sum(1, keepdims=True))


@cache
def _table(characters: str, language: str, letters: str) -> tuple[Array, Array, Array, Array]:
    """By class, whether it is a letter and its frequency; then sorted pairs of classes, each with
    the share of its first letter's uses that it has.
    """
    classes, size = Charset(characters).classes, len(characters) + 1
    class_of = np.zeros(sys.maxunicode + 1, np.int32)
    for char in regex.findall(letters, characters):
        class_of[ord(char)] = classes[char]
    buckets = [" ".join(words) + " " for words in buckets_of(language, "large")]
    spelt = class_of[np.frombuffer("".join(buckets).encode("utf-32-le"), np.uint32)].astype(int)
    weights = np.repeat(10 ** (-np.arange(len(buckets)) / 100), list(map(len, buckets))) * (
        spelt > 0
    )
    singles, is_pair = np.bincount(spelt, weights, size), spelt[:-1] * spelt[1:] > 0
    keys, indexes = np.unique((spelt[:-1] * size + spelt[1:])[is_pair], return_inverse=True)
    shares = np.bincount(indexes, weights[1:][is_pair]) / singles[keys // size]
    return np.isin(np.arange(size), class_of[class_of > 0]), singles / singles.sum(), keys, shares
