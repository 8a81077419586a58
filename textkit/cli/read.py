"""`textkit read`."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from textkit.cli import options
from textkit.errors import OptionError


class _Format(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """The registered formats. They are looked up only when needed, so `textkit --help` is quick."""

    name = "format"

    @cached_property
    def _choice(self) -> Any:
        from textkit.registry import entries

        return click.Choice(sorted(entries("output")))

    def convert(self, *arguments: Any, **named: Any) -> Any:
        return self._choice.convert(*arguments, **named)

    def get_metavar(self, *arguments: Any, **named: Any) -> Any:
        return self._choice.get_metavar(*arguments, **named)

    def shell_complete(self, *arguments: Any, **named: Any) -> Any:
        return self._choice.shell_complete(*arguments, **named)


@click.command("read")
@click.argument("files", nargs=-1, required=True)
@click.option("--format", "format_", type=_Format(), default="text", show_default=True)
@click.option("--output", "-o", type=options.FOLDER, help="Write to files in this folder.")
@click.option("--resume", is_flag=True, help="Skip the pages and videos that --output already has.")
@options.overwrite
@click.option(
    "--draw", type=options.FOLDER, help="Draw the words on each picture or video, into this folder."
)
@click.option("--explain", type=options.FOLDER, help="Draw what each stage saw, into this folder.")
@click.option("--crops", is_flag=True, help="Each picture is one word or line: skip detection.")
@click.option("--boxes", metavar="JSON", help="Read only these: [[x1, y1, x2, y2], ...] or a file.")
@click.option("--allowlist", metavar="CHARS", help="The only characters that may be read.")
@click.option("--pattern", metavar="REGEX", help="Read only what matches.")
@click.option("--lexicon", type=options.FILE, help="Read only the words in this file, one a line.")
@click.option("--min-confidence", type=click.FloatRange(0, 1), help="Drop less certain words.")
@click.option(
    "--layout",
    type=click.Choice(["auto", "rows", "columns"]),
    default="auto",
    help="How to read text that stands abreast.",
)
@click.option("--languages", metavar="CODES", help="A hint, such as pl,en.")
@options.stages
@options.placement
def command(
    files: tuple[str, ...],
    format_: str,
    output: Path | None,
    resume: bool,
    overwrite: bool,
    draw: Path | None,
    explain: Path | None,
    **settings: Any,
) -> None:
    """Read the text in pictures, PDFs and videos.

    FILES are files, folders at any depth, or - for standard input.
    """
    import cv2

    from textkit.cli.batch import Batch
    from textkit.pipeline.reader import Reader

    # A bad video gets one line, which is ours.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if resume and not output:
        raise OptionError("--resume needs the --output folder of the run to go on with")
    models = {key: settings.pop(key) for key in ("detector", "recognizer", "upscaler", "languages")}
    reader = Reader(**models, device=settings.pop("device"), threads=settings.pop("threads"))
    settings |= _from_files(settings["boxes"], settings["lexicon"])
    if not Batch(reader, settings, format_, output, draw, explain).run(files, resume, overwrite):
        raise SystemExit(1)


def _from_files(boxes: str | None, lexicon: Path | None) -> dict[str, Any]:
    if boxes is None and not lexicon:
        return {}
    from textkit.data.formats.files import lines, parse_json, read_text

    found: dict[str, Any] = {}
    if boxes is not None:
        text = boxes if boxes.lstrip()[:1] in ("[", "") else read_text(Path(boxes))
        found["boxes"] = text.strip() and parse_json(text, "--boxes")
        if not found["boxes"]:
            raise OptionError("--boxes is empty, so nothing could be read")
    if lexicon:
        found["lexicon"] = [line.strip() for _, line in lines(lexicon)]
    return found
