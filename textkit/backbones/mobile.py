"""A pretrained backbone for whole photos on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn

from textkit.backbones.pyramid import Stages
from textkit.registry import register

_BOUND = 16.0  # on the deep stages' activations, whose rare peaks would use up int8's range


class _Float32Conv(nn.Conv2d):
    """On a CPU, a strided or 5 x 5 depthwise kernel's bf16 gradient takes up to 20 times longer."""

    def forward(self, features: Tensor) -> Tensor:
        if not features.is_cpu or features.dtype != torch.bfloat16:
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).bfloat16()


@register("backbone", "mobilenetv4_lean")
def mobilenetv4_lean(pretrained: bool = False) -> Stages:
    """timm's MobileNetV4-Conv-S at strides 4 to 32, less its last, 960-channel convolution.

    Its fine stages are dense convolutions, which CPUs run far better than depthwise ones.
    """
    import timm

    body: Any = timm.create_model("mobilenetv4_conv_small.e2400_r224_in1k", pretrained=pretrained)
    for layer in body.modules():
        is_depthwise = isinstance(layer, nn.Conv2d) and layer.groups > 1
        if is_depthwise and (layer.kernel_size, layer.stride) != ((3, 3), (1, 1)):
            layer.__class__ = _Float32Conv
    for layer in list(body.blocks[2:4].modules()):
        if isinstance(layer, nn.BatchNorm2d):  # timm's has its activation inside
            layer.act = nn.Hardtanh(0.0 if isinstance(layer.act, nn.ReLU) else -_BOUND, _BOUND)
    stem = nn.Sequential(body.conv_stem, body.bn1, body.blocks[0])
    return Stages([stem, *body.blocks[1:4]], (32, 64, 96, 128))
