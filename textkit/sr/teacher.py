"""The recognisers that training an upscaler leans on: the prior and the critic."""

from functools import cache
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from textkit.charset import Charset
from textkit.recognition.spec import RecognitionSpec
from textkit.runtime.folder import ModelName, locate
from textkit.runtime.weights import load_network
from textkit.sr.prior import as_prior, codes_of


def positions_of(probs: Tensor, attention: Tensor | None, ends_by_eos: bool) -> Tensor:
    """Where each of a network's (..., T, classes) steps looks; outside the crop after the end."""
    if attention is None:
        positions = torch.arange(0.5, probs.shape[-2], device=probs.device) / probs.shape[-2]
    else:
        positions = (attention.sum(-2).argmax(-1) + 0.5) / attention.shape[-1]
    return positions + ((probs.argmax(-1) == 0).cumsum(-1) > 0) * ends_by_eos


def _at_frames(positions: Tensor, probs: Tensor, frames: Tensor, rows: int) -> Tensor:
    """Each step moved to the nearby frame where its character is likeliest."""
    centres = torch.arange(0.5, frames.shape[1], device=frames.device) * rows / frames.shape[1] % 1
    classes = probs.argmax(-1)[:, None].expand(-1, len(centres), -1)
    likely = frames.detach().float().softmax(-1).gather(2, classes)  # (B, frames, T)
    apart = (centres[:, None] - positions[:, None]).abs()
    return positions.where(positions > 1, centres[(likely - 8 * apart).argmax(1)])


@cache
def _codes(characters: str, glyphs: bool, device: torch.device) -> Tensor:
    return torch.tensor(codes_of(characters, glyphs), device=device)


class Teacher(nn.Module):
    """A saved recogniser. Unless it `learns`, it stays as it was saved."""

    def __init__(self, name: ModelName, learns: bool = False) -> None:
        super().__init__()
        self.folder: Path = locate(name)
        self.spec = RecognitionSpec.read(self.folder)
        self.learns = learns
        self.network = load_network(self.folder, self.spec).requires_grad_(learns)
        self.by_eos = self.spec.decoding.end == "eos"

    def train(self, mode: bool = True) -> Teacher:
        return super().train(mode and self.learns)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        sizes = self.spec.preprocessing
        width = min(sizes.widths, key=lambda width: abs(width - 112))
        sized = F.interpolate(images, (sizes.height, width), mode="bicubic")
        return self.network(sized)  # type: ignore[no-any-return]

    def prior(self, images: Tensor, steps: int, glyphs: bool) -> Tensor:
        outputs = self(images)
        probs = outputs["logits"].float().softmax(-1)
        positions = positions_of(probs, outputs.get("attention"), self.by_eos)
        if "frames" in outputs:  # as in reading, a character is where the CTC head has it
            rows = outputs["attention"].shape[2]
            positions = _at_frames(positions, probs, outputs["frames"], rows)
        codes = _codes(self.spec.charset, glyphs, probs.device)
        return as_prior(probs, positions, codes, steps).float()  # type: ignore[no-any-return]

    def read(self, images: Tensor) -> list[str]:
        texts = []
        for path in self(images)["logits"].argmax(-1):
            path = path[(path == 0).cumsum(0) == 0] if self.by_eos else path.unique_consecutive()
            texts.append(Charset(self.spec.charset).decode(path[path > 0].tolist()))
        return texts
