"""Set up one training run, and see it to its end."""

import logging
import os
import pickle
import signal
import threading
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.utilities.exceptions import SIGTERMException

from textkit.engine.loop import Loop, shapes_of
from textkit.engine.optim import has_bf16
from textkit.engine.records import BEST, LAST
from textkit.engine.schema import RunConfig, TrainerConfig, task_of
from textkit.errors import OptionError, TextkitError, TrainingError
from textkit.runtime.runners import available_cores
from textkit.tasks.task import Task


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
    build: Any = task_of(config.model.family)
    task: Task = build(config.model, config.task, config.data, config.seed)
    return task


def train(config: RunConfig) -> Outcome:
    settings = config.trainer
    _set_up_cpu(settings)
    run = Path(config.resume or "")
    saved = _checkpoint_in(run) if config.resume else None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        for name in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(name).setLevel(logging.ERROR)
        trainer, task = _trainer(settings, config.optim.clip), create_task(config)
        if saved:
            _check_fit(task, saved, run)
        loop = Loop(task, config)
        torch.set_flush_denormal(True)  # tiny gradients otherwise slow a CPU many times over
        try:
            trainer.fit(loop, ckpt_path=run / LAST if saved else None, weights_only=True)
            loop.export()
        except TextkitError as error:  # which leaves good weights
            if isinstance(error, TrainingError):  # as every process has found
                _leave_to_writer(trainer)
            loop.export()
            raise
        except SIGTERMException:  # before the first step
            raise SystemExit(128 + signal.SIGTERM) from None
        finally:
            torch.set_flush_denormal(False)
            loop.close()
    stop_signal = loop.stop_signal if loop.state.progress < 1 else 0
    if stop_signal:
        _leave_to_writer(trainer)
    return Outcome(
        loop.folder,
        loop.state.before,
        loop.state.best,
        loop.state.count,
        stop_signal,
        trainer.is_global_zero,
    )


def _leave_to_writer(trainer: Trainer) -> None:
    """If another process ended with a failure, Lightning would kill the first while it exports."""
    if not trainer.is_global_zero:
        raise SystemExit(0)


def _set_up_cpu(settings: TrainerConfig) -> None:
    if settings.threads or "OMP_NUM_THREADS" not in os.environ:  # which PyTorch has obeyed
        torch.set_num_threads(settings.threads or max(1, available_cores() // settings.devices))
    # The int8 calibrator takes no options, and would spin a thread on each of the host's cores.
    os.environ.setdefault("ORT_INTRA_OP_NUM_THREADS", str(torch.get_num_threads()))
    cv2.setNumThreads(0)  # its pictures here are too small to share out
    # oneDNN compiles about 90 kernels for each shape of batch, and by default keeps 1,024.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "12000")


def _check_fit(task: Task, saved: dict[str, Any], run: Path) -> None:
    learning = {name: w for name, w in task.network.named_parameters("network") if w.requires_grad}
    if not shapes_of(learning).items() <= shapes_of(saved["state_dict"]).items():
        raise TrainingError(
            f"{run}: its network no longer fits its config or its labels, which may have "
            f"gained a character; start a new run from model.init={run / BEST}"
        )


def _checkpoint_in(folder: Path) -> dict[str, Any] | None:
    if not (folder / LAST).exists():  # killed before its first save, so it starts again
        return None
    try:
        return dict(torch.load(folder / LAST, "cpu", weights_only=True))
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise TrainingError(
            f"{folder / LAST}: damaged; start from model.init={folder}/best"
        ) from error


class _Signals(Callback):
    """Ctrl-C and SIGTERM let the step finish and save. A second Ctrl-C stops at once.

    This replaces Lightning's handlers, which would abandon the step with nothing saved. Lightning
    puts the program's own back at the end.
    """

    def on_train_start(self, trainer: Trainer, loop: Any) -> None:
        def handle(number: int, _: object) -> None:
            if loop.stop_signal == number == signal.SIGINT:
                raise KeyboardInterrupt
            loop.stop_signal = int(number)

        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handle)
            signal.signal(signal.SIGTERM, handle)


def _trainer(settings: TrainerConfig, clip: float | None) -> Trainer:
    accelerator = settings.accelerator
    if accelerator == "auto":
        accelerator = "cuda" if torch.cuda.is_available() else "cpu"
    precision: Any = _precision(accelerator) if settings.precision == "auto" else settings.precision
    several = settings.devices * settings.num_nodes > 1
    try:
        return Trainer(
            callbacks=[_Signals()],
            accelerator=accelerator,
            devices=settings.devices,
            num_nodes=settings.num_nodes,
            strategy="ddp_find_unused_parameters_true" if several else "auto",
            precision=precision,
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
    except (MisconfigurationException, ValueError, RuntimeError) as error:
        raise OptionError(f"trainer: {str(error).splitlines()[0]}") from error


def _precision(accelerator: str) -> str:
    device = "cuda" if accelerator == "gpu" else accelerator
    return "bf16-mixed" if has_bf16(device) else "16-mixed" if device == "cuda" else "32-true"
