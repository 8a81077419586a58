"""`textkit train`."""

import os
import shlex
import subprocess
from pathlib import Path

import click

from textkit.engine.experiments import experiments


@click.command("train", epilog="Experiments: " + ", ".join(experiments()))
@click.argument("overrides", nargs=-1)
@click.option("--multirun", "-m", is_flag=True, help="Sweep over values, as in optim.lr=1e-3,2e-3.")
@click.option("--cfg", is_flag=True, help="Print every option with its value, and stop.")
@click.option(
    "--config-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with your own experiment/NAME.yaml files.",
)
def command(overrides: tuple[str, ...], multirun: bool, cfg: bool, config_dir: Path | None) -> None:
    """Train or fine-tune a model. OVERRIDES are Hydra's key=value pairs.

    \b
    textkit train experiment=finetune_recognition data.train=plates.csv name=plates
    textkit train experiment=vsnet_small data.train=my_words/ trainer.minutes=30
    textkit train resume=runs/plates
    """
    from textkit.engine.config import compose, sweep, to_yaml

    runs = sweep(list(overrides)) if multirun else [list(overrides)]
    for config in [compose(run, config_dir) for run in runs]:
        if cfg:
            click.echo(to_yaml(config))
            continue
        from textkit.engine.records import BEST, shown
        from textkit.engine.run import train

        outcome = train(config)
        if outcome.stop_signal:
            words = [f"resume={outcome.folder}"]
            resume = (subprocess.list2cmdline if os.name == "nt" else shlex.join)(words)
            click.echo(f"stopped and saved; to go on: textkit train {resume}", err=True)
            raise SystemExit(128 + outcome.stop_signal)
        if outcome.is_writer:
            click.echo(f"before: {shown(outcome.before, outcome.count)}")
            click.echo(f"after:  {shown(outcome.best, outcome.count)}")
            click.echo("Those samples also chose the model, so others may read worse.", err=True)
            click.echo(outcome.folder / BEST)
