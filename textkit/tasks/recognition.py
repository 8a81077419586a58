"""Train a recogniser on real and synthetic words and lines."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from torch import Tensor, nn

from textkit import geometry, scripts
from textkit.charset import ALPHANUMERIC, NAMED, Charset
from textkit.data import crops, lines
from textkit.data.mixing import DataConfig, mix_sets
from textkit.data.samples import NO_TEXT, Crop, LabelSet
from textkit.data.synth.setup import own_characters, script_of, word_maker
from textkit.errors import OptionError
from textkit.images import Array
from textkit.options import at_least, naming, shares
from textkit.recognition import metrics
from textkit.recognition.batches import CropBatches, Group, Sample, generator, spelled
from textkit.recognition.calibration import UNCALIBRATED, fitted
from textkit.recognition.jitter import jittered
from textkit.recognition.loss import CASED, Caseless, LossWeights, distillation_loss, losses
from textkit.recognition.network import RecognitionNetwork
from textkit.recognition.new_classes import start_new_classes
from textkit.recognition.prepare import Sizing
from textkit.recognition.recognizer import Recognizer
from textkit.recognition.spec import Decoding, RecognitionSpec
from textkit.registry import register
from textkit.runtime.torch_runner import TorchRunner
from textkit.runtime.weights import save_graphs, save_weights, start_network
from textkit.sr.second_reading import gain
from textkit.sr.upscaler import Upscaler
from textkit.tasks.task import ModelConfig, Task, arguments_of

Batch = list[Group]
_STRETCH = 0.85  # which leaves a line about three columns of cells for each character
_TRIED = 1500  # validation samples, at most, on which the upscaler is tried


@dataclass
class DecodingOptions:
    languages: tuple[str, ...] = ()
    """Their words settle doubtful letters. Those of the first count for most."""
    calibration: tuple[float, ...] | None = None
    """From probability to confidence. By default it is fitted on the validation samples."""
    sharpened: bool | None = None
    """Whether `Reader` gives it the shipped upscaler. By default, if that helps in validation."""


@dataclass
class RecognitionModel(ModelConfig):
    charset: str = field(default="latin", metadata={"literal": True})
    """`european`, `latin`, `alphanumeric`, or the characters themselves."""
    grow_charset: bool = True
    """Add the characters that the labels have and the model lacks."""
    preprocessing: Sizing = field(default_factory=Sizing)
    decoding: DecodingOptions = field(default_factory=DecodingOptions)

    @classmethod
    def defaults_from(cls, spec: RecognitionSpec) -> dict[str, Any]:
        return {"decoding": {"languages": spec.decoding.languages}}

    @classmethod
    def fixed_by(cls, spec: RecognitionSpec, given: dict[str, Any]) -> dict[str, Any]:
        charset = "european" if given.get("charset") == "european" else spec.charset
        return {"charset": charset, "preprocessing": asdict(spec.preprocessing)}


@dataclass
class RecognitionOptions:
    monitor: str = "exact"
    """The figure that chooses the best model."""
    frozen_norm: bool = False
    """Keep the BatchNorm statistics of `model.init`. Those of a batch depend on its width."""
    distillation: float = 0.0
    """Above 0, generated text holds the model to what `model.init` reads, with this weight.

    Its labels are learnt instead if `data` names a script, a language, words or a pattern.
    """
    pooled: int = 1
    """Above 1, so many batches are made at once and sorted, so that each has one width."""
    far: float = 0.0
    """The share of words that are made barely legible, as if far from the camera."""
    jitter: float = 0.0
    """The share of crops that are varied again on the device, which `data.echo` needs."""
    upscaler: str | None = naming("model")
    """An upscaler that sharpens some of those, as it would in the reader."""
    weights: LossWeights = field(default_factory=LossWeights)

    def __post_init__(self) -> None:
        at_least(1, "task", self, "pooled")
        at_least(0, "task", self, "distillation")
        shares("task", self, "far", "jitter")
        if self.upscaler and not self.far:
            raise OptionError("task.upscaler sharpens only the words of task.far, which is 0")


@register("task", "recognition")
class RecognitionTask(Task):
    spec_type, model_type, options_type = RecognitionSpec, RecognitionModel, RecognitionOptions
    network: RecognitionNetwork
    teacher: RecognitionNetwork | None
    batches: CropBatches

    def __init__(
        self, model: RecognitionModel, options: RecognitionOptions, data: DataConfig, seed: int
    ) -> None:
        self.monitor, self._weights, self._jitter = options.monitor, options.weights, options.jitter
        self._frozen_norm = options.frozen_norm and bool(model.init)
        teaches_texts = any((data.script, data.language, data.words, data.pattern))
        self._distillation = options.distillation * bool(model.init and not teaches_texts)
        self._calibrates = model.decoding.calibration is None
        self._sharpened = model.decoding.sharpened
        self._outcomes: list[tuple[float, int, bool]] = []  # of the last validation
        spec = RecognitionSpec(architecture=str(model.architecture), arguments=arguments_of(model))
        saved = RecognitionSpec.read(model.start) if model.start else spec
        known = Charset(saved.charset or NAMED.get(model.charset, model.charset))
        grows = model.grow_charset and known.characters != ALPHANUMERIC
        if model.init and model.charset == "european":
            known = known.extended(NAMED["european"])
        blank, sizing = self._start(spec, known, None), model.preprocessing
        if blank.reads_lines and not sizing.stretch:
            sizing = replace(sizing, stretch=_STRETCH)
        longest = blank.max_length
        script = saved.script
        if not (data.script or data.language) and script.name in scripts.names():
            data = replace(data, script=script.name)  # so that it is not forgotten
        elif grows and (found := script_of(data)):
            script = found[0]
        seen = set(own_characters(data))

        def why_unusable(crop: Crop, training: bool) -> str | None:
            text = spelled(crop.reading, known.characters, script)
            if reason := crops.why_unusable(crop):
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

        self.real = mix_sets(data, samples_of, why_unusable, seed)
        if data.workers:
            crops.preload(pool.samples for pool in self.real.pools)
        self.charset = known.extended(seen) if grows else known
        self.added = self.charset.characters[len(known.characters) :]
        self.network = self._start(spec, self.charset, model.start)
        calibration = model.decoding.calibration or saved.decoding.calibration
        self.spec = replace(
            spec,
            charset=self.charset.characters,
            arguments=spec.arguments | {"classes": len(self.charset)},
            preprocessing=sizing,
            script=script,
            decoding=Decoding(
                self.network.decoding,
                longest,
                tuple(model.decoding.languages),
                tuple(calibration),
                saved.decoding.fallback if script == saved.script else None,
            ),
        )
        maker, self.made = None, []
        makers = partial(
            word_maker,
            data,
            self.charset.characters,
            max_length=longest,
            lines=bool(sizing.stretch),
        )
        if data.synthetic:
            maker = makers("train", self.real.sets)
        if model.init:
            fonts = maker.script.fonts if maker and maker.script else None
            start_new_classes(self.network, self.charset, len(saved.charset), fonts)
        if self._distillation and maker and self.real.pools:
            self.teacher = deepcopy(self.network).requires_grad_(False)
        if count := data.synthetic_val or (0 if self.real.val else 300):
            make = generator(makers("val"), sizing)
            self.made = [Sample(*make(Random(f"val {index}"))) for index in range(count)]
        smallest = 1 if self._frozen_norm else 24
        self.batches = CropBatches(
            data, self.real, maker, self.charset, sizing, smallest, options.pooled, options.far
        )
        self.batches.script = script
        if options.upscaler:
            self.batches.sharpen = partial(_sharpened, Upscaler.load(options.upscaler, threads=1))

    @staticmethod
    def _start(spec: RecognitionSpec, charset: Charset, init: Path | None) -> RecognitionNetwork:
        sized = replace(spec, arguments=spec.arguments | {"classes": len(charset)})
        return start_network(sized, init, RecognitionNetwork)

    def summary(self) -> list[str]:
        fonts = self.batches.maker.fonts.fonts if self.batches.maker else []
        report = self.real.summary(self.batches.config, len(fonts), len(self.made))
        added = self.added if len(self.added) <= 200 else f"{len(self.added):,}"
        return report + ([f"new characters: {added}"] if added else [])

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        for layer in self.network.modules() if self._frozen_norm else ():
            if isinstance(layer, nn.BatchNorm2d):
                layer.eval()
        sums, counts = dict[str, Any](), Counter[str]()
        if self.teacher:
            masks = (
                (group, mask) for group in batch for mask in (group.generated, ~group.generated)
            )
            batch = [group.among(mask) for group, mask in masks if mask.any()]
        for group in batch:
            # Each part is a mean over characters. A long line counts for more than a word, but
            # not by its length, or print would drown the signs.
            size = len(group.targets)
            weight = (size * (int((group.targets > 0).sum()) + size)) ** 0.5
            for name, part in self._losses_of(group).items():
                sums[name] = sums.get(name, 0) + weight * part
                counts[name] += weight
        return {name: total / counts[name] for name, total in sums.items()}

    def _losses_of(self, group: Group) -> dict[str, Tensor]:
        images, targets, caseless = map(self.network.tensor, group[:3])
        images = jittered(images, self._jitter) if self._jitter else images
        if self.teacher and group.generated.all():
            loss = distillation_loss(self.network, self.teacher, images, targets)
            return {"distillation": self._distillation * loss}
        case = CASED
        if len(caseless):
            case = Caseless(caseless, self.network.tensor(self.charset.capitals))
        return losses(self.network, images, targets, self._weights, case)

    def validate(self, shard: slice) -> dict[str, float]:
        samples, truths = self._validation(shard)
        readings = self._recognizer(UNCALIBRATED)([sample.image for sample in samples])
        pairs = list(zip(readings, truths, strict=True))
        self._outcomes = [
            (r.confidence, len(r.text), r.text.upper() == t.upper()) for r, t in pairs if r.text
        ]
        texts = (
            r.text if s.cased else r.text.upper() for r, s in zip(readings, samples, strict=True)
        )
        return metrics.sums(texts, truths, self.spec.script)

    def _validation(self, shard: slice) -> tuple[list[Sample], list[str]]:
        samples = [Sample(crop.load(), crop.reading, crop.cased) for crop in self.real.val[shard]]
        samples += self.made[shard]
        characters = self.charset.characters
        return samples, [spelled(sample.text, characters, self.spec.script) for sample in samples]

    def _recognizer(self, calibration: Sequence[float]) -> Recognizer:
        decoding = replace(self.spec.decoding, calibration=tuple(calibration), fallback=None)
        return Recognizer(replace(self.spec, decoding=decoding), TorchRunner(self.network))

    def figures(self, sums: Mapping[str, float]) -> dict[str, float]:
        return metrics.figures(sums)

    def pictures(self, batch: Batch) -> list[tuple[Array, str]]:
        return [
            (image, self.charset.decode(target[target > 0]))
            for group in batch
            for image, target in zip(group.images, group.targets, strict=True)
        ]

    def save(self, folder: Path) -> None:
        calibration, sharpened = self.spec.decoding.calibration, self._sharpened
        if self._calibrates and self._outcomes:
            calibration = tuple(fitted(np.array(self._outcomes), calibration))
        if sharpened is None:
            sharpened = self._gains_by_sharpening(calibration)
        decoding = replace(self.spec.decoding, calibration=calibration, sharpened=sharpened)
        save_weights(folder, replace(self.spec, decoding=decoding), self.network)

    def export(self, folder: Path) -> None:
        groups: Batch = []
        if self.network.int8_scope is not None:
            # Small groups, as calibrating holds all of a group's activations at once.
            groups = self.batches.evenly(192, 12, Random("calibration"))
        save_graphs(folder, self.spec_type.read(folder), [group.images for group in groups])

    def _gains_by_sharpening(self, calibration: Sequence[float]) -> bool:
        samples, truths = self._validation(slice(0, None, 1 + len(self.real.val) // _TRIED))
        recognizer, upscaler = self._recognizer(calibration), Upscaler.load(threads=1)
        return gain(recognizer, upscaler, [sample.image for sample in samples], truths) > 0


def _sharpened(upscaler: Upscaler, crop: Array) -> Array:
    size = upscaler.spec.preprocessing
    return upscaler([geometry.resize(crop, size.width, size.height)])[0]
