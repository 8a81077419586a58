"""Run a network on numpy arrays: under ONNX Runtime on a CPU, under torch elsewhere."""

import ctypes
import json
import logging
import math
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakSet

import numpy as np

from textkit.errors import ModelError, OptionError
from textkit.images import Array
from textkit.runtime import folder as files

if TYPE_CHECKING:
    from textkit.runtime.network import Network

CGROUP = Path("/sys/fs/cgroup")


class Runner(Protocol):
    @property
    def batch_pixels(self) -> int:
        """How many input pixels are best run at once."""

    def __call__(self, **inputs: Array) -> dict[str, Array]: ...


def available_cores() -> int:
    """Those that this process may run on, and no more than a container's quota pays for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, then v1
        with suppress(OSError, ValueError):  # "max" is no number, and no limit
            quota, period = map(int, " ".join((CGROUP / n).read_text() for n in names).split())
            if quota > 0:
                return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def default_threads() -> int:
    return min(available_cores(), 8)


def open_runner(folder: Path, device: str, threads: int | None) -> Runner:
    if threads is not None and (not isinstance(threads, Integral) or threads < 1):
        raise OptionError(f"threads must be a whole number, 1 or more, not {threads!r}")
    if device == "cpu":
        return OnnxRunner(folder, threads or default_threads())
    import torch

    from textkit.runtime.weights import load_network

    network = load_network(folder)
    try:
        return TorchRunner(network.to(torch.device(device)))
    except (RuntimeError, AssertionError) as error:
        raise OptionError(f"cannot use device {device!r}: {str(error).splitlines()[0]}") from error


def run_by_shape(
    runner: Runner,
    samples: Iterable[dict[str, Array]],
    finish: Callable[[int, dict[str, Array]], Any] = lambda index, outputs: outputs,
) -> list[Any]:
    """Run single samples in batches of equal image size. The results come in the same order.

    `finish` reduces each sample's outputs as they come, so that they are not all held at once.
    """
    groups: dict[tuple[int, ...], list[tuple[int, dict[str, Array]]]] = {}
    for index, sample in enumerate(samples):
        groups.setdefault(sample["images"].shape, []).append((index, sample))
    results = {}
    for (height, width, _), group in groups.items():
        size = max(1, runner.batch_pixels // (height * width))
        for start in range(0, len(group), size):
            indexes, batch = zip(*group[start : start + size], strict=True)
            outputs = runner(**{name: np.stack([s[name] for s in batch]) for name in batch[0]})
            for row, index in enumerate(indexes):
                results[index] = finish(
                    index, {name: value[row] for name, value in outputs.items()}
                )
    return [results[index] for index in range(len(results))]


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))


class OnnxRunner:
    batch_pixels = 32 * 128 * 8  # small enough for the activations to stay in the cache

    def __init__(self, folder: Path, threads: int) -> None:
        stamp = files.weights_hash(folder)
        try:
            session = open_session((folder / files.GRAPH).read_bytes(), threads)
            current = session.get_modelmeta().custom_metadata_map["weights_sha256"] == stamp
        except Exception:  # ONNX Runtime's errors share no base class
            current = False
        if not current:
            from textkit.runtime.weights import graph_of

            session = open_session(graph_of(folder), threads)
            logging.getLogger("textkit").warning(
                "%s is not made from these weights, so it was rebuilt in memory; to load faster, "
                "run: textkit export %s %s",
                *(folder / files.GRAPH, folder, folder / files.GRAPH),
            )
        made_for = json.loads(session.get_modelmeta().custom_metadata_map["config"])
        if made_for["charset"] != files.read_spec(folder).charset:
            raise ModelError(
                f"{folder / files.CONFIG}: its characters are not those of its weights"
            )
        self._session = session
        self._outputs = [output.name for output in session.get_outputs()]

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        try:
            return dict(zip(self._outputs, self._session.run(None, inputs), strict=True))
        except Exception as error:  # which of its classes depends on where memory ran out
            if re.search("allocate memory|bad.alloc", str(error)):
                raise MemoryError from error
            raise


def import_onnxruntime() -> Any:
    # It reports usage over the network unless this is set before its first import.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that imported it first
    return onnxruntime


def open_session(graph: bytes, threads: int) -> Any:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Each stage has its own pool, and an idle one that spins takes a core from the next stage.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A plan is kept for each input size that is seen, so mixed sizes would grow without end.
    options.enable_mem_pattern = False
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    if threads > 1:
        _threaded.add(session)
    return session


def _keep_inherited_sessions() -> None:
    """A forked child has none of their threads, and freeing one would wait for those for ever."""
    for session in _threaded:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


_threaded: WeakSet[Any] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_inherited_sessions)


class TorchRunner:
    """Runs a network where it is, in half precision on CUDA. The caller sets it to `eval`."""

    def __init__(self, network: "Network") -> None:
        self.network = network

    @property
    def batch_pixels(self) -> int:
        on_cpu = all(weight.is_cpu for weight in self.network.parameters())
        return 32 * 128 * (32 if on_cpu else 1024)

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        import torch

        try:
            tensors = [self.network.tensor(array) for array in inputs.values()]
            with torch.no_grad(), torch.autocast("cuda", torch.float16, tensors[0].is_cuda):
                outputs = self.network(*tensors)
        except torch.OutOfMemoryError as error:
            raise MemoryError from error
        return {name: value.float().cpu().numpy() for name, value in outputs.items()}
