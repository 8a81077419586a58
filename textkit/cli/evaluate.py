"""`textkit eval`."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textkit.cli import options
from textkit.errors import OptionError

if TYPE_CHECKING:
    from textkit.evaluation.scores import Score

_STAGES = {"detection": "detector", "recognition": "recognizer", "sr": "upscaler"}


@click.command("eval")
@click.argument("task", type=click.Choice([*_STAGES, "e2e", "text"]))
@click.argument("data", nargs=-1, required=True, type=options.PATH)
@click.option("--model", metavar="MODEL", help="A name or folder; by default the shipped one.")
@click.option("--format", "format_", type=click.Choice(["table", "json"]), default="table")
@click.option("--report", type=options.FILE, help="Write the figures and worst mistakes as HTML.")
@click.option("--occluded", is_flag=True, help="For recognition: hide a character of each word.")
@click.option("--results", type=options.FILE, help="Score another program's results, not a model.")
@options.stages
@options.columns
@options.placement
def command(
    task: str,
    data: tuple[Path, ...],
    format_: str,
    report: Path | None,
    image_column: str | None,
    text_column: str | None,
    **settings: Any,
) -> None:
    """Score a model on one or more labelled sets."""
    from textkit.data.formats import Columns, open_labels
    from textkit.evaluation import pages, scores

    opener = pages.open_pages if task == "text" else open_labels
    sets = [opener(path, Columns(image_column, text_column)) for path in data]
    found = list(map(_scorer(task, **settings), sets))
    for score, path in zip(found, data, strict=True):
        score.name = str(path)
    if format_ == "json":
        mean = scores.weighted_mean(found).to_dict()
        click.echo(json.dumps({"task": task, "sets": [s.to_dict() for s in found], "mean": mean}))
    else:
        click.echo(scores.table(found))
    if report:
        from textkit.evaluation.report import report as as_html

        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(as_html(task, found), "utf-8")


def _scorer(
    task: str,
    model: str | None,
    occluded: bool,
    results: Path | None,
    device: str,
    threads: int | None,
    **stages: Any,
) -> Callable[[Any], Score]:
    from textkit import Detector, Reader, Recognizer, Upscaler
    from textkit.evaluation import pages, photos, words
    from textkit.runtime.folder import locate
    from textkit.runtime.spec import family_in

    if occluded and task != "recognition":
        raise OptionError("--occluded is for recognition")
    if results and task not in ("detection", "e2e", "text"):
        raise OptionError("--results is for detection, e2e and text")
    if model:
        stages[_STAGES[task if task in _STAGES else family_in(locate(model))]] = model
    if task == "text":
        if results:
            return partial(pages.score_pages, partial(pages.from_file, results))
        reader = Reader(**stages, device=device, threads=threads)
        return partial(pages.score_pages, partial(pages.by_reader, reader))
    finder: photos.Finder
    if results:
        finder = partial(photos.from_file, results)
    elif task == "e2e":
        finder = partial(photos.by_reader, Reader(**stages, device=device, threads=threads))
    elif task == "detection":
        finder = partial(photos.by_detector, Detector.load(stages["detector"], device, threads))
    else:
        recognizer = Recognizer.load(stages["recognizer"], device, threads)
        if task == "recognition":
            return partial(words.score_recognition, recognizer, occlude=occluded)
        name = None if stages["upscaler"] == "auto" else stages["upscaler"]
        return partial(words.score_upscaling, Upscaler.load(name, device, threads), recognizer)
    return partial(photos.score_photos, finder, with_text=task == "e2e")
