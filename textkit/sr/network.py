"""What every super-resolution network has in common."""

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from textkit.images import Array
from textkit.runtime.network import Network
from textkit.sr.prior import code_size


class UpscalingNetwork(Network):
    """`forward` maps (B, 3, H, W) RGB in 0..1 to a dict, whose "sharp" is (B, 3, 2H, 2W).

    Where `prior_steps` is not 0, it also takes a recogniser's (B, prior_steps, code) prior,
    and may return "guidance", (B, H, W): how strongly they act on each pixel.
    """

    example_size = (16, 64)
    prior_steps: int = 0
    glyphs = False  # whether the prior's codes are sketches of glyphs, or the paper's 37 classes

    def example_extras(self, batch: int) -> dict[str, Array]:
        shape = batch, self.prior_steps
        probs = np.random.default_rng(0).dirichlet(np.ones(code_size(self.glyphs)), shape)
        return {"prior": probs.astype(np.float32)} if self.prior_steps else {}


def bicubic(images: Tensor) -> Tensor:
    return F.interpolate(images, scale_factor=2, mode="bicubic")
