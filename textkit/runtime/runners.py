"""What runs a network on numpy arrays, and on how many threads."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from textkit.images import Array
from textkit.runtime.parallel import map_ahead

CGROUP = Path("/sys/fs/cgroup")


class Runner(Protocol):
    @property
    def batch_pixels(self) -> int:
        """How many input pixels are best run at once."""

    def __call__(self, **inputs: Array) -> dict[str, Array]: ...


@dataclass(frozen=True)
class ThreadedRunner:
    """One network and several threads. Jobs go fastest side by side, on a thread each."""

    shared: Runner  # for a lone job, which all the threads may work on
    single: Runner  # on one thread
    threads: int

    @property
    def batch_pixels(self) -> int:
        return self.single.batch_pixels

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        return self.shared(**inputs)


def run_jobs[Job, Output](
    runner: Runner, work: Callable[[Runner, Job], Output], jobs: Sequence[Job]
) -> Iterator[Output]:
    """`work` on each job, with the runner to use for it. The results come in order."""
    if isinstance(runner, ThreadedRunner) and len(jobs) > 1:
        return map_ahead(partial(work, runner.single), jobs, runner.threads)
    return map(partial(work, runner), jobs)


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
    batches = [
        batch
        for (height, width, _), group in groups.items()
        for batch in batched(group, max(1, runner.batch_pixels // (height * width)), strict=False)
    ]

    def run(own: Runner, batch: Sequence[tuple[int, dict[str, Array]]]) -> list[tuple[int, Any]]:
        outputs = own(**{name: np.stack([s[name] for _, s in batch]) for name in batch[0][1]})
        return [
            (index, finish(index, {name: value[row] for name, value in outputs.items()}))
            for row, (index, _) in enumerate(batch)
        ]

    results = dict(chain.from_iterable(run_jobs(runner, run, batches)))
    return [results[index] for index in range(len(results))]


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))
