"""From the `data` section of a config to samples: what is used, held out, or left out and why."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from textkit.data.formats import Columns, open_labels
from textkit.data.samples import Crop, LabelSet, Photo
from textkit.errors import OptionError, TrainingError
from textkit.options import at_least, naming, shares

_MOST_HELD_OUT = 2000


@dataclass
class DataConfig:
    """What to train and validate on."""

    train: Any = naming("paths")
    """A labelled set; or a list of them, each a path or `{path: ..., weight: ...}`."""
    val: Any = naming("paths")
    """The same, to validate on. Without it, a part of `train` is held out."""
    holdout: float = 0.1
    """The share that is held out."""
    image_column: str | None = None
    """For CSV, XLSX and JSON lines: the column of pictures."""
    text_column: str | None = None
    """And the column of texts."""
    root: str | None = naming("path")
    """Where an experiment finds its public sets."""
    synthetic: float = 0.0
    """The share of samples that are generated."""
    synthetic_val: int = 0
    """Generated samples to validate on, in fonts that are kept out of training."""
    fonts: Any = naming("paths")
    """Font files or folders; by default, the installed fonts."""
    words: str | None = naming("path")
    """Generate the texts in this file, one on each line."""
    language: str | None = None
    """Generate this language's words: a wordfreq code, such as `el`."""
    pattern: str | None = field(default=None, metadata={"literal": True})
    """Generate matches of this regular expression."""
    script: str | None = None
    """Generate lines of this script too: a name such as `arabic`, or a TOML file."""
    script_share: float = 0.85
    """Its share of the generated samples. The rest keep Latin and digits readable."""
    corpus: Any = naming("paths")
    """Text files in that script, from which lines are cut."""
    backgrounds: Any = naming("paths")
    """Labelled photos to draw text on; by default, those in `train`."""
    batch_size: int = 32
    """For each process."""
    augment: bool = True
    """False also leaves generated words unblurred."""
    cache_mb: int = 1500
    """Decoded photos that are kept in memory."""
    workers: int = 0
    """Processes that make batches."""
    echo: int = 0
    """Batches that are kept, to train on again while the workers have no new one."""

    def __post_init__(self) -> None:
        shares("data", self, "holdout", "synthetic", "script_share")
        at_least(0, "data", self, "synthetic_val", "cache_mb", "workers", "echo")
        at_least(1, "data", self, "batch_size")
        if self.echo and not self.workers:
            raise OptionError("data.echo needs data.workers")

    def open(self, value: Any) -> list[tuple[LabelSet, float | None]]:
        columns = Columns(self.image_column, self.text_column)
        sets = [item if isinstance(item, dict) else {"path": item} for item in listed(value)]
        for item in sets:
            if "path" not in item or set(item) - {"path", "weight"} or item.get("weight", 1) <= 0:
                raise OptionError(f"a set is a path, or {{path: ..., weight: above 0}}, not {item}")
        return [
            (open_labels(Path(str(item["path"])), columns), item.get("weight")) for item in sets
        ]


def listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


@dataclass
class Pool[Sample: (Photo, Crop)]:
    """One set's training samples. Only the exceptions are listed, as a set may hold millions."""

    samples: Sequence[Sample]
    excluded: set[int]
    weight: float

    def __len__(self) -> int:
        return len(self.samples) - len(self.excluded)

    def draw(self, rng: Random) -> Sample:
        while (index := rng.randrange(len(self.samples))) in self.excluded:
            pass
        return self.samples[index]


@dataclass
class Mix[Sample: (Photo, Crop)]:
    pools: list[Pool[Sample]] = field(default_factory=list)
    val: list[Sample] = field(default_factory=list)
    sets: list[LabelSet] = field(default_factory=list)
    report: list[str] = field(default_factory=list)

    def draw(self, rng: Random) -> Sample:
        return rng.choices(self.pools, [pool.weight for pool in self.pools])[0].draw(rng)

    def summary(self, config: DataConfig, fonts: int, made_val: int) -> list[str]:
        lines = list(self.report)
        if fonts:
            share = config.synthetic if self.pools else 1
            lines.append(f"synthetic: {share:.0%} of samples, in {fonts} fonts")
        return lines + ([f"synthetic: {made_val} to validate on"] if made_val else [])


def mix_sets[Sample: (Photo, Crop)](
    config: DataConfig,
    samples_of: Callable[[LabelSet], Sequence[Sample]],
    why_unusable: Callable[[Sample, bool], str | None],
    seed: int,
) -> Mix[Sample]:
    """Open the config's sets. `why_unusable(sample, training)` says why a sample cannot be used."""
    mix: Mix[Sample] = Mix()
    reasons: list[str]
    train = config.open(config.train)
    weighted = any(weight for _, weight in train)
    for labels, weight in train:
        samples = samples_of(labels)
        excluded, reasons = _sift(samples, why_unusable, True)
        held = [] if config.val else _hold_out(samples, excluded, config.holdout, Random(seed))
        pool = Pool(samples, excluded | set(held), weight or 1)
        pool.weight = pool.weight if weighted else len(pool)
        mix.pools += [pool] if len(pool) else []
        mix.val += [samples[index] for index in held]
        mix.sets.append(labels)
        counts = f"{len(pool)} to train on" + (f", {len(held)} held out" if held else "")
        mix.report += [
            f"{labels.path} ({labels.format}): {counts}, {len(excluded)} unused",
            *reasons,
        ]
    for labels, _ in config.open(config.val):
        samples = samples_of(labels)
        excluded, reasons = _sift(samples, why_unusable, False)
        mix.val += [sample for index, sample in enumerate(samples) if index not in excluded]
        counts = f"{len(samples) - len(excluded)} to validate on, {len(excluded)} unused"
        mix.report += [f"{labels.path} ({labels.format}): {counts}", *reasons]
    if train and not mix.pools:
        raise TrainingError("\n".join(["no sample can be trained on:", *mix.report]))
    if not train and not config.synthetic:
        raise OptionError("nothing to train on: give data.train=PATH, or data.synthetic=1")
    return mix


def _sift[Sample: (Photo, Crop)](
    samples: Sequence[Sample], why_unusable: Callable[[Sample, bool], str | None], training: bool
) -> tuple[set[int], list[str]]:
    excluded: set[int] = set()
    counts: Counter[str] = Counter()
    first: dict[str, str] = {}
    for index, sample in enumerate(samples):
        if reason := why_unusable(sample, training):
            excluded.add(index)
            counts[reason] += 1
            first.setdefault(reason, sample.origin)
    return excluded, [f"  {n} {reason} (first: {first[reason]})" for reason, n in counts.items()]


def _hold_out[Sample: (Photo, Crop)](
    samples: Sequence[Sample], excluded: set[int], share: float, rng: Random
) -> list[int]:
    """A seeded part of the samples. All that come from one picture stay together."""
    usable = len(samples) - len(excluded)
    wanted = min(max(round(usable * share), 1), _MOST_HELD_OUT) if share else 0
    pictures, held = set(), set()
    if not isinstance(samples, list):  # a database, where each sample has a picture of its own
        held = set(rng.sample(range(len(samples)), max(min(wanted, usable - 1), 0))) - excluded
    else:
        owners = [sample.picture for sample in samples]
        sizes = Counter(owner for index, owner in enumerate(owners) if index not in excluded)
        for picture in rng.sample(list(sizes), len(sizes))[1:]:  # one is always left to train on
            if wanted > 0:
                pictures.add(picture)
                wanted -= sizes[picture]
        held = {index for index, owner in enumerate(owners) if owner in pictures} - excluded
    return sorted(held)
