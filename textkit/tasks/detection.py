"""Train a detector on tiles of real photos and synthetic scenes."""

from collections import Counter
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from textkit.charset import EUROPEAN
from textkit.data import augment
from textkit.data.lines import words_of
from textkit.data.mixing import DataConfig, Mix, mix_sets
from textkit.data.samples import Annotation, LabelSet, Photo
from textkit.data.synth.scenes import SceneMaker
from textkit.data.synth.setup import word_maker
from textkit.data.tiles import TileCutter
from textkit.detection import loss, metrics, targets
from textkit.detection.detector import Detector
from textkit.detection.ends import STRIDE
from textkit.detection.mining import mistakes
from textkit.detection.network import DetectionNetwork
from textkit.detection.spec import DetectionSpec, LossWeights, Thresholds
from textkit.errors import OptionError
from textkit.images import Array
from textkit.options import shares
from textkit.registry import register
from textkit.runtime.rounding import rounded_kernels
from textkit.runtime.torch_runner import TorchRunner
from textkit.runtime.weights import save_graphs, save_weights, start_network
from textkit.tasks.task import ModelConfig, Task, arguments_of

Batch = tuple[Array, Array]  # (B, H, W, 3) pixels and (B, H / 4, W / 4, channels) targets
_TINTS = np.array([(0, 0, 0), (0, 255, 0), (0, 80, 255), (255, 0, 0), (128,) * 3, (255, 220, 0)])


@dataclass
class TileBatches:
    config: DataConfig
    real: Mix[Photo]
    cut: TileCutter
    scenes: SceneMaker | None
    shrink: float
    outlines: bool = True
    mining: float = 0.0
    mistakes: dict[Photo, list[Array]] = field(default_factory=dict)

    def __call__(self, rng: Random) -> Batch:
        size = self.cut.size
        tiles = [self._tile(rng) for _ in range(self.config.batch_size)]
        maps = [targets.encode(words, size, size, self.shrink, self.outlines) for _, words in tiles]
        return np.stack([image for image, _ in tiles]), np.stack(maps)

    def _tile(self, rng: Random) -> tuple[Array, list[Annotation]]:
        if self.scenes and (not self.real.pools or rng.random() < self.config.synthetic):
            return self.scenes.scene(rng, self.cut.size, self.cut.size)
        photo = self.real.draw(rng)
        if self.mining and rng.random() < self.mining:
            rivals = [photo, *(self.real.draw(rng) for _ in range(3))]
            if positions := [(p, outline) for p in rivals for outline in self.mistakes[p][:8]]:
                photo, outline = rng.choice(positions)
                return self.cut(photo, rng, outline)
        tile, size = self.cut(photo, rng), self.cut.size
        if self.scenes and rng.random() < 0.6 * self.config.synthetic:
            image, words = self.scenes.signs(rng, size, size, heights=(11, 50), photo=tile)
            return augment.blurred(image, rng.uniform(0.3, 1), rng), words
        return tile


@dataclass
class DetectionModel(ModelConfig):
    decoding: Thresholds = field(default_factory=Thresholds)
    loss: LossWeights = field(default_factory=LossWeights)

    @classmethod
    def defaults_from(cls, spec: DetectionSpec) -> dict[str, Any]:
        return {"decoding": asdict(spec.decoding), "loss": asdict(spec.loss)}


@dataclass
class DetectionOptions:
    monitor: str = "hmean"
    """The figure that chooses the best model."""
    tile: int = 224
    """The side of the training tiles, in pixels."""
    mining: float = 0.0
    """The share of real tiles that show a mistake of `model.init`."""
    learns: str = "both"
    """`outlines`, `proposals` (which do best on larger tiles) or `both`."""
    rounding: bool = True
    """Train and save with the kernels rounded as for int8."""

    def __post_init__(self) -> None:
        shares("task", self, "mining")
        if self.learns not in (known := ("outlines", "proposals", "both")):
            raise OptionError(f"task.learns is {self.learns!r}; choose {', '.join(known)}")
        if self.tile < 64 or self.tile % 32:
            raise OptionError(f"task.tile must be a multiple of 32, from 64 up, not {self.tile}")


@register("task", "detection")
class DetectionTask(Task):
    spec_type, model_type, options_type = DetectionSpec, DetectionModel, DetectionOptions
    network: DetectionNetwork
    batches: TileBatches

    def __init__(
        self, model: DetectionModel, options: DetectionOptions, data: DataConfig, seed: int
    ) -> None:
        self.monitor, self._rounding = options.monitor, options.rounding
        self.spec = DetectionSpec(
            architecture=str(model.architecture),
            arguments=arguments_of(model),
            decoding=model.decoding,
            loss=model.loss,
        )
        self.network = start_network(self.spec, model.start, DetectionNetwork)
        outlines, self._proposer = options.learns != "proposals", self.network.proposer
        self.network.requires_grad_(outlines)
        if self._proposer:
            self._proposer.requires_grad_(options.learns != "outlines")
        elif not outlines:
            raise OptionError("task.learns=proposals needs model.arguments.proposals=true")
        self._proposer = None if options.learns == "outlines" else self._proposer
        self.real = mix_sets(data, LabelSet.labelled_photos, lambda photo, training: None, seed)
        scenes, self.made = None, []
        if data.synthetic:
            scenes = SceneMaker(word_maker(data, EUROPEAN, "train", self.real.sets))
        if count := data.synthetic_val or (0 if self.real.val else 20):
            held_out = SceneMaker(word_maker(data, EUROPEAN, "val"))
            self.made = [held_out.scene(Random(f"val {n}"), 640, 480) for n in range(count)]
        cutter = TileCutter(options.tile, data.cache_mb * 10**6, data.augment)
        if data.workers:
            cutter.preload([photo for pool in self.real.pools for photo in pool.samples])
        self.batches = TileBatches(data, self.real, cutter, scenes, model.decoding.shrink, outlines)
        if options.mining:
            self._mine(model.init, options.mining)

    def _mine(self, init: str | None, share: float) -> None:
        if not init or not self.real.pools:
            raise OptionError("task.mining needs model.init, and photos in data.train")
        detector, batches = Detector.load(init, threads=1), self.batches
        batches.mining = share
        for pool in self.real.pools:
            for photo in pool.samples:
                batches.mistakes[photo] = mistakes(detector, batches.cut.decode(photo), photo.words)

    def summary(self) -> list[str]:
        fonts = self.batches.scenes.words.fonts.fonts if self.batches.scenes else []
        return self.real.summary(self.batches.config, len(fonts), len(self.made))

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        images, maps = map(self.network.tensor, batch)
        with self._as_saved():
            weights, parts = self.spec.loss, {}
            if self.batches.outlines:
                parts = loss.losses(self.network(images), maps, weights)
            if self._proposer:
                logits = self._proposer(F.avg_pool2d(images, 2))["proposals"]
                parts["proposals"] = weights.proposal_weight * loss.proposal_loss(logits, maps)
        return parts

    def _as_saved(self) -> AbstractContextManager[None]:
        return rounded_kernels(self.network) if self._rounding else nullcontext()

    def validate(self, shard: slice) -> Mapping[str, float]:
        runners = (TorchRunner(self.network.part(name)) for name in self.spec.graphs)
        detector = Detector(self.spec, *runners)
        sums: Counter[str] = Counter()
        real = ((photo.picture.load(), photo.words) for photo in self.real.val[shard])
        with self._as_saved():
            for image, words in chain(real, self.made[shard]):
                if self.batches.outlines:
                    found = [region.polygon for region in detector(image)]
                    sums.update(metrics.sums(found, words_of(words)))
                else:
                    sums.update(metrics.proposal_sums(detector.windows(image), image, words))
        return sums

    def figures(self, sums: Mapping[str, float]) -> dict[str, float]:
        return (metrics.figures if self.batches.outlines else metrics.proposal_figures)(sums)

    def pictures(self, batch: Batch) -> list[tuple[Array, str]]:
        return [
            (_tinted(*sample), "head blue, tail red, line yellow, ignored grey")
            for sample in zip(*batch, strict=True)
        ]

    def save(self, folder: Path) -> None:
        with self._as_saved():
            save_weights(folder, self.spec, self.network)

    def export(self, folder: Path) -> None:
        pairs = replace(self.batches, config=replace(self.batches.config, batch_size=2))
        samples = [pairs(Random(f"calibration {index}"))[0] for index in range(16)]
        save_graphs(folder, self.spec_type.read(folder), samples)


def _tinted(image: Array, maps: Array) -> Array:
    kinds = maps[..., [targets.INSIDE, targets.END, targets.TAIL]].sum(-1).astype(int)
    kinds[maps[..., targets.COUNTED] == 0] = 4
    if not maps[..., [targets.COUNTED, targets.LINE_COUNTED]].any():  # proposals alone
        kinds = np.sign(maps[..., targets.PROPOSED.start]).astype(int) % 5
    kinds[(maps[..., targets.ON_LINE] > 0) & (maps[..., targets.INSIDE] == 0)] = 5
    kinds = kinds.repeat(STRIDE, 0).repeat(STRIDE, 1)
    tinted = np.where(kinds[..., None] > 0, 0.45 * image + 0.55 * _TINTS[kinds], image)
    return tinted.astype(np.uint8)
