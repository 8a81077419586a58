"""PMDC's pixel, text-focus and structure losses."""

import torch
import torch.nn.functional as F
from torch import Tensor

from textkit.backbones.layers import mean_where
from textkit.sr.metrics import C1, C2, WINDOW


def log_error(sharp: Tensor, true: Tensor) -> Tensor:
    """The mean of log(1 + MSE / 0.001). As in PSNR, a hopeless pair counts no more than others."""
    return ((sharp - true).square().mean((1, 2, 3)) / 0.001).log1p().mean()


def softened(sharp: Tensor, plain: Tensor, share: float) -> Tensor:
    """What a reader is given by an upscaler whose `strength` is `share`."""
    return sharp if share == 1 else plain.float().lerp(sharp, share).clamp(0, 1)


def _averaged(words: Tensor, characters: Tensor, knee: float | None) -> Tensor:
    """The mean loss of a character; or that of a word, growing as its logarithm past `knee`."""
    return knee * (words / knee).log1p().mean() if knee else words.sum() / characters.sum()


def text_focus(
    sharp: dict[str, Tensor], true: dict[str, Tensor], knee: float | None = None
) -> tuple[Tensor, Tensor]:
    """From a critic's outputs on both pictures: mean |A_HR - A_SR|, and mean KL(p_HR || p_SR).

    Only the steps up to the end of the critic's reading of the true picture count. Without a
    `knee`, hopeless words may drown the others in noise.
    """
    ends = true["logits"].argmax(-1) == 0
    steps = ends.cumsum(1) - ends.long() == 0
    apart = (sharp["attention"].float() - true["attention"].float()).abs().flatten(2).mean(2)
    attention = mean_where(apart, steps)
    guess, aim = (outputs["logits"].float().log_softmax(-1) for outputs in (sharp, true))
    words = (F.kl_div(guess, aim, reduction="none", log_target=True).sum(-1) * steps).sum(1)
    return attention, _averaged(words, steps, knee)


def counting(
    sharp: dict[str, Tensor], true: dict[str, Tensor], knee: float | None = None
) -> Tensor:
    """CTC's loss for a critic's second head to read what `true` says, averaged as `text_focus`."""
    read, frames = true["logits"].argmax(-1), sharp["frames"].float().log_softmax(-1)
    lengths = ((read == 0).cumsum(1) == 0).sum(1)
    widths = torch.full_like(lengths, frames.shape[1])
    words = F.ctc_loss(frames.transpose(0, 1), read, widths, lengths, 0, "none", True)
    return _averaged(words, lengths + 1, knee)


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
    return F.pad(window, (spare, spare)).unfold(0, length, 1).flip(0)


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


def blanked(prior: Tensor, share: float) -> Tensor:
    """(B, steps, code), with no character in a random share of the priors."""
    blank = torch.eye(1, prior.shape[2], device=prior.device)
    return prior.where(torch.rand(len(prior), 1, 1, device=prior.device) >= share, blank)


def moved_prior(prior: Tensor, matrices: Tensor) -> Tensor:
    """(B, steps, code), with each step where `distorted` puts its place on the middle row."""
    grid = F.affine_grid(matrices.to(prior.device), [len(prior), 1, 1, prior.shape[1]], False)
    row = prior.transpose(1, 2)[:, :, None]
    moved = F.grid_sample(row.float(), grid.float(), "nearest", "border", align_corners=False)
    return moved[:, :, 0].transpose(1, 2)
