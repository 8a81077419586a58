"""Names for networks and their parts, label formats, sources and outputs: ours and plugins'."""

import difflib
import importlib
import inspect
import logging
import pkgutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, make_dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from textkit.errors import ModelError, OptionError
from textkit.extras import training_extra

if TYPE_CHECKING:
    from torch import nn


FAMILIES = ("detection", "recognition", "sr")

# Imported on first use: most of these need torch, which reading does not.
_BUILT_IN = {
    "detection": ("detection.dca_east",),
    "recognition": ("recognition.vsnet", "recognition.crnn"),
    "sr": ("sr.pmdc", "sr.tsrn"),
    "backbone": ("backbones.text", "backbones.mobile"),
    "fusion": ("recognition.fusion",),
    "format": ("data.formats",),
    "task": ("tasks.detection", "tasks.recognition", "tasks.sr"),
}
# Every module of these packages is imported. Their plugins have an entry point group of their
# own, so that reading loads no plugin that needs torch.
_PACKAGES = {"source": "textkit.sources", "output": "textkit.outputs.formats"}
_entries: dict[str, dict[str, Callable[..., Any]]] = defaultdict(dict)


def register[Factory: Callable[..., Any]](kind: str, name: str) -> Callable[[Factory], Factory]:
    """Decorate a factory, to make it available under `name`.

    `kind` is a family ("detection", "recognition", "sr"), "backbone", "fusion", "format" (of
    labels), "source" (a kind of input file) or "output" (a format of results).
    """
    _check_kind(kind)

    def decorate(factory: Factory) -> Factory:
        taken = _entries[kind].get(name, factory)
        if taken.__module__ != factory.__module__:
            raise OptionError(f"the {kind} name {name!r} is taken by {taken.__module__}")
        _entries[kind][name] = factory
        return factory

    return decorate


@dataclass(frozen=True)
class Architecture:
    """A factory for a network that is built from one dataclass of arguments."""

    network: Callable[[Any], Any]
    defaults: Any

    def __call__(self, **arguments: Any) -> Any:
        return self.network(replace(self.defaults, **arguments))


def default_arguments(name: str) -> Any:
    """An architecture's arguments as a dataclass; or a dict, if its factory takes any keyword."""
    factory = lookup(family_of(name), name)
    if isinstance(factory, Architecture):
        return factory.defaults
    parameters = inspect.signature(factory).parameters.values()
    if any(p.kind is p.VAR_KEYWORD or p.default is p.empty for p in parameters):
        return {}
    arguments = make_dataclass(
        "Arguments", [(p.name, Any, field(default=None)) for p in parameters]
    )
    return arguments(*(p.default for p in parameters))


def entries(kind: str) -> dict[str, Callable[..., Any]]:
    """Every factory of one kind, by name."""
    _check_kind(kind)
    if kind in _PACKAGES:
        _import_package(_PACKAGES[kind])
        _load_plugins("textkit.reading")
        return dict(_entries[kind])
    with training_extra("building a network"):
        for module in _BUILT_IN[kind]:
            importlib.import_module(f"textkit.{module}")
    _load_plugins("textkit.plugins")
    return dict(_entries[kind])


def lookup(kind: str, name: str) -> Callable[..., Any]:
    known = entries(kind)
    if name not in known:
        raise ModelError(f"no {kind} named {name!r}; there are: {', '.join(sorted(known))}")
    return known[name]


def list_models(family: str | None = None) -> list[str]:
    """The registered architectures of one family, or of all three."""
    return sorted(name for kind in ([family] if family else FAMILIES) for name in entries(kind))


def family_of(name: str) -> str:
    for family in FAMILIES:
        if name in entries(family):
            return family
    close = difflib.get_close_matches(name, list_models()) or list_models()
    raise ModelError(f"no model named {name!r}; try {', '.join(close)}")


def create_model(name: str, **arguments: Any) -> nn.Module:
    """Build a registered architecture, untrained. `arguments` override its defaults."""
    factory = lookup(family_of(name), name)
    try:
        network: nn.Module = factory(**arguments)
    except TypeError as error:
        if "unexpected keyword argument" not in str(error):
            raise
        raise OptionError(f"{name} has no argument {str(error).split()[-1]}") from error
    return network


def _check_kind(kind: str) -> None:
    if kind not in (kinds := [*_BUILT_IN, *_PACKAGES]):
        raise OptionError(f"no registry named {kind!r}; there are: {', '.join(kinds)}")


@cache
def _import_package(name: str) -> None:
    for module in pkgutil.iter_modules(importlib.import_module(name).__path__):
        importlib.import_module(f"{name}.{module.name}")


@cache
def _load_plugins(group: str) -> None:
    from importlib.metadata import entry_points

    for plugin in entry_points(group=group):
        try:
            plugin.load()
        except Exception as error:
            logging.getLogger("textkit").warning(
                "plugin %r (%s) is broken and was skipped: %r", plugin.name, plugin.value, error
            )
