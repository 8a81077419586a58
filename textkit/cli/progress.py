"""Progress bars on standard error: one for the files, and one within a document or a video."""

import os
import sys
from typing import Any

import click


class Progress:
    def __init__(self, files: int, is_shown: bool) -> None:
        self._is_shown, self._name = is_shown, ""
        self._files = self._bar(total=files, unit="file") if is_shown and files > 1 else None
        self._within: Any = None

    def within(self, name: str, done: float, total: float | None, unit: str) -> None:
        """How far one file has come, in pages or seconds."""
        if not self._is_shown or (unit == "page" and total == 1):
            return
        if name != self._name:
            self._close_within()
            self._name, label = name, os.path.basename(name)
            self._within = self._bar(
                desc=label, total=total and round(total), unit=unit, leave=False
            )
        self._within.update(int(min(done, total or done)) - self._within.n)

    def finish_file(self) -> None:
        self._close_within()
        if self._files is not None:
            self._files.update()

    def say(self, message: str) -> None:
        """A line on standard error, above the bars."""
        if (bar := self._files if self._within is None else self._within) is None:
            click.echo(message, err=True)
        else:
            bar.write(message, sys.stderr)

    def close(self) -> None:
        self._close_within()
        if self._files is not None:
            self._files.close()

    def _close_within(self) -> None:
        if self._within is not None:
            self._within.close()
        self._within, self._name = None, ""

    @staticmethod
    def _bar(**options: Any) -> Any:
        from tqdm import tqdm

        return tqdm(**options)
