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


@register("backbone", "columns12")
def columns12() -> Stages:
    """As `columns7`, but deeper and wider."""

    def stage(*entry: nn.Module, width: int) -> nn.Module:
        pairs = (nn.Sequential(conv_block(width, width), conv_norm(width, width)) for _ in range(2))
        return nn.Sequential(*entry, *map(Residual, pairs))

    stages = [
        stage(conv_block(3, 32, stride=2), conv_block(32, 64, stride=2), width=64),
        stage(conv_block(64, 128, stride=(2, 1)), width=128),
        nn.Sequential(nn.Conv2d(128, 256, (4, 3), padding=(0, 1), bias=False), nn.BatchNorm2d(256)),
    ]
    return Stages(stages, (64, 128, 256))
