"""Colour a text mask: inks and grounds, outlines, shadows and relief."""

import colorsys
import math
from random import Random

import cv2
import numpy as np

from textkit.data.augment import disc, smooth_noise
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


def over(background: Array, ink: Array, mask: Array) -> Array:
    """Blend a colour or a picture onto a float picture through a uint8 mask."""
    alpha = mask * np.float32(1 / 255)
    ink = filled(ink, *mask.shape[::-1]) if ink.ndim == 1 else ink
    ink, background = (layer.astype(np.float32, copy=False) for layer in (ink, background))
    return cv2.blendLinear(ink, background, alpha, 1 - alpha)


def lettered(background: Array, mask: Array, height: float, rng: Random) -> Array:
    """Paint text that is about `height` pixels high on a float picture, legibly."""
    rows, columns = mask.shape
    base = np.array(cv2.mean(background, mask)[:3], np.float32)
    is_edged = rng.random() < 0.16
    # An edge sets letters off even from a ground of their own colour.
    ink = contrasting(rng, base, 0 if is_edged and rng.random() < 0.3 else rng.uniform(42, 70))
    body = mask
    if is_edged:
        body = cv2.dilate(mask, disc(2 * max(1, round(height * rng.uniform(0.02, 0.1))) + 1))
    style = rng.random()
    if style < 0.22:
        shade = base * rng.uniform(0.1, 0.6) if rng.random() < 0.6 else colour(rng)
        shade = ink * rng.uniform(0.2, 0.6) if rng.random() < 0.25 else shade
        if abs(float((shade - ink) @ _LUMA)) > 30:
            background = over(background, shade, _shadow(body, height, rng))
    elif style < 0.27:
        glow = cv2.GaussianBlur(body, (0, 0), max(height * rng.uniform(0.06, 0.15), 0.5))
        background = over(
            background, ink if style < 0.25 else colour(rng), cv2.add(glow, glow // 2)
        )
    if is_edged:
        background = over(background, contrasting(rng, ink, 70), body)
    contrast, style = abs(float((ink - base) @ _LUMA)), rng.random()
    if style < 0.22:
        noise = smooth_noise(rng, columns, rows, rng.randint(2, 14), rng.choice((1, 3)))
        ink = ink + noise * (contrast * rng.uniform(0.2, 0.55))
    elif style < 0.27:  # the letters change colour along the word
        ink = filled(ink, columns, rows)
        for x in sorted(rng.choices(range(columns), k=rng.randint(1, 4))):
            ink[:, x:] = contrasting(rng, base)
    elif style < 0.3:  # or from top to bottom
        other = contrasting(rng, base)
        ink = np.linspace(ink, other, rows, dtype=np.float32)[:, None].repeat(columns, 1)
    elif style < 0.315 and not is_edged:  # carved, or cast, in the ground's own stuff
        return _bevelled(over(background, (ink + 3 * base) / 4, mask), mask, height, rng)
    picture = over(background, ink, mask)
    return _bevelled(picture, mask, height, rng) if rng.random() < 0.1 else picture


def _shadow(mask: Array, height: float, rng: Random) -> Array:
    """The side of solid letters, or the shadow that flat ones cast."""
    reach, is_solid = height * rng.choice((0.09, 0.09, 0.17)), rng.random() < 0.6
    x, y = rng.uniform(-1, 1) * reach, rng.uniform(-0.6, 1) * reach
    shadow = np.zeros_like(mask)
    for share in (0.25, 0.5, 0.75, 1) if is_solid else (1,):
        shift = np.array([[1, 0, x * share], [0, 1, y * share]])
        shadow = np.maximum(shadow, cv2.warpAffine(mask, shift, mask.shape[::-1]))
    return shadow if is_solid else cv2.blur(shadow, (3, 3))


def _bevelled(picture: Array, mask: Array, height: float, rng: Random) -> Array:
    """Light the letters' edges from one side."""
    softness, angle = max(height * rng.uniform(0.015, 0.04), 0.5), rng.uniform(0, math.tau)
    relief = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), softness)
    across, down = (cv2.Sobel(relief, -1, *axis) for axis in ((1, 0), (0, 1)))
    light = (across * math.cos(angle) + down * math.sin(angle)) * softness * rng.uniform(0.06, 0.16)
    return np.asarray(picture + light[..., None])
