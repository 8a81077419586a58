"""What runs a network on numpy arrays, and on how many threads."""

import math
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from textkit.images import Array

CGROUP = Path("/sys/fs/cgroup")


class Runner(Protocol):
    @property
    def batch_pixels(self) -> int:
        """How many input pixels are best run at once."""

    def __call__(self, **inputs: Array) -> dict[str, Array]: ...


def available_cores() -> int:
    """Those that this process may run on, and no more than a container's quota pays for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, then v1
        with suppress(OSError, ValueError):  # "max" is no number, and no limit
            quota, period = map(int, " ".join((CGROUP / n).read_text() for n in names).split())
            if quota > 0:
                return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def default_threads() -> int:
    return min(available_cores(), 8)


def run_by_shape(
    runner: Runner,
    samples: Iterable[dict[str, Array]],
    finish: Callable[[int, dict[str, Array]], Any] = lambda index, outputs: outputs,
) -> list[Any]:
    """Run single samples in batches of equal image size. The results come in the same order.

    `finish` reduces each sample's outputs as they come, so that they are not all held at once.
    """
    groups: dict[tuple[int, ...], list[tuple[int, dict[str, Array]]]] = {}
    for index, sample in enumerate(samples):
        groups.setdefault(sample["images"].shape, []).append((index, sample))
    results = {}
    for (height, width, _), group in groups.items():
        size = max(1, runner.batch_pixels // (height * width))
        for start in range(0, len(group), size):
            indexes, batch = zip(*group[start : start + size], strict=True)
            outputs = runner(**{name: np.stack([s[name] for s in batch]) for name in batch[0]})
            for row, index in enumerate(indexes):
                results[index] = finish(
                    index, {name: value[row] for name, value in outputs.items()}
                )
    return [results[index] for index in range(len(results))]


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))
