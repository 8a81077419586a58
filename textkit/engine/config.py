"""Compose a run's config with Hydra, from command-line overrides."""

import re
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from textkit.engine.experiments import CONFIGS, experiments
from textkit.engine.records import BEST, LAST, SAVED_CONFIG
from textkit.engine.schema import RunConfig, blank_configs, checked, no_such_option, options_of
from textkit.errors import OptionError
from textkit.runtime.folder import shipped_names

_BUDGETS = {"trainer.minutes": "max_steps", "trainer.max_steps": "minutes"}  # and what each drops


def compose(overrides: list[str], config_dir: Path | None = None) -> RunConfig:
    """`config_dir` holds the user's own groups, such as `experiment/mine.yaml`."""
    for item in overrides:
        if "=" not in item and not item.startswith("~"):
            raise OptionError(f"{item!r} is not an option; write key=value")
    typed = {key.lstrip("+"): value for key, _, value in (o.partition("=") for o in overrides)}
    texts = _text_options()
    arguments = [_for_hydra(item, texts) for item in overrides]
    if "resume" in typed:
        run = Path(typed["resume"]).expanduser().absolute()
        _check_resuming(run, typed)
        given = _composed(
            run, SAVED_CONFIG, [a for a in arguments if not a.startswith("experiment=")]
        )
        # A name such as vsnet_small may mean another network than it did when the run began.
        start = run / BEST if (run / LAST).exists() and (run / BEST).is_dir() else None
    elif typed.keys() & {"experiment", "model"}:
        paths = [f"hydra.searchpath=[{_quoted(str(config_dir.absolute()))}]"] if config_dir else []
        given, start = _composed(CONFIGS, "train", arguments + paths), None
    else:
        raise OptionError(f"choose experiment=NAME from: {', '.join(experiments())}")
    if len(budgets := typed.keys() & _BUDGETS) == 1:
        given["trainer"][_BUDGETS[budgets.pop()]] = None
    config = checked(given, start)
    for key, holder, option in options_of(config):
        value = getattr(holder, option.name)
        if key in typed and config.model.start and key.startswith("model."):
            _check_honoured(key, value, given)
        if names := option.metadata.get("names"):
            setattr(holder, option.name, _absolute(value, names == "model"))
    return config


def sweep(overrides: list[str]) -> list[list[str]]:
    """The overrides of each run of a Hydra sweep, such as `optim.lr=1e-3,2e-3 seed=range(3)`."""
    texts = _text_options()

    def choices(item: str) -> list[str]:
        key, _, value = item.partition("=")
        if key in texts:
            is_whole = texts[key] == "literal" or value.startswith("[") or Path(value).exists()
            return [item] if is_whole else [f"{key}={choice}" for choice in value.split(",")]
        try:
            parsed = OverridesParser.create().parse_override(item)
        except HydraException as error:
            raise OptionError(str(error).splitlines()[0]) from error
        if not parsed.is_sweep_override():
            return [item]
        return [f"{key}={choice}" for choice in parsed.sweep_string_iterator()]

    return [list(run) for run in product(*map(choices, overrides))]


def to_yaml(config: RunConfig) -> str:
    """Every option, so that a later change of defaults cannot alter a saved run."""
    plain = asdict(replace(config, resume=None))
    del plain["model"]["start"]
    return OmegaConf.to_yaml(_escaped(plain))


def _composed(folder: Path, name: str, arguments: list[str]) -> dict[str, Any]:
    try:
        with hydra.initialize_config_dir(str(folder), version_base="1.3"):
            config = hydra.compose(name, arguments)
        given: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except (HydraException, OmegaConfBaseException) as error:
        raise OptionError(_explained(error)) from error
    given.get("task", {}).pop("_target_", None)  # release 0.1.0 saved its task's class
    return dict(_escaped(given))


def _escaped(value: Any) -> Any:
    """Interpolations are resolved by now, so what looks like one is text."""
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_escaped, value))
    return value.replace("${", "\\${") if isinstance(value, str) else value


def _check_resuming(run: Path, typed: dict[str, str]) -> None:
    if not (run / SAVED_CONFIG).is_file():
        raise OptionError(f"resume={typed['resume']}: not a run's folder, as it has no config.yaml")
    if "data.root" in typed:
        raise OptionError(
            f"a resumed run has the whole paths in {run / SAVED_CONFIG}, so data.root= would do "
            "nothing; if the data has moved, edit them there"
        )
    if typed.keys() & {"optim", "optim.name"}:
        raise OptionError("a resumed run keeps its optimiser; start a new one from model.init=")


def _check_honoured(key: str, value: Any, given: Any) -> None:
    for part in key.split("."):
        given = given.get(part, value)
    if given != value:
        raise OptionError(f"model.init fixes {key}, so it cannot be {given!r}")


def _text_options() -> dict[str, str]:
    """The options that hold text, each with what it names, or "literal"."""
    return {
        key: item.metadata.get("names", "literal" if item.metadata.get("literal") else "word")
        for config in blank_configs()
        for key, _, item in options_of(config)
        if "names" in item.metadata or item.type in (str, str | None)
    }


def _quoted(text: str) -> str:
    return QuotedString(text.replace("${", "\\${"), Quote.single).with_quotes()


def _for_hydra(item: str, texts: dict[str, str]) -> str:
    """Quote paths and text, of which Hydra's grammar rejects much, so that users need not.

    With `++`, Hydra takes a key that no file has, and leaves it to the schema to judge.
    """
    key, _, value = item.partition("=")
    key = key.lstrip("+")
    if key.startswith("~") or ("." not in key and key not in texts):
        return item
    if texts.get(key) == "paths" and re.fullmatch(r"\[.*\]", value) and not Path(value).exists():
        if not re.search("[{'\"]", value):
            value = f"[{','.join(_quoted(p.strip()) for p in value[1:-1].split(',') if p)}]"
    elif key in texts and value != "null":
        value = _quoted(value)
    return f"++{key}={value}"


def _explained(error: Exception) -> str:
    message = str(error).strip().splitlines()[0]
    if key := re.match(r"Could not override '(.+?)'", message):
        known = [name for config in blank_configs() for name, _, _ in options_of(config)]
        return no_such_option(key[1], [*known, "experiment"])
    if missing := re.search(r"Could not find 'experiment/(.*)'", message):
        return f"no experiment {missing[1]!r}; there are: {', '.join(experiments())}"
    if needed := re.search(r"Missing mandatory value: (\S+)", message):
        return f"this experiment needs {needed[1]}=..."
    return message


def _absolute(value: Any, is_model: bool) -> Any:
    """So that a run can be resumed from any folder."""
    if isinstance(value, list):
        return [_absolute(item, is_model) for item in value]
    if isinstance(value, dict):
        return {key: _absolute(v, is_model) if key == "path" else v for key, v in value.items()}
    if not value or (is_model and (value in shipped_names() or value.startswith("hf-hub:"))):
        return value
    return str(Path(str(value)).expanduser().absolute())
