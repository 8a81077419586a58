"""A self-contained page with an evaluation's figures and worst mistakes."""

from collections.abc import Sequence

from PIL import Image

from textkit.evaluation.scores import Score, cells
from textkit.outputs import html

_STYLE = """body { margin: 1rem; font-family: sans-serif }
td, th { padding: .2rem .6rem; text-align: right }
td:first-child, th:first-child { text-align: left }
figure { display: inline-block; margin: .4rem; vertical-align: top; font-size: .85rem }
img { min-height: 48px; max-width: 100% }"""
_PHOTOS_SHOWN = 20


def report(task: str, scores: Sequence[Score]) -> str:
    header, *rows = cells(scores)
    parts = [html.head(f"textkit eval {task}", _STYLE), f"<h1>{html.text(task)}</h1>\n<table>\n"]
    for tag, row in [("th", header), *(("td", row) for row in rows)]:
        parts.append(f"<tr>{''.join(f'<{tag}>{html.text(cell)}</{tag}>' for cell in row)}</tr>\n")
    parts.append("</table>\n")
    of_photos = task in ("detection", "e2e")
    for score in scores:
        parts.append(f"<h2>Worst mistakes in {html.text(score.name)}</h2>\n")
        parts.append("<p>Labels are red, and what was found is green.</p>\n" if of_photos else "")
        for mistake in sorted(score.mistakes, reverse=True)[: _PHOTOS_SHOWN if of_photos else None]:
            source = html.data_url(Image.fromarray(mistake.picture()), 700)
            caption = f"<figcaption>{html.text(mistake.caption)}</figcaption>"
            parts.append(f'<figure><img alt="" src="{source}">{caption}</figure>\n')
    return "".join([*parts, html.TAIL])
