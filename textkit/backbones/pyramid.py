"""Backbones by name: a registered one, or any of timm's."""

from collections.abc import Sequence
from typing import cast

from torch import Tensor, nn

from textkit.errors import ModelError
from textkit.registry import entries


class Backbone(nn.Module):
    """Maps (B, 3, H, W) to a list of feature maps, finest first. `channels` has their depths."""

    channels: list[int]


class Stages(Backbone):
    """Runs its stages in turn, and gives the output of each."""

    def __init__(self, stages: Sequence[nn.Module], channels: Sequence[int]) -> None:
        super().__init__()
        self.stages = nn.ModuleList(stages)
        self.channels = list(channels)

    def forward(self, features: Tensor) -> list[Tensor]:
        maps = []
        for stage in self.stages:
            features = stage(features)
            maps.append(features)
        return maps


class TimmPyramid(Backbone):
    def __init__(self, name: str, pretrained: bool) -> None:
        import timm

        super().__init__()
        if not timm.is_model(name):
            known = ", ".join(entries("backbone"))
            raise ModelError(f"no backbone named {name!r}; there are {known} and timm's models")
        self.body = timm.create_model(name, pretrained=pretrained, features_only=True)
        self.channels = self.body.feature_info.channels()  # type: ignore[union-attr,operator]

    def forward(self, images: Tensor) -> list[Tensor]:
        return list(self.body(images))


def create_backbone(name: str, pretrained: bool = False) -> Backbone:
    """`pretrained` downloads a timm model's ImageNet weights."""
    registered = entries("backbone")
    if name in registered:
        return cast(
            Backbone, registered[name](pretrained=True) if pretrained else registered[name]()
        )
    return TimmPyramid(name, pretrained)
