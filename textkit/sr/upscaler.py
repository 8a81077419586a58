"""Make crops of words and lines twice as large, and sharper."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from textkit import geometry
from textkit.errors import ModelError
from textkit.images import Array, Source, load_crops
from textkit.recognition.decode import Prediction
from textkit.recognition.recognizer import Recognizer
from textkit.runtime.folder import locate
from textkit.runtime.runners import Runner, run_by_shape
from textkit.runtime.stage import Stage
from textkit.sr.prior import prior_of
from textkit.sr.spec import UpscalingSpec

PRIOR = "prior"  # the subfolder with a copy of the recogniser, unless that is a shipped one
_STRIDE = 0.75  # of a window's width; the rest overlaps the next
_MOST_WINDOWS = 400

Seen = tuple[Recognizer, Prediction]  # a crop's reading, and whose classes it is in


def doubled(crop: Array) -> Array:
    """Bicubic upscaling."""
    return geometry.resize(crop, 2 * crop.shape[1], 2 * len(crop))


class Upscaler(Stage[UpscalingSpec]):
    """Sharpens crops of words and of lines. Get one from `Upscaler.load()`."""

    spec_type, shipped = UpscalingSpec, "pmdc_small"

    def __init__(self, spec: UpscalingSpec, runner: Runner) -> None:
        super().__init__(spec, runner)
        self._inputs = spec.preprocessing

    def __call__(self, crops: Iterable[Source], *, bgr: bool = False) -> list[Array]:
        """Each crop as RGB, twice as high and twice as wide."""
        return [sharp for sharp, _ in self.sharpen(load_crops(crops, bgr))]

    @property
    def prior_folder(self) -> Path | None:
        """The recogniser whose probabilities guide this model, if it takes any."""
        name = self._inputs.prior
        if name != PRIOR:
            return locate(name) if name else None
        return self.folder / PRIOR if self.folder else None

    def sharpen(
        self, crops: Sequence[Array], seen: Sequence[Seen] = ()
    ) -> list[tuple[Array, Array | None]]:
        """Each sharp crop with its guidance map. `seen` spares reading the crops again.

        A line goes through the network in overlapping windows, each with its part of the prior.
        """
        height, width, steps = self._inputs.height, self._inputs.width, self._inputs.prior_steps
        if steps and crops and not self._takes(seen):
            seen = self._recognizer.predict_any_script(crops)
        samples, counts = [], list(map(self._window_count, crops))
        for index, (crop, count) in enumerate(zip(crops, counts, strict=True)):
            small = geometry.resize(crop, _length(width, count), height).swapaxes(0, 1)
            windows = [{"images": part.swapaxes(0, 1)} for part in _cut(small, width)]
            if steps:
                by, item = seen[index]
                prior = prior_of(item, by.spec.charset, _length(steps, count), self._inputs.glyphs)
                for window, part in zip(windows, _cut(prior, steps), strict=True):
                    window["prior"] = part
            samples += windows

        def detail(index: int, outputs: dict[str, Array]) -> tuple[Array, Array | None]:
            plain = doubled(samples[index]["images"].astype(np.float32))
            return 255 * outputs["sharp"].transpose(1, 2, 0) - plain, outputs.get("guidance")

        details, results = iter(run_by_shape(self.runner, samples, detail)), []
        for crop, count in zip(crops, counts, strict=True):
            added, maps = zip(*(next(details) for _ in range(count)), strict=True)
            # Only what the network adds is resized, so a large crop keeps all of its own detail.
            plain = doubled(crop.astype(np.float32))
            sharp = plain + geometry.resize(_joined(added), *plain.shape[1::-1])
            guidance = None if maps[0] is None else _joined(maps)
            results.append((sharp.round().clip(0, 255).astype(np.uint8), guidance))
        return results

    def _takes(self, seen: Sequence[Seen]) -> bool:
        """Sketches of glyphs are alike from any recogniser."""
        own = self.prior_folder
        return bool(seen) and (self._inputs.glyphs or all(by.folder == own for by, _ in seen))

    def _window_count(self, crop: Array) -> int:
        widths = crop.shape[1] / len(crop) * self._inputs.height / self._inputs.width
        return min(1 + max(int((widths - 1) / _STRIDE + 0.4), 0), _MOST_WINDOWS)

    @cached_property
    def _recognizer(self) -> Recognizer:
        if not (folder := self.prior_folder):
            raise ModelError("this upscaler names no recogniser to take its prior from")
        return Recognizer.load(folder, *self._placement)


def _length(window: int, count: int) -> int:
    return window + (count - 1) * round(_STRIDE * window)


def _cut(values: Array, window: int) -> list[Array]:
    starts = range(0, len(values) - window + 1, round(_STRIDE * window))
    return [values[start : start + window] for start in starts]


def _joined(windows: Sequence[Array]) -> Array:
    """(H, W, ...) windows side by side, each fading into the next."""
    rows, width, *depth = windows[0].shape
    stride = round(_STRIDE * width)
    whole = np.zeros((rows, _length(width, len(windows)), *depth), np.float32)
    fade = np.linspace(-0.5, 1.5, width - stride).clip(0, 1).reshape(-1, *[1] * len(depth))
    for index, window in enumerate(windows):
        place = whole[:, index * stride :][:, :width]
        before, place[:] = place[:, : len(fade)].copy(), window
        if index:
            place[:, : len(fade)] = before + fade * (window[:, : len(fade)] - before)
    return whole
