"""Make word crops twice as large, and sharper."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from textkit import geometry
from textkit.errors import ModelError
from textkit.images import Array, Source, load_crops
from textkit.recognition.recognizer import Recognizer
from textkit.runtime.folder import locate
from textkit.runtime.runners import Runner, run_by_shape
from textkit.runtime.stage import Stage
from textkit.sr.prior import priors_of
from textkit.sr.spec import UpscalingSpec

PRIOR = "prior"  # the subfolder with a copy of the recogniser, unless that is a shipped one
_WIDEST = 16  # times the trained width


def doubled(crop: Array) -> Array:
    """Bicubic upscaling."""
    return geometry.resize(crop, 2 * crop.shape[1], 2 * len(crop))


class Upscaler(Stage[UpscalingSpec]):
    """Sharpens crops of words. Get one from `Upscaler.load()`."""

    spec_type, shipped = UpscalingSpec, "pmdc_small"

    def __init__(self, spec: UpscalingSpec, runner: Runner) -> None:
        super().__init__(spec, runner)
        self._height, self._width = spec.preprocessing.height, spec.preprocessing.width
        self.prior_steps = spec.preprocessing.prior_steps

    def __call__(self, crops: Iterable[Source], *, bgr: bool = False) -> list[Array]:
        """Each crop as RGB, twice as high and twice as wide."""
        return [sharp for sharp, _ in self.sharpen(load_crops(crops, bgr))]

    @property
    def prior_folder(self) -> Path | None:
        """The recogniser whose probabilities guide this model, if it takes any."""
        name = self.spec.preprocessing.prior
        if name != PRIOR:
            return locate(name) if name else None
        return self.folder / PRIOR if self.folder else None

    def sharpen(
        self, crops: Sequence[Array], priors: Sequence[Array] | None = None
    ) -> list[tuple[Array, Array | None]]:
        """Each sharp crop with its guidance map. `priors` spares reading the crops again."""
        small = [geometry.resize(crop, self._width_for(crop), self._height) for crop in crops]
        samples = [{"images": image} for image in small]
        if self.prior_steps and crops:
            for sample, prior in zip(samples, priors or self._priors(crops), strict=True):
                sample["prior"] = prior
        results = []
        for crop, seen, outputs in zip(
            crops, small, run_by_shape(self.runner, samples), strict=True
        ):
            # Only what the network adds is resized, so a large crop keeps all of its own detail.
            added = 255 * outputs["sharp"].transpose(1, 2, 0) - doubled(seen.astype(np.float32))
            plain = doubled(crop.astype(np.float32))
            sharp = plain + geometry.resize(np.ascontiguousarray(added), *plain.shape[1::-1])
            results.append((sharp.round().clip(0, 255).astype(np.uint8), outputs.get("guidance")))
        return results

    def _width_for(self, crop: Array) -> int:
        times = crop.shape[1] / len(crop) * self._height / self._width
        return int(self._width * min(max(int(times), 1), _WIDEST))

    @cached_property
    def _recognizer(self) -> Recognizer:
        if not (folder := self.prior_folder):
            raise ModelError("this upscaler names no recogniser to take its prior from")
        return Recognizer.load(folder, *self._placement)

    def _priors(self, crops: Sequence[Array]) -> list[Array]:
        return priors_of(self._recognizer.predict(crops), self._recognizer, self.prior_steps)
