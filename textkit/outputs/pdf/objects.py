"""Write a PDF's objects as they come, as a new file or as an update at the end of another.

pypdf's writer would hold the whole file in memory. See ISO 32000-1, section 7.5.
"""

import struct
import zlib
from itertools import groupby
from typing import IO, NamedTuple


class Reference(NamedTuple):
    number: int
    generation: int = 0

    def __str__(self) -> str:
        return f"{self.number} {self.generation} R"


class Objects:
    """Bodies are PDF syntax, in strings whose characters stand for bytes."""

    def __init__(self, file: IO[bytes], first_free: int = 1) -> None:
        self._file, self._next = file, first_free
        self._offsets: dict[Reference, int] = {}

    def reserve(self) -> Reference:
        self._next += 1
        return Reference(self._next - 1)

    def add(self, body: str, at: Reference | None = None) -> Reference:
        at = at or self.reserve()
        self._offsets[at] = self._file.tell()
        self._write(f"{at.number} {at.generation} obj\n{body}\nendobj\n")
        return at

    def add_stream(self, data: bytes, entries: str = "", at: Reference | None = None) -> Reference:
        """It is compressed, unless `entries` name the filter that it has."""
        if "/Filter" not in entries:
            data, entries = zlib.compress(data), f"{entries} /Filter /FlateDecode"
        content = data.decode("latin-1")
        return self.add(f"<< {entries} /Length {len(data)} >>\nstream\n{content}\nendstream", at)

    def close(self, trailer: str, as_stream: bool = False) -> None:
        """Write the index. An update's must be of the same kind as the one before it."""
        start = self._file.tell()
        if as_stream:
            self._offsets[own := self.reserve()] = start
        listed = sorted(self._offsets.items())
        runs = [
            [entry for _, entry in run]
            for _, run in groupby(enumerate(listed), lambda item: item[1][0].number - item[0])
        ]
        if as_stream:
            rows = b"".join(struct.pack(">BQH", 1, offset, at.generation) for at, offset in listed)
            index = " ".join(f"{run[0][0].number} {len(run)}" for run in runs)
            entries = f"/Type /XRef /W [1 8 2] /Index [{index}] /Size {self._next} {trailer}"
            self.add_stream(rows, entries, own)
        else:
            self._write("xref\n0 1\n0000000000 65535 f \n")
            for run in runs:
                self._write(f"{run[0][0].number} {len(run)}\n")
                self._write("".join(f"{offset:010} {at.generation:05} n \n" for at, offset in run))
            self._write(f"trailer\n<< /Size {self._next} {trailer} >>\n")
        self._write(f"startxref\n{start}\n%%EOF\n")

    def _write(self, text: str) -> None:
        self._file.write(text.encode("latin-1"))


def numbers(*values: float) -> str:
    return " ".join(f"{value:.3f}".rstrip("0").rstrip(".") for value in values)
