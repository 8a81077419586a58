"""Losses for reading. Targets are (B, longest + 1) classes, padded with 0."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from textkit.backbones.layers import mean_where
from textkit.recognition.network import RecognitionNetwork
from textkit.recognition.prepare import WORD_WIDTH

_TEMPERATURE = 2  # generated text is read so surely that only softened chances show a drift


@dataclass(frozen=True)
class Caseless:
    """For the samples whose labels are in capitals whatever the print, either case is right."""

    samples: Tensor | None = None  # their indexes in the batch
    capitals: Tensor | None = None  # (classes,) as `Charset.capitals`

    def among(self, classes: Tensor) -> Caseless:
        """For a sorted shortlist. A letter whose capital is not on it stays apart."""
        if self.capitals is None:
            return self
        own, capitals = torch.arange(len(classes), device=classes.device), self.capitals[classes]
        positions = torch.searchsorted(classes, capitals).where(torch.isin(capitals, classes), own)
        return Caseless(self.samples, positions)

    def __call__(self, logits: Tensor) -> Tensor:
        """(B, T, classes) logits, with those samples' small letters added to their capitals."""
        if self.samples is None or self.capitals is None:
            return logits
        probs = logits[self.samples].float().softmax(-1)
        added = torch.full_like(probs, 1e-20).index_add(-1, self.capitals, probs)
        return logits.float().index_copy(0, self.samples, added.log())


CASED = Caseless()


@dataclass(frozen=True)
class LossWeights:
    """The weights of VSNet's loss. A network with one head has a weight of 1."""

    visual: float = 1.0
    """On the visual branch's reading."""
    semantic: float = 0.5
    """On the semantic branch's reading."""
    fused: float = 1.0
    """On the reading of the two together."""
    ctc: float = 2.0
    """On the CTC head's reading."""
    guidance: float = 0.1
    """On each branch's attention, against the CTC head's alignment."""


def losses(
    network: RecognitionNetwork,
    images: Tensor,
    targets: Tensor,
    weights: LossWeights,
    caseless: Caseless = CASED,
) -> dict[str, Tensor]:
    """The weighted parts of the loss."""
    heads, parts = network.training_heads(images, targets), {}
    if heads.classes is not None:
        targets, caseless = (
            torch.searchsorted(heads.classes, targets),
            caseless.among(heads.classes),
        )
    steps = targets[:, : network.max_length + 1]
    for name, logits in heads.steps.items():
        parts[name] = getattr(weights, name, 1) * character_loss(caseless(logits), steps)
    if heads.frames is not None:
        frames = caseless(heads.frames)
        parts["ctc"] = (weights.ctc if network.decoding == "eos" else 1) * ctc_loss(frames, targets)
        positions = alignment(frames, targets)[:, : steps.shape[1]] if heads.attention else frames
        for name, attention in heads.attention.items():
            parts[f"{name}_guidance"] = weights.guidance * guidance_loss(
                attention, positions, steps
            )
    if heads.mask is not None and heads.hidden is not None:
        parts["mask"] = mask_loss(heads.mask, next(iter(heads.attention.values())), heads.hidden)
    return parts


def distillation_loss(
    network: RecognitionNetwork, teacher: RecognitionNetwork, images: Tensor, targets: Tensor
) -> Tensor:
    """The KL divergence of what the network reads from what the teacher does, per character."""
    with torch.no_grad():
        aims = teacher.eval()(images)
    found, counted = network(images), supervised(targets)
    total = images.new_zeros((), dtype=torch.float32)
    for name in sorted(aims.keys() & {"logits", "frames"}):
        own, aim = (
            (outputs[name].float() / _TEMPERATURE).log_softmax(-1) for outputs in (found, aims)
        )
        each = F.kl_div(own, aim, reduction="none", log_target=True).sum(-1)
        if name == "logits" and network.decoding == "eos":  # steps past the end mean nothing
            steps = min(each.shape[1], counted.shape[1]) * (images.shape[3] <= WORD_WIDTH)
            each = each[:, :steps] * counted[:, :steps]
        total = total + each.sum()
    return _TEMPERATURE**2 * total / counted.sum()


def mask_loss(logits: Tensor, attention: Tensor, hidden: Tensor) -> Tensor:
    """A character's mask should be 1 at the peak of its attention, and in the cells round it."""
    own = attention.detach()[torch.arange(len(hidden), device=hidden.device), hidden]
    peaked = (own / own.amax(1, keepdim=True)).reshape(logits.shape)
    return F.binary_cross_entropy_with_logits(logits, F.max_pool2d(peaked, 3, 1, 1))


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
    positions = torch.arange(1, targets.shape[1] + 1, device=targets.device) * (targets > 0)
    with torch.enable_grad():
        (gradient,) = torch.autograd.grad(_summed_ctc(scores, positions), scores)
    occupancy = (scores.detach().exp() - gradient)[..., 1:].transpose(1, 2).clamp(0, 1)
    occupancy = occupancy * (targets > 0)[..., None]
    occupancy[..., -1] += supervised(targets) & (targets == 0)
    return occupancy


def guidance_loss(attention: Tensor, positions: Tensor, targets: Tensor) -> Tensor:
    """-log of the share of each step's (B, T, cells) attention that is on its character."""
    hits = (attention.float() * positions / (positions.amax(-1, keepdim=True) + 1e-6)).sum(-1)
    return -mean_where((hits + 1e-4).log(), supervised(targets))
