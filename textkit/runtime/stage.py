"""What `Detector`, `Upscaler` and `Recognizer` share: loading, and travelling between processes."""

import json
import logging
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

from textkit.errors import ModelError, OptionError
from textkit.extras import training_extra
from textkit.runtime.folder import (
    CONFIG,
    GRAPH,
    SHIPPED,
    ModelName,
    graph_file,
    locate,
    weights_hash,
)
from textkit.runtime.onnx_runner import LazyRunner, OnnxRunner
from textkit.runtime.runners import Runner, ThreadedRunner, default_threads
from textkit.runtime.spec import ModelSpec


class Stage[Spec: ModelSpec]:
    spec_type: ClassVar[type[Any]]
    shipped: ClassVar[str]
    has_large_maps: ClassVar[bool] = False  # so that threads gain by sharing one run

    def __init__(self, spec: Spec, runner: Runner, *parts: Runner) -> None:
        self.spec = spec
        self.runner, self.parts = runner, parts
        self.folder: Path | None = None
        self._name: ModelName | None = None  # by which another machine finds the same model
        self._placement: tuple[str, int | None] = ("cpu", None)

    @classmethod
    def load(
        cls, name: ModelName | None = None, device: str = "cpu", threads: int | None = None
    ) -> Self:
        """Load a model.

        Args:
            name: A shipped name, a folder, or "hf-hub:owner/repo"; by default the shipped model.
            device: "cpu", or a torch device such as "cuda", which needs the `train` extra.
            threads: CPU threads; by default the cores that the process may use, up to 8.
        """
        if threads is not None and (not isinstance(threads, Integral) or threads < 1):
            raise OptionError(f"threads must be a whole number, 1 or more, not {threads!r}")
        folder = locate(name or cls.shipped)
        spec = cls.spec_type.read(folder)
        if device == "cpu":
            count = threads or default_threads()
            stage = cls(spec, *(cls._cpu_runner(folder, spec, count, part) for part in spec.graphs))
        else:
            stage = cls(spec, *_device_runners(folder, spec, device))
        stage.folder, stage._placement = folder, (device, threads)
        is_path = folder == Path(name or "").expanduser().absolute()
        is_shipped = folder == SHIPPED / cls.shipped
        stage._name = cls.shipped if is_shipped else folder if is_path else name
        return stage

    @classmethod
    def _cpu_runner(cls, folder: Path, spec: ModelSpec, threads: int, part: str) -> Runner:
        if folder.parent == SHIPPED:
            single: Runner = LazyRunner(lambda: _open_graph(folder, spec, 1, part)[1])
            shared = LazyRunner(lambda: _open_graph(folder, spec, threads, part)[1])
        else:  # a caller's own folder may be damaged or replaced, so it is read at once
            graph, single = _open_graph(folder, spec, 1, part)
            shared = LazyRunner(partial(OnnxRunner, graph, threads))
        if threads == 1:
            return single
        return ThreadedRunner(shared if cls.has_large_maps else single, single, threads)

    def single_threaded(self) -> Self:
        """The same model on one thread, for callers that run several at once."""
        runners = self.runner, *self.parts
        singles = [runner.single for runner in runners if isinstance(runner, ThreadedRunner)]
        if len(singles) < len(runners):
            return self
        stage = type(self)(self.spec, *singles)
        stage.folder, stage._name, stage._placement = self.folder, self._name, ("cpu", 1)
        return stage

    def __reduce__(self) -> tuple[Any, ...]:
        if self.folder is None:
            return type(self), (self.spec, self.runner, *self.parts)
        return self.load, (self._name, *self._placement)


def _device_runners(folder: Path, spec: ModelSpec, device: str) -> list[Runner]:
    with training_extra(f"device {device!r}"):
        from textkit.runtime.torch_runner import on_device
        from textkit.runtime.weights import load_network
    network = load_network(folder, spec)
    return [on_device(network.part(part), device) for part in spec.graphs]


def _open_graph(folder: Path, spec: ModelSpec, threads: int, part: str) -> tuple[bytes, Runner]:
    """The graph of these weights, and a session of it."""
    graph, stamp, runner = graph_file(folder, part), weights_hash(folder), None
    remedy = f"run: textkit export {folder} {folder / GRAPH}"
    if graph.exists():
        content = graph.read_bytes()
        try:
            runner = OnnxRunner(content, threads)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelError(f"{graph}: cannot be loaded ({error}); {remedy}") from error
    if runner is None or runner.metadata.get("weights_sha256") != stamp:
        with training_extra(f"{graph} is not made from these weights, and making it"):
            from textkit.runtime.weights import graph_of
        runner = OnnxRunner(content := graph_of(folder, spec, part=part), threads)
        logging.getLogger("textkit").warning(
            "%s is not made from these weights, so it was rebuilt in memory; to load faster, %s",
            *(graph, remedy),
        )
    if json.loads(runner.metadata["config"])["charset"] != spec.charset:
        raise ModelError(f"{folder / CONFIG}: its characters are not those of its weights")
    return content, runner
