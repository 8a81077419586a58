"""A recogniser's training batches: real and synthetic crops, in groups of one width."""

import math
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import numpy as np

from textkit.charset import ALPHANUMERIC, Charset, fold
from textkit.data import augment, camera, crops
from textkit.data.mixing import DataConfig, Mix
from textkit.data.samples import Crop
from textkit.data.synth.lines import LineMaker
from textkit.data.synth.words import WordMaker
from textkit.images import Array
from textkit.recognition.prepare import Sizing, aspect
from textkit.scripts import Script, reordered

_SPREAD = 1.4  # the most by which the natural widths in a group differ, if it may be small
_GROUP_STEP = 8  # a CPU compiles kernels for each new shape, which takes as long as running them


class Sample(NamedTuple):
    image: Array
    text: str
    cased: bool = True
    generated: bool = False


class Group(NamedTuple):
    images: Array  # (B, H, W, 3)
    targets: Array  # (B, T) classes, padded with 0
    caseless: Array  # the indexes of the samples whose labels do not show their case
    generated: Array  # (B,) whether the generator made each

    def among(self, chosen: Array) -> Group:
        """The samples of a (B,) mask."""
        caseless = np.flatnonzero(np.isin(np.flatnonzero(chosen), self.caseless))
        return Group(self.images[chosen], self.targets[chosen], caseless, self.generated[chosen])


def spelled(text: str, characters: str, script: Script) -> str:
    """A label as a model reads it. The papers' 36 characters know no case or punctuation."""
    if characters == ALPHANUMERIC:
        return fold(text)
    # A character of the model's own, such as ½, stays whole under any normalisation.
    chars = (char if char in characters else script.normalised(char) for char in text)
    return " ".join(unicodedata.normalize("NFC", "".join(chars)).replace("…", "...").split())


def generator(maker: WordMaker, sizing: Sizing) -> Callable[[Random], tuple[Array, str]]:
    return LineMaker(maker).line if sizing.stretch else maker.word


@dataclass
class CropBatches:
    config: DataConfig
    real: Mix[Crop]
    maker: WordMaker | None
    charset: Charset
    sizing: Sizing
    smallest: int  # crops in a group; too few would make BatchNorm's statistics noisy
    pooled: int = 1
    far: float = 0.0
    sharpen: Callable[[Array], Array] | None = None  # applied to some of the far words
    script: Script = field(default_factory=Script)
    _waiting: list[Group] = field(default_factory=list)

    def __call__(self, rng: Random) -> list[Group]:
        count = self.config.batch_size
        if self.pooled > 1:
            self._waiting = self._waiting or self.evenly(count * self.pooled, self.pooled, rng)
            return [self._waiting.pop(rng.randrange(len(self._waiting)))]
        groups: list[list[tuple[float, Sample]]] = []
        for index, (width, sample) in enumerate(self._by_width(count, rng)):
            size = len(groups[-1]) if groups else 0
            may_end = size % _GROUP_STEP == 0 and min(size, count - index) >= self.smallest
            if not groups or (may_end and width > _SPREAD * groups[-1][0][0]):
                groups.append([])
            groups[-1].append((width, sample))
        return list(map(self._collate, groups))

    def evenly(self, count: int, groups: int, rng: Random) -> list[Group]:
        """So many groups, of equal size."""
        samples = self._by_width(count, rng)
        parts = np.array_split(np.arange(count), groups)
        return [self._collate([samples[index] for index in part]) for part in parts]

    def _by_width(self, count: int, rng: Random) -> list[tuple[float, Sample]]:
        samples = [self._sample(rng) for _ in range(count)]
        ideals = (self.sizing.ideal_width(aspect(sample.image)) for sample in samples)
        least = min(self.sizing.widths)
        most = math.inf if self.sizing.stretch else max(self.sizing.widths)
        widths = [min(max(ideal * math.exp(rng.gauss(0, 0.08)), least), most) for ideal in ideals]
        return sorted(zip(widths, samples, strict=True), key=lambda pair: pair[0])

    def _sample(self, rng: Random) -> Sample:
        far = self.far > 0 and rng.random() < self.far
        if self.maker and (not self.real.pools or rng.random() < self.config.synthetic):
            if not far:
                return Sample(*generator(self.maker, self.sizing)(rng), generated=True)
            plain = rng.random() < 0.5  # small print stays legible under more blur
            image, text = self.maker.small_print(rng) if plain else self.maker.sharp(rng)[:2]
            return Sample(self._downscaled(image, rng, 1.0 if plain else 0.7), text, generated=True)
        crop = self.real.draw(rng)
        if far and len(image := crops.boxed(crop, rng)) >= 32:
            image = self._downscaled(augment.recoloured(image, rng), rng, 0.7)
        else:
            image = crops.augmented(crop, rng) if self.config.augment else crop.load()
        return Sample(image, crop.reading, crop.cased)

    def _downscaled(self, sharp: Array, rng: Random, strength: float) -> Array:
        image = camera.low_resolution_shot(sharp, rng, strength)
        return self.sharpen(image) if self.sharpen and rng.random() < 0.3 else image

    def _collate(self, group: list[tuple[float, Sample]]) -> Group:
        widths, samples = zip(*group, strict=True)
        texts = (spelled(sample.text, self.charset.characters, self.script) for sample in samples)
        labels = [self.charset.encode(reordered(text)) for text in texts]
        targets = np.zeros((len(samples), max(map(len, labels)) + 1), np.int64)
        for row, label in zip(targets, labels, strict=True):
            row[: len(label)] = label
        width = self.sizing.nearest_width(float(np.mean(widths)))
        images = self.sizing.stack([sample.image for sample in samples], width)
        caseless = np.flatnonzero([not sample.cased for sample in samples])
        return Group(images, targets, caseless, np.array([s.generated for s in samples]))
