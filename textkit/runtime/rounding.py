"""Train with kernels rounded as the int8 graph will hold them, so that it loses little."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn

_LEVELS = 64  # each side of zero, in ONNX Runtime's seven-bit range


@contextmanager
def rounded_kernels(network: nn.Module) -> Iterator[None]:
    """Within this, convolutions use rounded weights. Their gradients go to the exact ones.

    Each output channel has a scale of its own, so folding a BatchNorm in keeps it on its grid.
    """
    kernels = [layer.weight for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    exact = [kernel.data for kernel in kernels]
    for kernel, values in zip(kernels, exact, strict=True):
        step = values.abs().amax((1, 2, 3), keepdim=True).clamp_min(1e-12) / _LEVELS
        kernel.data = (values / step).round() * step
    try:
        yield
    finally:
        for kernel, values in zip(kernels, exact, strict=True):
            kernel.data = values
