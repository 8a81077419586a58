"""Run a graph under ONNX Runtime, on the CPU."""

import ctypes
import os
import re
import threading
from collections.abc import Callable
from functools import cache
from typing import Any
from weakref import WeakSet

from textkit.images import Array
from textkit.runtime.runners import Runner


class OnnxRunner:
    batch_pixels = 32 * 128 * 8  # small enough for the activations to stay in the cache

    def __init__(self, graph: bytes, threads: int) -> None:
        self._session = open_session(graph, threads)
        self._outputs = [output.name for output in self._session.get_outputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        try:
            return dict(zip(self._outputs, self._session.run(None, inputs), strict=True))
        except Exception as error:  # which of its classes depends on where memory ran out
            if re.search("allocate memory|bad.alloc", str(error)):
                raise MemoryError from error
            raise


class LazyRunner:
    """Opens its session at the first call, which many a model of a `Reader` never gets."""

    batch_pixels = OnnxRunner.batch_pixels

    def __init__(self, load: Callable[[], Runner]) -> None:
        self.opened = cache(load)

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        with _opening:
            runner = self.opened()
        return runner(**inputs)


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
_opening = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_inherited_sessions)
    release = _opening.release  # or a child could inherit it locked
    os.register_at_fork(before=_opening.acquire, after_in_parent=release, after_in_child=release)
