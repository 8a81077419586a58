"""A network as an ONNX graph that takes pixels as they are decoded."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from textkit.images import Array
from textkit.runtime.network import Network, from_pixels
from textkit.runtime.quantize import quantized
from textkit.runtime.spec import ModelSpec


class _FromPixels(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor, *extras: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network(from_pixels(pixels), *extras).values())


def to_onnx(
    network: Network, spec: ModelSpec, weights_hash: str = "", samples: Sequence[Array] = ()
) -> bytes:
    """The graph's input "images" is (batch, height, width, 3) RGB uint8.

    Given batches of typical images as `samples`, the parts that the network allows compute in int8.
    """
    examples = network.examples()
    with torch.no_grad():
        outputs = network.eval()(*map(network.tensor, examples.values()))
    free = {name: {0: "batch"} for name in examples}
    free["images"] |= {1 + ("height", "width").index(side): side for side in network.free_sides}
    for name, value in outputs.items():
        free[name] = {axis: f"{name}_{axis}" if axis else "batch" for axis in range(value.ndim)}
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter warns of its own age. The newer one fails on a second GRU.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _FromPixels(network).eval(),
            tuple(map(torch.from_numpy, examples.values())),
            file,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_axes=free,
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    if samples and network.int8_scope is not None:
        model = quantized(model, samples, network)
    _store_as_half(model.graph)
    helper.set_model_props(model, {"config": spec.to_json(), "weights_sha256": weights_hash})
    return bytes(model.SerializeToString())


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Halve the file. ONNX Runtime folds the casts as it loads, and computes in float32."""
    for weight in graph.initializer:
        values = numpy_helper.to_array(weight)
        if values.dtype == np.float32 and values.size > 1024 and np.abs(values).max() < 6e4:
            name, half = weight.name, f"{weight.name}.half"
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), half))
            graph.node.insert(
                0, helper.make_node("Cast", [half], [name], to=onnx.TensorProto.FLOAT)
            )
