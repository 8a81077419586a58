"""Backbones for word crops that are 32 pixels high."""

from torch import nn

from textkit.backbones.layers import Residual, conv_block, conv_norm
from textkit.backbones.pyramid import Stages
from textkit.registry import register


@register("backbone", "resnet45")
def resnet45() -> Stages:
    """ASTER's 45-layer network, with stride 2 in stages 2, 3 and 4."""
    widths, inputs = (32, 64, 128, 256, 512), 32
    stages: list[nn.Module] = []
    for width, depth, stride in zip(widths, (3, 4, 6, 6, 3), (1, 2, 2, 2, 1), strict=True):
        stage = nn.Sequential() if stages else nn.Sequential(conv_block(3, inputs))
        for step in [stride] + [1] * (depth - 1):
            branch = nn.Sequential(conv_block(inputs, width, 1), conv_norm(width, width, 3, step))
            changes = inputs != width or step != 1
            stage.append(Residual(branch, conv_norm(inputs, width, 1, step) if changes else None))
            inputs = width
        stages.append(stage)
    return Stages(stages, widths)


@register("backbone", "columns7")
def columns7() -> Stages:
    """Seven dense convolutions that end in one vector for each column of four pixels."""
    stages = [
        nn.Sequential(
            conv_block(3, 32, stride=2), conv_block(32, 64, stride=2), Residual(conv_norm(64, 64))
        ),
        nn.Sequential(
            conv_block(64, 96, stride=(2, 1)),
            Residual(nn.Sequential(conv_block(96, 96), conv_norm(96, 96))),
        ),
        nn.Sequential(nn.Conv2d(96, 224, (4, 3), padding=(0, 1), bias=False), nn.BatchNorm2d(224)),
    ]
    return Stages(stages, (64, 96, 224))
