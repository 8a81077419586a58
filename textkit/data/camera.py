"""A word from far off, through a lens, a sensor and a camera's own processing."""

import math
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.data import augment
from textkit.images import Array

_FINE = 3  # light is worked out on a grid this much finer than the sensor's
_BORDER = 3  # sensor pixels round the crop, from which light spills in
_WIDEST = 2000  # sensor pixels


def photographed(sharp: Array, rows: float, radius: float, rng: Random) -> Array:
    """A crop as seen `rows` pixels high and blurred by about `radius` of them, at its own size."""
    shape = np.array(sharp.shape[1::-1])
    fine = _FINE * (shape * rows / len(sharp)).clip(1, _WIDEST)
    fine = fine.round().astype(int)
    light: Array = np.square(geometry.resize(sharp, *fine.tolist()), dtype=np.float32)
    # The crop falls anywhere on the grids of the pixels and of JPEG's blocks.
    before = np.array([_FINE * _BORDER + rng.randrange(8 * _FINE) for _ in range(2)])
    sensor = (before + fine) // _FINE + _BORDER
    (left, top), (right, bottom) = before.tolist(), (sensor * _FINE - before - fine).tolist()
    light = cv2.copyMakeBorder(light, top, bottom, left, right, cv2.BORDER_REPLICATE)
    light = geometry.resize(_spread(light, _FINE * radius, rng), *sensor.tolist())
    photo = _developed(cv2.sqrt(light.clip(0)), rng)
    scale = fine / _FINE / shape
    back = np.column_stack([np.diag(scale), before / _FINE + scale / 2 - 0.5])
    smoothness = rng.choice((cv2.INTER_CUBIC, cv2.INTER_CUBIC, cv2.INTER_LINEAR))
    return cv2.warpAffine(photo, back, shape.tolist(), flags=smoothness | cv2.WARP_INVERSE_MAP)


def _spread(light: Array, radius: float, rng: Random) -> Array:
    """A lens's blur: a core that is seldom round, a wide faint glow, and sometimes a shake."""
    reach = math.ceil(2.5 * radius) + 1
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1].astype(np.float32) / max(radius, 0.3)
    turn, oval = rng.uniform(0, math.pi), math.exp(rng.gauss(0, 0.2))
    cos, sin = math.cos(turn), math.sin(turn)
    distance = np.hypot((x * cos + y * sin) * oval, (y * cos - x * sin) / oval)
    flatness = rng.choice((1.4, 2, 2, 3, 6))  # from a peak, through a bell, to a defocused disc
    kernel = np.exp(-((distance / (1.9 - 1 / flatness)) ** flatness))
    light = cv2.filter2D(light, -1, kernel / kernel.sum())
    if rng.random() < 0.15:
        light = augment.blurred(light, radius * rng.uniform(0.4, 1), rng)
    if rng.random() < 0.5:
        glow, share = cv2.blur(light, (4 * reach + 1,) * 2), rng.uniform(0, 0.25)
        light = cv2.addWeighted(light, 1 - share, glow, share, 0)
    return light


def _developed(raw: Array, rng: Random) -> Array:
    """Grain, smeared colour, noise reduction, sharpening and JPEG, on float pixels."""
    grain = np.frombuffer(rng.randbytes(raw.size), np.int8).reshape(raw.shape)
    raw = raw + grain * np.float32(rng.uniform(0, 2.2) ** 2 / 74)
    if rng.random() < 0.7:
        tones = cv2.cvtColor(raw, cv2.COLOR_RGB2YCrCb)
        tones[..., 1:] = cv2.GaussianBlur(tones, (0, 0), rng.uniform(0.5, 1.6))[..., 1:]
        raw = cv2.cvtColor(tones, cv2.COLOR_YCrCb2RGB)
    if rng.random() < 0.35:
        raw = cv2.bilateralFilter(raw, 5, rng.uniform(8, 40), rng.uniform(0.8, 2))
    if rng.random() < 0.65:
        soft, amount = cv2.GaussianBlur(raw, (0, 0), rng.uniform(0.7, 1.6)), rng.uniform(0.2, 1.5)
        raw = cv2.addWeighted(raw, 1 + amount, soft, -amount, 0)
    photo = augment.to_bytes(raw + 0.5)
    return augment.compressed(photo, rng.randint(65, 98)) if rng.random() < 0.7 else photo


def low_resolution_shot(sharp: Array, rng: Random, strength: float = 1) -> Array:
    """A crop with too few pixels, or too soft a lens, or some of each."""
    rows = 6.5 * 3.2 ** rng.random() / math.sqrt(strength)
    radius = max(rows * strength * rng.uniform(0.03, 0.095) - 0.2, 0.25)
    return photographed(sharp, rows, radius, rng)
