"""A graph in 8-bit integers, which a CPU runs about twice as fast."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx

from textkit.images import Array
from textkit.runtime.network import Network
from textkit.runtime.onnx_runner import OnnxRunner, import_onnxruntime
from textkit.runtime.stem import fold_stem

_TOLERANCE = 0.2  # on an output's error, as a share of its spread


def quantized(
    model: onnx.ModelProto, samples: Sequence[Array], network: Network
) -> onnx.ModelProto:
    """The graph with ranges fitted to batches of images; or as it is, if int8 would spoil it.

    Linear layers but the network's `float_layers` become int8, as does all in its `int8_scope`.
    """
    scope = network.int8_scope or ""
    heads = network.heads if network.float_layers is None else network.float_layers
    import_onnxruntime()
    from onnxruntime import quantization
    from onnxruntime.quantization.quant_utils import add_pre_process_metadata

    exact = model.SerializeToString()
    add_pre_process_metadata(source := onnx.load_from_string(exact))  # export has folded it already
    _unshare_weights(source.graph)
    # With only three channels coming in, the first convolution is slower in int8, as it stands.
    first = next(node for node in source.graph.node if node.op_type == "Conv")
    stem = [first.name, *(node.name for node in source.graph.node if first.output[0] in node.input)]
    within = f"/network/{scope.replace('.', '/')}"
    # A node is named after the modules that called it, and a container calls none.
    outputs = tuple(f"/{head.rpartition('.')[2]}/MatMul" for head in heads)
    outside = [
        node.name
        for node in source.graph.node
        if not node.name.startswith(within)
        and (node.op_type != "MatMul" or node.name.endswith(outputs))
    ]
    feed = ({"images": images} for images in samples)
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            source,
            Path(folder, "int8.onnx"),
            SimpleNamespace(get_next=lambda: next(feed, None)),
            op_types_to_quantize=["Conv", "Relu", "Clip", "Add", "Concat", "Resize", "MatMul"],
            nodes_to_exclude=stem + outside,
            per_channel=True,
            reduce_range=True,  # 7-bit weights, or sums would saturate on x86 without VNNI
            activation_type=quantization.QuantType.QUInt8,
            extra_options={
                "CalibMovingAverage": True,  # a batch's usual peak, not the highest
                "MatMulConstBOnly": True,
                "OpTypesToExcludeOutputQuantization": ["MatMul"],
            },
        )
        result = onnx.load(Path(folder, "int8.onnx"))
    fold_stem(result.graph)
    # The bounds of activations that were folded into ranges are left behind, and cause warnings.
    used = {name for node in result.graph.node for name in node.input}
    for node in [n for n in result.graph.node if n.op_type == "Constant"]:
        if node.output[0] not in used:
            result.graph.node.remove(node)
    for weight in [w for w in result.graph.initializer if w.name not in used]:
        result.graph.initializer.remove(weight)
    checked = samples[:: 1 + len(samples) // 6]
    if (error := _error(exact, result.SerializeToString(), checked, network)) <= _TOLERANCE:
        return result
    logging.getLogger("textkit").warning(
        "int8 would move this model's outputs by %.0f%% of their spread, so its graph is saved "
        "in float32, which is slower",
        100 * error,
    )
    return model


def _unshare_weights(graph: onnx.GraphProto) -> None:
    """Export stores equal weights once, as a new network's biases are; quantising needs each."""
    weights = {weight.name: weight for weight in graph.initializer}
    for node in [n for n in graph.node if n.op_type == "Identity" and n.input[0] in weights]:
        graph.initializer.append(weights[node.input[0]])
        graph.initializer[-1].name = node.output[0]
        graph.node.remove(node)


def _error(exact: bytes, rounded: bytes, samples: Sequence[Array], network: Network) -> float:
    """The greatest of any output, as a share of its spread."""
    runners, values = (OnnxRunner(exact, 1), OnnxRunner(rounded, 1)), defaultdict(list)
    for images in samples:
        aims, found = (runner(images=images) for runner in runners)
        for name, aim in aims.items():
            used = np.broadcast_to(network.used_parts(aims).get(name, True), aim.shape)
            both = np.stack([aim, found[name]])
            values[name].append(both[:, used])
    pairs = (np.hstack(parts) for parts in values.values())
    return max(float((a - b).std() / (a.std() + 1e-9)) for a, b in pairs if a.size)
