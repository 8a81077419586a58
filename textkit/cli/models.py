"""`textkit models`."""

import click


@click.command("models")
def command() -> None:
    """List the registered architectures, and say which come trained."""
    from textkit.registry import FAMILIES, list_models
    from textkit.runtime.folder import shipped_names

    for family in FAMILIES:
        for name in list_models(family):
            click.echo(f"{family:<13}{name:<20}{'shipped' * (name in shipped_names())}".rstrip())
