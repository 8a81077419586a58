"""Networks to and from model folders."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError

from textkit.errors import ModelError, OptionError
from textkit.images import Array
from textkit.registry import create_model, entries
from textkit.runtime import folder as files
from textkit.runtime.export import to_onnx
from textkit.runtime.network import Network
from textkit.runtime.spec import ModelSpec

_LOG = logging.getLogger("textkit")


def build(spec: ModelSpec) -> Network:
    network = create_model(spec.architecture, **spec.arguments)
    if not isinstance(network, Network):
        raise ModelError(f"{spec.architecture} must derive from its family's network class")
    # Convolutions are fastest channels-last, which is how pixels arrive anyway.
    return network.to(memory_format=torch.channels_last)


def load_network(folder: Path, spec: ModelSpec) -> Network:
    network = build(spec)
    try:
        network.load_state_dict(_read_weights(folder))
    except RuntimeError as error:
        raise ModelError(f"{folder}: the weights do not fit {files.CONFIG}") from error
    return network.eval()


def start_network[Kind: Network](spec: ModelSpec, init: Path | None, kind: type[Kind]) -> Kind:
    """A network to train, with the weights of `init` wherever it has them.

    Classes beyond the saved ones start out improbable, so the network reads as it did.
    """
    network = build(spec)
    if not isinstance(network, kind):
        raise ModelError(f"{spec.architecture} must derive from {kind.__name__}")
    is_timms = "backbone" in spec.arguments and spec.arguments["backbone"] not in entries(
        "backbone"
    )
    if is_timms and not init and not spec.arguments.get("pretrained"):
        hint = "; model.arguments.pretrained=true downloads its weights"
        _LOG.warning("the backbone starts untrained%s", hint * (spec.family == "detection"))
    saved = _read_weights(init) if init else {}
    if init and (new := network.state_dict().keys() - saved.keys()):
        parts = ", ".join(sorted({".".join(name.split(".")[:2]) for name in new}))
        _LOG.warning("%s has no weights for %s, which start untrained", init, parts)
    for name, weight in network.state_dict().items():
        old = saved.get(name, weight)
        if old.shape == weight.shape:
            weight.copy_(old)
        elif old.shape[1:] == weight.shape[1:] and len(old) < len(weight):
            weight.fill_(float(old.min()) - 2 if weight.ndim == 1 else 0)
            weight[: len(old)] = old
        elif old.shape[1:] == weight.shape[1:]:
            weight.copy_(old[-len(weight) :])  # of VSNet's rows of cells, the last reads one line
        else:
            raise OptionError(f"model.arguments change the shape of {name}, which {init} fixes")
    return network


def save_weights(folder: Path, spec: ModelSpec, network: Network) -> None:
    """Write the config and the weights, in half precision. Graphs of earlier weights go."""
    if "pretrained" in spec.arguments:
        spec = replace(spec, arguments=spec.arguments | {"pretrained": False})
    weights = {
        # Vectors stay whole: a BatchNorm's variances can lie outside half precision's range.
        name: (weight.half() if weight.ndim > 1 else weight).detach().cpu().contiguous()
        for name, weight in network.state_dict().items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    for part in spec.graphs:
        files.graph_file(folder, part).unlink(missing_ok=True)
    files.replace_file(folder / files.WEIGHTS, safetensors.torch.save(weights))
    files.replace_file(folder / files.CONFIG, spec.to_json().encode())


def save_graphs(folder: Path, spec: ModelSpec, samples: Sequence[Array] = ()) -> None:
    """Write the graphs of a folder's weights, in int8 if there are batches to calibrate on."""
    for part in reversed(spec.graphs):  # so the main graph shows that all are there
        files.replace_file(files.graph_file(folder, part), graph_of(folder, spec, samples, part))


def graph_of(folder: Path, spec: ModelSpec, samples: Sequence[Array] = (), part: str = "") -> bytes:
    """A model folder's network, or a part of it, as ONNX, stamped with the hash of its weights."""
    with torch.random.fork_rng([]):
        network = load_network(folder, spec)
    return to_onnx(network.part(part), spec, files.weights_hash(folder), samples)


def _read_weights(folder: Path) -> dict[str, torch.Tensor]:
    try:
        return safetensors.torch.load_file(folder / files.WEIGHTS)
    except (SafetensorError, OSError) as error:
        raise ModelError(f"{folder / files.WEIGHTS}: damaged or missing ({error})") from error
