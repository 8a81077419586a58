"""Which files a command was given, and where each one's outputs go."""

import glob
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from textkit.errors import OptionError
from textkit.images import image_files
from textkit.outputs.folder import written_files
from textkit.sources.opening import suffixes

STDIN = "-"


class OutputPaths:
    """Outputs mirror the inputs' folders and keep their whole names: a/1.jpg gives a/1.jpg.txt."""

    def __init__(
        self,
        arguments: Sequence[str],
        outputs: Iterable[Path | None] = (),
        wanted: Collection[str] = (),
    ) -> None:
        """`wanted` are the suffixes to look for in folders: by default, all that can be read."""
        written = [folder.resolve() for folder in outputs if folder]
        ours = {file for folder in written for file in written_files(folder)}
        self.sources: list[str] = []
        self.faults: list[str] = []  # what was found and cannot be read
        roots = []
        for argument in (name for given in arguments for name in _expanded(given)):
            if argument != STDIN and os.path.isdir(argument):
                # An output folder within an input folder holds drawings, not photos to read.
                inner = [w for w in written if Path(argument).resolve() in w.parents]
                found = [
                    str(file)
                    for file in image_files(Path(argument), self.faults, wanted or suffixes())
                    if not any(folder in file.resolve().parents for folder in inner)
                    and not (ours and file.resolve() in ours and _is_beside_its_source(file))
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


def _is_beside_its_source(output: Path) -> bool:
    """As scan.pdf.pdf is beside scan.pdf, when results are written into the input folder."""
    return os.path.isfile(output.parent / re.sub(r"\.page\d+$", "", output.stem))


def _paged(page: int | None) -> str:
    return f".page{page}" if page else ""
