"""Optimisers, and the learning-rate schedule."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from textkit.errors import OptionError
from textkit.options import at_least, shares
from textkit.runtime.network import Network


@dataclass
class OptimConfig:
    """The optimiser. `optim=adam` chooses AdamW, with a rate of 1e-3 and no decay."""

    name: str = "muon"
    """`muon` or `adam`."""
    lr: float = 2e-3
    """The learning rate at its height."""
    weight_decay: float = 0.05
    """On weight matrices alone."""
    warmup: float = 0.02
    """The share of the run over which the rate rises."""
    decay: float = 0.6
    """The share at its end over which the rate falls to zero."""
    backbone_rate: float = 1.0
    """A factor on the backbone's rate."""
    head_rate: float = 1.0
    """A factor on the output layers' rate, as they may have new classes."""
    clip: float | None = 5.0
    """The greatest norm of the gradient."""

    def __post_init__(self) -> None:
        at_least(0, "optim", self, "lr", "weight_decay", "backbone_rate", "head_rate", "clip")
        shares("optim", self, "warmup", "decay")
        if self.name not in ("muon", "adam"):
            raise OptionError(f"optim.name is {self.name!r}; choose muon or adam")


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
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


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

    timm's and torch's orthogonalise in bf16 on any hardware. With AVX2 alone, that takes 18 times
    as long as float32 does. Where bf16 is native, timm's is as fast as this one.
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
    heads, backbones = (_declared(network, kind) for kind in ("heads", "backbones"))
    for name, weight in network.named_parameters():
        # Output layers and thin matrices, such as depthwise kernels, do better under Adam.
        is_matrix = weight.ndim > 1 and min(len(weight), weight[0].numel()) > 25
        is_head, in_backbone = name.startswith(heads), name.startswith(backbones)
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
    return Muon(groups) if config.name == "muon" else torch.optim.AdamW(groups)


def _declared(module: nn.Module, kind: str) -> tuple[str, ...]:
    """The prefixes of the parameters' names, in every network that a module holds."""
    networks = (item for item in module.named_modules() if isinstance(item[1], Network))
    return tuple(
        f"{path}.{part}.".lstrip(".")
        for path, network in networks
        for part in getattr(network, kind)
    )
