"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
PATH = click.Path(path_type=Path)


def _together[Command: Callable[..., Any]](
    *options: Callable[[Any], Any],
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _limit_opencv(_: click.Context, __: click.Parameter, threads: int | None) -> int | None:
    import cv2

    cv2.setNumThreads(0)  # the process is ours here, and the networks need the cores
    return threads


def _none_if_so_named(_: click.Context, __: click.Parameter, name: str) -> str | None:
    return None if name.lower() == "none" else name


placement = _together(
    click.option("--device", default="cpu", show_default=True, help="cpu, cuda or cuda:N."),
    click.option("--threads", type=click.IntRange(1), callback=_limit_opencv, help="CPU threads."),
)
stages = _together(
    click.option("--detector", default="dca_east_small", metavar="MODEL", help="A name or folder."),
    click.option("--recognizer", default="vsnet_small", metavar="MODEL", help="A name or folder."),
    click.option(
        "--upscaler",
        default="auto",
        metavar="MODEL",
        callback=_none_if_so_named,
        help="A name or folder, or none.",
    ),
)
overwrite = click.option(
    "--overwrite",
    is_flag=True,
    help="Replace files that textkit did not write, or that were edited.",
)
columns = _together(
    click.option("--image-column", help="A table's column of pictures."),
    click.option("--text-column", help="A table's column of texts."),
)
