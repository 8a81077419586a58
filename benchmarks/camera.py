"""Clips of a simulated hand-held camera over a photo, coded by x264. They need `ffmpeg`."""

import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from textkit.images import Array

RATE, SIZE = 30, (1280, 720)
_EXPOSURE = 1 / 60  # seconds
_PAN, _ZOOM, _ROLL = 60, 0.04, 1.5  # at most, each second: pixels, a share, and degrees
_SHAKE, _SHAKE_HERTZ = 3, (2, 8)  # pixels, for each of three waves
_DEFOCUS, _NOISE, _QUALITY = 1.2, 5, 28  # the largest sigma; grey levels; x264's CRF


@dataclass(frozen=True)
class Camera:
    """It pans, zooms, rolls, shakes and hunts for focus. Halfway, it faces the photo."""

    seed: int
    photo_size: tuple[int, int]
    seconds: float = 2

    def view(self, time: float) -> Array:
        """The 2 x 3 matrix from the photo's pixels to the frame's."""
        rng, since = np.random.default_rng(self.seed), time - self.seconds / 2
        pan, zoom, roll = (
            rng.uniform(-1, 1, 2) * _PAN,
            rng.uniform(-1, 1) * _ZOOM,
            rng.uniform(-1, 1) * _ROLL,
        )
        hertz, phases = rng.uniform(*_SHAKE_HERTZ, (3, 2)), rng.uniform(0, 2 * np.pi, (3, 2))
        shake = _SHAKE * np.sin(2 * np.pi * hertz * time + phases).sum(0)
        centre, fit = np.divide(self.photo_size, 2), np.divide(SIZE, self.photo_size).min()
        matrix = cv2.getRotationMatrix2D(tuple(centre), roll * since, fit * (1 + zoom * since))
        matrix[:, 2] += np.divide(SIZE, 2) - centre + pan * since + shake
        return matrix

    def frames(self, photo: Array) -> Iterator[Array]:
        rng = np.random.default_rng([self.seed, 1])
        noise = rng.normal(0, _NOISE, (SIZE[1] + 64, SIZE[0] + 64, 1)).astype(np.int16).repeat(3, 2)
        hertz, phase = rng.uniform(0.5, 1.5), rng.uniform(0, 2 * np.pi)
        centre = np.append(np.divide(self.photo_size, 2), 1)
        for time in np.arange(round(self.seconds * RATE)) / RATE:
            frame = cv2.warpAffine(photo, self.view(time), SIZE, borderValue=(128, 128, 128))
            smear = (self.view(time + _EXPOSURE / 2) - self.view(time - _EXPOSURE / 2)) @ centre
            sigma = 0.3 + (_DEFOCUS - 0.3) * (1 + np.sin(2 * np.pi * hertz * time + phase)) / 2
            frame = cv2.filter2D(frame, -1, _blur(smear, sigma))
            x, y = rng.integers(0, 64, 2)
            yield cv2.add(frame, noise[y : y + SIZE[1], x : x + SIZE[0]], dtype=cv2.CV_8U)


def _blur(smear: Array, sigma: float) -> Array:
    """A Gaussian, dragged along a line."""
    grid = np.stack(np.meshgrid(*[np.arange(-4, 5)] * 2), -1)
    positions = np.linspace(-0.5, 0.5, 9)[:, None, None, None] * smear
    kernel = np.exp(-((grid - positions) ** 2).sum(-1) / (2 * sigma**2)).sum(0)
    return (kernel / kernel.sum()).astype(np.float32)


def encode(frames: Iterable[Array], file: Path) -> Path:
    command = f"ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s {SIZE[0]}x{SIZE[1]} -r {RATE} -i -"
    command += f" -c:v libx264 -threads 1 -preset veryfast -crf {_QUALITY} -pix_fmt yuv420p"
    with subprocess.Popen([*command.split(), file], stdin=subprocess.PIPE) as ffmpeg:
        for frame in frames:
            ffmpeg.stdin.write(frame.tobytes())
    if ffmpeg.returncode:
        raise SystemExit(f"ffmpeg could not write {file}")
    return file
