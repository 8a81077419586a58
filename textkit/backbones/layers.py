"""Convolution, attention and position layers that several networks share."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Pair = int | tuple[int, int]
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def conv_norm(
    inputs: int, outputs: int, kernel: int = 3, stride: Pair = 1, dilation: int = 1
) -> nn.Sequential:
    padding = dilation * (kernel // 2)
    conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


def conv_block(
    inputs: int, outputs: int, kernel: int = 3, stride: Pair = 1, dilation: int = 1
) -> nn.Sequential:
    return conv_norm(inputs, outputs, kernel, stride, dilation).append(nn.ReLU(inplace=True))


class ImageNetScaling(nn.Module):
    """Colours in 0..1 as pretrained backbones expect them."""

    def __init__(self) -> None:
        super().__init__()
        mean, spread = torch.tensor(_IMAGENET)[..., None, None]
        self.mean = nn.Buffer(mean, persistent=False)
        self.spread = nn.Buffer(spread, persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.spread


class Residual(nn.Module):
    def __init__(self, branch: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.branch = branch
        self.shortcut = shortcut or nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(self.shortcut(features) + self.branch(features), inplace=True)


def resized_like(features: Tensor, other: Tensor) -> Tensor:
    return F.interpolate(features, size=other.shape[-2:])


def to_cells(features: Tensor) -> Tensor:
    """(B, C, H, W) to (B, H * W, C), row by row."""
    return features.permute(0, 2, 3, 1).flatten(1, 2)


def to_map(cells: Tensor, rows: int) -> Tensor:
    """(B, H * W, C) to (B, C, H, W)."""
    return cells.reshape(cells.shape[0], rows, -1, cells.shape[2]).permute(0, 3, 1, 2)


def mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    """The mean of the chosen values, or 0. Indexing by a mask would make a GPU stop and wait."""
    return values.where(chosen, 0).sum() / chosen.sum().clamp_min(1)


def contrast(images: Tensor) -> Tensor:
    """(B, 1, 1, 1): each image's spread about its own mean colour."""
    centred = images - images.mean((2, 3), keepdim=True)
    return (centred * centred).mean((1, 2, 3), keepdim=True).sqrt() + 0.01


def standardised(images: Tensor) -> Tensor:
    """Each image less its own mean colour, over its own spread, so that contrast is no matter."""
    return (images - images.mean((2, 3), keepdim=True)) / contrast(images)


def sinusoids(positions: Tensor, channels: int, longest: float = 10000) -> Tensor:
    """(...) to (..., channels): sin(p / longest^(2i / channels)), then the same cosines."""
    rates = longest ** -(torch.arange(0, channels, 2, device=positions.device) / channels)
    angles = positions[..., None] * rates
    return torch.cat([angles.sin(), angles.cos()], -1)


def grid_sinusoids(features: Tensor, channels: int, last: int | None = None) -> Tensor:
    """(1, H * W, channels) for a (B, C, H, W) map: half codes the row, half the column.

    Positions beyond `last` get its code.
    """
    ones = torch.ones_like(features[:1, 0], dtype=torch.float32)
    places = ((ones.cumsum(axis) - 1).clamp(0, last) for axis in (1, 2))
    codes = [sinusoids(place, channels // 2, 200) for place in places]
    return torch.cat(codes, -1).flatten(1, 2)


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """softmax(Q K^T / sqrt(C) + bias) V, and the weights.

    torch's `scaled_dot_product_attention` gives no weights, and on a CPU it takes twice as long
    to train on sequences as short as these.
    """
    scores = (queries * float(keys.shape[-1]) ** -0.5) @ keys.transpose(-1, -2)
    weights = (scores if bias is None else scores + bias).softmax(-1)
    return weights @ values, weights


class AttentionLayer(nn.Module):
    """Multi-head attention, then a feed-forward block; both are residual and normalised first.

    With `cross`, the queries attend to a memory and never to each other.
    """

    def __init__(self, channels: int, heads: int, expansion: int = 2, cross: bool = False) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(channels)
        self.memory_norm = nn.LayerNorm(channels) if cross else None
        self.query, self.key, self.value, self.out = (
            nn.Linear(channels, channels) for _ in range(4)
        )
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(channels),
            nn.Linear(channels, expansion * channels),
            nn.ReLU(),
            nn.Linear(expansion * channels, channels),
        )

    def forward(
        self, cells: Tensor, memory: Tensor | None = None, bias: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """(B, N, C) cells to new cells, and the (B, heads, N, M) attention."""
        normed = self.norm(cells)
        memory = self.memory_norm(memory) if self.memory_norm else normed
        projected = self.query(normed), self.key(memory), self.value(memory)
        queries, keys, values = (self._split(part) for part in projected)
        mixed, weights = attend(queries, keys, values, bias)
        cells = cells + self.out(mixed.transpose(1, 2).flatten(2))
        return cells + self.feed_forward(cells), weights

    def _split(self, cells: Tensor) -> Tensor:
        width = self.out.in_features // self.heads
        return cells.reshape(cells.shape[0], -1, self.heads, width).transpose(1, 2)
