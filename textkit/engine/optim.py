"""Optimisers, and the learning-rate schedule."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from textkit.errors import OptionError


@dataclass(frozen=True)
class OptimConfig:
    name: str = "muon"
    lr: float = 2e-3
    weight_decay: float = 0.0
    warmup: float = 0.02  # the share of the run over which the rate rises
    decay: float = 0.6  # the share at the end over which it falls to zero
    backbone_rate: float = 1.0  # a factor on the rate of a backbone's weights
    head_rate: float = 1.0  # and on that of the output layers, which may have new classes
    clip: float | None = 5.0


def schedule(progress: float, config: OptimConfig) -> float:
    """The factor on the learning rate, for a progress from 0 to 1."""
    rising = 0.05 + progress / config.warmup if config.warmup else 1
    falling = (1 - progress) / config.decay if config.decay else 1
    return max(0.0, min(1.0, rising, falling))


@cache
def has_bf16(device: str) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


def orthogonalised(matrices: Tensor) -> Tensor:
    """(N, rows, columns) matrices with their singular values moved close to 1, by Newton-Schulz."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    result: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    result = result.bfloat16() if has_bf16(matrices.device.type) else result
    for _ in range(5):
        gram = result @ result.mT
        factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        result = torch.baddbmm(result, factor, result, beta=3.4445)
    return result.to(matrices.dtype)


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al.) for groups with `matrices`, and AdamW for the others.

    torch's own takes no convolution kernels, and iterates in bf16 even where that is emulated.
    Updates are scaled to the size of Adam's, so that one learning rate serves both.
    """

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        result = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                # Whole lists at once: on a GPU, starting each small operation is most of the cost.
                if weights := [weight for weight in group["params"] if weight.grad is not None]:
                    update = self._muon if group["matrices"] else self._adam
                    gradients, states = [w.grad for w in weights], [self.state[w] for w in weights]
                    torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
                    torch._foreach_sub_(weights, update(gradients, states), alpha=group["lr"])
        return result

    @staticmethod
    def _muon(gradients: list[Tensor], states: list[dict[str, Any]]) -> list[Tensor]:
        alike = defaultdict(list)
        for index, (gradient, state) in enumerate(zip(gradients, states, strict=True)):
            alike[gradient.shape].append(index)
            if not state:
                state["momentum"] = torch.zeros_like(gradient)
        momenta = [state["momentum"] for state in states]
        torch._foreach_lerp_(momenta, gradients, 0.07)
        updates = list(torch._foreach_lerp(gradients, momenta, 0.93))
        for shape, indexes in alike.items():
            matrices = torch.stack([updates[index] for index in indexes]).flatten(2)
            evened = orthogonalised(matrices) * (0.2 * max(matrices.shape[1:]) ** 0.5)
            for index, update in zip(indexes, evened.reshape(-1, *shape), strict=True):
                updates[index] = update
        return updates

    @staticmethod
    def _adam(gradients: list[Tensor], states: list[dict[str, Any]]) -> list[Tensor]:
        for gradient, state in zip(gradients, states, strict=True):
            if not state:
                state.update(mean=torch.zeros_like(gradient), power=torch.zeros_like(gradient))
            state["count"] = state.get("count", 0) + 1
        means, powers, counts = ([s[key] for s in states] for key in ("mean", "power", "count"))
        torch._foreach_lerp_(means, gradients, 0.1)
        torch._foreach_lerp_(powers, torch._foreach_mul(gradients, gradients), 0.01)
        spreads = torch._foreach_sqrt(torch._foreach_div(powers, [1 - 0.99**n for n in counts]))
        unbiased = torch._foreach_div(means, [1 - 0.9**n for n in counts])
        return list(torch._foreach_div(unbiased, torch._foreach_add(spreads, 1e-8)))


def create_optimizer(network: nn.Module, config: OptimConfig) -> torch.optim.Optimizer:
    members: dict[tuple[bool, bool, float], list[Tensor]] = {}
    for name, weight in network.named_parameters():
        # Output layers and thin matrices, such as depthwise kernels, do better under Adam.
        is_matrix = weight.ndim > 1 and min(len(weight), weight[0].numel()) > 25
        is_head, in_backbone = "classifier" in name, "backbone" in name
        rate = config.backbone_rate if in_backbone else config.head_rate if is_head else 1.0
        key = is_matrix and not is_head, in_backbone, rate
        if weight.requires_grad:
            members.setdefault(key, []).append(weight)
    groups = []
    for (matrices, _, rate), weights in members.items():
        decay = config.weight_decay if matrices else 0.0
        groups.append(
            {"params": weights, "matrices": matrices, "weight_decay": decay}
            | {"lr": config.lr * rate, "rate": rate}
        )
    kinds: dict[str, Callable[..., torch.optim.Optimizer]] = {
        "muon": Muon,
        "adam": torch.optim.AdamW,
    }
    if config.name not in kinds:
        raise OptionError(f"optim.name is {config.name!r}; choose {' or '.join(kinds)}")
    return kinds[config.name](groups)
