"""What the engine needs from a family in order to train it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, Protocol

from textkit.images import Array

if TYPE_CHECKING:
    from torch import Tensor, nn


class Task(Protocol):
    monitor: str  # the figure that chooses the best model; higher is better

    @property
    def network(self) -> "nn.Module": ...

    @property
    def batches(self) -> Callable[[Random], Any]:
        """Makes a batch of numpy arrays from the generator alone. Loader workers get a copy."""

    def summary(self) -> list[str]:
        """Lines that say how many samples are used, how many are not, and why."""

    def losses(self, batch: Any) -> dict[str, "Tensor"]:
        """The weighted parts of the loss."""

    def validate(self, shard: slice) -> Mapping[str, float]:
        """Sums over a slice of the validation samples, which add up across slices."""

    def figures(self, sums: Mapping[str, float]) -> dict[str, float]: ...

    def pictures(self, batch: Any) -> list[tuple[Array, str]]:
        """A batch as the network sees it, with its targets, and a caption for each sample."""

    def save(self, folder: Path) -> None:
        """Write the network as a model folder."""
