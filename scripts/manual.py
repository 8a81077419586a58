"""MkDocs hooks: take in the pages that lie outside docs/, and write the reference of options.

Links are written as the repository has its files, so that they work there too.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import griffe
from mkdocs.structure.files import File, Files

from textkit.engine.schema import blank_configs, options_of
from textkit.registry import FAMILIES, default_arguments, list_models

ROOT = Path(__file__).resolve().parent.parent
PAGES = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "changelog.md"}
PAGES |= {p: f"cards/{p.parent.name}.md" for p in ROOT.glob("textkit/pretrained/*/README.md")}
PAGES |= {path: path.name for path in (ROOT / "docs").iterdir()}
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#]+")


def on_files(files: Files, config: Any) -> Files:
    sources = {}

    def relinked(page: Path, link: str) -> str:
        target = (page.parent / link).resolve()
        if target not in PAGES:
            sources[target] = f"source/{target.relative_to(ROOT).as_posix()}.md"
        return os.path.relpath((PAGES | sources)[target], Path(PAGES[page]).parent)

    for page, name in PAGES.items():
        if name.endswith(".md"):
            text = LINK.sub(lambda link, p=page: relinked(p, link[0]), page.read_text("utf-8"))
            text += "\n".join(_options()) if name == "options.md" else ""
            if present := files.get_file_from_path(name):
                files.remove(present)
            files.append(File.generated(config, name, content=text))
    for path, name in sources.items():
        listing = f"# {path.name}\n\n````{path.suffix[1:]}\n{path.read_text('utf-8')}````\n"
        files.append(File.generated(config, name, content=listing))
    return files


def _options() -> Iterator[str]:
    package, configs = griffe.load("textkit"), blank_configs()

    def table(title: str, config: Any, is_own: bool) -> Iterator[str]:
        yield from (f"\n## {title}\n", "| Option | Default | Meaning |", "|---|---|---|")
        for key, holder, field in options_of(config):
            if key.startswith(("model.", "task.")) == is_own:
                kind = next(c for c in type(holder).__mro__ if field.name in c.__annotations__)
                module = kind.__module__.removeprefix("textkit.")
                meaning = package[f"{module}.{kind.__name__}.{field.name}"].docstring.value
                yield f"| `{key}` | {_shown(getattr(holder, field.name))} | {meaning} |"

    yield from table("Every family", configs[0], False)
    for family, config in zip(FAMILIES, configs, strict=True):
        yield from table(f"`model={family}`", config, True)
        yield from ("\n| Architecture | `model.arguments` |", "|---|---|")
        for name in list_models(family):
            arguments = asdict(default_arguments(name)).items()
            yield f"| `{name}` | {', '.join(f'{key} {_shown(v)}' for key, v in arguments)} |"


def _shown(value: Any) -> str:
    if value in (None, "", {}):
        return ""
    return f"`{list(value) if isinstance(value, tuple) else value}`"
