"""Put pieces of lines into rows, rows into blocks, and blocks into reading order."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
import shapely

from textkit import geometry
from textkit.images import Array
from textkit.layout import columns
from textkit.layout.order import reading_order
from textkit.layout.pieces import Pieces
from textkit.layout.rows import rows

Layout = Literal["auto", "rows", "columns"]
LAYOUTS: tuple[str, ...] = get_args(Layout)
Block = list[list[int]]  # rows of pieces, by index

_LINE_GAP, _ROW_GAP = 1.2, 2.2  # in heights: the widest gaps in a paragraph, and in a table
_PARALLEL = 0.82  # the cosine within which pieces run the same way


def arrange(ribbons: Sequence[Array], texts: Sequence[str], layout: str = "auto") -> list[Block]:
    """`texts` tell running text from the cells of a table."""
    if len(ribbons) < 2:
        return [[[0]]] * len(ribbons)
    directions = np.array([geometry.direction(ribbon) for ribbon in ribbons])
    # A short piece shows its slope poorly.
    weights = np.array(
        [length**2 / max(height, 1) for length, height in map(geometry.size, ribbons)]
    )
    forward = _usual(directions, weights + 1e-6)
    is_usual = directions @ forward > _PARALLEL
    usual, others = (np.flatnonzero(chosen).tolist() for chosen in (is_usual, ~is_usual))
    level, gutters = _blocks(
        [ribbons[i] for i in usual], [texts[i] for i in usual], forward, layout
    )
    turned = arrange([ribbons[i] for i in others], [texts[i] for i in others], layout)
    blocks = [
        [[indexes[piece] for piece in row] for row in block]
        for indexes, part in ((usual, level), (others, turned))
        for block in part
    ]
    boxes = []
    for block in blocks:
        points = np.concatenate([ribbons[i] for row in block for i in row]) @ geometry.axes(forward)
        inset = 0.3 * min(geometry.size(ribbons[block[0][0]]))  # boxes of adjacent lines overlap
        boxes.append([points.min(0) + inset, points.max(0) - inset])
    return [blocks[i] for i in reading_order(np.array(boxes), gutters, layout == "columns")]


def _usual(directions: Array, weights: Array) -> Array:
    """The direction that most of the text has."""
    angles = np.arctan2(*directions.T[::-1])
    most = np.bincount(np.rint(angles / (np.pi / 4)).astype(int) % 8, weights).argmax() * np.pi / 4
    turns = (angles - most + np.pi) % (2 * np.pi) - np.pi
    order = np.flatnonzero(np.abs(turns) < np.pi / 4)
    order = order[turns[order].argsort()]
    median = order[np.searchsorted(weights[order].cumsum(), weights[order].sum() / 2)]
    close = np.abs(turns - turns[median]) < 0.03
    angle = most + np.average(turns[close], weights=weights[close])
    return np.array([np.cos(angle), np.sin(angle)])


def _blocks(
    ribbons: list[Array], texts: list[str], forward: Array, layout: str
) -> tuple[list[Block], list[columns.Gutter]]:
    if not ribbons:
        return [], []
    pieces = Pieces.of(ribbons, forward)
    stacks = pieces.stacks(*pieces.above(_ROW_GAP))
    gutters = [] if layout == "rows" else columns.gutters(pieces, texts, stacks)
    found = rows(pieces, texts, stacks, gutters, layout)
    lines = Pieces.of([geometry.joined([ribbons[i] for i in row]) for row in found], forward)
    if layout == "rows":
        order = lines.middle.argsort(kind="stable")
        is_apart = np.diff(lines.middle[order]) > (1 + _LINE_GAP) * lines.heights[order[1:]]
        groups = [part.tolist() for part in np.split(order, np.flatnonzero(is_apart) + 1)]
    else:
        gaps = np.array([_ROW_GAP if len(row) > 1 else _LINE_GAP for row in found])
        groups = _with_islands(lines.stacks(*lines.above(gaps)), lines)
    return [[found[index] for index in group] for group in groups], gutters


def _with_islands(stacks: list[list[int]], lines: Pieces) -> list[list[int]]:
    """A lone line within a block's frame is a part of it, which a short neighbour cuts off."""
    frames = shapely.envelope(
        [shapely.multipolygons(shapely.envelope(lines.shapes[s])) for s in stacks]
    )
    islands, hosts = shapely.STRtree(frames).query(shapely.centroid(frames), "within").tolist()
    pairs = zip(islands, hosts, strict=True)
    host_of = {a: b for a, b in pairs if len(stacks[a]) == 1 < len(stacks[b])}
    for island, host in host_of.items():
        (line,), stack = stacks[island], stacks[host]
        # On its own level, what stands to its left comes before it.
        slack = np.where(lines.left[stack] < lines.left[line], 0.5, -0.5) * lines.heights[line]
        stack.insert(int((lines.middle[stack] < lines.middle[line] + slack).sum()), line)
    return [stack for index, stack in enumerate(stacks) if index not in host_of]
