"""Compose a run's config with Hydra, from command-line overrides."""

import difflib
import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import hydra
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from textkit.data.mixing import DataConfig
from textkit.engine.optim import OptimConfig
from textkit.errors import OptionError
from textkit.runtime.folder import shipped_names
from textkit.runtime.weights import ModelConfig

Section = TypeVar("Section")

_PACKAGE = Path(__file__).parent.parent
# In a wheel the configs are inside the package; in a checkout they are beside it.
CONFIGS = next(
    path for path in (_PACKAGE / "configs", _PACKAGE.parent / "configs") if path.is_dir()
)
SAVED_CONFIG = "config.yaml"

_SETS = ("data.train", "data.val", "data.fonts", "data.backgrounds")
_PATHS = (*_SETS, "data.words", "data.root", "output", "resume")
_MODELS = ("model.init", "task.prior", "task.critic", "task.detector", "task.upscaler")
_TEXTS = {*_PATHS, *_MODELS, "name", "model.charset", "data.pattern", "data.language"}
_TEXTS |= {"data.image_column", "data.text_column"}
_OPEN_SECTIONS = ("model.arguments.", "model.decoding.")  # their keys depend on the architecture


@dataclass(frozen=True)
class TrainerConfig:
    max_steps: int | None = None
    minutes: float | None = None
    validations: int = 10
    checkpoint_minutes: float = 5
    threads: int | None = None
    accelerator: str = "auto"
    devices: int = 1
    num_nodes: int = 1
    precision: str = "auto"


@dataclass(frozen=True)
class RunConfig:
    """A resolved config. `plain` is the whole of it, as it is saved."""

    plain: dict[str, Any]
    name: str
    output: Path
    seed: int
    resume: Path | None
    model: ModelConfig
    data: DataConfig
    optim: OptimConfig
    trainer: TrainerConfig


def experiments() -> list[str]:
    folder = CONFIGS / "experiment"
    return sorted(p.relative_to(folder).with_suffix("").as_posix() for p in folder.rglob("*.yaml"))


def sweep(overrides: list[str]) -> list[list[str]]:
    """The overrides of each run of a Hydra sweep, such as `optim.lr=1e-3,2e-3 seed=range(3)`."""
    texts = [item for item in overrides if item.partition("=")[0] in _TEXTS]
    try:
        parsed = OverridesParser.create().parse_overrides([o for o in overrides if o not in texts])
        runs = BasicSweeper.split_arguments(parsed, max_batch_size=None)[0]
    except HydraException as error:
        raise OptionError(str(error).splitlines()[0]) from error
    for item in texts:
        key, _, value = item.partition("=")
        literal = key in ("data.pattern", "model.charset") or value.startswith("[")
        choices = [value] if literal or Path(value).exists() else value.split(",")
        runs = [[*run, f"{key}={choice}"] for run in runs for choice in choices]
    return runs


def compose(overrides: list[str], config_dir: Path | None = None) -> RunConfig:
    """`config_dir` holds the user's own groups, such as `experiment/mine.yaml`."""
    for item in overrides:
        if "=" not in item and not item.startswith("~"):
            raise OptionError(f"{item!r} is not an option; write key=value")
    given = {key: value for key, _, value in (item.partition("=") for item in overrides)}
    arguments = [_protected(item) for item in overrides]
    folder, name = CONFIGS, "train"
    if "resume" in given:
        folder, name = Path(given["resume"]).expanduser().absolute(), SAVED_CONFIG
        if not (folder / name).is_file():
            raise OptionError(f"resume={given['resume']}: not a run's folder, as it has no {name}")
        if "data.root" in given:
            raise OptionError(
                f"a resumed run has the whole paths in {folder / name}, so data.root= would do "
                "nothing; if the data has moved, edit them there"
            )
        if given.keys() & {"optim", "optim.name"}:
            raise OptionError("a resumed run keeps its optimiser; start a new one from model.init=")
        arguments = [item for item in arguments if not item.startswith("experiment=")]
    elif not given.keys() & {"experiment", "model"}:
        raise OptionError(f"choose experiment=NAME from: {', '.join(experiments())}")
    if config_dir:
        arguments.append(f"hydra.searchpath=[{_quoted(str(config_dir.absolute()))}]")
    try:
        with hydra.initialize_config_dir(str(folder), version_base="1.3"):
            config = hydra.compose(name, arguments)
        plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except (HydraException, OmegaConfBaseException) as error:
        raise OptionError(_explained(error)) from error
    if plain["model"]["init"] and "resume" not in given:
        for key, value in given.items():
            is_new = key == "model.charset" and value != "european"
            if is_new or key.lstrip("+").startswith("model.preprocessing"):
                raise OptionError(f"model.init fixes {key}; its characters grow with the labels")
    if "trainer.minutes" in given and "trainer.max_steps" not in given:
        plain["trainer"]["max_steps"] = None
    if "trainer.max_steps" in given and "trainer.minutes" not in given:
        plain["trainer"]["minutes"] = None
    return _checked(_with_absolute_paths(plain))


def to_yaml(plain: dict[str, Any]) -> str:
    return OmegaConf.to_yaml(plain).replace("${", "\\${")


def _quoted(text: str) -> str:
    return QuotedString(text.replace("${", "\\${"), Quote.single).with_quotes()


def _protected(item: str) -> str:
    """Quote paths and text, of which Hydra's grammar rejects much, so that users need not."""
    key, _, value = item.partition("=")
    if key.startswith(_OPEN_SECTIONS):
        return f"++{item}"
    if key not in _TEXTS or value == "null":
        return item
    if key in _SETS and re.fullmatch(r"\[.*\]", value) and not Path(value).exists():
        if re.search("[{'\"]", value):
            return item
        return f"{key}=[{','.join(_quoted(p.strip()) for p in value[1:-1].split(',') if p)}]"
    return f"{key}={_quoted(value)}"


def _explained(error: Exception) -> str:
    message = str(error).strip().splitlines()[0]
    if key := re.match(r"Could not override '(.+?)'", message):
        sections = {"model": ModelConfig, "data": DataConfig, "optim": OptimConfig}
        known = [
            f"{section}.{field.name}"
            for section, kind in (sections | {"trainer": TrainerConfig}).items()
            for field in fields(kind)
        ]
        close = difflib.get_close_matches(
            key[1], [*known, "experiment", "name", "seed", "resume"], 1
        )
        return f"no option {key[1]!r}" + "".join(f"; did you mean {name}?" for name in close)
    if missing := re.search(r"Could not find 'experiment/(.*)'", message):
        return f"no experiment {missing[1]!r}; there are: {', '.join(experiments())}"
    if needed := re.search(r"Missing mandatory value: (\S+)", message):
        return f"this experiment needs {needed[1]}=..."
    return message


def _with_absolute_paths(plain: dict[str, Any]) -> dict[str, Any]:
    """So that a run can be resumed from any folder."""

    def absolute(value: Any) -> Any:
        if isinstance(value, list):
            return [absolute(item) for item in value]
        if isinstance(value, dict):
            return {key: absolute(item) if key == "path" else item for key, item in value.items()}
        return value and str(Path(str(value)).expanduser().absolute())

    for dotted in (*_PATHS, *_MODELS):
        section, _, key = dotted.rpartition(".")
        holder = plain.get(section, {}) if section else plain
        value = holder.get(key)
        named = dotted in _MODELS and (value in shipped_names() or str(value).startswith("hf-hub:"))
        if value and not named:
            holder[key] = absolute(value)
    return plain


def _checked(plain: dict[str, Any]) -> RunConfig:
    plain["data"].pop("root", None)  # it has served, in the paths that were made from it
    trainer = _section(TrainerConfig, "trainer", plain)
    if trainer.max_steps is None and trainer.minutes is None:
        raise OptionError("give trainer.max_steps or trainer.minutes")
    if not isinstance(plain["seed"], int):
        raise OptionError(f"seed must be a whole number, not {plain['seed']!r}")
    data = _section(DataConfig, "data", plain)
    if data.echo and not data.workers:
        raise OptionError("data.echo needs data.workers")
    return RunConfig(
        plain | {"resume": None},
        str(plain["name"]),
        Path(plain["output"]),
        plain["seed"],
        Path(plain["resume"]) if plain["resume"] else None,
        _section(ModelConfig, "model", plain),
        data,
        _section(OptimConfig, "optim", plain),
        trainer,
    )


def _section(kind: type[Section], name: str, plain: dict[str, Any]) -> Section:
    hints = get_type_hints(kind)
    for key, value in plain[name].items():
        if key not in hints:
            raise OptionError(f"no option '{name}.{key}'")
        hint = hints[key]
        if hint is Any or isinstance(value, dict):
            continue
        whole_for_float = type(value) is int and isinstance(0.5, hint)
        least = 1 if key in ("batch_size", "devices", "num_nodes", "validations", "threads") else 0
        if not (isinstance(value, hint) or whole_for_float):
            raise OptionError(
                f"{name}.{key} must be {getattr(hint, '__name__', hint)}, not {value!r}"
            )
        if type(value) in (int, float) and value < least:
            raise OptionError(f"{name}.{key} must be at least {least}, not {value}")
    return kind(**plain[name])
