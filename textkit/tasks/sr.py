"""Train an upscaler on real and made pairs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from textkit.charset import is_right
from textkit.data import crops
from textkit.data.mixing import DataConfig, Mix, mix_sets
from textkit.data.pairs import Pair, pair_of, varied_pair
from textkit.data.samples import Crop, LabelSet
from textkit.data.synth import line_pairs
from textkit.data.synth.setup import word_maker
from textkit.data.synth.words import WordMaker
from textkit.errors import OptionError
from textkit.images import Array
from textkit.options import naming, shares
from textkit.recognition.recognizer import Recognizer
from textkit.registry import register
from textkit.runtime import folder as files
from textkit.runtime.weights import save_graphs, save_weights, start_network
from textkit.sr import loss, metrics
from textkit.sr.network import UpscalingNetwork, bicubic
from textkit.sr.spec import Inputs, InputSize, Rule, UpscalingSpec
from textkit.sr.teacher import Teacher
from textkit.sr.upscaler import PRIOR, doubled
from textkit.tasks.task import ModelConfig, Task, arguments_of

# (B, H, W, 3) and (B, 2H, 2W, 3) pixels, and how many of the first are in `data.script`
Batch = tuple[Array, Array, int]


@dataclass
class PairBatches:
    config: DataConfig
    real: Mix[Crop]
    maker: WordMaker | None
    size: tuple[int, int]

    def __call__(self, rng: Random) -> Batch:
        config, maker = self.config, self.maker
        share = config.synthetic * config.script_share if maker and maker.script else 0
        in_script = int(share * config.batch_size + rng.random())
        pairs = (self._pair(rng, index < in_script, share) for index in range(config.batch_size))
        low, sharp, _ = zip(*pairs, strict=True)
        return np.stack(low), np.stack(sharp), in_script

    def _pair(self, rng: Random, in_script: bool, share: float) -> Pair:
        is_made = in_script or rng.uniform(share, 1) < self.config.synthetic
        if self.maker and (is_made or not self.real.pools):
            return line_pairs.pair(self.maker, rng, *self.size, in_script)
        make = varied_pair if self.config.augment else pair_of
        return make(self.real.draw(rng), rng, *self.size)


@dataclass(frozen=True)
class LossWeights:
    """The weights of the loss, beside 1 for the error of the pixels."""

    logarithmic: bool = True
    """Take the logarithm of each pair's errors, so that hopeless pairs do not drown the rest."""
    attention: float = 1.0
    """On the text-focus loss of the critic's attention."""
    reading: float = 0.25
    """On the text-focus loss of the critic's reading."""
    structure: float = 0.3
    """On the structure loss."""
    text_share: float = 0.75
    """The share of each batch that gets the text-focus losses, which are costly."""
    structure_share: float = 0.06
    """The same, for the structure loss."""
    knee: float = 1.0
    """Where a word's reading loss turns logarithmic."""
    shown: float = 1.0
    """The share of the added detail that the critic sees."""


@dataclass
class UpscalingModel(ModelConfig):
    preprocessing: InputSize = field(default_factory=InputSize)
    decoding: Rule = field(default_factory=Rule)

    @classmethod
    def defaults_from(cls, spec: UpscalingSpec) -> dict[str, Any]:
        return {"decoding": asdict(spec.decoding)}

    @classmethod
    def fixed_by(cls, spec: UpscalingSpec, given: dict[str, Any]) -> dict[str, Any]:
        size = spec.preprocessing
        return {"preprocessing": {"height": size.height, "width": size.width}}


@dataclass
class UpscalingOptions:
    monitor: str = "balance"
    """The figure that chooses the best model: word accuracy, and two for each decibel of PSNR."""
    prior: str | None = naming("model")
    """The recogniser that guides PMDC; by default that of `model.init`, or else the shipped one."""
    critic: str = naming("model", Recognizer.shipped)
    """The frozen VSNet that gives the text-focus losses."""
    train_prior: bool = False
    """Whether the prior's recogniser learns too."""
    unguided: float = 0.0
    """The share of pairs whose prior is blank, so that PMDC does not merely draw it."""
    weights: LossWeights = field(default_factory=LossWeights)

    def __post_init__(self) -> None:
        shares("task", self, "unguided")


@register("task", "sr")
class UpscalingTask(Task):
    spec_type, model_type, options_type = UpscalingSpec, UpscalingModel, UpscalingOptions
    batches: PairBatches

    def __init__(
        self, model: UpscalingModel, options: UpscalingOptions, data: DataConfig, seed: int
    ) -> None:
        self.monitor, self.weights = options.monitor, options.weights
        spec = UpscalingSpec(
            architecture=str(model.architecture),
            arguments=arguments_of(model),
            decoding=model.decoding,
        )
        self.upscaler = start_network(spec, model.start, UpscalingNetwork)
        self.critic = Teacher(options.critic)
        if (self.weights.attention or self.weights.reading) and not self.critic.by_eos:
            raise OptionError(
                f"task.critic={options.critic} has no attention maps; it must be a VSNet"
            )
        self.network = nn.ModuleDict({"upscaler": self.upscaler, "critic": self.critic})
        self.prior = None
        if self.upscaler.prior_steps:
            name = options.prior or _saved_prior(model.start)
            self.prior = self.network["prior"] = Teacher(name, options.train_prior)
        # Where the recogniser hands `data.script` to a fallback, that is its prior and critic.
        self.fallback = None
        if data.script and (other := self.critic.spec.decoding.fallback):
            self.fallback = self.network["fallback"] = Teacher(other)
        self.network.train()
        size = model.preprocessing.width, model.preprocessing.height
        self.real = mix_sets(data, LabelSet.words, lambda crop, _: crops.why_unusable(crop), seed)
        if data.workers:
            crops.preload(pool.samples for pool in self.real.pools)
        makers = partial(word_maker, data, self.critic.spec.charset)
        maker = makers("train", self.real.sets) if data.synthetic else None
        self.val = [pair_of(c, Random(f"val {n}"), *size) for n, c in enumerate(self.real.val)]
        if count := data.synthetic_val or (0 if self.val else 200):
            held_out = makers("val")
            self.val += [line_pairs.pair(held_out, Random(f"val {n}"), *size) for n in range(count)]
        self.batches, self._unguided = PairBatches(data, self.real, maker, size), options.unguided
        # The folder gets a copy even of the shipped recogniser, which later releases replace.
        steps, glyphs = self.upscaler.prior_steps, self.upscaler.glyphs
        inputs = Inputs(*size[::-1], steps, glyphs, PRIOR if self.prior else None)
        self.spec = replace(spec, preprocessing=inputs)

    def summary(self) -> list[str]:
        made = len(self.val) - len(self.real.val)
        fonts = self.batches.maker.fonts.fonts if self.batches.maker else []
        return self.real.summary(self.batches.config, len(fonts), made)

    def _prior(self, low: Tensor, in_script: int = 0) -> list[Tensor]:
        """What the upscaler takes besides the pictures: nothing, or one tensor."""
        if not self.prior:
            return []
        parts = (self.fallback or self.prior, low[:in_script]), (self.prior, low[in_script:])
        kind = self.upscaler.prior_steps, self.upscaler.glyphs
        return [torch.cat([teacher.prior(part, *kind) for teacher, part in parts if len(part)])]

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        (low, true), in_script = map(self.upscaler.tensor, batch[:2]), batch[2]
        prior = [loss.blanked(part, self._unguided) for part in self._prior(low, in_script)]
        weights, count = self.weights, len(low)
        moved = max(1, round(count * weights.structure_share)) if weights.structure else 0
        moves = loss.random_distortions(moved, low.shape[3] / low.shape[2])
        if moved:  # in the same pass, as a GRU takes nearly as long for a few as for many
            low = torch.cat([low, loss.distorted(low[:moved], moves)])
            prior = [torch.cat([part, loss.moved_prior(part[:moved], moves)]) for part in prior]
        sharp, sharp_moved = self.upscaler(low, *prior)["sharp"].float().split([count, moved])
        parts = {"pixels": (loss.log_error if weights.logarithmic else F.mse_loss)(sharp, true)}
        if weights.attention or weights.reading:
            shown = loss.softened(sharp, bicubic(low[:count]), weights.shown)
            critics = (self.fallback or self.critic, 0, in_script), (self.critic, in_script, count)
            for critic, start, stop in (item for item in critics if item[2] > item[1]):
                some = slice(start, start + max(1, round((stop - start) * weights.text_share)))
                for name, part in self._text_focus(critic, shown[some], true[some]).items():
                    parts[name] = parts.get(name, 0) + part * (stop - start) / count
        if moved:
            moved_sharp, moved_true = (loss.distorted(p[:moved], moves) for p in (sharp, true))
            with torch.autocast(low.device.type, enabled=False):  # variances need full precision
                alike = loss.triple_ssim(moved_sharp, sharp_moved, moved_true)
            parts["structure"] = weights.structure * (1 - alike)
        return parts

    def _text_focus(self, critic: Teacher, sharp: Tensor, true: Tensor) -> dict[str, Tensor]:
        with torch.no_grad():
            aim = critic(true)
        seen, weights = critic(sharp), self.weights
        knee = weights.knee if weights.logarithmic else None
        attention, reading = loss.text_focus(seen, aim, knee)
        if "frames" in seen:  # a recogniser with two heads reads by both
            reading = (reading + loss.counting(seen, aim, knee)) / 2
        return {"attention": weights.attention * attention, "reading": weights.reading * reading}

    @torch.no_grad()
    def validate(self, shard: slice) -> Mapping[str, float]:
        pairs, sums = self.val[shard], Counter[str]()
        for start in range(0, len(pairs), 32):
            low, true, texts = zip(*pairs[start : start + 32], strict=True)
            small = self.upscaler.tensor(np.stack(low))
            pixels = 255 * self.upscaler(small, *self._prior(small))["sharp"].clamp(0, 1)
            sharp = list(pixels.round().byte().permute(0, 2, 3, 1).cpu().numpy())
            read, aim = (self.critic.read(self.upscaler.tensor(np.stack(p))) for p in (sharp, true))
            # A pair with no label is held to what the critic reads in its sharp picture.
            right = [is_right(r, t or a) for r, t, a in zip(read, texts, aim, strict=True)]
            sums.update(metrics.sums(sharp, true) | {"right": sum(right)})
        return sums

    def figures(self, sums: Mapping[str, float]) -> dict[str, float]:
        figures = metrics.figures(sums)
        return figures | {"balance": figures["accuracy"] + 2 * figures["psnr"]}

    def pictures(self, batch: Batch) -> list[tuple[Array, str]]:
        return [
            (np.vstack([doubled(low), true]), "input, target")
            for low, true in zip(*batch[:2], strict=True)
        ]

    def save(self, folder: Path) -> None:
        if self.prior and (self.prior.learns or not (folder / PRIOR / files.CONFIG).exists()):
            save_weights(folder / PRIOR, self.prior.spec, self.prior.network)
        save_weights(folder, self.spec, self.upscaler)

    def export(self, folder: Path) -> None:
        if self.prior and not (folder / PRIOR / files.GRAPH).exists():
            save_graphs(folder / PRIOR, self.prior.spec)
        save_graphs(folder, self.spec_type.read(folder))


def _saved_prior(start: Path | None) -> str | Path:
    name = UpscalingSpec.read(start).preprocessing.prior if start else None
    return start / PRIOR if start and name == PRIOR else name or Recognizer.shipped
