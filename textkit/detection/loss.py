"""DCA_EAST's losses: L = ls Ls + lv Lv + lg Lg."""

import torch
import torch.nn.functional as F
from torch import Tensor

from textkit.backbones.layers import mean_where
from textkit.detection import targets as channel
from textkit.detection.ends import STRIDE
from textkit.detection.proposals import CELL
from textkit.detection.spec import LossWeights

_MISS = 3  # what a missed proposal costs, in false ones


def losses(outputs: dict[str, Tensor], targets: Tensor, weights: LossWeights) -> dict[str, Tensor]:
    """The weighted parts of the loss, from a `DetectionNetwork`'s outputs."""
    parts = east_losses(outputs["logits"], outputs["offsets"], targets, weights)
    if "lines" in outputs:
        parts |= line_losses(outputs["lines"], targets, weights)
    return parts


def proposal_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy in which a miss costs the most. Cells beside text are left out."""
    marks, size = targets[..., channel.PROPOSED].permute(0, 3, 1, 2), CELL // STRIDE
    is_text = F.avg_pool2d((marks > 0).float(), size) >= 0.25
    is_far = F.max_pool2d(marks.abs(), 3 * size, size, size) == 0
    missed = _MISS * F.max_pool2d(marks, size) * F.softplus(-logits.float())
    return (missed * is_text + F.softplus(logits.float()) * is_far).mean()


def focal_loss(logits: Tensor, truth: Tensor, cells: Tensor, gamma: float) -> Tensor:
    """The mean over `cells` of -a y (1-p)^g log p - (1-a)(1-y) p^g log(1-p); a = 1 - mean(y)."""
    alpha = 1 - mean_where(truth, cells)
    log_p, log_q = F.logsigmoid(logits), F.logsigmoid(-logits)
    positive = alpha * truth * (gamma * log_q).exp() * log_p
    negative = (1 - alpha) * (1 - truth) * (gamma * log_p).exp() * log_q
    return -mean_where(positive + negative, cells)


def dice_loss(logits: Tensor, truth: Tensor, cells: Tensor) -> Tensor:
    prob, truth = logits.sigmoid() * cells, truth * cells
    return 1 - (2 * (prob * truth).sum() + 1) / (prob.sum() + truth.sum() + 1)


def gap_loss(logits: Tensor, ends: Tensor, tails: Tensor, outside: Tensor) -> Tensor:
    """The mean of -log(1-p) over the (B, h, w) outside cells that are near both a head and a tail.

    Class weighting makes a wrong outside cell cheap, but one between two words joins them.
    """
    near = torch.stack([ends - tails, tails], 1)
    for kernel, padding in (((1, 9), (0, 4)), ((9, 1), (4, 0))):
        near = F.max_pool2d(near, kernel, 1, padding)
    return mean_where(F.softplus(logits), outside & (near > 0).all(1))


def corner_loss(offsets: Tensor, truth: Tensor, short_sides: Tensor, ends: Tensor) -> Tensor:
    """Smooth-L1 of (..., 4) offsets, over each word's size, averaged over the end cells."""
    errors = F.smooth_l1_loss(offsets, truth, reduction="none").sum(-1)
    return mean_where(errors / short_sides.clamp_min(1), ends)


def east_losses(
    logits: Tensor, offsets: Tensor, targets: Tensor, weights: LossWeights
) -> dict[str, Tensor]:
    """`targets` is (B, h, w, channels), as `targets.encode` makes it."""
    logits, offsets = (part.float().permute(0, 2, 3, 1) for part in (logits, offsets))
    counted = targets[..., channel.COUNTED] > 0
    inside, on_end = (counted & (targets[..., c] > 0) for c in (channel.INSIDE, channel.END))

    def focal(index: int, cells: Tensor) -> Tensor:
        return focal_loss(logits[..., index], targets[..., index], cells, weights.gamma)

    aims = targets[..., channel.OFFSETS], targets[..., channel.SHORT_SIDE]
    corners = corner_loss(offsets, *aims, on_end)
    parts = {
        "inside": weights.inside_weight * focal(channel.INSIDE, counted),
        "ends": weights.end_weight * (focal(channel.END, inside) + focal(channel.TAIL, on_end)),
        "corners": weights.corner_weight * corners,
    }
    if weights.dice_weight:
        dice = dice_loss(logits[..., channel.INSIDE], inside.float(), counted)
        parts["dice"] = weights.dice_weight * dice
    if weights.gap_weight:
        maps = logits[..., channel.INSIDE], targets[..., channel.END], targets[..., channel.TAIL]
        parts["gaps"] = weights.gap_weight * gap_loss(*maps, counted & ~inside)
    return parts


def line_losses(lines: Tensor, targets: Tensor, weights: LossWeights) -> dict[str, Tensor]:
    """`lines` is (B, 4, h, w): the logit of being on a line, and the line's shape there."""
    lines = lines.float().permute(0, 2, 3, 1)
    logits, truth = lines[..., 0], targets[..., channel.ON_LINE]
    counted = targets[..., channel.LINE_COUNTED] > 0
    # Unweighted, as a wrong cell between two lines joins them.
    wrong = F.binary_cross_entropy_with_logits(logits, truth, reduction="none")
    code = targets[..., channel.LINE_SHAPE]
    errors = F.smooth_l1_loss(lines[..., 1:], code, reduction="none", beta=0.2).sum(-1)
    # A large line has many cells, and must not drown the small ones.
    shares = (-code[..., 2] / 6).exp().clamp(max=2)
    return {
        "lines": weights.line_weight
        * (4 * mean_where(wrong, counted) + dice_loss(logits, truth, counted)),
        "line_shapes": 0.3
        * weights.line_weight
        * mean_where(errors * shares, counted & (truth > 0)),
    }
