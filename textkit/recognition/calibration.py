"""Fit a, b and d in: confidence = sigmoid(a logit(probability) + b + d log(characters)).

A probability is a product over characters, so at one probability a long text is likelier to be
right than a short one, which may well be a speck.
"""

from collections.abc import Sequence

import numpy as np

from textkit.images import Array

UNCALIBRATED = 1.0, 0.0, 1.0, 0.0
_PULL = np.diag([30.0, 3.0, 10.0])


def fitted(samples: Array, start: Sequence[float], weights: Array | float = 1.0) -> list[float]:
    """From (N, 3) probabilities, lengths and outcomes, by logistic regression.

    It is drawn towards `start`, so that a few samples hardly move it.
    """
    prob, lengths, right = samples[:, 0].clip(1e-9, 1 - 1e-9), samples[:, 1], samples[:, 2]
    inputs = np.stack([np.log(prob / (1 - prob)), np.ones_like(prob), np.log(lengths)], 1)
    line = first = np.array([*start, 0], float)[[0, 1, 3]]
    for _ in range(200):  # Newton's steps, damped, as a start far off would overshoot
        confidence = 0.5 + 0.5 * np.tanh(inputs @ line / 2)
        slope = inputs.T @ (weights * (confidence - right)) + _PULL @ (line - first)
        curve = inputs.T * (weights * confidence * (1 - confidence)) @ inputs + _PULL
        line = line - np.linalg.solve(curve, slope).clip(-0.1, 0.1)
    a, b, d = line.round(3).tolist()
    return [max(a, 0.05), b, 1.0, d]
