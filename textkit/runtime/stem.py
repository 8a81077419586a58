"""Run a graph's first convolution in int8, straight on the bytes of the picture.

ONNX Runtime's fast int8 kernels need four channels or more, and in float32 this one layer and its
changes of layout take a third of a detector's time. So four pixels in a row are taken as one of
twelve channels, which gives two output pixels. Neither change of shape moves any memory.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from textkit.images import Array

_LEVELS = 64  # as for the other kernels


def fold_stem(graph: onnx.GraphProto) -> None:
    """Rewrite a quantised graph in place, if it begins with a fixed scaling of its pixels and a
    3 x 3 convolution of stride 2. The picture's width must be a multiple of 4.
    """
    values = {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant":
            values[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
    chain, name = list[onnx.NodeProto](), graph.input[0].name
    while len(users := [node for node in graph.node if name in node.input]) == 1:
        chain, name = [*chain, *users], users[0].output[0]
        if users[0].op_type == "QuantizeLinear":
            break
    kinds = ["Transpose", "Cast", "Mul", "Sub", "Div", "Conv", "Relu", "QuantizeLinear"]
    if [node.op_type for node in chain] != kinds:
        return
    *_, multiply, subtract, divide, convolution, _, quantize = chain
    options = {item.name: helper.get_attribute_value(item) for item in convolution.attribute}
    if [options[key] for key in ("kernel_shape", "strides", "pads")] != [[3, 3], [2, 2], [1] * 4]:
        return
    factor, mean, spread = (values[node.input[1]].ravel() for node in (multiply, subtract, divide))
    kernel, bias = (values[name] for name in convolution.input[1:])
    constants = _folded(kernel / spread[:, None, None] * factor, bias, mean / factor)
    constants |= {"packed": np.array([0, 0, -1, 12]), "unpacked": np.array([0, 0, -1, len(kernel)])}
    graph.initializer.extend(numpy_helper.from_array(v, f"stem.{k}") for k, v in constants.items())
    operands = [f"stem.{key}" for key in ("one", "grey", "kernel", "steps", "zeros")]
    to_maps, to_pixels = {"perm": [0, 3, 1, 2]}, {"perm": [0, 2, 3, 1]}
    steps: list[tuple[str, list[str], dict[str, list[int]]]] = [
        ("Reshape", ["stem.packed"], {}),
        ("Transpose", [], to_maps),
        (
            "QLinearConv",
            [*operands, *quantize.input[1:], "stem.bias"],
            {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 1, 0, 0]},
        ),
        ("Transpose", [], to_pixels),
        ("Reshape", ["stem.unpacked"], {}),
        ("Transpose", [], to_maps),
    ]
    names = [graph.input[0].name, *(f"stem.{n}" for n in range(len(steps) - 1)), name]
    for node in chain:
        graph.node.remove(node)
    for index, (kind, inputs, attributes) in enumerate(steps):
        node = helper.make_node(kind, [names[index], *inputs], [names[index + 1]], f"stem/{index}")
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        graph.node.insert(index, node)


def _folded(kernel: Array, bias: Array, mean: Array) -> dict[str, Array]:
    """QLinearConv's constants, for a (C, 3, 3, 3) kernel that acts on pixels less their `mean`."""
    grey = np.rint(mean.mean())  # it pads with this
    steps = np.abs(kernel).max((1, 2, 3)).clip(1e-12) / _LEVELS
    levels = np.rint(kernel / steps[:, None, None, None])
    offsets = np.rint(bias / steps + levels.sum((2, 3)) @ (grey - mean))
    # Of the eight pixels in two groups, the two outputs see 3 to 5 and 5 to 7.
    wide = np.concatenate([np.pad(levels, [(0, 0)] * 3 + [(x, 5 - x)]) for x in (3, 5)])
    packed = wide.reshape(-1, 3, 3, 2, 4).transpose(0, 4, 1, 2, 3).reshape(-1, 12, 3, 2)
    return {
        "one": np.array(1, np.float32),
        "grey": np.array(grey, np.uint8),
        "kernel": packed.astype(np.int8),
        "steps": np.tile(steps, 2).astype(np.float32),
        "zeros": np.zeros(len(packed), np.int8),
        "bias": np.tile(offsets, 2).clip(-(2**30), 2**30).astype(np.int32),
    }
