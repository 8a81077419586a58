"""What `Detector`, `Upscaler` and `Recognizer` share: loading, and travelling between processes."""

from pathlib import Path
from typing import Any, ClassVar, Self

from textkit.errors import ModelError
from textkit.runtime.folder import CONFIG, SHIPPED, ModelName, ModelSpec, locate, read_spec
from textkit.runtime.runners import Runner, open_runner


class Stage:
    family: ClassVar[str]
    shipped: ClassVar[str]

    def __init__(self, spec: ModelSpec, runner: Runner) -> None:
        self.spec = spec
        self.runner = runner
        self.folder: Path | None = None
        self._name: ModelName | None = None  # by which another machine finds the same model
        self._placement: tuple[str, int | None] = ("cpu", None)

    @classmethod
    def load(
        cls, name: ModelName | None = None, device: str = "cpu", threads: int | None = None
    ) -> Self:
        """Load a shipped name, a folder, or "hf-hub:owner/repo"; by default the shipped model."""
        folder = locate(name or cls.shipped)
        spec = read_spec(folder, cls.family)
        runner = open_runner(folder, device, threads)
        try:
            stage = cls(spec, runner)
        except (KeyError, TypeError) as error:
            raise ModelError(f"{folder / CONFIG}: damaged ({error!r})") from error
        stage.folder, stage._placement = folder, (device, threads)
        is_path = folder == Path(name or "").expanduser().absolute()
        stage._name = cls.shipped if stage.is_shipped else folder if is_path else name
        return stage

    @property
    def is_shipped(self) -> bool:
        return self.folder == SHIPPED / self.shipped

    def single_threaded(self) -> Self:
        """The same model on one thread, for callers that run several at once."""
        if self.folder is None or self._placement[0] != "cpu" or self._placement[1] == 1:
            return self
        return self.load(self.folder, "cpu", 1)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.folder is None:
            return type(self), (self.spec, self.runner)
        return self.load, (self._name, *self._placement)
