"""Gather the commands, and turn errors about input into one line."""

import io
import logging
import os
import sys
import warnings

import click

from textkit.cli import data, evaluate, export, models, read, train, upscale
from textkit.errors import TextkitError
from textkit.extras import training_extra


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="textkit-ocr")
def textkit() -> None:
    """Find, sharpen and read text in photos."""


for module in (read, upscale, train, evaluate, data, export, models):
    textkit.add_command(module.command)


def main() -> None:
    logging.basicConfig(format="textkit: %(message)s")
    warnings.filterwarnings("ignore", "Image size .* exceeds limit")  # Pillow's; we have our own
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # results are UTF-8, whatever the locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # On Windows click would expand a --pattern such as [a-z]* into file names.
        with training_extra("this command"):
            textkit(prog_name="textkit", windows_expand_args=False)
    except TextkitError as error:
        sys.exit(f"textkit: {error}")
    except OSError as error:
        sys.exit(f"textkit: {os.fsdecode(error.filename or 'output')}: {error.strerror or error}")
