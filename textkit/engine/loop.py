"""The training loop that every task shares."""

import math
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from random import Random
from typing import Any

import torch
import torch.distributed as distributed
from lightning.pytorch import LightningModule
from torch import Tensor

from textkit.drawing import contact_sheet
from textkit.engine.config import to_yaml
from textkit.engine.echo import Echoes
from textkit.engine.optim import create_optimizer, schedule
from textkit.engine.records import BEST, LAST, SAVED_CONFIG, Records, new_folder, shown
from textkit.engine.schema import RunConfig
from textkit.engine.stream import stream
from textkit.errors import TextkitError, TrainingError
from textkit.runtime.folder import CONFIG, GRAPH, replace_file
from textkit.tasks.task import Task

CHECKPOINT_FORMAT = 2  # in a run of format 1, the small networks read and found words alone
_LOG_EVERY = 25
_EXPORT_EVERY = 300  # seconds; an int8 graph takes some fifteen to make


@dataclass
class State:
    """What a checkpoint holds beside the weights and the optimiser, in plain types."""

    step: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    before: dict[str, float] = field(default_factory=dict)
    best: dict[str, float] = field(default_factory=dict)
    count: int = 0  # the words that those figures rest on


def shapes_of(weights: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    return {name: weight.shape for name, weight in weights.items()}


class Loop(LightningModule):
    def __init__(self, task: Task, config: RunConfig) -> None:
        super().__init__()
        self.task, self.config = task, config
        self.network, self.teacher = task.network, task.teacher
        self.state = State()
        # A baseline such as bicubic has no weights, and is only validated and saved.
        self._learns = any(weight.requires_grad for weight in task.network.parameters())
        self.stop_signal = 0  # set by a signal handler, and acted on between steps
        self.folder = Path(config.resume or "")
        self._records: Records | None = None
        self._recent: Counter[str] = Counter()
        self._clock = self._saved_at = self._exported_at = 0.0

    def configure_optimizers(self) -> torch.optim.Optimizer | None:
        return create_optimizer(self.network, self.config.optim) if self._learns else None

    def train_dataloader(self) -> Any:
        seed, data = self.config.seed, self.config.data
        source = self.task.batches, seed, self.global_rank, self.state.step, data.workers
        return Echoes(*source, data.echo) if data.echo else stream(*source)

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        return batch  # arrays, which the task converts

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["textkit"] = {"format": CHECKPOINT_FORMAT, **asdict(self.state)}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saved = dict(checkpoint["textkit"])
        if saved.pop("format") > CHECKPOINT_FORMAT:
            raise TrainingError(f"{self.folder / LAST}: is from a newer textkit; upgrade it")
        self.state = State(**saved)
        # A frozen part, such as a critic, may be a shipped model that has since changed its size.
        weights = checkpoint["state_dict"]
        for name, part in self.network.named_children():
            own = part.state_dict(prefix=(prefix := f"network.{name}."))
            old = {key: value for key, value in weights.items() if key.startswith(prefix)}
            is_frozen = not any(weight.requires_grad for weight in part.parameters())
            if is_frozen and shapes_of(old) != shapes_of(own):
                weights = {key: weights[key] for key in weights.keys() - old.keys()} | own
        checkpoint["state_dict"] = weights

    def on_train_start(self) -> None:
        if self.trainer.is_global_zero:
            if not self.config.resume:
                self.folder = new_folder(Path(self.config.output), self.config.name)
            replace_file(self.folder / SAVED_CONFIG, to_yaml(self.config).encode())
            self._records = Records(self.folder, self.state.step)
            for line in [*self.task.summary(), f"writing to {self.folder}"]:
                self._records.say(line)
            pictures = self.task.pictures(self.task.batches(Random(self.config.seed)))
            contact_sheet(pictures).save(self.folder / "samples.png")
        self.folder = self.trainer.strategy.broadcast(self.folder)
        self._clock = time.monotonic() - self.state.seconds
        self.state.progress = self._progress()
        if not self.state.before:
            self.state.before = self._validate()
            self._checkpoint()

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> int | None:
        if isinstance(batch, TextkitError):
            raise batch
        if self.state.progress >= 1 or self.trainer.should_stop:
            self.trainer.should_stop = True
            return -1
        factor = schedule(self.state.progress, self.config.optim)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.config.optim.lr * group["rate"] * factor
        torch.manual_seed(hash((self.config.seed, self.global_rank, self.state.step)) % 2**63)
        return None

    def training_step(self, batch: Any) -> Tensor:
        parts = self.task.losses(batch)
        loss = torch.stack(list(parts.values())).sum()
        figures = torch.stack([*parts.values(), loss]).tolist()
        values = dict(zip([*parts, "loss"], figures, strict=True))
        self._require(math.isfinite(values["loss"]), "the loss is not finite")
        self._recent.update({"steps": 1, **values})
        return loss

    def on_train_batch_end(self, outputs: Any, batch: Any, batch_idx: int) -> None:
        state, settings = self.state, self.config.trainer
        state.step += 1
        # Clocks and signals differ between processes, and all must act alike.
        reports = self._gather((time.monotonic() - self._clock, self.stop_signal))
        state.seconds, stopping = reports[0][0], max(signal for _, signal in reports)
        earlier, state.progress = state.progress, self._progress()
        due = int(state.progress * settings.validations) > int(earlier * settings.validations)
        self._report(state.step % _LOG_EVERY == 0 or due)
        if due and (state.progress >= 1 or not stopping):
            self._validate()
        if due or stopping or state.seconds - self._saved_at > 60 * settings.checkpoint_minutes:
            self._checkpoint()
        if stopping:
            self.stop_signal, self.trainer.should_stop = stopping, True

    def export(self) -> None:
        """Give the best weights their graphs, if they lack them."""
        best = self.folder / BEST
        if self._records and (best / CONFIG).exists() and not (best / GRAPH).exists():
            self.task.export(best)
            self._exported_at = self.state.seconds

    def close(self) -> None:
        if self._records:
            self._records.close()

    def _progress(self) -> float:
        if not self._learns:
            return 1.0
        settings, state = self.config.trainer, self.state
        budgets = (state.step, settings.max_steps), (state.seconds / 60, settings.minutes)
        return min(
            1.0, max(used / all_ if all_ else 1 for used, all_ in budgets if all_ is not None)
        )

    def _report(self, log: bool) -> None:
        if not self._records:
            return
        means = {name: total / self._recent["steps"] for name, total in self._recent.items()}
        self._records.advance(
            self.state.progress, f"step {self.state.step}, loss {means['loss']:.3f}"
        )
        if log:
            del means["steps"]
            means["lr"] = self.trainer.optimizers[0].param_groups[0]["lr"]
            self._records.log(self.state.step, self.state.seconds, "train", means)
            self._recent.clear()

    def _validate(self) -> dict[str, float]:
        self._require_finite_weights()
        if self.trainer.world_size > 1:
            for buffer in self.network.buffers():  # each process has its own BatchNorm statistics
                distributed.broadcast(buffer, 0)
        self.network.eval()
        sums: Counter[str] = Counter()
        shard = slice(self.global_rank, None, self.trainer.world_size)
        for part in self._gather(dict(self.task.validate(shard))):
            sums.update(part)
        figures, monitor, state = self.task.figures(sums), self.task.monitor, self.state
        if monitor not in figures:
            raise TrainingError(f"task.monitor is {monitor!r}; choose from {', '.join(figures)}")
        # A tie keeps the earlier model: the later one may have lost what validation cannot see.
        improved = not state.best or figures[monitor] > state.best[monitor]
        state.count = int(sums.get("labelled", sums["count"]))
        state.best = figures if improved else state.best
        if self._records:
            if improved:
                self.task.save(self.folder / BEST)
            if state.seconds - self._exported_at > _EXPORT_EVERY:
                self.export()
            self._records.log(state.step, state.seconds, "val", figures)
            where = f"step {state.step} ({state.progress:.0%}, {state.seconds / 60:.1f} min)"
            self._records.say(f"{where}: {shown(figures, state.count)}{' *' * improved}")
        self.network.train()
        return figures

    def _checkpoint(self) -> None:
        self._require_finite_weights()
        partial = self.folder / f"{LAST}.partial"
        self.trainer.save_checkpoint(partial, weights_only=False)
        if self.trainer.is_global_zero:
            partial.replace(self.folder / LAST)
        self._saved_at = self.state.seconds

    def _require_finite_weights(self) -> None:
        weights = self.network.state_dict().values()
        self._require(all(w.isfinite().all() for w in weights), "the weights are not finite")

    def _require(self, holds: bool, fault: str) -> None:
        if not all(self._gather(holds)):
            raise TrainingError(
                f"{fault} at step {self.state.step}; try a lower optim.lr. "
                f"The last good weights are in {self.folder}"
            )

    def _gather(self, value: Any) -> list[Any]:
        values = [value] * self.trainer.world_size
        if len(values) > 1:
            distributed.all_gather_object(values, value)
        return values
