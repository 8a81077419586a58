"""A pretrained backbone for whole photos on a CPU."""

from typing import Any

from torch import nn

from textkit.backbones.pyramid import Stages
from textkit.registry import register


@register("backbone", "mobilenetv4_lean")
def mobilenetv4_lean(pretrained: bool = False) -> Stages:
    """timm's MobileNetV4-Conv-S at strides 4 to 32, less its last, 960-channel convolution.

    Its fine stages are dense convolutions, which CPUs run far better than depthwise ones.
    """
    import timm

    body: Any = timm.create_model("mobilenetv4_conv_small.e2400_r224_in1k", pretrained=pretrained)
    stem = nn.Sequential(body.conv_stem, body.bn1, body.blocks[0])
    return Stages([stem, *body.blocks[1:4]], (32, 64, 96, 128))
