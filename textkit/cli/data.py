"""`textkit data`."""

from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

import click

from textkit.cli import options

if TYPE_CHECKING:
    from textkit.data.samples import Crop, LabelSet

_TASKS = ("recognition", "detection", "sr")


@click.group("data")
def command() -> None:
    """Check, view, convert and make labelled data."""


def _open(path: Path, image_column: str | None, text_column: str | None) -> LabelSet:
    from textkit.data.formats import Columns, open_labels

    return open_labels(path, Columns(image_column, text_column))


@command.command()
@click.argument("data", nargs=-1, required=True, type=options.PATH)
@click.option("--labels", "listing", is_flag=True, help="Print every label as it was read.")
@options.columns
def check(data: tuple[Path, ...], listing: bool, **columns: Any) -> None:
    """Print each set's counts, sizes, characters and faults. Fails if there are faults."""
    from textkit.data.check import listed_labels, survey

    faulty = False
    for path in data:
        result = survey(_open(path, **columns))
        click.echo("\n".join(listed_labels(result.labels) if listing else result.lines()))
        faulty |= bool(result.faults)
    raise SystemExit(int(faulty))


@command.command()
@click.argument("data", type=options.PATH)
@click.option("--output", "-o", type=options.FILE, default="samples.png", show_default=True)
@click.option("--task", type=click.Choice(_TASKS), help="By default, what the set is labelled for.")
@click.option("--count", type=click.IntRange(1), default=24, show_default=True)
@click.option("--seed", default=0)
@options.columns
def show(data: Path, output: Path, task: str | None, count: int, seed: int, **columns: Any) -> None:
    """Draw samples as fine-tuning will see them, augmented and with their targets."""
    from textkit.drawing import contact_sheet
    from textkit.engine.config import compose
    from textkit.engine.run import create_task
    from textkit.errors import OptionError

    if output.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise OptionError(f"{output}: give a .png or .jpg file")
    labels = _open(data, **columns)
    task = task or (
        "detection" if labels.photos else "sr" if labels.crops[0].low else "recognition"
    )
    overrides = [f"experiment=finetune_{task}", f"data.train={data}", f"data.batch_size={count}"]
    overrides += [f"data.{key}={value}" for key, value in columns.items() if value]
    prepared = create_task(compose([*overrides, "data.synthetic=0"]))
    output.parent.mkdir(parents=True, exist_ok=True)
    contact_sheet(prepared.pictures(prepared.batches(Random(seed)))).save(output)
    click.echo(output)


@command.command()
@click.argument("data", type=options.PATH)
@click.option("--to", type=click.Choice(["lmdb", "paddleocr", "icdar"]), required=True)
@click.option("--output", "-o", type=options.FOLDER, required=True, help="A new folder.")
@options.columns
def convert(data: Path, to: str, output: Path, **columns: Any) -> None:
    """Write a set in another format. LMDB holds crops, so photos give it their words."""
    from textkit.data import convert as converting

    click.echo(f"{converting.convert(_open(data, **columns), output, to)} samples in {output}")


@command.command()
@click.argument("data", type=options.PATH)
@click.option("--output", "-o", type=options.FOLDER, required=True, help="A new folder.")
@click.option(
    "--detector", metavar="MODEL", help="Cut by this detector's outlines, its false ones too."
)
def crop(data: Path, output: Path, detector: str | None) -> None:
    """Cut the words out of labelled photos, straightened, with a gt.txt."""
    from textkit.data.convert import new_folder, write_crops

    labels = _open(data, None, None)
    photos = labels.labelled_photos()
    words: Iterable[Crop] = labels.readable_words()
    if detector:
        from textkit.detection.crops import detected_crops
        from textkit.detection.detector import Detector

        model = Detector.load(detector)
        words = (word for photo in photos for word in detected_crops(model, photo))
    click.echo(f"{write_crops(words, new_folder(output))} crops in {output}")


@command.command()
@click.argument(
    "kind", type=click.Choice(["words", "lines", "pairs", "scenes", "pages"]), default="words"
)
@click.option("--output", "-o", type=options.FOLDER, required=True, help="A new folder.")
@click.option("--count", type=click.IntRange(1), default=100, show_default=True)
@click.option(
    "--fonts", multiple=True, type=options.PATH, help="A font or folder; may be repeated."
)
@click.option("--words", type=options.FILE, help="A file with a text on each line.")
@click.option("--language", help="Draw this language's words: a code such as el or ru.")
@click.option("--script", help="Draw this script: a name such as chinese, or a TOML file.")
@click.option("--pattern", metavar="REGEX", help=r"Draw matches, as of '[A-Z]{2}-\d{4}'.")
@click.option(
    "--split", type=click.Choice(["all", "train", "val"]), default="all", help="Of the fonts."
)
@click.option("--seed", default=0)
def synth(kind: str, output: Path, count: int, split: Any, seed: int, **sources: Any) -> None:
    """Generate labelled pictures."""
    from textkit.charset import EUROPEAN, Charset
    from textkit.data.mixing import DataConfig
    from textkit.data.synth.sets import write_synthetic
    from textkit.data.synth.setup import own_characters, word_maker

    config = DataConfig(**sources)
    characters = Charset(EUROPEAN).extended(own_characters(config)).characters
    maker = word_maker(config, characters, split, lines=kind not in ("words", "pairs"))
    write_synthetic(maker, kind, count, seed, output)
    click.echo(f"{count} {kind} in {output}")
