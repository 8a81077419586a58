"""`textkit upscale`."""

import sys
from functools import partial
from pathlib import Path

import click

from textkit.cli import options
from textkit.errors import TextkitError


@click.command("upscale")
@click.argument("pictures", nargs=-1, required=True)
@click.option("--output", "-o", type=options.FOLDER, required=True, help="The folder to write to.")
@click.option("--model", metavar="MODEL", help="A name or folder; by default the shipped one.")
@options.overwrite
@options.placement
def command(
    pictures: tuple[str, ...],
    output: Path,
    model: str | None,
    overwrite: bool,
    device: str,
    threads: int | None,
) -> None:
    """Write PICTURES (files or folders) as PNGs of twice the size, with their small text restored.

    Each may be a photo, a scan, or the crop of a word.
    """
    from PIL import Image

    from textkit.images import SUFFIXES
    from textkit.outputs.folder import OutputFolder
    from textkit.outputs.paths import STDIN, OutputPaths
    from textkit.pipeline.reader import Reader
    from textkit.sources.pages import take_pages
    from textkit.sr.upscaler import Upscaler

    reader = Reader(upscaler=model or Upscaler.shipped, device=device, threads=threads)
    paths = OutputPaths(pictures, [output], SUFFIXES)
    faults = paths.faults
    with OutputFolder(output, overwrite) as folder:
        for source in paths.sources:
            for page in take_pages(sys.stdin.buffer if source == STDIN else source):
                faults += [str(page.error)] if page.error else []
                try:
                    if page.load:
                        number = page.number if page.total > 1 else None
                        save = partial(
                            Image.fromarray(reader.upscale(page.load())).save,
                            format="PNG",
                            compress_level=2,
                        )
                        folder.write(paths.target(output, source, number, ".png"), save)
                except TextkitError as error:
                    faults.append(str(error))
    if faults:
        sys.exit("\n".join(f"textkit: {fault}" for fault in faults))
