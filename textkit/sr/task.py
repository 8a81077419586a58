"""Train an upscaler on real and made pairs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from textkit.charset import LATIN, is_right
from textkit.data import crops
from textkit.data.mixing import DataConfig, Mix, mix_sets
from textkit.data.pairs import Pair, pair_of, varied_pair
from textkit.data.samples import Crop, LabelSet
from textkit.data.synth.setup import word_maker
from textkit.data.synth.words import WordMaker
from textkit.errors import OptionError
from textkit.images import Array
from textkit.runtime import folder as files
from textkit.runtime.runners import TorchRunner
from textkit.runtime.weights import ModelConfig, save_model, start_network
from textkit.sr import loss, metrics
from textkit.sr.judge import Judge
from textkit.sr.network import UpscalingNetwork, bicubic
from textkit.sr.prior import load_recognizer, priors_of
from textkit.sr.rule import Rule
from textkit.sr.upscaler import PRIOR, Upscaler, doubled

if TYPE_CHECKING:
    from textkit.recognition.recognizer import Recognizer

# (B, H, W, 3) and (B, 2H, 2W, 3) pixels, and the priors of a recogniser that does not learn
Batch = tuple[Array, Array, Array | None]


@dataclass
class PairBatches:
    config: DataConfig
    real: Mix[Crop]
    maker: WordMaker | None
    size: tuple[int, int]
    recognizer: "Recognizer | None" = None
    steps: int = 0

    def __call__(self, rng: Random) -> Batch:
        low, sharp, _ = zip(*(self._pair(rng) for _ in range(self.config.batch_size)), strict=True)
        return np.stack(low), np.stack(sharp), self.priors(low)

    def priors(self, low: Sequence[Array]) -> Array | None:
        if not self.recognizer:
            return None
        return np.stack(priors_of(self.recognizer.predict(low), self.recognizer, self.steps))

    def _pair(self, rng: Random) -> Pair:
        if self.maker and (not self.real.pools or rng.random() < self.config.synthetic):
            return self.maker.pair(rng, *self.size)
        make = varied_pair if self.config.augment else pair_of
        return make(self.real.draw(rng), rng, *self.size)


@dataclass(frozen=True)
class LossWeights:
    """A `share` applies a costly loss to only that part of each batch."""

    logarithmic: bool  # see `loss.log_error`; otherwise, the mean squared error
    attention: float
    reading: float
    structure: float
    text_share: float
    structure_share: float
    knee: float = 1.0  # where a word's reading loss turns logarithmic
    shown: float = 1.0  # the share of the added detail that the critic sees


class UpscalingTask:
    def __init__(
        self,
        model: ModelConfig,
        data: DataConfig,
        seed: int,
        monitor: str,
        prior: str | None,
        critic: str,
        train_prior: bool,
        weights: dict[str, Any],
    ) -> None:
        self.monitor, self.weights = monitor, LossWeights(**weights)
        model.check_decoding(asdict(Rule()))
        self.spec = model.spec()
        self.upscaler = start_network(self.spec, model.init, UpscalingNetwork)
        self.critic = Judge(critic)
        if (self.weights.attention or self.weights.reading) and not self.critic.by_eos:
            raise OptionError(f"task.critic={critic} has no attention maps; it must be a VSNet")
        self.network = nn.ModuleDict({"upscaler": self.upscaler, "critic": self.critic})
        self.prior = None
        if self.upscaler.prior_steps:
            self.prior = self.network["prior"] = Judge(
                prior or self._saved_prior(model), train_prior
            )
        self.network.train()
        size = self.spec.preprocessing["width"], self.spec.preprocessing["height"]
        self.real = mix_sets(data, LabelSet.words, lambda crop, _: crops.objection(crop), seed)
        maker = word_maker(data, LATIN, "train", self.real.sets) if data.synthetic else None
        self.val = [pair_of(c, Random(f"val {n}"), *size) for n, c in enumerate(self.real.val)]
        if count := data.synthetic_val or (0 if self.val else 200):
            held_out = word_maker(data, LATIN, "val")
            self.val += [held_out.pair(Random(f"val {n}"), *size) for n in range(count)]
        frozen = load_recognizer(self.prior.folder) if self.prior and not train_prior else None
        self.batches = PairBatches(data, self.real, maker, size, frozen, self.upscaler.prior_steps)
        # The folder gets a copy even of the shipped recogniser, which later releases replace.
        settings = {
            "prior_steps": self.upscaler.prior_steps,
            "prior": PRIOR if self.prior else None,
        }
        self.spec = replace(self.spec, preprocessing=self.spec.preprocessing | settings)

    def _saved_prior(self, model: ModelConfig) -> str | Path:
        name = self.spec.preprocessing.get("prior")
        return (
            files.locate(model.init) / PRIOR
            if model.init and name == PRIOR
            else name or "vsnet_small"
        )

    def summary(self) -> list[str]:
        made = len(self.val) - len(self.real.val)
        return self.real.summary(self.batches.config, self.batches.maker, made)

    def _prior(self, low: Tensor, given: Array | None) -> list[Tensor]:
        """What the upscaler takes besides the pictures: nothing, or one tensor."""
        if given is not None:
            return [self.upscaler.tensor(given)]
        return [self.prior.prior(low, self.upscaler.prior_steps)] if self.prior else []

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        low, true = map(self.upscaler.tensor, batch[:2])
        prior = self._prior(low, batch[2])
        weights, count = self.weights, len(low)
        moved = max(1, round(count * weights.structure_share)) if weights.structure else 0
        moves = loss.random_distortions(moved, low.shape[3] / low.shape[2])
        if moved:  # in the same pass, as a GRU takes nearly as long for a few as for many
            low = torch.cat([low, loss.distorted(low[:moved], moves)])
            prior = [torch.cat([part, loss.moved_prior(part[:moved], moves)]) for part in prior]
        sharp, sharp_moved = self.upscaler(low, *prior)["sharp"].float().split([count, moved])
        parts = {"pixels": (loss.log_error if weights.logarithmic else F.mse_loss)(sharp, true)}
        if weights.attention or weights.reading:
            some = slice(max(1, round(count * weights.text_share)))
            with torch.no_grad():
                aim = self.critic(true[some])
            seen = self.critic(loss.softened(sharp[some], bicubic(low[some]), weights.shown))
            knee = weights.knee if weights.logarithmic else None
            attention, reading = loss.text_focus(seen, aim, knee)
            if "frames" in seen:  # a recogniser with two heads reads by both
                reading = (reading + loss.counting(seen, aim, knee)) / 2
            parts |= {
                "attention": weights.attention * attention,
                "reading": weights.reading * reading,
            }
        if moved:
            moved_sharp, moved_true = (loss.distorted(p[:moved], moves) for p in (sharp, true))
            with torch.autocast(low.device.type, enabled=False):  # variances need full precision
                alike = loss.triple_ssim(moved_sharp, sharp_moved, moved_true)
            parts["structure"] = weights.structure * (1 - alike)
        return parts

    @torch.no_grad()
    def validate(self, shard: slice) -> Mapping[str, float]:
        upscaler, pairs = Upscaler(self.spec, TorchRunner(self.upscaler)), self.val[shard]
        sums: Counter[str] = Counter()
        for start in range(0, len(pairs), 32):
            low, true, texts = zip(*pairs[start : start + 32], strict=True)
            prior = self._prior(self.upscaler.tensor(np.stack(low)), self.batches.priors(low))
            priors = list(prior[0].cpu().numpy()) if prior else None
            sharp = [picture for picture, _ in upscaler.sharpen(low, priors)]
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
        if self.prior and (self.prior.learns or not (folder / PRIOR / files.GRAPH).exists()):
            save_model(folder / PRIOR, self.prior.spec, self.prior.network)
        save_model(folder, self.spec, self.upscaler)
