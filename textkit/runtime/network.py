"""The base of every network, and the one way in which pixels reach it."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from textkit.images import Array


class Network(nn.Module):
    """`forward` takes (B, 3, H, W) RGB in 0..1, then any extra inputs, and returns a dict."""

    example_size: tuple[int, int] = (32, 128)  # height and width to trace the graph at
    free_sides: tuple[str, ...] = ("width",)  # the sides that may differ from the example's
    int8_scope: str | None = None  # the convolutional part that may run in int8; "" for the whole
    # The paths of the submodules that `optim.backbone_rate` and `optim.head_rate` apply to.
    backbones: tuple[str, ...] = ("backbone",)
    heads: tuple[str, ...] = ("classifier",)
    float_layers: tuple[str, ...] | None = None  # the linear layers that int8 spares; else `heads`

    def part(self, name: str) -> Network:
        """One of `ModelSpec.parts`; or for "", the whole."""
        return cast(Network, self.get_submodule(name))

    def used_parts(self, outputs: dict[str, Array]) -> dict[str, Array]:
        """Masks, for the outputs of which only a part means anything. int8 is judged on those."""
        return {}

    def example_extras(self, batch: int) -> dict[str, Array]:
        """Examples of the inputs after the images, by name."""
        return {}

    def examples(self, batch: int = 2) -> dict[str, Array]:
        images = np.random.default_rng(0).integers(0, 256, (batch, *self.example_size, 3), np.uint8)
        return {"images": images, **self.example_extras(batch)}

    def tensor(self, array: Array) -> Tensor:
        """An array on this network's device. (B, H, W, 3) uint8 becomes what `forward` takes."""
        device = next((weight.device for weight in self.parameters()), None)
        tensor = torch.tensor(np.ascontiguousarray(array), device=device)
        return from_pixels(tensor) if array.dtype == np.uint8 and array.ndim == 4 else tensor


def from_pixels(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2).float() * (1 / 255)
