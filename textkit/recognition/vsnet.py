"""VSNet: parallel visual attention, a masked semantic module, and gated fusion of the two."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from textkit.backbones.layers import (
    AttentionLayer,
    grid_sinusoids,
    resized_like,
    standardised,
    to_cells,
    to_map,
)
from textkit.backbones.pyramid import create_backbone
from textkit.charset import LATIN
from textkit.errors import OptionError
from textkit.recognition import loss
from textkit.recognition.branches import (
    CODE,
    CharacterMask,
    SemanticModule,
    VisualAttention,
    index_code,
)
from textkit.recognition.network import RecognitionNetwork
from textkit.registry import lookup, register

LOSS_WEIGHTS = {"visual": 1.0, "semantic": 0.5, "fused": 1.0}


@dataclass(frozen=True)
class VSNetConfig:
    classes: int = 37
    max_length: int = 25
    backbone: str = "resnet45"
    levels: int = 3  # how many of the backbone's last maps the pyramid merges
    encoder_channels: int = 512
    encoder_layers: int = 3
    heads: int = 8
    expansion: int = 4
    unfold: int = 1  # rows of cells made from each row that the encoder gives
    channels: int = 512
    unet_width: int = 64
    unet_depth: int = 4
    decoder_layers: int = 2
    mask_layers: int = 1
    attention_width: int = 256
    visual: bool = True
    semantic: bool = True
    masking: float = 0.5  # the share of training words that have a character masked
    fusion: str = "gated"
    counting: bool = False  # see `Counter`


class Counter(nn.Module):
    """Tells each cell how many characters have begun up to it, by a CTC head on the cells.

    This is not in the paper. Parallel attention needs millions of words to learn to count;
    CTC learns it from thousands.
    """

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(channels, classes)
        self.embed = nn.Linear(2 * CODE, channels)

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.classifier(cells)
        begins = onsets(logits.detach().float().softmax(-1))
        code = index_code(begins.cumsum(1) - 1)
        return cells + self.embed(torch.cat([2 * begins[..., None] * code, code], -1)), logits


def onsets(probabilities: Tensor) -> Tensor:
    """(B, N): the chance that CTC starts a new character at each frame."""
    characters = probabilities[..., 1:]
    before = torch.cat([torch.zeros_like(characters[:, :1]), characters[:, :-1]], 1)
    return (characters * (1 - before)).sum(-1)


class Encoder(nn.Module):
    """Backbone, feature pyramid and Transformer layers, which give the map V_h."""

    def __init__(self, config: VSNetConfig) -> None:
        super().__init__()
        width = config.encoder_channels
        self.unfold = config.unfold
        self.backbone = create_backbone(config.backbone)
        self.laterals = nn.ModuleList(
            nn.Identity() if depth == width else nn.Conv2d(depth, width, 1)
            for depth in self.backbone.channels[-config.levels :]
        )
        self.place = nn.Linear(CODE, width)
        self.layers = nn.ModuleList(
            AttentionLayer(width, config.heads, config.expansion)
            for _ in range(config.encoder_layers)
        )
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, config.unfold * config.channels)

    def forward(self, images: Tensor) -> Tensor:
        maps = self.backbone(standardised(images))[-len(self.laterals) :]
        *finer, merged = (lateral(map_) for lateral, map_ in zip(self.laterals, maps, strict=True))
        for level in reversed(finer):
            merged = level + resized_like(merged, level)
        cells = to_cells(merged) + self.place(grid_sinusoids(merged, CODE))
        for layer in self.layers:
            cells, _ = layer(cells)
        features = to_map(self.project(self.norm(cells)), merged.shape[2])
        return torch.cat(features.chunk(self.unfold, 1), 2)


class VSNet(RecognitionNetwork):
    def __init__(self, config: VSNetConfig) -> None:
        super().__init__()
        if not config.visual and not config.semantic:
            raise OptionError("VSNet needs its visual branch, its semantic branch, or both")
        self.config = config
        self.max_length = config.max_length
        channels, heads, width = config.channels, config.heads, config.attention_width
        self.encoder = Encoder(config)
        self.counter = Counter(channels, config.classes) if config.counting else None
        self.visual = self.semantic = self.mask = self.fusion = None
        self.classifiers = nn.ModuleDict()
        if config.visual:
            self.visual = VisualAttention(channels, config.unet_width, config.unet_depth)
            self.classifiers["visual"] = nn.Linear(channels, config.classes)
        if config.semantic:
            layers = config.decoder_layers
            self.semantic = SemanticModule(channels, heads, layers, config.expansion, width)
            self.classifiers["semantic"] = nn.Linear(channels, config.classes)
        if config.semantic and config.masking:
            self.mask = CharacterMask(channels, heads, config.mask_layers, width)
        if config.visual and config.semantic:
            self.fusion = lookup("fusion", config.fusion)(channels)
            self.classifiers["fused"] = nn.Linear(channels, config.classes)

    def forward(self, images: Tensor, steps: int | None = None) -> dict[str, Tensor]:
        """`steps` stops after the first so many characters, which do not depend on the rest."""
        cells, position, rows, frames = self._encode(images)
        indexes = torch.arange(steps or self.max_length + 1, device=images.device)
        features, attention = self._read(cells, position, indexes, rows)
        last = list(features)[-1]
        first = next(iter(attention.values()))  # (B, T, N)
        return {
            "logits": self.classifiers[last](features[last]),
            "attention": first.reshape(first.shape[0], first.shape[1], rows, -1),
        } | ({} if frames is None else {"frames": frames})

    def branch_logits(self, images: Tensor) -> dict[str, Tensor]:
        """What the visual, the semantic and the fused features each read."""
        cells, position, rows, _ = self._encode(images)
        indexes = torch.arange(self.max_length + 1, device=images.device)
        features, _ = self._read(cells, position, indexes, rows)
        return {name: self.classifiers[name](value) for name, value in features.items()}

    def losses(self, images: Tensor, targets: Tensor) -> dict[str, Tensor]:
        cells, position, rows, frames = self._encode(images)
        indexes = torch.arange(targets.shape[1], device=images.device)
        mask = None
        if self.mask:
            lengths = loss.lengths_of(targets)
            hidden = (torch.rand(len(targets), device=images.device) * lengths).long()
            mask_logits = self.mask(cells.detach(), hidden)
            chosen = torch.rand(len(targets), device=images.device) < self.config.masking
            # Detached, or the reading losses would teach the mask to hide nothing.
            mask = mask_logits.detach().sigmoid() * (chosen & (lengths > 1))[:, None]
        features, attention = self._read(cells, position, indexes, rows, mask)
        parts = {
            name: LOSS_WEIGHTS[name] * loss.character_loss(self.classifiers[name](value), targets)
            for name, value in features.items()
        }
        if self.mask:
            words = torch.arange(len(targets), device=images.device)
            seen = next(iter(attention.values())).detach()[words, hidden]
            parts["mask"] = F.binary_cross_entropy_with_logits(mask_logits, _spread(seen, rows))
        if frames is not None:
            parts["ctc"] = 2 * loss.ctc_loss(frames, targets)
            places = loss.alignment(frames, targets)
            for name, weights in attention.items():
                parts[f"{name}_guidance"] = 0.1 * loss.guidance_loss(weights, places, targets)
        return parts

    def _encode(self, images: Tensor) -> tuple[Tensor, Tensor, int, Tensor | None]:
        """The (B, N, C) cells, their position code, the rows of them, and the counter's logits."""
        features = self.encoder(images)
        cells, frames = to_cells(features), None
        if self.counter:
            cells, frames = self.counter(cells)
        return cells, grid_sinusoids(features, CODE), features.shape[2], frames

    def _read(
        self,
        cells: Tensor,
        position: Tensor,
        indexes: Tensor,
        rows: int,
        mask: Tensor | None = None,
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        features, attention = {}, {}
        if self.visual:
            features["visual"], attention["visual"] = self.visual(cells, position, indexes, rows)
        if self.semantic:
            read = self.semantic(cells, position, indexes, mask)
            features["semantic"], attention["semantic"] = read
        if self.fusion:
            features["fused"] = self.fusion(features["visual"], features["semantic"])
        return features, attention


def _spread(attention: Tensor, rows: int) -> Tensor:
    """A character's (B, N) attention as a mask: 1 at its peak and in the cells round it."""
    peaked = attention / attention.amax(1, keepdim=True)
    return F.max_pool2d(to_map(peaked[..., None], rows), 3, 1, 1).flatten(1)


@register("recognition", "vsnet_base")
def vsnet_base(**arguments: Any) -> VSNet:
    return VSNet(VSNetConfig(**arguments))


@register("recognition", "vsnet_small")
def vsnet_small(**arguments: Any) -> VSNet:
    small: dict[str, Any] = {
        "classes": len(LATIN) + 1,
        "backbone": "columns12",
        "levels": 1,
        "encoder_channels": 256,
        "encoder_layers": 5,
        "heads": 4,
        "expansion": 2,
        "unfold": 2,
        "channels": 128,
        "unet_width": 32,
        "unet_depth": 2,
        "decoder_layers": 1,
        "mask_layers": 0,
        "attention_width": 32,
        "counting": True,
    }
    network = VSNet(VSNetConfig(**(small | arguments)))
    network.int8_scope = "encoder.backbone"
    return network
