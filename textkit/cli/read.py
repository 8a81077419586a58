"""`textkit read`."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textkit.cli import options
from textkit.errors import OptionError, TextkitError

if TYPE_CHECKING:
    from textkit.outputs.places import Places
    from textkit.outputs.result import Result
    from textkit.pipeline.reader import Reader
    from textkit.results import Scene

FORMATS = ("text", "json", "csv", "xlsx", "hocr", "html", "icdar", "paddleocr")


@click.command("read")
@click.argument("images", nargs=-1, required=True)
@click.option("--format", "format_", type=click.Choice(FORMATS), default="text", show_default=True)
@click.option("--output", "-o", type=options.FOLDER, help="Write to files in this folder.")
@click.option("--resume", is_flag=True, help="Skip the pictures that --output already has.")
@click.option(
    "--draw", type=options.FOLDER, help="Draw the words on each picture, into this folder."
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
    images: tuple[str, ...],
    format_: str,
    output: Path | None,
    resume: bool,
    draw: Path | None,
    explain: Path | None,
    **settings: Any,
) -> None:
    """Read the text in IMAGES: files, folders at any depth, or - for standard input."""
    from textkit.outputs.places import Places
    from textkit.outputs.sinks import FolderSink, Sink, StreamSink
    from textkit.pipeline.reader import Reader
    from textkit.pipeline.request import Request

    if resume and not output:
        raise OptionError("--resume needs the --output folder of the run to go on with")
    models = {key: settings.pop(key) for key in ("detector", "recognizer", "upscaler", "languages")}
    reader = Reader(**models, device=settings.pop("device"), threads=settings.pop("threads"))
    settings |= _from_files(settings["boxes"], settings["lexicon"])
    request = Request.of(**settings)
    places = Places(images, (output, draw, explain))
    failed = bool(places.empty_folders)
    for folder in places.empty_folders:
        click.echo(f"textkit: {folder}: holds no pictures", err=True)
    sink: Sink
    if output:
        sink = FolderSink(output, format_, places, resume)
    else:
        sink = StreamSink(sys.stdout, format_, several=len(places.sources) > 1)
    wanted = [source for source in places.sources if os.path.abspath(source) not in sink.finished]
    with closing(sink):
        for pages in _with_progress(_results(reader, wanted, settings), len(wanted), bool(output)):
            for result in pages:
                if result.error:
                    failed = True
                    click.echo(f"textkit: {result.error}", err=True)
                if result.scene and result.scene.unread:
                    click.echo(f"textkit: {result.source}: {_unread(result.scene)}", err=True)
                _pictures(result, reader, request, places, draw, explain)
            sink.write(pages)
    if failed:
        raise SystemExit(1)


def _unread(scene: "Scene") -> str:
    reasons = {"unsure": "too unsure", "script": "in a script that cannot be read"}
    counts = Counter(reasons[place.reason] for place in scene.unread)
    page = f"page {scene.page}: " if scene.page else ""
    return f"{page}text left unread: " + ", ".join(f"{n} {why}" for why, n in counts.items())


def _from_files(boxes: str | None, lexicon: Path | None) -> dict[str, Any]:
    if not boxes and not lexicon:
        return {}
    from textkit.data.formats.files import lines, parse_json, read_text

    found: dict[str, Any] = {}
    if boxes:
        text = boxes if boxes.lstrip().startswith("[") else read_text(Path(boxes))
        found["boxes"] = parse_json(text, "--boxes")
    if lexicon:
        found["lexicon"] = [line.strip() for _, line in lines(lexicon)]
    return found


def _results(
    reader: "Reader", names: list[str], settings: dict[str, Any]
) -> Iterator[list["Result"]]:
    from textkit.outputs.places import STDIN
    from textkit.outputs.result import Result

    sources = [sys.stdin.buffer if name == STDIN else name for name in names]
    for source, outcomes in reader.read_documents(sources, **settings):
        name = source if isinstance(source, str) else STDIN
        yield [
            Result(name, None, str(item)) if isinstance(item, TextkitError) else Result(name, item)
            for item in outcomes
        ]


def _with_progress(items: Iterable[Any], total: int, to_files: bool) -> Iterable[Any]:
    """A bar on a terminal, unless the results themselves are scrolling by on it."""
    if total < 2 or not sys.stderr.isatty() or (sys.stdout.isatty() and not to_files):
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit="photo")  # type: ignore[no-any-return]


def _pictures(
    result: "Result",
    reader: "Reader",
    request: Any,
    places: "Places",
    draw: Path | None,
    explain: Path | None,
) -> None:
    if not (scene := result.scene):
        return
    if draw:
        scene.draw().save(places.target(draw, result.source, scene.page, ".png"), compress_level=1)
    if explain:
        from textkit.outputs.explain import explain as explained

        boxes = request.boxes_in(scene.width, scene.height)
        for name, picture in explained(reader, scene.image(), boxes):
            picture.save(places.target(explain, result.source, scene.page, f".{name}.png"))
