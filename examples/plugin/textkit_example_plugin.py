"""Everything here is registered when textkit loads the "textkit.plugins" entry point."""

from pathlib import Path

import torch
from torch import Tensor, nn

import textkit
from textkit.backbones.pyramid import Stages
from textkit.data.formats import Columns
from textkit.data.samples import Crop, LabelSet, Picture
from textkit.recognition.network import RecognitionNetwork


def _layer(inputs: int, outputs: int, stride: tuple[int, int]) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


@textkit.register("backbone", "four_layers")
def four_layers() -> Stages:
    """For VSNet: model.arguments.backbone=four_layers."""
    widths, strides = (3, 16, 32, 64, 64), ((2, 2), (2, 2), (2, 1), (2, 1))
    return Stages(list(map(_layer, widths, widths[1:], strides, strict=False)), widths[1:])


@textkit.register("recognition", "tiny_ctc")
class TinyCTC(RecognitionNetwork):
    """model.architecture=tiny_ctc. Training passes `classes`, and any of model.arguments."""

    decoding = "ctc"

    def __init__(self, classes: int = 37) -> None:
        super().__init__()
        self.backbone = four_layers()
        self.classifier = nn.Linear(64, classes)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        columns = self.backbone(2 * images - 1)[-1].mean(2)  # (B, 64, W / 4)
        return {"logits": self.classifier(columns.transpose(1, 2))}


@textkit.register("fusion", "maximum")
class MaximumFusion(nn.Module):
    """For VSNet: model.arguments.fusion=maximum."""

    def __init__(self, channels: int) -> None:
        super().__init__()

    def forward(self, visual: Tensor, semantic: Tensor) -> Tensor:
        return torch.maximum(visual, semantic)


@textkit.register("format", "named_files")
def named_files(path: Path, columns: Columns) -> LabelSet | None:
    """A folder called *.named, whose pictures are called TEXT_NUMBER.png."""
    if path.suffix != ".named":
        return None
    files = sorted(path.glob("*_*.png"))
    crops = [Crop(Picture(file), file.stem.rpartition("_")[0], str(file)) for file in files]
    return LabelSet(path, "named_files", crops=crops)
