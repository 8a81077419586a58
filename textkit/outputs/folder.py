"""An output folder: it has one writer at a time, and a record of the files that are textkit's."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Self

from filelock import FileLock, Timeout

from textkit.errors import OptionError

HIDDEN = ".textkit"
_LEDGER = "files.jsonl"


class OutputFolder:
    """A file that textkit did not write, or that was edited since, needs `overwrite`."""

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        (path / HIDDEN).mkdir(parents=True, exist_ok=True)
        self.path, self._overwrite = path, overwrite
        self._lock = FileLock(path / HIDDEN / "lock", blocking=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise OptionError(f"{path}: another run is writing here") from None
        self._ledger = Log(path / HIDDEN / _LEDGER)
        # The last two of each file, as a kill may come between the entry and the file.
        self._digests: dict[str, list[str]] = {}
        for _, (name, digest) in self._ledger:
            self._digests[name] = [*self._digests.get(name, ())[-1:], digest]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ledger.rewrite(
            [name, digest] for name, own in self._digests.items() for digest in own
        )
        self._ledger.close()
        self._lock.release()

    def owns(self, file: Path) -> bool:
        return os.path.isfile(file) and _digest(file) in self._digests.get(self._name(file), ())

    def check(self, file: Path) -> None:
        if os.path.lexists(file) and not self._overwrite and not self.owns(file):
            raise OptionError(
                f"{file}: textkit did not write it, or it was edited since, so it would be lost; "
                "move it away, or add --overwrite"
            )

    def adopt(self, file: Path, content: Path | None = None) -> None:
        """Note that a file is ours as it is, or as it will be once `content` takes its place."""
        name, digest = self._name(file), _digest(content or file)
        if self._digests.get(name, ())[-1:] != [digest]:
            self._digests[name] = [*self._digests.get(name, ())[-1:], digest]
            self._ledger.append([name, digest])

    def write(self, file: Path, fill: Callable[[IO[bytes]], object]) -> None:
        """Replace a file whole, or not at all."""
        with self.replacing(file) as partial, partial.open("wb") as stream:
            fill(stream)

    @contextmanager
    def replacing(self, file: Path) -> Iterator[Path]:
        """A path to write to, which takes the file's place if the block ends well."""
        self.check(file)
        partial = self.path / HIDDEN / f"partial{file.suffix}"
        try:
            yield partial
            file.parent.mkdir(parents=True, exist_ok=True)
            self.adopt(file, partial)
            partial.replace(file)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(file)) from error
        finally:
            partial.unlink(missing_ok=True)

    def _name(self, file: Path) -> str:
        return Path(os.path.relpath(file, self.path)).as_posix()


def written_files(folder: Path) -> Iterator[Path]:
    """The files that textkit has written in a folder. This takes no lock, and makes nothing."""
    with suppress(OSError, ValueError), (folder / HIDDEN / _LEDGER).open("rb") as ledger:
        yield from (folder / json.loads(line)[0] for line in ledger)


class Log:
    """A file with a JSON value on each line. A line that a kill cut short is dropped."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, path.open("a+b")
        self._file.seek(0)
        self._file.truncate(sum(len(line) for line in self._file if line.endswith(b"\n")))

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        """Each value, after its offset."""
        offset = 0
        with self._path.open("rb") as file:
            for line in file:
                yield offset, self._parsed(line)
                offset += len(line)

    def __getitem__(self, offset: int) -> Any:
        self._file.seek(offset)
        return self._parsed(self._file.readline())

    def append(self, value: Any) -> int:
        offset = self._file.seek(0, os.SEEK_END)
        self._file.write(_line(value))
        self._file.flush()
        return offset

    def rewrite(self, values: Iterator[Any]) -> None:
        partial = self._path.with_suffix(".partial")
        with partial.open("wb") as file:
            file.writelines(map(_line, values))
        self.close()  # Windows replaces no open file
        partial.replace(self._path)
        self._file = self._path.open("a+b")

    def close(self) -> None:
        self._file.close()

    def _parsed(self, line: bytes) -> Any:
        try:
            return json.loads(line)
        except ValueError as error:
            raise OptionError(f"{self._path}: damaged; delete it, and add --overwrite") from error


def _line(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
