"""Set up one training run, and see it to its end."""

import logging
import pickle
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import torch
from hydra.utils import get_class
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.pytorch import Trainer

from textkit.engine.config import RunConfig, TrainerConfig
from textkit.engine.loop import CHECKPOINT_FORMAT, Loop, shapes_of
from textkit.engine.optim import has_bf16
from textkit.engine.records import BEST, LAST
from textkit.errors import OptionError, TrainingError
from textkit.runtime.runners import available_cores
from textkit.task import Task


@dataclass(frozen=True)
class Outcome:
    folder: Path
    before: dict[str, float]
    best: dict[str, float]
    count: int
    stop_signal: int  # 0 if the run finished
    is_writer: bool  # False in all but the first process


def create_task(config: RunConfig) -> Task:
    torch.manual_seed(config.seed)
    settings = dict(config.plain["task"])
    task: Task = get_class(settings.pop("_target_"))(
        config.model, config.data, config.seed, **settings
    )
    return task


def train(config: RunConfig) -> Outcome:
    settings = config.trainer
    torch.set_num_threads(settings.threads or max(1, available_cores() // settings.devices))
    cv2.setNumThreads(0)  # its pictures here are too small to share out
    saved = _checkpoint_in(config.resume) if config.resume else None
    checkpoint = config.resume / LAST if config.resume and saved is not None else None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        for name in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(name).setLevel(logging.ERROR)
        trainer = _trainer(settings, config.optim.clip)
        loop = Loop(_task_for(config, saved), config)
        torch.set_flush_denormal(True)  # tiny gradients otherwise slow a CPU many times over
        try:
            with _stopping_between_steps(loop):
                trainer.fit(loop, ckpt_path=checkpoint, weights_only=True)
        finally:
            torch.set_flush_denormal(False)
            loop.close()
    stop_signal = loop.stop_signal if loop.state.progress < 1 else 0
    return Outcome(
        loop.folder,
        loop.state.before,
        loop.state.best,
        loop.state.count,
        stop_signal,
        trainer.is_global_zero,
    )


def _task_for(config: RunConfig, saved: dict[str, Any] | None) -> Task:
    """A name such as vsnet_small may mean another network than it did when a resumed run began."""
    if not config.resume or saved is None:
        return create_task(config)
    if saved["textkit"]["format"] >= CHECKPOINT_FORMAT:
        task = create_task(config)
        if shapes_of(task.network.state_dict(prefix="network.")) == shapes_of(saved["state_dict"]):
            return task
    task = create_task(replace(config, model=replace(config.model, init=str(config.resume / BEST))))
    own, stored = shapes_of(dict(task.network.named_parameters("network"))), saved["state_dict"]
    learning = (name for name, w in task.network.named_parameters("network") if w.requires_grad)
    if any(name not in stored or stored[name].shape != own[name] for name in learning):
        raise TrainingError(
            f"{config.resume}: its network no longer fits its config or its labels, which may have "
            f"gained a character; start a new run from model.init={config.resume / BEST}"
        )
    return task


def _checkpoint_in(folder: Path) -> dict[str, Any] | None:
    if not (folder / LAST).exists():  # killed before its first save, so it starts again
        return None
    try:
        return dict(torch.load(folder / LAST, "cpu", weights_only=True))
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise TrainingError(
            f"{folder / LAST}: damaged; start from model.init={folder}/best"
        ) from error


class _Trainer(Trainer):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Lightning's own handler would abandon the step on SIGTERM, with nothing saved.
        self._signal_connector.register_signal_handlers = lambda: None  # type: ignore[method-assign]


def _trainer(settings: TrainerConfig, clip: float | None) -> Trainer:
    accelerator = settings.accelerator
    if accelerator == "auto":
        accelerator = "cuda" if torch.cuda.is_available() else "cpu"
    several = settings.devices * settings.num_nodes > 1
    try:
        return _Trainer(
            accelerator=accelerator,
            devices=settings.devices,
            num_nodes=settings.num_nodes,
            strategy="ddp_find_unused_parameters_true" if several else "auto",
            precision=_precision(accelerator)
            if settings.precision == "auto"
            else settings.precision,
            gradient_clip_val=clip,
            # Under Slurm, Lightning would otherwise insist on a device for each of the job's tasks.
            plugins=None if several else [LightningEnvironment()],
            max_epochs=-1,
            use_distributed_sampler=False,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
    except Exception as error:  # Lightning rejects settings with several unrelated classes
        raise OptionError(f"trainer: {str(error).splitlines()[0]}") from error


def _precision(accelerator: str) -> str:
    device = "cuda" if accelerator == "gpu" else accelerator
    return "bf16-mixed" if has_bf16(device) else "16-mixed" if device == "cuda" else "32-true"


@contextmanager
def _stopping_between_steps(loop: Loop) -> Iterator[None]:
    """Ctrl-C and SIGTERM let the step finish and save. A second Ctrl-C stops at once."""

    def handle(number: int, _: object) -> None:
        if loop.stop_signal == number == signal.SIGINT:
            raise KeyboardInterrupt
        loop.stop_signal = int(number)

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
