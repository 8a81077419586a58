"""The types of a run's options. Its family's task gives those of `model` and `task`."""

import difflib
from collections.abc import Iterator
from dataclasses import Field, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigKeyError, OmegaConfBaseException

from textkit.data.mixing import DataConfig
from textkit.engine.optim import OptimConfig
from textkit.errors import OptionError
from textkit.options import at_least, naming
from textkit.registry import FAMILIES, default_arguments, family_of, lookup
from textkit.runtime.folder import locate
from textkit.tasks.task import Task


@dataclass
class TrainerConfig:
    """How long, and on what hardware."""

    max_steps: int | None = None
    """A budget of steps. On the command line, giving one budget drops the other."""
    minutes: float | None = 10
    """A budget of time. The learning rate's schedule fits whichever ends first."""
    validations: int = 10
    """How many times to validate, after once at the start."""
    checkpoint_minutes: float = 5
    """How often `last.ckpt` is saved, besides at each validation."""
    threads: int | None = None
    """CPU threads for each process; by default `OMP_NUM_THREADS`, or else all the cores."""
    accelerator: str = "auto"
    """CUDA if there is one, else the CPU; or one of Lightning's names."""
    devices: int = 1
    """More than one runs Lightning's DDP."""
    num_nodes: int = 1
    """Across hosts, set `MASTER_ADDR`, `MASTER_PORT` and `NODE_RANK` on each."""
    precision: str = "auto"
    """Mixed where the hardware has it; or one of Lightning's names."""

    def __post_init__(self) -> None:
        at_least(0, "trainer", self, "max_steps", "minutes", "checkpoint_minutes")
        at_least(1, "trainer", self, "validations", "threads", "devices", "num_nodes")
        if self.max_steps is None and self.minutes is None:
            raise OptionError("give trainer.max_steps or trainer.minutes")


@dataclass
class RunConfig:
    """The options at the top level."""

    name: str = "run"
    """The run writes to `<output>/<name>`."""
    output: str = naming("path", "runs")
    """The folder that holds the runs."""
    seed: int = 0
    """With `trainer.max_steps`, a seed gives the same weights on the same CPU and threads."""
    resume: str | None = naming("path")
    """A run's folder, to go on with."""
    model: Any = None
    task: Any = None
    data: DataConfig = field(default_factory=DataConfig)
    optim: OptimConfig = field(default_factory=OptimConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)


def task_of(family: str) -> type[Task]:
    return cast(type[Task], lookup("task", family))


def options_of(config: Any, prefix: str = "") -> Iterator[tuple[str, Any, Field[Any]]]:
    """Each option at any depth: its dotted key, the dataclass that holds it, and its field."""
    for item in fields(config):
        if is_dataclass(value := getattr(config, item.name)):
            yield from options_of(value, f"{prefix}{item.name}.")
        elif not item.metadata.get("omegaconf_ignore"):
            yield prefix + item.name, config, item


def blank_configs() -> list[RunConfig]:
    """Each family's defaults."""
    tasks = map(task_of, FAMILIES)
    return [RunConfig(model=task.model_type(), task=task.options_type()) for task in tasks]


def checked(given: dict[str, Any], start: Path | None) -> RunConfig:
    """Lay options over the defaults of their family, their architecture and the starting model.

    `start` takes the place of `model.init`'s folder.
    """
    task = task_of(given["model"]["family"])
    model = task.spec_type.migrated(given["model"])
    start = start or (locate(str(model["init"])) if model.get("init") else None)
    architecture, saved = model.pop("architecture", None), {}
    if start:
        spec = task.spec_type.read(start)
        if architecture not in (None, spec.architecture):
            raise OptionError(f"{model['init']} is a {spec.architecture}, not {architecture}")
        saved = task.model_type.defaults_from(spec) | {"arguments": spec.arguments}
        architecture, model = spec.architecture, model | task.model_type.fixed_by(spec, model)
    if not architecture:
        raise OptionError("give model.architecture, or model.init to start from a saved model")
    if (family := family_of(architecture)) != model["family"]:
        raise OptionError(f"{architecture} is a {family} model; add model={family}")
    defaults = task.model_type(architecture=architecture, arguments=default_arguments(architecture))
    schema = RunConfig(model=defaults, task=task.options_type())
    layers = {"model": saved}, given | {"model": model}
    try:
        config = OmegaConf.to_object(
            OmegaConf.merge(_writable(OmegaConf.structured(schema)), *layers)
        )
    except ConfigKeyError as error:
        known = [key for key, _, _ in options_of(schema)]
        raise OptionError(no_such_option(str(error.full_key), known)) from error
    except OmegaConfBaseException as error:
        raise OptionError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
    assert isinstance(config, RunConfig)
    config.model.start = start
    return config


def no_such_option(key: str, known: list[str]) -> str:
    """An option of the same name in another section is suggested before a near spelling."""
    sections = {name[:end] for name in known for end, char in enumerate(name) if char == "."}
    close = [name for name in known if name.endswith(f".{key.rpartition('.')[2]}")]
    close += difflib.get_close_matches(key, [*known, *sections], 1)
    return f"no option {key!r}" + "".join(f"; did you mean {name}?" for name in close[:1])


def _writable(node: DictConfig) -> DictConfig:
    """A frozen dataclass gives a read-only node, into which nothing can be merged."""
    OmegaConf.set_readonly(node, False)
    for value in node.values():
        if isinstance(value, DictConfig):
            _writable(value)
    return node
