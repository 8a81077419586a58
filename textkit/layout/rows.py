"""Join the cells of a table's or a receipt's row, and never columns of text or separate signs."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex
import shapely

from textkit.images import Array
from textkit.layout.columns import Gutter
from textkit.layout.pieces import Pieces, one_to_one, runs

_WORD_GAP = 1.5  # in heights: the widest space that needs no other evidence
_PAGE = 10  # so many parallel pieces are a page, where whatever stands abreast is a row
_AMOUNT = regex.compile(r"\p{Sc}|\d[.,]\d\d\b")


def rows(
    pieces: Pieces,
    texts: Sequence[str],
    stacks: list[list[int]],
    gutters: list[Gutter],
    layout: str,
) -> list[list[int]]:
    """Each row's pieces, from the left."""
    pairs = _abreast(pieces)
    if layout == "rows":
        return runs(len(pieces), pairs)
    left, right, middle, heights = pieces.left, pieces.right, pieces.middle, pieces.heights
    stack_of = {index: number for number, stack in enumerate(stacks) for index in stack}
    aligned = Counter((stack_of[a], stack_of[b]) for a, b in pairs.items())
    neighbours: list[set[int]] = [set() for _ in texts]
    for upper, lower in zip(*(side.tolist() for side in pieces.above(1.2)), strict=True):
        neighbours[upper].add(lower)
        neighbours[lower].add(upper)
    is_page = _is_page(pieces)

    def keep_step(first: int, second: int) -> bool:
        """Whether two stacks' lines stand abreast, as a sidebar's and its page's do not."""
        levels = middle[stacks[first]], middle[stacks[second]]
        top, bottom = max(y[0] for y in levels), min(y[-1] for y in levels)
        fewer = min(np.count_nonzero((y >= top) & (y <= bottom)) for y in levels)
        return bool(fewer < 4 or aligned[first, second] >= 0.6 * fewer)

    in_step = {pair: keep_step(*pair) for pair in aligned}

    def belong(a: int, b: int) -> bool:
        if any(right[a] < g.x < left[b] and g.top < middle[a] < g.bottom for g in gutters):
            return False
        low, high = sorted((heights[a], heights[b]))
        if left[b] - right[a] < _WORD_GAP * high and high < 2.5 * low:
            return True
        pair = stack_of[a], stack_of[b]
        if layout == "columns" or not in_step[pair] or high > (2.5 if is_page else 1.6) * low:
            return False
        is_figure = not any(map(str.isalpha, texts[b]))
        is_field = texts[a].endswith(":") or bool(_AMOUNT.search(texts[b]))
        is_table = aligned[pair] >= (2 if is_figure else 3)
        return is_page or is_table or is_field or bool(neighbours[a] & neighbours[b])

    return runs(len(pieces), {a: b for a, b in pairs.items() if belong(a, b)})


def _abreast(pieces: Pieces) -> dict[int, int]:
    """For each piece, the nearest one to its right on the same level."""
    (x, y), heights = pieces.ends.T, pieces.heights
    strips = shapely.box(x - heights, y - heights, pieces.right.max() + 1, y + heights)
    first, second = shapely.STRtree(shapely.points(pieces.starts)).query(strips)
    gap, drop = (pieces.starts[second] - pieces.ends[first]).T
    fits: Array = (np.abs(drop) < 0.26 * (heights[first] + heights[second])) & (
        pieces.left[second] > pieces.left[first]
    )
    return one_to_one(first[fits], second[fits], (gap + 3 * np.abs(drop))[fits])


def _is_page(pieces: Pieces) -> bool:
    lengths, drops = np.abs(pieces.ends - pieces.starts).T
    is_level = drops < 0.05 * lengths + 0.1 * pieces.heights
    return len(pieces) >= _PAGE and bool(lengths[is_level].sum() > 0.9 * lengths.sum())
