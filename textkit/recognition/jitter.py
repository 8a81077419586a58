"""Augmentation on the training device, so that a batch that is repeated is never the same.

The crops were degraded when they were made, so this is mild, and cuts nothing off their ends.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


@torch.no_grad()
def jittered(images: Tensor, share: float) -> Tensor:
    """(B, 3, H, W) in 0..1, with about a `share` of them warped, and as many recoloured."""
    with torch.autocast(images.device.type, enabled=False):
        for change in (_warped, _recoloured):
            images = torch.where(_uniform(images, 0, 1) < share, change(images), images)
    return images.contiguous(memory_format=torch.channels_last)


def _uniform(images: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return images.new_empty(len(images), channels, 1, 1).uniform_(low, high)


def _warped(images: Tensor) -> Tensor:
    """A coarse grid of shifts, in pixels: a slant, a stretch, a slope and a wobble."""
    count, _, rows, columns = images.shape
    shape = 3, 2 + columns // 24
    y, x = (torch.linspace(-1, 1, size, device=images.device) for size in shape)
    y, wobble = y[:, None], images.new_empty(count, 2, *shape).normal_() * _uniform(images, 0, 0.7)
    across = _uniform(images, -1.5, 1.5) * y + _uniform(images, 0, 3) * x
    down = _uniform(images, -0.7, 2) * y + _uniform(images, -0.8, 0.8) * x
    shifts = torch.cat([across, down + _uniform(images, -0.8, 0.8)], 1) + wobble
    shifts = F.interpolate(shifts, (rows, columns), mode="bilinear", align_corners=True)
    y, x = (torch.arange(0.5, size, device=images.device) for size in (rows, columns))
    grid = torch.stack([(shifts[:, 0] + x) / columns, (shifts[:, 1] + y[:, None]) / rows], -1)
    return F.grid_sample(images, 2 * grid - 1, "bicubic", "border", align_corners=False).clamp(0, 1)


def _recoloured(images: Tensor) -> Tensor:
    images = torch.where(_uniform(images, 0, 1) < 0.3, images.roll(1, 1), images)
    images = images.lerp(images.mean(1, keepdim=True), _uniform(images, 0, 1) ** 2)
    images = images ** _uniform(images, -0.35, 0.35).exp() * _uniform(images, 0.85, 1.05, 3)
    images = torch.where(_uniform(images, 0, 1) < 0.12, 1 - images, images)
    spread = images.std((2, 3), keepdim=True) * _uniform(images, -0.15, 0.15).clamp(0)
    return (images + spread * torch.randn_like(images[:, :1])).clamp(0, 1)
