"""VSNet: parallel visual attention, a masked semantic module, and gated fusion of the two.

Tong, Dong and Hu, "Joint Inference of Visual Attention and Semantic Perception for Scene Text
Recognition". docs/vsnet.md says where this departs from it.
"""

from dataclasses import dataclass
from typing import cast

import torch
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
from textkit.recognition import shortlist
from textkit.recognition.branches import (
    CODE,
    CharacterMask,
    SemanticModule,
    VisualAttention,
    index_code,
)
from textkit.recognition.network import Heads, RecognitionNetwork
from textkit.recognition.prepare import WORD_WIDTH
from textkit.registry import Architecture, lookup, register

_CODED_COLUMNS = 40  # of a line; those beyond share one position code, so any length will do
_SLOPES = 0.2, 0.05  # by how much a column of distance lowers the first and the last head's scores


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
    counting: bool = False  # see `CTCHead`
    tied: bool = False  # one classifier for the CTC head and every branch, for many classes
    reach: int = 0  # the columns each way that a cell attends to, for lines; 0 is all, for words


class CTCHead(nn.Module):
    """Reads the cells by CTC, and tells each how many characters have begun up to it.

    This is not in the paper. Parallel attention needs millions of words to learn to count;
    CTC learns it from thousands.
    """

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(channels, classes)
        self.embed = nn.Linear(2 * CODE, channels)

    def forward(self, cells: Tensor, logits: Tensor) -> Tensor:
        """The (B, N, C) cells with their counts, given the classifier's logits for them."""
        begins = onsets(logits.detach().float().softmax(-1))
        code = index_code(begins.cumsum(1) - 1)
        counts: Tensor = self.embed(torch.cat([2 * begins[..., None] * code, code], -1))
        return cells + counts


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
        self.unfold, self.reach = config.unfold, config.reach
        slopes = _SLOPES[0] * (_SLOPES[1] / _SLOPES[0]) ** torch.linspace(0, 1, config.heads)
        self.slopes = nn.Buffer(slopes[:, None, None], persistent=False)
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
        position = grid_sinusoids(merged, CODE, _CODED_COLUMNS if self.reach else None)
        cells = to_cells(merged) + self.place(position)
        bias = self._fading(merged) if self.reach else None
        for layer in self.layers:
            cells, _ = layer(cells, bias=bias)
        features = to_map(self.project(self.norm(cells)), merged.shape[2])
        return torch.cat(features.chunk(self.unfold, 1), 2)

    def _fading(self, features: Tensor) -> Tensor:
        """(heads, N, N): an attention bias that falls with distance, as in ALiBi."""
        columns = torch.ones_like(features[0, 0], dtype=torch.float32).cumsum(1).flatten()
        apart = (columns[:, None] - columns).abs()
        return -self.slopes * apart.masked_fill(apart > self.reach, 1000)


class VSNet(RecognitionNetwork):
    backbones = ("encoder.backbone",)
    heads = (
        "counter.classifier",
        "classifiers.visual",
        "classifiers.semantic",
        "classifiers.fused",
    )

    def __init__(self, config: VSNetConfig) -> None:
        super().__init__()
        if not config.visual and not config.semantic:
            raise OptionError("VSNet needs its visual branch, its semantic branch, or both")
        if config.tied and not config.counting:
            raise OptionError("model.arguments.tied needs the CTC head: model.arguments.counting")
        self.config = config
        self.max_length = config.max_length
        self.reads_lines = bool(config.reach) and config.counting  # only the CTC head reads lines
        channels, heads, width = config.channels, config.heads, config.attention_width
        self.encoder = Encoder(config)
        self.counter = CTCHead(channels, config.classes) if config.counting else None
        self.visual = self.semantic = self.mask = self.fusion = None
        # A checkpoint holds the optimiser's state in the order in which the parts are made.
        self.classifiers, self.adapters = nn.ModuleDict(), nn.ModuleDict()
        if config.visual:
            self.visual = VisualAttention(channels, config.unet_width, config.unet_depth)
        if config.semantic:
            layers = config.decoder_layers
            self.semantic = SemanticModule(channels, heads, layers, config.expansion, width)
        if config.semantic and config.masking:
            self.mask = CharacterMask(channels, heads, config.mask_layers, width)
        if config.visual and config.semantic:
            self.fusion = lookup("fusion", config.fusion)(channels)
        parts = {"visual": self.visual, "semantic": self.semantic, "fused": self.fusion}
        names = [name for name, part in parts.items() if part]
        for name in names:
            if config.tied:
                self.adapters[name] = nn.Linear(channels, channels)
                nn.init.eye_(self.adapters[name].get_parameter("weight"))
            else:
                self.classifiers[name] = nn.Linear(channels, config.classes)
        self.float_layers = () if config.tied else self.heads  # a tied one is most of the work

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        encoded = self.encoder(images)
        frames = self._frames(encoded)
        rows, width = encoded.shape[2], images.shape[3]
        # A graph has no "if": of a long line, the branches get four columns.
        columns = 4 + (width <= WORD_WIDTH) * width if self.reads_lines else None
        cells = self._counted(encoded, frames, columns)
        indexes = torch.arange(self.max_length + 1, device=images.device)
        features, attention = self._read(cells, indexes)
        last = list(features)[-1]
        first = next(iter(attention.values()))  # (B, T, N)
        return {
            "logits": self._classified(last, features[last]),
            "attention": first.reshape(first.shape[0], first.shape[1], rows, -1),
        } | ({} if frames is None else {"frames": frames})

    def branch_logits(self, images: Tensor) -> dict[str, Tensor]:
        """What the visual, the semantic and the fused features each read."""
        indexes = torch.arange(self.max_length + 1, device=images.device)
        encoded = self.encoder(images)
        features, _ = self._read(self._counted(encoded, self._frames(encoded)), indexes)
        return {name: self._classified(name, value) for name, value in features.items()}

    def training_heads(self, images: Tensor, targets: Tensor) -> Heads:
        encoded, classes = self.encoder(images), None
        if self.counter and self.config.classes > shortlist.SIZE:
            classes = shortlist.chosen(self.counter.classifier, to_cells(encoded), targets)
        frames = self._frames(encoded, classes)
        if self.reads_lines and images.shape[3] > WORD_WIDTH:
            return Heads(frames, classes=classes)
        cells, targets = self._counted(encoded, frames), targets[:, : self.max_length + 1]
        lengths, steps = (targets > 0).sum(1), targets.shape[1]
        mask = mask_logits = hidden = None
        if self.mask:
            hidden = (torch.rand(len(lengths), device=cells.device) * lengths).long()
            mask_logits = self.mask(to_cells(cells).detach(), hidden)
            chosen = torch.rand(len(lengths), device=cells.device) < self.config.masking
            # Detached, or the reading losses would teach the mask to hide nothing.
            mask = mask_logits.detach().sigmoid() * (chosen & (lengths > 1))[:, None]
            mask_logits = to_map(mask_logits[..., None], cells.shape[2])
        features, attention = self._read(cells, torch.arange(steps, device=cells.device), mask)
        logits = {name: self._classified(name, value, classes) for name, value in features.items()}
        return Heads(frames, logits, attention, mask_logits, hidden, classes)

    def _frames(self, encoded: Tensor, classes: Tensor | None = None) -> Tensor | None:
        """The CTC head's (B, N, classes) logits for the (B, C, rows, columns) map V_h."""
        if not self.counter:
            return None
        return shortlist.logits(self.counter.classifier, to_cells(encoded), classes)

    def _counted(
        self, encoded: Tensor, frames: Tensor | None, columns: int | None = None
    ) -> Tensor:
        """The first `columns` of the map, with the CTC head's count of the characters so far."""
        if not self.counter or frames is None:
            return encoded
        rows = encoded.shape[2]
        frames = frames.reshape(frames.shape[0], rows, -1, frames.shape[2])[:, :, :columns]
        return to_map(self.counter(to_cells(encoded[..., :columns]), frames.flatten(1, 2)), rows)

    def _classified(self, branch: str, features: Tensor, classes: Tensor | None = None) -> Tensor:
        if self.counter and self.config.tied:
            adapted = self.adapters[branch](features)
            return shortlist.logits(self.counter.classifier, adapted, classes)
        return shortlist.logits(cast(nn.Linear, self.classifiers[branch]), features, classes)

    def _read(
        self, encoded: Tensor, indexes: Tensor, mask: Tensor | None = None
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        cells, position, rows = to_cells(encoded), grid_sinusoids(encoded, CODE), encoded.shape[2]
        features, attention = {}, {}
        if self.visual:
            features["visual"], attention["visual"] = self.visual(cells, position, indexes, rows)
        if self.semantic:
            read = self.semantic(cells, position, indexes, mask)
            features["semantic"], attention["semantic"] = read
        if self.fusion:
            features["fused"] = self.fusion(features["visual"], features["semantic"])
        return features, attention


class SmallVSNet(VSNet):
    int8_scope = "encoder.backbone"


_SMALL = VSNetConfig(
    classes=len(LATIN) + 1,
    backbone="columns12",
    levels=1,
    encoder_channels=256,
    encoder_layers=5,
    heads=4,
    expansion=2,
    unfold=2,
    channels=128,
    unet_width=32,
    unet_depth=2,
    decoder_layers=1,
    mask_layers=0,
    attention_width=32,
    counting=True,
    reach=32,
)
register("recognition", "vsnet_base")(Architecture(VSNet, VSNetConfig()))
register("recognition", "vsnet_small")(Architecture(SmallVSNet, _SMALL))
