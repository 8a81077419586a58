"""A scene's words as invisible text, each stretched over its place on the page."""

from collections.abc import Sequence

import numpy as np

from textkit import geometry
from textkit.images import Array
from textkit.outputs.pdf.font import DESCENT, EM, WIDTH, BlankFont
from textkit.outputs.pdf.objects import numbers
from textkit.results import Scene, Word
from textkit.scripts import reordered
from textkit.sources.pdf import PageLayout

_INVISIBLE = "3 Tr"
_LEVEL = 0.3  # in heights: a line that rises less than this is set level, as readers prefer
_SLIGHT = 0.09  # a slope of 5 degrees. Poppler cuts up sloping words, so these are set in steps
_SAME_SIZE = 1.6  # a line's words share a baseline and a size, unless it is this much higher
_GAP = 0.2  # in heights: the least between words, and the width of a space
_WIDTHS = [round(WIDTH * 1.12**step) for step in range(-9, 10)]  # of characters in one run


def text_layer(scene: Scene, layout: PageLayout, font: BlankFont, font_name: str) -> bytes:
    """The content stream, in reading order; empty if the page has all of the text already."""
    origin, right, _, below = layout.corners
    steps = (right - origin) / scene.width, (below - origin) / scene.height
    to_page = np.column_stack([*steps, origin])
    to_pixels = np.linalg.inv(np.vstack([to_page, [0, 0, 1]]))[:2]
    corners = geometry.transform(layout.characters.reshape(-1, 2), to_pixels).reshape(-1, 2, 2)
    centres, sizes = corners.mean(1), np.ptp(corners, axis=1).max(1, initial=0)
    shown = []
    for line in scene.lines:
        words = [
            word for word in line.words_as_seen if word.text and geometry.signed_area(word.polygon)
        ]
        if not (words := [word for word in words if not _is_typed(word, centres, sizes)]):
            continue
        boxes = _rectangles([geometry.as_ribbon(word.polygon) for word in words])
        texts, quads = (
            [reordered(word.text) for word in words],  # readers expect the order of the glyphs
            [geometry.transform(b, to_page) for b in boxes],
        )
        # PDFium sorts a line's pieces from left to right, so one that is upside down is not cut.
        if geometry.heading(boxes)[0] < -0.9:
            shown.append(_run(texts, quads, font, font_name))
            continue
        for number, (text, quad) in enumerate(zip(texts, quads, strict=True), 1):
            shown.append(_run([text], [quad], font, font_name))
            if number < len(texts):
                length, height = geometry.size(quad)
                space = geometry.section(quad, 1, 1 + _GAP * height / length)
                shown.append(_run([" "], [space], font, font_name))
    return "\n".join([f"q BT {_INVISIBLE}", *shown, "ET Q\n"]).encode() if shown else b""


def _run(texts: Sequence[str], quads: Sequence[Array], font: BlankFont, font_name: str) -> str:
    """The operators that show some words at one stretch, each from the start of its rectangle."""
    top, start = quads[0][[0, 3]].astype(float)
    forward, size = geometry.direction(quads[0]), float(np.linalg.norm(top - start))
    advance = sum(geometry.size(quad)[0] for quad in quads) / sum(map(len, texts))
    parts, pen = [], 0.0  # in thousandths of the font size
    for number, (text, quad) in enumerate(zip(texts, quads, strict=True)):
        if number:
            offset = float((quad[3] - quads[0][3]) @ forward) / advance * WIDTH
            parts += [font.encode(" ", _WIDTHS[0]), numbers(pen + _WIDTHS[0] - offset)]
            pen = offset
        room = geometry.size(quad)[0] / len(text) / advance * WIDTH
        width = max(width for width in _WIDTHS if width <= max(room + 1, _WIDTHS[0]))
        parts.append(font.encode(text, width))
        pen += width * len(text)
    # Readers go by the font size and the stretch, so the matrix only turns and moves.
    matrix = *forward, *(top - start) / size, *(start - (top - start) * DESCENT / EM)
    stretch = 100 * advance / (size * WIDTH / EM)
    return (
        f"{font_name} {numbers(size)} Tf {numbers(stretch)} Tz {numbers(*matrix)} Tm "
        f"[{' '.join(parts)}] TJ"
    )


def _is_typed(word: Word, centres: Array, sizes: Array) -> bool:
    """Whether the page's own characters lie on the word. A large watermark's do not count."""
    if not len(centres):
        return False
    axes = geometry.axes(geometry.direction(ribbon := geometry.as_ribbon(word.polygon)))
    own, paths, height = ribbon @ axes, centres @ axes, geometry.size(ribbon)[1]
    slack = 0.25 * height
    within = ((paths > own.min(0) - slack) & (paths < own.max(0) + slack)).all(1)
    return bool(3 * (within & (sizes < 4 * height)).sum() >= len(word.text))


def _rectangles(ribbons: Sequence[Array]) -> list[Array]:
    """For the words of a line. Where it is straight, they are of one height and do not touch."""
    forward, height = geometry.heading(ribbons), max(geometry.size(r)[1] for r in ribbons)
    span = ribbons[-1].mean(0) - ribbons[0].mean(0)
    if span @ forward > 6 * height:  # their places show its course better than their own slopes
        forward = span / np.linalg.norm(span)
    square = np.where(np.arange(2) == np.abs(forward).argmax(), np.sign(forward), 0)
    slope = np.linalg.norm(forward - square)
    if slope * np.ptp(np.concatenate(ribbons) @ forward) < _LEVEL * height:
        forward = square
    spans = [ribbon @ geometry.axes(forward) for ribbon in ribbons]
    (lefts, tops), (rights, bottoms) = (
        np.array([f(s, 0) for s in spans]).T for f in (np.min, np.max)
    )
    if bottoms.max() - tops.min() >= _SAME_SIZE * height:
        return [geometry.frame(ribbon, geometry.direction(ribbon)) for ribbon in ribbons]
    top, bottom = np.percentile(tops, 25), np.percentile(bottoms, 75)
    middles, half = (rights[:-1] + lefts[1:]) / 2, _GAP / 2 * (bottom - top)
    rights[:-1], lefts[1:] = (
        np.minimum(rights[:-1], middles - half),
        np.maximum(lefts[1:], middles + half),
    )
    quads = [
        geometry.rectangle(left, top, max(right, left + 1), max(bottom, top + 1))
        for left, right in zip(lefts, rights, strict=True)
    ]
    turn = geometry.axes(square if slope < _SLIGHT and square[0] >= 0 else forward).T
    return [(q - q.mean(0)) @ turn + q.mean(0) @ geometry.axes(forward).T for q in quads]
