"""Fit a and b in: confidence = sigmoid(a logit(probability) + b)."""

from collections.abc import Sequence

import numpy as np

from textkit.images import Array


def fitted(
    probabilities: Array, right: Array, start: Sequence[float], weights: Array | float = 1.0
) -> list[float]:
    """By logistic regression, drawn towards `start` so that a few samples hardly move it."""
    chance = np.clip(probabilities, 1e-9, 1 - 1e-9)
    inputs = np.stack([np.log(chance / (1 - chance)), np.ones_like(chance)], 1)
    line, pull = np.array(start[:2], float), np.diag([30.0, 3.0])
    for _ in range(200):  # Newton's steps, damped, as a start far off would overshoot
        sure = 0.5 + 0.5 * np.tanh(inputs @ line / 2)
        slope = inputs.T @ (weights * (sure - right)) + pull @ (line - start[:2])
        curve = inputs.T * (weights * sure * (1 - sure)) @ inputs + pull
        line -= np.linalg.solve(curve, slope).clip(-0.1, 0.1)
    return [round(max(float(line[0]), 0.05), 3), round(float(line[1]), 3), 1.0]
