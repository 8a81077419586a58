"""`textkit export`."""

from pathlib import Path

import click

from textkit.cli import options


@click.command("export")
@click.argument("model")
@click.argument("file", type=options.FILE)
def command(model: str, file: Path) -> None:
    """Write MODEL as an ONNX FILE, with its config in the metadata.

    MODEL is a shipped name or a folder; any other registered architecture is exported untrained.
    """
    from textkit.engine.schema import task_of
    from textkit.registry import family_of, list_models
    from textkit.runtime import weights
    from textkit.runtime.export import to_onnx
    from textkit.runtime.folder import GRAPH, locate, replace_file, shipped_names
    from textkit.runtime.spec import ModelSpec, family_in

    if model in shipped_names() or Path(model).is_dir() or model not in list_models():
        folder = locate(model)
        spec = task_of(family_in(folder)).spec_type.read(folder)
        if file.resolve() == (folder / GRAPH).resolve():
            weights.save_graphs(folder, spec)  # with those of its parts
            return
        graph = weights.graph_of(folder, spec)
    else:
        spec = ModelSpec(family=family_of(model), architecture=model)
        graph = to_onnx(weights.build(spec), spec)
        click.echo(f"textkit: no weights ship for {model}, so it is untrained", err=True)
    file.parent.mkdir(parents=True, exist_ok=True)
    replace_file(file, graph)
