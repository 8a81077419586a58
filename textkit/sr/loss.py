"""PMDC's text-focus and structure losses."""

import torch
import torch.nn.functional as F
from torch import Tensor

from textkit.sr.metrics import C1, C2, WINDOW


def text_focus(sharp: dict[str, Tensor], true: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """From a critic's outputs on both pictures: mean |A_HR - A_SR|, and mean KL(p_HR || p_SR).

    Only the steps up to the end of the critic's reading of the true picture count.
    """
    ends = true["logits"].argmax(-1) == 0
    steps = ends.cumsum(1) - ends.long() == 0
    attention = F.l1_loss(sharp["attention"][steps].float(), true["attention"][steps].float())
    guess, aim = (outputs["logits"][steps].float().log_softmax(-1) for outputs in (sharp, true))
    return attention, F.kl_div(guess, aim, reduction="batchmean", log_target=True)


def triple_ssim(x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    """SSIM for three (B, C, H, W) pictures, averaged over every place of the Gaussian window."""
    window = x.new_tensor(WINDOW)

    def mean(values: Tensor) -> Tensor:
        rows, columns = (_sliding(window, side) for side in values.shape[2:])
        return rows @ values @ columns.T

    mx, my, mz = mean(x), mean(y), mean(z)
    products, squares = mx * my + my * mz + mx * mz, mx * mx + my * my + mz * mz
    covariances = mean(x * y + y * z + x * z) - products
    variances = mean(x * x + y * y + z * z) - squares
    return ((products + C1) * (covariances + C2) / ((squares + C1) * (variances + C2))).mean()


def _sliding(window: Tensor, length: int) -> Tensor:
    """The matrix that slides a window along one side: far faster than a grouped convolution."""
    spare = length - len(window)
    return torch.stack([F.pad(window, (start, spare - start)) for start in range(spare + 1)])


def random_distortions(count: int, aspect: float) -> Tensor:
    """(count, 2, 3) matrices D: a turn of up to 10 degrees, a shear, and a stretch of 0.5 to 2."""
    turn, shear, stretch = (2 * torch.rand(3, count) - 1) * torch.tensor([[0.1745], [0.2], [1.0]])
    cos, sin, scale, zero = turn.cos(), turn.sin(), 2**stretch, torch.zeros(count)
    # `affine_grid` runs from -1 to 1 along both sides, so the aspect keeps a turn a turn.
    rows = (cos * scale, (shear - sin) / aspect, zero), (sin * scale * aspect, cos, zero)
    return torch.stack([torch.stack(row, -1) for row in rows], 1)


def distorted(images: Tensor, matrices: Tensor) -> Tensor:
    grid = F.affine_grid(matrices.to(images.device), list(images.shape), align_corners=False)
    return F.grid_sample(images.float(), grid.float(), padding_mode="border", align_corners=False)
