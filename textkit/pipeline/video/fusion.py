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


class Look(NamedTuple):
    """A word's prediction in one frame."""

    prediction: Prediction
    confidence: float
    upscaled: bool
    recognizer: Recognizer


def surest(looks: Sequence[Look], decoder: Decoder) -> Prediction:
    return max(looks, key=lambda look: look.confidence).prediction


def fused(looks: Sequence[Look], decoder: Decoder) -> Prediction:
    """The looks vote on the length. Each character is then their weighted geometric mean."""
    if len(looks) == 1:
        return looks[0].prediction
    seen = [look.prediction for look in looks]
    lengths = np.array([len(prediction.places) for prediction in seen])
    # A word is far more often cut short than added to, and what is left of it reads as surely.
    weights = np.array([look.confidence + _FLOOR for look in looks]) ** _TRUST * lengths
    votes = np.bincount(lengths, weights)
    agreeing = weights * (lengths == votes.argmax())
    base = seen[agreeing.argmax()]
    sums, totals = np.zeros(base.probabilities.shape), np.zeros((len(base.places), 1))
    for prediction, weight in zip(seen, weights.tolist(), strict=True):
        for rows, own in _aligned(base, prediction, decoder):
            sums[rows] += weight * np.log(prediction.probabilities[own] + _FLOOR)
            totals[rows] += weight
    count = weights.sum() ** 2 / np.square(weights).sum()  # how many looks really count
    chances = (np.exp(sums / totals) - _FLOOR).clip(1e-9) ** count**_AGREEMENT
    whole = np.flatnonzero(agreeing)
    gaps = np.average([seen[index].gaps for index in whole], 0, weights[whole])
    gaps[-1] *= votes.max() / votes.sum()
    chances = (chances / chances.sum(1, keepdims=True)).astype(np.float32)
    return Prediction(chances, base.places, gaps)


def _aligned(base: Prediction, other: Prediction, decoder: Decoder) -> list[tuple[slice, slice]]:
    """The runs of characters that stand for each other."""
    if len(base.places) == len(other.places):
        return [(slice(None), slice(None))]
    capitals = decoder.charset.capitals
    edits = Levenshtein.opcodes(capitals[base.classes].tolist(), capitals[other.classes].tolist())
    return [
        (slice(edit.src_start, edit.src_end), slice(edit.dest_start, edit.dest_end))
        for edit in edits
        if edit.tag in ("equal", "replace")
    ]
