"""VSNet's two ways of reading the cells V_h: by looking, and by inferring from the rest."""

import torch
from torch import Tensor, nn

from textkit.backbones.layers import (
    AttentionLayer,
    attend,
    conv_block,
    conv_norm,
    resized_like,
    sinusoids,
    to_cells,
    to_map,
)

CODE = 32  # channels of a position code


def index_code(indexes: Tensor) -> Tensor:
    """The code for "the n-th character". Its fastest wave tells neighbours well apart."""
    return sinusoids(2 * indexes, CODE, 40)


class UNet(nn.Module):
    def __init__(self, channels: int, width: int, depth: int) -> None:
        super().__init__()
        inputs = [channels] + [width] * (depth - 1)
        self.down = nn.ModuleList(conv_block(size, width, stride=2) for size in inputs)
        self.up = nn.ModuleList(conv_block(width, width) for _ in inputs[1:])
        self.up.append(conv_norm(width, channels))

    def forward(self, features: Tensor) -> Tensor:
        skips = []
        for down in self.down:
            skips.append(features)
            features = down(features)
        for up, skip in zip(self.up, reversed(skips), strict=True):
            features = skip + up(resized_like(features, skip))
        return features


class VisualAttention(nn.Module):
    """F_v = softmax(Q K^T / sqrt(C)) V_f, with K = U-Net(V_f) and V_f = [V_h, position]."""

    def __init__(self, channels: int, unet_width: int, unet_depth: int) -> None:
        super().__init__()
        self.join = nn.Linear(channels + CODE, channels)
        self.query = nn.Linear(CODE, channels)
        self.keys = UNet(channels, unet_width, unet_depth) if unet_depth else nn.Identity()

    def forward(
        self, cells: Tensor, position: Tensor, indexes: Tensor, rows: int
    ) -> tuple[Tensor, Tensor]:
        """(B, N, C) cells and (T,) indexes to (B, T, C) features and (B, T, N) attention."""
        values = self.join(torch.cat([cells, position.expand(cells.shape[0], -1, -1)], -1))
        keys = to_cells(self.keys(to_map(values, rows)))
        return attend(self.query(index_code(indexes))[None], keys, values)


class AdditiveAttention(nn.Module):
    """attn_t = softmax(W_k^T tanh(W_p P_t + W_v V)), over the cells."""

    def __init__(self, codes: int, channels: int, width: int) -> None:
        super().__init__()
        self.w_p = nn.Linear(codes, width)
        self.w_v = nn.Linear(channels, width, bias=False)
        self.w_k = nn.Linear(width, 1, bias=False)

    def scores(self, codes: Tensor, cells: Tensor) -> Tensor:
        """(B, T, codes) and (B, N, C) to (B, T, N)."""
        hidden = torch.tanh(self.w_p(codes)[:, :, None] + self.w_v(cells)[:, None])
        scores: Tensor = self.w_k(hidden)[..., 0]
        return scores

    def forward(self, codes: Tensor, cells: Tensor) -> Tensor:
        return self.scores(codes, cells).softmax(-1)


class CharacterMask(nn.Module):
    """The logit, for each cell, that it shows the character with a given index."""

    def __init__(self, channels: int, heads: int, layers: int, width: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(AttentionLayer(channels, heads) for _ in range(layers))
        self.match = AdditiveAttention(CODE, channels, width)

    def forward(self, cells: Tensor, index: Tensor) -> Tensor:
        for layer in self.layers:
            cells, _ = layer(cells)
        return self.match.scores(index_code(index[:, None]), cells)[:, 0]


class SemanticModule(nn.Module):
    """Reads every character from the cells that a mask leaves. F_s = attn_t V_fea."""

    def __init__(self, channels: int, heads: int, layers: int, expansion: int, width: int) -> None:
        super().__init__()
        self.place = nn.Linear(CODE, channels)
        self.layers = nn.ModuleList(
            AttentionLayer(channels, heads, expansion, cross=True) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(channels)
        self.attention = AdditiveAttention(CODE, channels, width)

    def forward(
        self, cells: Tensor, position: Tensor, indexes: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """As `VisualAttention`. `mask` is (B, N), and 1 where a cell is hidden."""
        # Keys and values are masked as well as queries, or the decoder would see the answer.
        visible = (cells if mask is None else cells * (1 - mask[..., None])) + self.place(position)
        decoded = visible
        for layer in self.layers:
            decoded, _ = layer(decoded, visible)
        attention = self.attention(index_code(indexes)[None], visible)
        return attention @ self.norm(decoded), attention
