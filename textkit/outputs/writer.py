"""What a format of results is."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO, ClassVar, cast

from textkit.errors import OptionError
from textkit.outputs.paths import OutputPaths
from textkit.outputs.result import Result
from textkit.registry import entries
from textkit.sources.base import Document


class Writer:
    """Subclass this, set `suffix` or `file`, and register the class under "output".

    A format of text defines `text`, and can go to standard output. Any other defines `write`.
    `folder` is the output folder, or None for standard output.
    """

    name: str
    suffix: ClassVar[str] = ""  # each page or video has a file of its own, with this ending,
    file: ClassVar[str] = ""  # or all results go in the one file of this name
    joins_pages: ClassVar[bool] = False  # with `suffix`: a document's pages share one file
    takes_pages: ClassVar[bool] = True
    takes_video: ClassVar[bool] = False
    has_journal: ClassVar[bool] = True  # whether the folder gets `results.jsonl` as well
    head = tail = ""  # the text before and after the results, in each file

    def __init__(self, folder: Path | None, paths: OutputPaths) -> None:
        self.folder, self.paths = folder, paths

    def text(self, result: Result) -> str:
        raise NotImplementedError

    def held_back(self) -> str:
        """What had to wait for a source's last result, such as text that must be sorted."""
        return ""

    def write(self, stream: IO[bytes], results: Iterable[Result]) -> None:
        """One whole file."""
        stream.write(encoded(self.head))
        stream.writelines(encoded(self.text(result)) for result in results)
        stream.write(encoded(self.held_back() + self.tail))

    @property
    def is_text(self) -> bool:
        return type(self).write is Writer.write

    def check(self, source: str, document: Document) -> None:
        """Refuse a document before it is read."""
        if not self.takes_pages:
            raise OptionError(f"{source}: is no video, and --format {self.name} is for video")

    def target(self, folder: Path, source: str, page: int | None) -> Path:
        """The file of one page, document or video."""
        return self.paths.target(folder, source, page, self.suffix)

    def shared_files(self, folder: Path) -> list[Path]:
        """Those that each hold all the results."""
        return [folder / self.file] if self.file else []


def writer_named(name: str, folder: Path | None, paths: OutputPaths) -> Writer:
    writer = cast(Writer, entries("output")[name](folder, paths))
    writer.name = name
    return writer


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
