"""Train a recogniser on real and synthetic words and lines."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from textkit.charset import ALPHANUMERIC, NAMED, Charset
from textkit.data import crops, lines
from textkit.data.mixing import DataConfig, mix_sets
from textkit.data.samples import NO_TEXT, Crop, LabelSet
from textkit.data.synth.setup import own_words, word_maker
from textkit.errors import OptionError
from textkit.images import Array
from textkit.recognition import metrics
from textkit.recognition.batches import CropBatches, Group, Sample, generator, spelled
from textkit.recognition.calibration import UNCALIBRATED, fitted
from textkit.recognition.loss import Caseless
from textkit.recognition.network import RecognitionNetwork
from textkit.recognition.prepare import Sizing
from textkit.recognition.recognizer import Recognizer
from textkit.registry import lookup
from textkit.runtime.folder import ModelSpec, locate, read_spec
from textkit.runtime.runners import TorchRunner
from textkit.runtime.weights import ModelConfig, save_model, start_network

Batch = list[Group]
_STRETCH = 0.85  # which leaves a line about three columns of cells for each character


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
        frozen_norm: bool = False,
    ) -> None:
        if not isinstance(pooled, int) or pooled < 1:
            raise OptionError(f"task.pooled must be a whole number, from 1 up, not {pooled}")
        if not isinstance(far, int | float) or not 0 <= far <= 1:
            raise OptionError(f"task.far must be a share, from 0 to 1, not {far}")
        if upscaler and not far:
            raise OptionError("task.upscaler sharpens only the words of task.far, which is 0")
        self.monitor, self._frozen_norm = monitor, frozen_norm and bool(model.init)
        model.check_decoding(["calibration", "languages"])
        self._calibrates = "calibration" not in model.decoding
        self._judged: list[tuple[float, int, bool]] = []  # of the last validation
        spec = model.spec()
        known = Charset(NAMED.get(spec.charset, spec.charset))
        grows = model.grow_charset and known.characters != ALPHANUMERIC
        if model.init and model.charset == "european":
            known = known.extended(NAMED["european"])
        blank = self._start(spec, known, None)
        if blank.reads_lines:
            spec = replace(spec, preprocessing={"stretch": _STRETCH} | spec.preprocessing)
        sizing = Sizing(**spec.preprocessing)
        longest = blank.max_length
        seen = set("".join(own_words(data)))

        def objection(crop: Crop, training: bool) -> str | None:
            text = spelled(crop.reading, known.characters)
            if reason := crops.objection(crop):
                return reason
            if not text and crop.text != NO_TEXT:
                return "with an empty label"
            if training and len(text) > longest and not sizing.stretch:
                return f"over {longest} characters (model.arguments.max_length)"
            if training and not grows and known.missing(text):
                return "with a character outside the model's set"
            seen.update(text if training else "")
            return None

        def samples_of(labels: LabelSet) -> Sequence[Crop]:
            phrases = lines.phrases(labels) if sizing.stretch else []
            return [*labels.words(), *phrases] if phrases else labels.words()

        self.real = mix_sets(data, samples_of, objection, seed)
        self.charset = known.extended(seen) if grows else known
        self.added = self.charset.characters[len(known.characters) :]
        self.network = self._start(spec, self.charset, model.init)
        if model.init:
            self._copy_base_letters(len(read_spec(locate(model.init)).charset))
        self.spec = replace(
            spec,
            charset=self.charset.characters,
            arguments=spec.arguments | {"classes": len(self.charset)},
            decoding={"languages": []}
            | spec.decoding
            | {"end": self.network.decoding, "max_length": self.network.max_length},
        )
        maker, self.made = None, []
        if data.synthetic:
            maker = word_maker(data, known.characters, "train", self.real.sets, longest)
        if count := data.synthetic_val or (0 if self.real.val else 300):
            held_out = word_maker(data, known.characters, "val", max_length=longest)
            make = generator(held_out, sizing)
            self.made = [Sample(*make(Random(f"val {index}"))) for index in range(count)]
        smallest = 1 if self._frozen_norm else 24
        self.batches = CropBatches(
            data, self.real, maker, self.charset, sizing, smallest, pooled, far
        )
        if upscaler:
            stage: Any = lookup("stage", "sr")
            self.batches.upscaler = stage.load(upscaler, threads=1)

    @staticmethod
    def _start(spec: ModelSpec, charset: Charset, init: str | None) -> RecognitionNetwork:
        sized = replace(spec, arguments=spec.arguments | {"classes": len(charset)})
        return start_network(sized, init, RecognitionNetwork)

    @torch.no_grad()
    def _copy_base_letters(self, saved: int) -> None:
        """A new letter such as ę starts as a less likely e, which saves most of its training."""
        heads = [m for m in self.network.modules() if isinstance(m, nn.Linear)]
        for index, char in enumerate(self.charset.characters[saved:], saved + 1):
            base = self.charset.classes.get(unicodedata.normalize("NFKD", char)[0], index)
            for head in (h for h in heads if h.out_features == len(self.charset) and base <= saved):
                head.weight[index], head.bias[index] = head.weight[base], head.bias[base] - 4

    def summary(self) -> list[str]:
        report = self.real.summary(self.batches.config, self.batches.maker, len(self.made))
        return report + ([f"new characters: {self.added}"] if self.added else [])

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        for layer in self.network.modules() if self._frozen_norm else ():
            if isinstance(layer, nn.BatchNorm2d):
                layer.eval()
        tensor, sums, counts = self.network.tensor, dict[str, Any](), Counter[str]()
        for images, targets, caseless in batch:
            options = {}
            if caseless.size:
                options["caseless"] = Caseless(tensor(caseless), tensor(self.charset.capitals))
            # Each part is a mean over characters. A long line counts for more than a word, but
            # not by its length, or print would drown the signs.
            weight = (len(targets) * (int((targets > 0).sum()) + len(targets))) ** 0.5
            for name, part in self.network.losses(
                tensor(images), tensor(targets), **options
            ).items():
                sums[name] = sums.get(name, 0) + weight * part
                counts[name] += weight
        return {name: total / counts[name] for name, total in sums.items()}

    def validate(self, shard: slice) -> dict[str, float]:
        samples = [Sample(crop.load(), crop.reading, crop.cased) for crop in self.real.val[shard]]
        samples += self.made[shard]
        uncalibrated = replace(
            self.spec, decoding=self.spec.decoding | {"calibration": UNCALIBRATED}
        )
        readings = Recognizer(uncalibrated, TorchRunner(self.network))([s.image for s in samples])
        truths = [spelled(sample.text, self.charset.characters) for sample in samples]
        pairs = list(zip(readings, truths, strict=True))
        self._judged = [
            (r.confidence, len(r.text), r.text.upper() == t.upper()) for r, t in pairs if r.text
        ]
        texts = (
            r.text if s.cased else r.text.upper() for r, s in zip(readings, samples, strict=True)
        )
        return metrics.sums(texts, truths)

    def figures(self, sums: Mapping[str, float]) -> dict[str, float]:
        return metrics.figures(sums)

    def pictures(self, batch: Batch) -> list[tuple[Array, str]]:
        return [
            (image, self.charset.decode(target[target > 0]))
            for images, targets, _ in batch
            for image, target in zip(images, targets, strict=True)
        ]

    def save(self, folder: Path) -> None:
        groups: Batch = []
        if self.network.int8_scope is not None:
            # Small groups, as calibrating holds all of a group's activations at once.
            groups = self.batches.evenly(192, 12, Random("calibration"))
        spec = self.spec
        if self._calibrates and self._judged:
            start = spec.decoding.get("calibration", UNCALIBRATED)
            line = fitted(np.array(self._judged), start)
            spec = replace(spec, decoding=spec.decoding | {"calibration": line})
        save_model(folder, spec, self.network, [group.images for group in groups])
