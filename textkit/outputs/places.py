"""Which pictures a command was given, and where each one's outputs go."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from textkit.errors import OptionError
from textkit.images import image_files

STDIN = "-"


class Places:
    """Outputs mirror the inputs' folders and keep their whole names: a/1.jpg gives a/1.jpg.txt."""

    def __init__(self, arguments: Sequence[str], outputs: Iterable[Path | None] = ()) -> None:
        written = [folder.resolve() for folder in outputs if folder]
        self.sources: list[str] = []
        self.faults: list[str] = []  # what was found and cannot be read
        roots = []
        for argument in (name for given in arguments for name in _expanded(given)):
            if argument != STDIN and os.path.isdir(argument):
                # An output folder within an input folder holds drawings, not photos to read.
                inner = [w for w in written if Path(argument).resolve() in w.parents]
                found = [
                    str(file)
                    for file in image_files(Path(argument), self.faults)
                    if not any(folder in file.resolve().parents for folder in inner)
                ]
                self.sources += found
                self.faults += [] if found else [f"{argument}: holds no pictures"]
                roots.append(os.path.abspath(argument))
            else:
                self.sources.append(argument)
                roots += [] if argument == STDIN else [os.path.dirname(os.path.abspath(argument))]
        self.absolute = {os.path.abspath(source): source for source in self.sources}
        self.sources = list(self.absolute.values())
        # Two drives have no common folder, and their outputs then begin with their letters.
        on_one_drive = len({os.path.splitdrive(root)[0] for root in roots}) == 1
        self._root = os.path.commonpath(roots) if on_one_drive else ""
        self._inputs = {os.path.realpath(source) for source in self.sources}
        names = [self._relative(source) for source in self.sources]
        self._stems = Counter([*names, *(name.with_suffix("") for name in names if name.suffix)])

    def target(self, folder: Path, source: str, page: int | None, suffix: str) -> Path:
        name = self._relative(source)
        return self._cleared(folder / name.parent / f"{name.name}{_paged(page)}{suffix}")

    def icdar_target(self, folder: Path, source: str, page: int | None) -> Path:
        """res_<stem>.txt, as the competitions ask, unless another picture has that stem or name."""
        name = self._relative(source)
        stem = name.stem if self._stems[name.with_suffix("")] <= 1 else name.name
        return self._cleared(folder / name.parent / f"res_{stem}{_paged(page)}.txt")

    def _relative(self, source: str) -> Path:
        if source == STDIN:
            return Path("stdin")
        if not self._root:
            drive, rest = os.path.splitdrive(os.path.abspath(source))
            return Path(drive.strip(":\\"), rest.lstrip("\\/"))
        return Path(os.path.relpath(source or "?", self._root))

    def _cleared(self, path: Path) -> Path:
        if os.path.realpath(path) in self._inputs:
            raise OptionError(f"{path}: is one of the inputs; write to another folder")
        return path


def _expanded(argument: str) -> list[str]:
    """Windows' shells leave wildcards to the program."""
    is_pattern = os.name == "nt" and not os.path.exists(argument)
    return (is_pattern and glob.glob(os.path.expanduser(argument), recursive=True)) or [argument]


def _paged(page: int | None) -> str:
    return f".page{page}" if page else ""
