"""Losses for reading. Targets are (B, longest + 1) classes, padded with 0."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from textkit.backbones.layers import mean_where


@dataclass(frozen=True)
class Caseless:
    """For the samples whose labels are in capitals whatever the print, either case is right."""

    samples: Tensor | None = None  # their indexes in the batch
    capitals: Tensor | None = None  # (classes,) as `Charset.capitals`

    def __call__(self, logits: Tensor) -> Tensor:
        """(B, T, classes) logits, with those samples' small letters added to their capitals."""
        if self.samples is None or self.capitals is None:
            return logits
        chances = logits[self.samples].float().softmax(-1)
        added = torch.full_like(chances, 1e-20).index_add(-1, self.capitals, chances)
        return logits.float().index_copy(0, self.samples, added.log())


CASED = Caseless()


def lengths_of(targets: Tensor) -> Tensor:
    return (targets > 0).sum(1)


def supervised(targets: Tensor) -> Tensor:
    """True at each character, and at the one step that ends the word."""
    return torch.arange(targets.shape[1], device=targets.device) <= lengths_of(targets)[:, None]


def character_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Mean cross-entropy over the characters and the end of each word."""
    counted = targets.where(supervised(targets), -100).flatten()  # -100 is ignored
    return F.cross_entropy(logits[:, : targets.shape[1]].flatten(0, 1).float(), counted)


def _summed_ctc(log_probabilities: Tensor, targets: Tensor) -> Tensor:
    frames = torch.full((len(targets),), log_probabilities.shape[1])
    arguments = log_probabilities.transpose(0, 1), targets, frames, lengths_of(targets)
    return F.ctc_loss(*arguments, reduction="sum", zero_infinity=True)


def ctc_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """CTC's negative log-likelihood, per character."""
    return _summed_ctc(logits.float().log_softmax(-1), targets) / supervised(targets).sum()


def alignment(logits: Tensor, targets: Tensor) -> Tensor:
    """(B, longest + 1, frames): the chance that CTC emits each character at each frame.

    The end of the word is put on the last frame.
    """
    frames = logits.shape[1]
    # With each place in the word as a class of its own, CTC's gradient is p - occupancy.
    own = F.pad(targets, (1, 0))[:, None].expand(-1, frames, -1)
    scores = logits.detach().float().log_softmax(-1).gather(2, own).requires_grad_()
    places = torch.arange(1, targets.shape[1] + 1, device=targets.device) * (targets > 0)
    with torch.enable_grad():
        (gradient,) = torch.autograd.grad(_summed_ctc(scores, places), scores)
    occupancy = (scores.detach().exp() - gradient)[..., 1:].transpose(1, 2).clamp(0, 1)
    occupancy = occupancy * (targets > 0)[..., None]
    occupancy[..., -1] += supervised(targets) & (targets == 0)
    return occupancy


def guidance_loss(attention: Tensor, places: Tensor, targets: Tensor) -> Tensor:
    """-log of the share of each step's (B, T, cells) attention that is on its character."""
    hits = (attention.float() * places / (places.amax(-1, keepdim=True) + 1e-6)).sum(-1)
    return -mean_where((hits + 1e-4).log(), supervised(targets))
