"""A small network that says which parts of a picture deserve the detector's time."""

import torch.nn.functional as F
from torch import Tensor, nn

from textkit.backbones.layers import ImageNetScaling, conv_block
from textkit.backbones.mobile import mobilenetv4_lean
from textkit.backbones.pyramid import Stages
from textkit.runtime.network import Network


class ProposalNetwork(Network):
    """It sees a picture at half its size, for a tenth of what `dca_east_small` costs.

    "proposals" is (B, 2, H / 8, W / 8): the logits of any text, and of thick text.
    """

    example_size = (96, 128)
    free_sides = ("height", "width")
    int8_scope = ""
    heads = ("out",)

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        whole = mobilenetv4_lean(pretrained)
        self.scaling = ImageNetScaling()
        self.backbone = Stages(list(whole.stages)[:3], whole.channels[:3])
        _, fine, coarse = self.backbone.channels
        self.fine, self.wide = conv_block(fine, 32, 1), conv_block(coarse, 32)
        self.mix, self.out = conv_block(32, 32), nn.Conv2d(32, 2, 1)
        nn.init.constant_(self.out.get_parameter("bias"), -2)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        _, fine, coarse = self.backbone(self.scaling(images))  # at strides 4, 8 and 16
        merged = self.fine(fine) + F.interpolate(self.wide(coarse), scale_factor=2)
        return {"proposals": self.out(self.mix(merged))}
