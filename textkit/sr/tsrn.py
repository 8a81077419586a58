"""The baselines: bicubic, and TSRN (Wang et al., 2020), whose blocks PMDC also uses."""

import torch
from torch import Tensor, nn

from textkit.backbones.layers import conv_block, conv_norm
from textkit.registry import register
from textkit.sr.network import UpscalingNetwork, bicubic


class RowGRU(nn.Module):
    """A bidirectional GRU along each row of a (B, C, H, W) map."""

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, channels // 2, batch_first=True, bidirectional=True)

    def forward(self, features: Tensor) -> Tensor:
        batch, _, rows, columns = features.shape
        lines = features.permute(0, 2, 3, 1).flatten(0, 1)
        # Under autocast cuDNN takes float16, in which unscaled gradients would vanish.
        with torch.autocast("cuda", enabled=False):
            outputs: Tensor = self.gru(lines.float() if lines.is_cuda else lines)[0]
        return outputs.reshape(batch, rows, columns, -1).permute(0, 3, 1, 2)


class SequentialBlock(nn.Module):
    """Two convolutions, then GRUs along the columns and along the rows."""

    def __init__(self, channels: int, guidance: int = 0) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            conv_block(channels, channels), conv_norm(channels, channels)
        )
        self.columns = RowGRU(channels + guidance, channels)
        self.rows = RowGRU(channels, channels)

    def forward(self, features: Tensor, guidance: Tensor | None = None) -> Tensor:
        local = self.convolutions(features)
        guided = local if guidance is None else torch.cat([local, guidance], 1)
        features = features + local + self.columns(guided.transpose(2, 3)).transpose(2, 3)
        return features + self.rows(features)  # type: ignore[no-any-return]


class Reconstruction(nn.Module):
    """Sequential residual blocks and PixelShuffle, which give what is added to bicubic."""

    def __init__(self, channels: int, blocks: int, guided: bool = False, stride: int = 1) -> None:
        super().__init__()
        self.stride, depth = stride, channels * stride
        self.blocks = nn.ModuleList(SequentialBlock(depth, depth * guided) for _ in range(blocks))
        self.close = conv_block(depth, channels * stride**2)
        self.detail = nn.Conv2d(2 * channels, 3 * 4, 3, padding=1)
        for weight in self.detail.parameters():  # so that an untrained network is bicubic
            nn.init.zeros_(weight)

    def forward(self, shallow: Tensor, features: Tensor, guidance: Tensor | None = None) -> Tensor:
        """`features` and `guidance` are `stride` times smaller than `shallow`."""
        for block in self.blocks:
            features = block(features, guidance)
        deep = torch.pixel_shuffle(self.close(features), self.stride)
        detail = self.detail(torch.cat([shallow, deep], 1))
        return 0.1 * torch.pixel_shuffle(detail, 2)


@register("sr", "tsrn")
class TSRN(UpscalingNetwork):
    def __init__(self, channels: int = 64, blocks: int = 5) -> None:
        super().__init__()
        self.shallow = nn.Sequential(nn.Conv2d(3, channels, 9, padding=4), nn.PReLU())
        self.reconstruction = Reconstruction(channels, blocks)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        shallow = self.shallow(2 * images - 1)
        return {"sharp": bicubic(images) + self.reconstruction(shallow, shallow)}


@register("sr", "bicubic")
class Bicubic(UpscalingNetwork):
    def __init__(self) -> None:  # with no arguments, where `nn.Module` would take any
        super().__init__()

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        return {"sharp": bicubic(images)}
