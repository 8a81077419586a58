"""PSNR and SSIM of RGB uint8 pictures."""

import math
from collections.abc import Iterable, Mapping

import cv2
import numpy as np

from textkit.images import Array

C1, C2 = 0.01**2, 0.03**2
WINDOW = cv2.getGaussianKernel(11, 1.5).ravel()


def psnr(picture: Array, truth: Array) -> float:
    error = float(np.mean((picture.astype(np.float64) - truth) ** 2))
    return 10 * math.log10(255**2 / max(error, 1 / 12))  # no closer than rounding allows


def ssim(picture: Array, truth: Array) -> float:
    """With an 11 x 11 Gaussian window, over the places where the window fits."""
    x, y = picture / 255, truth / 255

    def mean(values: Array) -> Array:
        return np.asarray(cv2.sepFilter2D(values, -1, WINDOW, WINDOW)[5:-5, 5:-5])

    mx, my = mean(x), mean(y)
    covariance, variances = mean(x * y) - mx * my, mean(x * x + y * y) - mx * mx - my * my
    return float(
        np.mean(
            (2 * mx * my + C1) * (2 * covariance + C2) / (mx * mx + my * my + C1) / (variances + C2)
        )
    )


def sums(pictures: Iterable[Array], truths: Iterable[Array]) -> dict[str, float]:
    scores = [(psnr(*pair), ssim(*pair)) for pair in zip(pictures, truths, strict=True)]
    return {
        "count": len(scores),
        "psnr": sum(s[0] for s in scores),
        "ssim": sum(s[1] for s in scores),
    }


def figures(total: Mapping[str, float]) -> dict[str, float]:
    """PSNR in decibels; SSIM, and the share of words read "right", as percentages."""
    count = max(total["count"], 1)
    return {
        "psnr": total["psnr"] / count,
        "ssim": 100 * total["ssim"] / count,
        "accuracy": 100 * total["right"] / count,
    }
