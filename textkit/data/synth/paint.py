"""Colour a text mask: inks and grounds, outlines, shadows and relief."""

import colorsys
from random import Random

import cv2
import numpy as np

from textkit.data.synth.typeset import disc
from textkit.images import Array

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def colour(rng: Random) -> Array:
    """Whites, blacks and greys as often as signs have them, and otherwise any hue."""
    kind = rng.random()
    if kind < 0.28:
        saturation, value = rng.uniform(0, 0.15), rng.uniform(0.75, 1)
    elif kind < 0.46:
        saturation, value = rng.uniform(0, 0.5), rng.uniform(0, 0.25)
    else:
        saturation, value = rng.random(), rng.uniform(0.2, 1)
    return np.array(colorsys.hsv_to_rgb(rng.random(), saturation, value), np.float32) * 255


def contrasting(rng: Random, other: Array, least: float = 50) -> Array:
    while True:
        candidate = colour(rng)
        if abs(float((candidate - other) @ _LUMA)) >= least:
            return candidate


def filled(shade: Array, width: int, height: int) -> Array:
    """A float picture of one colour. Broadcasting over three channels would be far slower."""
    return shade.astype(np.float32)[None, None].repeat(width, 1).repeat(height, 0)


def over(ground: Array, ink: Array, mask: Array) -> Array:
    """Blend a colour or a picture onto a float picture through a uint8 mask."""
    alpha = mask * np.float32(1 / 255)
    ink = filled(ink, *mask.shape[::-1]) if ink.ndim == 1 else ink
    ink, ground = (layer.astype(np.float32, copy=False) for layer in (ink, ground))
    return cv2.blendLinear(ink, ground, alpha, 1 - alpha)


def lettered(ground: Array, mask: Array, height: float, rng: Random) -> Array:
    """Paint text that is about `height` pixels high on a float picture, legibly."""
    rows, columns = mask.shape
    base = np.array(cv2.mean(ground, mask)[:3], np.float32)
    ink = contrasting(rng, base)
    style = rng.random()
    if style < 0.12:
        width = 2 * max(1, round(height * rng.uniform(0.02, 0.09))) + 1
        edge = contrasting(rng, ink, 70)
        ground = over(ground, edge, cv2.dilate(mask, disc(width)))
    elif style < 0.27:
        x, y = rng.uniform(-0.09, 0.09) * height, rng.uniform(-0.04, 0.1) * height
        shadow = np.zeros_like(mask)
        for share in (0.35, 0.7, 1) if style < 0.2 else (1,):  # solid relief, or a cast shadow
            shift = np.array([[1, 0, x * share], [0, 1, y * share]])
            shadow = np.maximum(shadow, cv2.warpAffine(mask, shift, (columns, rows)))
        shade = base * rng.uniform(0.1, 0.6) if rng.random() < 0.6 else colour(rng)
        if abs(float((shade - ink) @ _LUMA)) > 40:
            ground = over(ground, shade, shadow if style < 0.2 else cv2.blur(shadow, (3, 3)))
    elif style < 0.3:
        glow = cv2.GaussianBlur(mask, (0, 0), max(height * 0.1, 0.5))
        ground = over(ground, ink, glow)
    if rng.random() < 0.2:
        spread = 0.35 * abs(float((ink - base) @ _LUMA))
        ink = ink + smooth_noise(rng, columns, rows, rng.randint(2, 9)) * spread
    elif rng.random() < 0.05:  # the letters change colour along the word
        ink = filled(ink, columns, rows)
        for x in sorted(rng.choices(range(columns), k=rng.randint(1, 3))):
            ink[:, x:] = contrasting(rng, base)
    return over(ground, ink, mask)


def smooth_noise(rng: Random, width: int, height: int, cells: int, channels: int = 3) -> Array:
    """(height, width, channels) values in about -1..1 that change `cells` times down a column."""
    across = min(max(2, cells * width // max(height, 1) // 2), 64)
    coarse = np.frombuffer(rng.randbytes(cells * across * channels), np.int8) / np.float32(128)
    field = cv2.resize(coarse.reshape(cells, across, channels), (width, height))
    return field.reshape(height, width, channels)
