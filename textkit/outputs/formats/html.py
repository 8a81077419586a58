"""One self-contained page: each photo, with its words on it as text that can be selected."""

import math

import numpy as np
from PIL import Image

from textkit import geometry
from textkit.images import Array
from textkit.outputs import html
from textkit.outputs.html import data_url, text
from textkit.outputs.result import Result
from textkit.outputs.writer import Writer
from textkit.registry import register
from textkit.results import Block, Word

_STYLE = """body { margin: 1rem; font-family: sans-serif }
figure { margin: 0 0 2rem }
figcaption { user-select: none }
svg { max-width: 100%; height: auto }
svg image { pointer-events: none; user-select: none }
polygon { fill: none; stroke: #00e16e; stroke-width: 1.5; vector-effect: non-scaling-stroke }
polygon.unread { stroke: #ff5a28 }
text { fill: transparent; white-space: pre; cursor: text }
text::selection { fill: #fff; background: #06cc }"""


@register("output", "html")
class Html(Writer):
    suffix = ".html"
    head, tail = html.head("textkit", _STYLE), html.TAIL

    def text(self, result: Result) -> str:
        return _figure(result)


def _figure(result: Result) -> str:
    if not (scene := result.scene):
        return f"<figure><figcaption>{text(result.error or '')}</figcaption></figure>\n"
    size = f'width="{scene.width}" height="{scene.height}"'
    outlines = "".join(_polygon(word.polygon) for word in scene.words)
    outlines += "".join(_polygon(place.polygon, ' class="unread"') for place in scene.unread)
    words = "".join(map(_block, scene.blocks))
    photo = data_url(Image.fromarray(scene.image()))
    caption = result.source + (f", page {scene.page}" if scene.page else "")
    return (
        f"<figure><figcaption>{text(caption)}</figcaption>\n"
        f'<svg {size} viewBox="0 0 {scene.width} {scene.height}">'
        f'<image {size} preserveAspectRatio="none" href="{photo}"/>'
        f"{outlines}\n{words}</svg></figure>\n"
    )


def _polygon(points: Array, attributes: str = "") -> str:
    return f'<polygon{attributes} points="{" ".join(map(str, points.ravel()))}"/>'


def _block(block: Block) -> str:
    lines = (f'<g class="line">{"".join(map(_word, line.words))}</g>' for line in block.lines)
    return f'<g class="block">{"".join(lines)}</g>\n'


def _word(word: Word) -> str:
    ribbon = geometry.as_ribbon(word.polygon)
    top, bottom = geometry.edges(ribbon)
    start, end = (0.2 * top + 0.8 * bottom)[[0, -1]]
    angle = math.degrees(math.atan2(*(end - start)[::-1]))
    return (
        f'<text transform="translate({start[0]:.1f} {start[1]:.1f}) rotate({angle:.1f})" '
        f'font-size="{0.9 * geometry.size(ribbon)[1]:.1f}" lengthAdjust="spacingAndGlyphs" '
        f'textLength="{np.linalg.norm(end - start):.1f}">{text(word.text)}</text>\n'
    )
