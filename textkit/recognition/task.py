"""Train a recogniser on real and synthetic words."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from textkit import geometry
from textkit.charset import ALPHANUMERIC, NAMED, Charset, fold
from textkit.data import augment, camera, crops
from textkit.data.mixing import DataConfig, Mix, mix_sets
from textkit.data.samples import NO_TEXT, Crop, LabelSet
from textkit.data.synth.setup import own_words, word_maker
from textkit.data.synth.words import WordMaker
from textkit.errors import OptionError
from textkit.images import Array
from textkit.recognition import metrics
from textkit.recognition.network import RecognitionNetwork
from textkit.recognition.prepare import Sizing, aspect
from textkit.recognition.recognizer import Recognizer
from textkit.registry import lookup
from textkit.runtime.folder import ModelSpec
from textkit.runtime.runners import TorchRunner
from textkit.runtime.weights import ModelConfig, save_model, start_network

if TYPE_CHECKING:
    from textkit.sr.upscaler import Upscaler

Batch = list[tuple[Array, Array]]  # for each width: (B, H, W, 3) pixels and (B, T) targets
_GROUP = 32  # crops of one width; fewer would make BatchNorm's statistics noisy


def spelled(text: str, characters: str) -> str:
    """A label as a model emits it. The papers' 36 characters know no case or punctuation."""
    if characters == ALPHANUMERIC:
        return fold(text)
    return " ".join(unicodedata.normalize("NFC", text).split())


@dataclass
class WordBatches:
    config: DataConfig
    real: Mix[Crop]
    maker: WordMaker | None
    charset: Charset
    sizing: Sizing
    pooled: int = 1
    far: float = 0.0
    upscaler: "Upscaler | None" = None
    _waiting: Batch = field(default_factory=list)

    def __call__(self, rng: Random) -> Batch:
        count = self.config.batch_size
        if self.pooled == 1:
            groups = max(1, count // _GROUP) if len(self.sizing.widths) > 1 else 1
            return self.by_width(count, groups, rng)
        if not self._waiting:
            self._waiting = self.by_width(count * self.pooled, self.pooled, rng)
        return [self._waiting.pop(rng.randrange(len(self._waiting)))]

    def by_width(self, count: int, groups: int, rng: Random) -> Batch:
        words = [self._word(rng) for _ in range(count)]
        words.sort(key=lambda word: aspect(word[0]) * math.exp(rng.gauss(0, 0.2)))
        parts = np.array_split(np.arange(len(words)), groups)
        return [self._collate([words[index] for index in part], rng) for part in parts]

    def _word(self, rng: Random) -> tuple[Array, str]:
        far = self.far > 0 and rng.random() < self.far
        if self.maker and (not self.real.pools or rng.random() < self.config.synthetic):
            if not far:
                return self.maker.word(rng)
            plain = rng.random() < 0.5  # small print stays legible under more blur
            image, text = self.maker.small_print(rng) if plain else self.maker.sharp(rng)[:2]
            return self._from_afar(image, rng, 1.0 if plain else 0.7), text
        crop = self.real.draw(rng)
        if far and len(image := crops.boxed(crop, rng)) >= 32:
            return self._from_afar(augment.recoloured(image, rng), rng, 0.7), crop.reading
        return crops.augmented(crop, rng) if self.config.augment else crop.load(), crop.reading

    def _from_afar(self, sharp: Array, rng: Random, strength: float) -> Array:
        image = camera.barely_legible(sharp, rng, strength)
        if self.upscaler and rng.random() < 0.3:
            size = self.upscaler.spec.preprocessing
            return self.upscaler([geometry.resize(image, size["width"], size["height"])])[0]
        return image

    def _collate(self, words: list[tuple[Array, str]], rng: Random) -> tuple[Array, Array]:
        ratio = float(np.mean([aspect(image) for image, _ in words]))
        width = self.sizing.width_for(ratio * math.exp(rng.gauss(0, 0.15)))
        labels = [self.charset.encode(spelled(text, self.charset.characters)) for _, text in words]
        targets = np.zeros((len(words), max(map(len, labels)) + 1), np.int64)
        for row, label in zip(targets, labels, strict=True):
            row[: len(label)] = label
        return self.sizing.stack([image for image, _ in words], width), targets


class RecognitionTask:
    def __init__(
        self,
        model: ModelConfig,
        data: DataConfig,
        seed: int,
        monitor: str,
        pooled: int = 1,
        far: float = 0.0,
        upscaler: str | None = None,
    ) -> None:
        if not isinstance(pooled, int) or pooled < 1:
            raise OptionError(f"task.pooled must be a whole number, from 1 up, not {pooled}")
        if not isinstance(far, int | float) or not 0 <= far <= 1:
            raise OptionError(f"task.far must be a share, from 0 to 1, not {far}")
        if upscaler and not far:
            raise OptionError("task.upscaler sharpens only the words of task.far, which is 0")
        self.monitor = monitor
        model.check_decoding(["calibration", "languages"])
        spec = model.spec()
        known = Charset(NAMED.get(spec.charset, spec.charset))
        grows = model.grow_charset and known.characters != ALPHANUMERIC
        longest = self._start(spec, known, None).max_length
        seen = set("".join(own_words(data)))

        def objection(crop: Crop, training: bool) -> str | None:
            text = spelled(crop.reading, known.characters)
            if reason := crops.objection(crop):
                return reason
            if not text and crop.text != NO_TEXT:
                return "with an empty label"
            if training and len(text) > longest:
                return f"over {longest} characters (model.arguments.max_length)"
            if training and not grows and known.missing(text):
                return "with a character outside the model's set"
            seen.update(text if training else "")
            return None

        self.real = mix_sets(data, LabelSet.words, objection, seed)
        self.charset = known.extended(seen) if grows else known
        self.added = self.charset.characters[len(known.characters) :]
        self.network = self._start(spec, self.charset, model.init)
        self.spec = replace(
            spec,
            charset=self.charset.characters,
            arguments=spec.arguments | {"classes": len(self.charset)},
            # The starting model's calibration is not kept, as it would not fit the new weights.
            decoding={"languages": spec.decoding.get("languages", [])}
            | model.decoding
            | {"end": self.network.decoding, "max_length": self.network.max_length},
        )
        maker, self.made = None, []
        if data.synthetic:
            maker = word_maker(data, known.characters, "train", self.real.sets, longest)
        if count := data.synthetic_val or (0 if self.real.val else 300):
            held_out = word_maker(data, known.characters, "val", max_length=longest)
            self.made = [held_out.word(Random(f"val {index}")) for index in range(count)]
        self.batches = WordBatches(
            data, self.real, maker, self.charset, Sizing(**spec.preprocessing), pooled, far
        )
        if upscaler:
            stage: Any = lookup("stage", "sr")
            self.batches.upscaler = stage.load(upscaler, threads=1)

    @staticmethod
    def _start(spec: ModelSpec, charset: Charset, init: str | None) -> RecognitionNetwork:
        sized = replace(spec, arguments=spec.arguments | {"classes": len(charset)})
        return start_network(sized, init, RecognitionNetwork)

    def summary(self) -> list[str]:
        lines = self.real.summary(self.batches.config, self.batches.maker, len(self.made))
        return lines + ([f"new characters: {self.added}"] if self.added else [])

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        groups = [self.network.losses(*map(self.network.tensor, group)) for group in batch]
        # Each part is a mean over characters, so a group of long words counts for more.
        sizes = [int((targets > 0).sum()) + len(targets) for _, targets in batch]
        return {
            name: torch.stack(
                [group[name] * n for group, n in zip(groups, sizes, strict=True)]
            ).sum()
            / sum(sizes)
            for name in groups[0]
        }

    def validate(self, shard: slice) -> dict[str, float]:
        words = [(crop.load(), crop.reading) for crop in self.real.val[shard]] + self.made[shard]
        recognizer = Recognizer(self.spec, TorchRunner(self.network))
        readings = recognizer([image for image, _ in words])
        truths = [spelled(text, self.charset.characters) for _, text in words]
        return metrics.sums([reading.text for reading in readings], truths)

    def figures(self, sums: Mapping[str, float]) -> dict[str, float]:
        return metrics.figures(sums)

    def pictures(self, batch: Batch) -> list[tuple[Array, str]]:
        return [
            (image, self.charset.decode(target[target > 0]))
            for images, targets in batch
            for image, target in zip(images, targets, strict=True)
        ]

    def save(self, folder: Path) -> None:
        groups: Batch = []
        if self.network.int8_scope is not None:
            # Small groups, as calibrating holds all of a group's activations at once.
            groups = self.batches.by_width(192, 12, Random("calibration"))
        save_model(folder, self.spec, self.network, [images for images, _ in groups])
