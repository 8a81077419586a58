"""`textkit models`."""

import click


@click.command("models")
def command() -> None:
    """List the registered architectures, and say which come trained."""
    from textkit.registry import FAMILIES, list_models
    from textkit.runtime.folder import shipped_names

    for family in FAMILIES:
        for name in list_models(family):
            trained = ", ".join(own for own in shipped_names() if own.startswith(name))
            label = "shipped" if trained == name else trained and f"shipped: {trained}"
            click.echo(f"{family:<13}{name:<20}{label}".rstrip())
