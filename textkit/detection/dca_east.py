"""DCA_EAST: AdvancedEAST with dilated convolutions, bilinear merging and corner attention.

docs/dca_east.md links the paper, and says where this departs from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from textkit.backbones.layers import ImageNetScaling, conv_block, conv_norm
from textkit.backbones.pyramid import create_backbone
from textkit.detection.network import DetectionNetwork
from textkit.detection.proposal_network import ProposalNetwork
from textkit.registry import Architecture, register

_OFFSET_UNIT = 16  # pixels, so that the last layer's outputs stay near 1


@dataclass(frozen=True)
class EastConfig:
    backbone: str = "vgg16"
    pretrained: bool = False
    widths: tuple[int, ...] = (128, 64, 32)  # of the merged maps at strides 16, 8 and 4
    dilated: bool = True
    rates: tuple[int, ...] = (18, 12, 6, 3)  # from the finest map to the coarsest
    dilated_share: float = 1.0  # a dilated branch's channels, as a share of its map's
    bilinear: bool = True
    corner_attention: bool = True
    attention_width: int = 32
    lines: bool = False  # see `LineHead`
    proposals: bool = False  # see `ProposalNetwork`


def _enlarged(features: Tensor, factor: int, mode: str) -> Tensor:
    if factor == 1:
        return features
    # By a factor and not to a size, which lets ONNX Runtime stay in its blocked memory layout.
    larger: Tensor = F.interpolate(features, scale_factor=factor, mode=mode)
    if larger.requires_grad:  # a slice of a concatenation would take a slow path backwards
        larger.register_hook(lambda grad: grad.contiguous(memory_format=torch.channels_last))
    return larger


class Dilated(nn.Module):
    """A residual branch that starts at zero, so that it leaves a pretrained map as it is."""

    def __init__(self, channels: int, rate: int, share: float) -> None:
        super().__init__()
        inner = round(channels * share)
        project = conv_norm(inner, channels, 1)
        nn.init.zeros_(project.get_parameter("1.weight"))
        self.branch = nn.Sequential(conv_block(channels, inner, dilation=rate), project)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.branch(features)  # type: ignore[no-any-return]


class CornerAttention(nn.Module):
    """a_i = softmax_i(Dense(x_i, y_(i-1))) and c = sum_i a_i x_i, at each cell, over the levels.

    x_i is a level's own map, and y_(i-1) the merged map from the level above it.
    """

    def __init__(self, own: Sequence[int], above: Sequence[int], width: int) -> None:
        super().__init__()
        # Normalised, or the level with the largest features soon takes all the weight for good.
        self.dense = nn.ModuleList(conv_norm(x + y, 1, 1) for x, y in zip(own, above, strict=True))
        self.project = nn.ModuleList(conv_norm(x, width, 1) for x in own)

    def forward(self, own: list[Tensor], joined: list[Tensor]) -> Tensor:
        """`joined` holds each level's [x_i, y_(i-1)]. The last level is the finest."""

        def at_finest(layers: nn.ModuleList, maps: list[Tensor]) -> list[Tensor]:
            levels = zip(layers, maps, (4, 2, 1), strict=True)
            return [_enlarged(layer(map_), factor, "bilinear") for layer, map_, factor in levels]

        weights = torch.cat(at_finest(self.dense, joined), 1).softmax(1).split(1, 1)
        first, *rest = (a * x for a, x in zip(weights, at_finest(self.project, own), strict=True))
        return sum(rest, first)  # type: ignore[no-any-return]


class LineHead(nn.Module):
    """Where lines run, and how high they are. This is not in the paper.

    It looks wide at stride 8, to bridge the spaces between words.
    """

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.wide = conv_block(coarse, fine, dilation=2)
        self.near = conv_block(fine, fine, 1)
        self.out = nn.Sequential(conv_block(fine, 16), nn.Conv2d(16, 4, 1))

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        lines: Tensor = self.out(self.near(fine) + _enlarged(self.wide(coarse), 2, "bilinear"))
        return lines


class East(DetectionNetwork):
    heads = ("line_classifier",)

    def __init__(self, config: EastConfig) -> None:
        super().__init__()
        self.config = config
        self.backbone = create_backbone(config.backbone, config.pretrained)
        depths, width = self.backbone.channels[-4:], config.widths[-1]
        self.dilated = nn.ModuleList(
            Dilated(depth, rate, config.dilated_share) if config.dilated else nn.Identity()
            for depth, rate in zip(depths, config.rates, strict=True)
        )
        own, above = depths[2::-1], [depths[3], *config.widths[:2]]
        self.merges = nn.ModuleList(
            nn.Sequential(conv_block(x + y, size, 1), conv_block(size, size))
            for x, y, size in zip(own, above, config.widths, strict=True)
        )
        self.smooth = conv_block(width, width)
        self.inside = nn.Conv2d(width, 1, 1)
        self.attention, context = None, 0
        if config.corner_attention:
            context = config.attention_width
            self.attention = CornerAttention(own, above, context)
        self.ends = nn.Sequential(conv_block(width + context, width, 1), nn.Conv2d(width, 6, 1))
        self.line_classifier = LineHead(*config.widths[1:]) if config.lines else None
        self.proposer = ProposalNetwork(config.pretrained) if config.proposals else None
        nn.init.constant_(self.inside.get_parameter("bias"), -2)
        self.scaling = ImageNetScaling()

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        maps = self.backbone(self.scaling(images))[-4:]
        merged, *own = [dilate(map_) for dilate, map_ in zip(self.dilated, maps, strict=True)][::-1]
        mode, joined = "bilinear" if self.config.bilinear else "nearest", []
        for merge, level in zip(self.merges, own, strict=True):
            joined.append(torch.cat([level, _enlarged(merged, 2, mode)], 1))
            coarser, merged = merged, merge(joined[-1])
        features = boundary = self.smooth(merged)  # (B, width, H / 4, W / 4)
        if self.attention:
            boundary = torch.cat([features, self.attention(own, joined)], 1)
        end_logits, offsets = self.ends(boundary).split([2, 4], 1)
        outputs = {
            "logits": torch.cat([self.inside(features), end_logits], 1),
            "offsets": offsets * _OFFSET_UNIT,
        }
        if self.line_classifier:
            outputs["lines"] = self.line_classifier(coarser, merged)
        return outputs


_BASELINE = EastConfig(dilated=False, bilinear=False, corner_attention=False)
_SMALL = EastConfig(
    backbone="mobilenetv4_lean",
    widths=(96, 48, 32),
    dilated_share=0.5,
    attention_width=16,
    lines=True,
)
register("detection", "dca_east_base")(Architecture(East, EastConfig()))
register("detection", "advanced_east")(Architecture(East, _BASELINE))
register("detection", "dca_east_small")(Architecture(East, _SMALL))
