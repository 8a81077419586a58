"""Ways to join VSNet's visual and semantic features. Each is built from their channel count."""

import torch
from torch import Tensor, nn

from textkit.registry import register


@register("fusion", "gated")
class GatedFusion(nn.Module):
    """M = sigmoid([F_v, F_s] W_m);  F = F_v * M + F_s * (1 - M)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Linear(2 * channels, channels, bias=False)

    def forward(self, visual: Tensor, semantic: Tensor) -> Tensor:
        gate = torch.sigmoid(self.gate(torch.cat([visual, semantic], -1)))
        return visual * gate + semantic * (1 - gate)


@register("fusion", "mean")
class MeanFusion(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()

    def forward(self, visual: Tensor, semantic: Tensor) -> Tensor:
        return (visual + semantic) / 2
