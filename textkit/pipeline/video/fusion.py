"""Combine what the recogniser saw of one word in several frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from textkit.recognition.decode import Decoder, Prediction
from textkit.recognition.recognizer import Recognizer

_TRUST = 3  # the power of a look's confidence in its vote: a sharp frame outweighs several blurred
_FLOOR = 0.01  # added to each probability, so that no one frame can rule a character out
_AGREEMENT = 0.15  # frames share most of their faults, so n that agree count as n to this power


class Observation(NamedTuple):
    """A word's prediction in one frame."""

    prediction: Prediction
    confidence: float
    upscaled: bool
    recognizer: Recognizer


def most_confident(observations: Sequence[Observation], decoder: Decoder) -> Prediction:
    return max(observations, key=lambda observation: observation.confidence).prediction


def fused(observations: Sequence[Observation], decoder: Decoder) -> Prediction:
    """The looks vote on the length. Each character is then their weighted geometric mean."""
    if len(observations) == 1:
        return observations[0].prediction
    seen = [observation.prediction for observation in observations]
    lengths = np.array([len(prediction.positions) for prediction in seen])
    # A word is far more often cut short than added to, and what is left of it reads as surely.
    weights = (
        np.array([observation.confidence + _FLOOR for observation in observations]) ** _TRUST
        * lengths
    )
    votes = np.bincount(lengths, weights)
    agreeing = weights * (lengths == votes.argmax())
    base = seen[agreeing.argmax()]
    sums, totals = np.zeros(base.probabilities.shape), np.zeros((len(base.positions), 1))
    for prediction, weight in zip(seen, weights.tolist(), strict=True):
        for rows, own in _aligned(base, prediction, decoder):
            sums[rows] += weight * np.log(prediction.probabilities[own] + _FLOOR)
            totals[rows] += weight
    count = weights.sum() ** 2 / np.square(weights).sum()  # how many looks really count
    probs = (np.exp(sums / totals) - _FLOOR).clip(1e-9) ** count**_AGREEMENT
    whole = np.flatnonzero(agreeing)
    gaps = np.average([seen[index].gaps for index in whole], 0, weights[whole])
    gaps[-1] *= votes.max() / votes.sum()
    probs = (probs / probs.sum(1, keepdims=True)).astype(np.float32)
    return Prediction(probs, base.positions, gaps)


def _aligned(base: Prediction, other: Prediction, decoder: Decoder) -> list[tuple[slice, slice]]:
    """The runs of characters that stand for each other."""
    if len(base.positions) == len(other.positions):
        return [(slice(None), slice(None))]
    capitals = decoder.charset.capitals
    edits = Levenshtein.opcodes(capitals[base.classes].tolist(), capitals[other.classes].tolist())
    return [
        (slice(edit.src_start, edit.src_end), slice(edit.dest_start, edit.dest_end))
        for edit in edits
        if edit.tag in ("equal", "replace")
    ]
