"""A run's folder, and what is written there and shown while it runs."""

import csv
import math
import sys
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from lightning.pytorch.loggers import TensorBoardLogger
from tqdm import tqdm

from textkit.errors import OptionError

BEST, LAST, SAVED_CONFIG = "best", "last.ckpt", "config.yaml"
_SHARES = ("accuracy", "exact", "precision", "recall", "hmean")


def new_folder(output: Path, name: str) -> Path:
    """`output/name`, or with -2, -3 and so on, so that no run overwrites another."""
    for number in count(1):
        folder = output / (name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise OptionError(f"{folder}: {error.strerror}") from error
        break
    return folder


def shown(figures: Mapping[str, float], count: int) -> str:
    """With the 95% interval of each share, by Wilson's method."""

    def one(name: str, value: float) -> str:
        if name not in _SHARES or not count:
            return f"{name} {value:.2f}"
        share, pull = value / 100, 1.96**2 / count
        reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = (100 * (share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
        return f"{name} {value:.2f} ({max(low, 0):.1f} to {high:.1f})"

    return ", ".join(one(*figure) for figure in figures.items()) + f", on {count} samples"


class Records:
    """Figures go to `metrics.csv` and TensorBoard, and progress to standard error.

    Lightning's `CSVLogger` deletes the table that it finds, which is a resumed run's history.
    """

    def __init__(self, folder: Path, step: int) -> None:
        self._table = folder / "metrics.csv"
        purge = step + 1 if step else None
        self._board = TensorBoardLogger(folder, "tensorboard", "", purge_step=purge)
        self._bar = tqdm(
            total=1.0, disable=None, bar_format="{percentage:3.0f}%|{bar}| {remaining} left, {desc}"
        )
        if not self._table.exists():
            self._table.write_text("step,seconds,name,value\n")

    def log(self, step: int, seconds: float, group: str, values: Mapping[str, float]) -> None:
        with self._table.open("a", newline="", encoding="utf-8") as file:
            for name, value in values.items():
                row = step, f"{seconds:.1f}", f"{group}/{name}", f"{value:.6g}"
                csv.writer(file, lineterminator="\n").writerow(row)
        self._board.log_metrics({f"{group}/{name}": value for name, value in values.items()}, step)

    def advance(self, progress: float, status: str) -> None:
        self._bar.set_description_str(status, refresh=False)
        self._bar.update(min(progress, 1) - self._bar.n)

    def say(self, line: str) -> None:
        self._bar.write(line, file=sys.stderr)

    def close(self) -> None:
        self._bar.close()
        self._board.experiment.close()
