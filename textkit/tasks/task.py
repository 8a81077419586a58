"""What the engine needs from a family in order to train it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from random import Random
from typing import Any, ClassVar

from torch import Tensor, nn

from textkit.images import Array
from textkit.options import naming
from textkit.runtime.spec import ModelSpec


@dataclass
class ModelConfig:
    """Which network to train. Each family adds the settings that are saved with it."""

    family: str = ""
    """Set by `model=detection`, `recognition` or `sr`."""
    architecture: str | None = None
    """A name that `textkit models` lists."""
    init: str | None = naming("model")
    """A shipped name or a model folder to start from. Its settings become the defaults."""
    arguments: Any = field(default_factory=dict)
    """The architecture's own."""
    # The folder with the first weights: that of `init`, or a resumed run's best model.
    start: Path | None = field(default=None, metadata={"omegaconf_ignore": True})

    @classmethod
    def defaults_from(cls, spec: Any) -> dict[str, Any]:
        """The options that a saved model sets, unless they are given."""
        return {}

    @classmethod
    def fixed_by(cls, spec: Any, given: dict[str, Any]) -> dict[str, Any]:
        """The options that a saved model sets, whatever is given."""
        return {}


def arguments_of(model: ModelConfig) -> dict[str, Any]:
    """All of them, so that a later change of defaults cannot alter a saved model."""
    return dict(model.arguments) if isinstance(model.arguments, dict) else asdict(model.arguments)


class Task(ABC):
    """Built from its `model` and `task` options, the `data` options and the seed."""

    spec_type: ClassVar[type[ModelSpec]]
    model_type: ClassVar[type[ModelConfig]]  # the schema of `model`
    options_type: ClassVar[type[Any]]  # the schema of `task`

    monitor: str  # the figure that chooses the best model; higher is better
    network: nn.Module
    teacher: nn.Module | None = None  # frozen, and kept in checkpoints
    # Makes a batch of numpy arrays from the generator alone. Loader workers get a copy.
    batches: Callable[[Random], Any]

    @abstractmethod
    def summary(self) -> list[str]:
        """Lines that say how many samples are used, how many are not, and why."""

    @abstractmethod
    def losses(self, batch: Any) -> dict[str, Tensor]:
        """The weighted parts of the loss."""

    @abstractmethod
    def validate(self, shard: slice) -> Mapping[str, float]:
        """Sums over a slice of the validation samples, which add up across slices."""

    @abstractmethod
    def figures(self, sums: Mapping[str, float]) -> dict[str, float]: ...

    @abstractmethod
    def pictures(self, batch: Any) -> list[tuple[Array, str]]:
        """A batch as the network sees it, with its targets, and a caption for each sample."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the network's config and weights as a model folder."""

    @abstractmethod
    def export(self, folder: Path) -> None:
        """Add the graphs of the weights that were saved there, which takes far longer."""
