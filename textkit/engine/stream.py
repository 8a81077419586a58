"""The endless stream of batches."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from itertools import count
from random import Random
from threading import Thread
from typing import Any

import cv2
from torch.utils.data import DataLoader, Dataset, Sampler

from textkit.errors import TextkitError


class _Batches(Dataset[Any]):
    """A batch depends only on the seed, the rank and the step, so resuming replays nothing."""

    def __init__(self, make: Callable[[Random], Any], seed: int, rank: int) -> None:
        self.make, self.seed, self.rank = make, seed, rank

    def __getitem__(self, step: int) -> Any:
        try:
            return self.make(Random(f"{self.seed} {self.rank} {step}"))
        except TextkitError as error:  # handed over whole; a worker would add its traceback
            return error


class _Steps(Sampler[int]):
    def __init__(self, first: int) -> None:
        self.first = first

    def __iter__(self) -> Iterator[int]:
        return count(self.first)


def _unchanged(batch: Any) -> Any:
    return batch


def _start_worker(_: int) -> None:
    cv2.setNumThreads(0)
    if hasattr(os, "setpgid"):  # a signal to the run's group must leave it its workers, to save
        os.setpgid(0, 0)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def stream(
    make: Callable[[Random], Any], seed: int, rank: int, first: int, workers: int, **options: Any
) -> DataLoader[Any]:
    options.setdefault("collate_fn", _unchanged)
    if workers and sys.platform == "linux":  # forked workers share the decoded pictures
        options.setdefault("multiprocessing_context", "fork")
    return DataLoader(
        _Batches(make, seed, rank),
        batch_size=None,
        sampler=_Steps(first),
        num_workers=workers,
        worker_init_fn=_start_worker,
        **options,
    )
