"""PMDC: super-resolution guided by what a crop looks like, what it says, and where.

Huang et al., doi:10.12263/DZXB.20240090. docs/pmdc.md says where this departs from it.
"""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from textkit.backbones.layers import (
    AttentionLayer,
    attend,
    contrast,
    conv_block,
    grid_sinusoids,
    sinusoids,
    standardised,
    to_cells,
    to_map,
)
from textkit.errors import OptionError
from textkit.registry import Architecture, register
from textkit.sr.network import UpscalingNetwork, bicubic
from textkit.sr.prior import code_size
from textkit.sr.tsrn import Reconstruction

_POSITIONS = ("enhanced", "sinusoid", "integer")
_GAIN = 5  # detail is in proportion to a crop's contrast, and to this


@dataclass(frozen=True)
class PMDCConfig:
    channels: int = 64
    heads: int = 4
    steps: int = 32
    visual_blocks: int = 3
    blocks: int = 5
    stride: int = 1  # guidance and blocks work on a map this much smaller, and this much deeper
    asymmetric: bool = True
    guidance: bool = True
    position: str = "enhanced"
    local: bool = False  # see `Guidance.forward`
    glyphs: bool = False  # the prior holds sketches of glyphs, and not the paper's 37 classes
    strength: float = 1.0  # the share of the detail that is added, except in training


class AsymmetricBlock(nn.Module):
    """3 x 3, 1 x 3 and 3 x 1 convolutions side by side, each with its own BatchNorm."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv2d(
                inputs, outputs, (rows, columns), padding=(rows // 2, columns // 2), bias=False
            )
            for rows, columns in ((3, 3), (1, 3), (3, 1))
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(outputs) for _ in range(3))

    def forward(self, features: Tensor) -> Tensor:
        if not self.training:
            return F.relu(F.conv2d(features, *self.folded(), padding=1))
        pairs = zip(self.convolutions, self.norms, strict=True)
        square, wide, tall = (norm(convolution(features)) for convolution, norm in pairs)
        return F.relu(square + wide + tall)

    def folded(self) -> tuple[Tensor, Tensor]:
        """The one 3 x 3 kernel, and the bias, that do the work of all three."""
        kernels, biases = [], []
        convolution: Any
        norm: Any
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            kernels.append(convolution.weight * scale[:, None, None, None])
            biases.append(norm.bias - norm.running_mean * scale)
        square, wide, tall = kernels
        middle = square.new_tensor([0, 1, 0])
        return square + wide * middle[:, None] + tall * middle, biases[0] + biases[1] + biases[2]


def earlier_only(steps: int) -> Tensor:
    """The attention bias that hides later characters from each position, but not its own."""
    return torch.full((steps, steps), -torch.inf).triu(1)


class DualQuery(nn.Module):
    """Positions query the visual cells and, separately, the semantic sequence."""

    def __init__(self, channels: int, heads: int, steps: int) -> None:
        super().__init__()
        self.visual, self.semantic = (AttentionLayer(channels, heads, cross=True) for _ in range(2))
        self.mask = nn.Buffer(earlier_only(steps), persistent=False)

    def forward(self, positions: Tensor, visual: Tensor, semantic: Tensor) -> tuple[Tensor, Tensor]:
        return self.visual(positions, visual)[0], self.semantic(positions, semantic, self.mask)[0]


class Guidance(nn.Module):
    """F_tp, from the three branches through the encoder and the decoder, spread over the pixels."""

    def __init__(self, config: PMDCConfig) -> None:
        super().__init__()
        if config.position not in _POSITIONS:
            raise OptionError(
                f"position is {config.position!r}; choose from {', '.join(_POSITIONS)}"
            )
        channels, self.local = config.channels * config.stride, config.local
        indexes = torch.arange(config.steps, dtype=torch.float32)
        codes = sinusoids(indexes, channels, 100)
        if config.position == "integer":
            codes = (indexes / config.steps)[:, None].repeat(1, channels)
        self.codes = nn.Buffer(codes, persistent=False)
        self.position = nn.Sequential(
            nn.Linear(channels, channels), nn.ReLU(), nn.Linear(channels, channels)
        )
        # Named apart, so that a model with one kind of prior can start one with the other.
        self._embedding = "sketches" if config.glyphs else "semantic"
        self.add_module(self._embedding, nn.Linear(code_size(config.glyphs), channels))
        self.encoder = self.enhance = None
        if config.position == "enhanced":
            self.encoder = DualQuery(channels, config.heads, config.steps)
            self.enhance = nn.Linear(2 * channels, channels)  # W_conv, a 1 x 1 convolution
        self.decoder = DualQuery(channels, config.heads, config.steps)
        self.query, self.key, self.value = (nn.Linear(channels, channels) for _ in range(3))

    def forward(self, visual: Tensor, prior: Tensor) -> Tensor:
        """(B, C, H, W) features and a (B, steps, code) prior to (B, C, H, W) guidance.

        `local` is not in the paper: a pixel attends to the steps near its column, and a step keeps
        its own character. Left to itself, attention needs millions of pairs to learn as much.
        """
        cells = to_cells(visual) + grid_sinusoids(visual, self.query.in_features)
        characters = self.get_submodule(self._embedding)(prior)
        semantic = characters + self.codes
        positions = self.position(self.codes).expand(prior.shape[0], -1, -1)
        if self.encoder and self.enhance:
            by_both = torch.cat(self.encoder(positions, cells, semantic), -1)
            positions = torch.sigmoid(self.enhance(by_both))
        by_sight, by_meaning = self.decoder(positions, cells, semantic)
        text, bias = by_sight + by_meaning, None
        if self.local:
            text, bias = text + 4 * characters, _nearness(visual, len(self.codes))
        spread, _ = attend(self.query(cells), self.key(text), self.value(text), bias)
        return to_map(spread, visual.shape[2])


def _nearness(features: Tensor, steps: int) -> Tensor:
    """(H * W, steps): the log of a bell, one step wide, round each cell's column."""
    ones = torch.ones_like(features[0, 0], dtype=torch.float32)
    columns = ((ones.cumsum(1) - 0.5) / ones.sum(1, keepdim=True)).reshape(-1, 1)
    return -0.5 * (columns * steps - 0.5 - torch.arange(steps, device=features.device)) ** 2


class PMDC(UpscalingNetwork):
    def __init__(self, config: PMDCConfig) -> None:
        super().__init__()
        self.config = config
        self.prior_steps, self.glyphs = config.steps if config.guidance else 0, config.glyphs
        channels, block = config.channels, AsymmetricBlock if config.asymmetric else conv_block
        inputs = [6] + [channels] * (config.visual_blocks - 1)
        self.visual = nn.Sequential(*(block(size, channels) for size in inputs))
        self.guidance = Guidance(config) if config.guidance else None
        stride, depth = config.stride, channels * config.stride
        self.shrink = conv_block(channels, depth, stride=stride) if stride > 1 else nn.Identity()
        self.reconstruction = Reconstruction(channels, config.blocks, config.guidance, stride)

    def forward(self, images: Tensor, prior: Tensor | None = None) -> dict[str, Tensor]:
        # Blurred text is faint, so the network also sees each crop at full contrast.
        visual = self.visual(torch.cat([4 * images - 2, standardised(images)], 1))
        features, outputs = self.shrink(visual), {}
        guidance = self.guidance(features, prior) if self.guidance else None
        if guidance is not None:
            outputs["guidance"] = (guidance - guidance.mean((2, 3), keepdim=True)).abs().mean(1)
        gain = _GAIN * (1 if self.training else self.config.strength)
        detail = gain * contrast(images) * self.reconstruction(visual, features, guidance)
        return {"sharp": bicubic(images) + detail} | outputs


_SMALL = PMDCConfig(channels=32, heads=2, visual_blocks=1, stride=2, local=True)
register("sr", "pmdc_base")(Architecture(PMDC, PMDCConfig()))
register("sr", "pmdc_small")(Architecture(PMDC, _SMALL))
