"""Which pictures a command was given, and where each one's outputs go."""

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
        self.empty_folders: list[str] = []
        roots = []
        for argument in arguments:
            if argument != STDIN and os.path.isdir(argument):
                # An output folder within an input folder holds drawings, not photos to read.
                inner = [w for w in written if Path(argument).resolve() in w.parents]
                found = [
                    str(file)
                    for file in image_files(Path(argument))
                    if not any(folder in file.resolve().parents for folder in inner)
                ]
                self.sources += found
                self.empty_folders += [] if found else [argument]
                roots.append(os.path.abspath(argument))
            else:
                self.sources.append(argument)
                roots += [] if argument == STDIN else [os.path.dirname(os.path.abspath(argument))]
        self.sources = list({os.path.abspath(source): source for source in self.sources}.values())
        self._root = os.path.commonpath(roots) if roots else ""
        self._inputs = {os.path.realpath(source) for source in self.sources}
        self._stems = Counter(self._relative(source).with_suffix("") for source in self.sources)

    def target(self, folder: Path, source: str, page: int | None, suffix: str) -> Path:
        name = self._relative(source)
        return self._cleared(folder / name.parent / f"{name.name}{_paged(page)}{suffix}")

    def icdar_target(self, folder: Path, source: str, page: int | None) -> Path:
        """res_<stem>.txt, as the competitions ask, unless two pictures share that stem."""
        name = self._relative(source)
        stem = name.stem if self._stems[name.with_suffix("")] == 1 else name.name
        return self._cleared(folder / name.parent / f"res_{stem}{_paged(page)}.txt")

    def _relative(self, source: str) -> Path:
        relative = "stdin" if source == STDIN else os.path.relpath(source or "?", self._root)
        return Path(relative)

    def _cleared(self, path: Path) -> Path:
        if os.path.realpath(path) in self._inputs:
            raise OptionError(f"{path}: is one of the inputs; write to another folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _paged(page: int | None) -> str:
    return f".page{page}" if page else ""
