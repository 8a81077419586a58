"""Put words into lines, lines into blocks, and all of them into reading order."""

from collections.abc import Iterable, Sequence

import numpy as np
import shapely

from textkit import geometry, polygons
from textkit.images import Array
from textkit.results import Line, Word

Block = list[list[int]]  # lines of words, by index

_WORD_GAP = 1.5  # the widest space within a line, in word heights
_LINE_GAP = 1.2  # the widest gap between the lines of a block


def into_lines(words: Sequence[Word]) -> tuple[Line, ...]:
    """Each block, such as a sign or a column, is read to its end before the next."""
    if not words:
        return ()
    ribbons = [word.polygon for word in words]
    shapes = polygons.shapes(ribbons)
    heights, first, second = _close_pairs(ribbons, shapes)
    lines = _chains(ribbons, heights, first, second)
    gaps = shapely.distance(shapes[first], shapes[second])
    close = gaps < _LINE_GAP * np.minimum(heights[first], heights[second])
    blocks = _with_islands(_blocks(lines, first[close], second[close]), ribbons)
    ordered = []
    for block in (blocks[index] for index in _in_order(list(map(_words_of, blocks)), ribbons)):
        ordered += [block[index] for index in _in_order(block, ribbons)]
    return tuple(Line(tuple(words[index] for index in line)) for line in ordered)


def lines_of(ribbons: list[Array]) -> list[list[int]]:
    """Each line's outlines, by index, from its first to its last."""
    return _chains(ribbons, *_close_pairs(ribbons, polygons.shapes(ribbons)))


def _close_pairs(ribbons: list[Array], shapes: Array) -> tuple[Array, Array, Array]:
    """Each word's height, and both indexes of every pair that is close, each way round."""
    heights = np.array([max(geometry.size(ribbon)[1], 1) for ribbon in ribbons])
    pairs = shapely.STRtree(shapes).query(shapes, "dwithin", _WORD_GAP * heights)
    first, second = pairs[:, pairs[0] != pairs[1]]
    return heights, np.concatenate([first, second]), np.concatenate([second, first])


def _chains(ribbons: list[Array], heights: Array, first: Array, second: Array) -> list[list[int]]:
    """Link each word to the nearest one that begins where it ends, and heads the same way."""
    middles = [np.mean(geometry.edges(ribbon), axis=0) for ribbon in ribbons]
    starts, ends = (np.array([middle[end] for middle in middles]) for end in (0, -1))
    entering = np.array([middle[1] - middle[0] for middle in middles])[second]
    leaving = np.array([middle[-1] - middle[-2] for middle in middles])[first]
    # Weighted by length, as a long word shows the line's slope better than a short one.
    heading = _unit(entering + leaving)
    step = starts[second] - ends[first]
    along = (step * heading).sum(1)
    across = np.abs(step[:, 0] * heading[:, 1] - step[:, 1] * heading[:, 0])
    low, high = (
        np.minimum(heights[first], heights[second]),
        np.maximum(heights[first], heights[second]),
    )
    onward = ((starts[second] + ends[second] - starts[first] - ends[first]) * heading).sum(1) > 0
    fits = (along > -0.8 * high) & (across < 0.25 * (low + high)) & (high < 2.5 * low) & onward
    fits &= (_unit(entering) * _unit(leaving)).sum(1) > 0.75
    following: dict[int, int] = {}
    preceded: set[int] = set()
    for pair in np.flatnonzero(fits)[np.argsort((along + across)[fits], kind="stable")]:
        if first[pair] not in following and second[pair] not in preceded:
            following[int(first[pair])] = int(second[pair])
            preceded.add(int(second[pair]))
    lines, seen = [], set()
    # Words round a circle have no first one, so any that are left over start lines too.
    for index in sorted(range(len(ribbons)), key=preceded.__contains__):
        line = []
        while index not in seen:
            seen.add(index)
            line.append(index)
            index = following.get(index, index)
        lines += [line] if line else []
    return lines


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _blocks(lines: list[list[int]], first: Array, second: Array) -> list[Block]:
    line_of = {word: index for index, line in enumerate(lines) for word in line}
    pairs = zip(first.tolist(), second.tolist(), strict=True)
    return _merged([[line] for line in lines], ((line_of[a], line_of[b]) for a, b in pairs))


def _merged(blocks: list[Block], links: Iterable[tuple[int, int]]) -> list[Block]:
    parent = list(range(len(blocks)))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    for a, b in links:
        parent[root(a)] = root(b)
    merged: dict[int, Block] = {}
    for index, block in enumerate(blocks):
        merged.setdefault(root(index), []).extend(block)
    return list(merged.values())


def _with_islands(blocks: list[Block], ribbons: list[Array]) -> list[Block]:
    """A lone line in a block's frame is a part of it, which short lines or lost words cut off."""
    corners = [np.concatenate([ribbons[index] for index in _words_of(block)]) for block in blocks]
    frames = shapely.oriented_envelope([shapely.multipoints(points) for points in corners])
    islands, hosts = shapely.STRtree(frames).query(shapely.centroid(frames), "within")
    pairs = zip(islands.tolist(), hosts.tolist(), strict=True)
    return _merged(blocks, ((a, b) for a, b in pairs if len(blocks[a]) == 1 < len(blocks[b])))


def _words_of(block: Block) -> list[int]:
    return [index for line in block for index in line]


def _in_order(groups: list[list[int]], ribbons: list[Array]) -> list[int]:
    """Order groups of words as they are seen when most of the words are level."""
    members = [ribbons[index] for group in groups for index in group]
    x, y = _unit(np.sum([geometry.direction(r) * geometry.size(r)[0] for r in members], axis=0))
    boxes = []
    for group in groups:
        points = np.concatenate([ribbons[index] for index in group]) @ np.array([[x, -y], [y, x]])
        inset = 0.25 * min(geometry.size(ribbons[group[0]]))  # boxes of adjacent lines overlap
        boxes.append([points.min(0) + inset, points.max(0) - inset])
    return _cut(np.array(boxes), np.arange(len(groups)))


def _cut(boxes: Array, indexes: Array) -> list[int]:
    """Split (n, 2, 2) boxes at the gaps that cross them all: into rows, or else into columns."""
    for axis in (1, 0):
        ranked = indexes[np.argsort(boxes[indexes, 0, axis], kind="stable")]
        reached = np.maximum.accumulate(boxes[ranked, 1, axis])
        gaps = np.flatnonzero(boxes[ranked[1:], 0, axis] > reached[:-1]) + 1
        if gaps.size:
            return [index for part in np.split(ranked, gaps) for index in _cut(boxes, part)]
    return _by_rows(boxes, indexes)


def _by_rows(boxes: Array, indexes: Array) -> list[int]:
    """From the top, for boxes that no gap divides. Those that stand abreast go from the left."""
    middles, rows = boxes.mean(1), list[list[int]]()
    for index in sorted(indexes.tolist(), key=lambda index: middles[index, 1]):
        if rows and _are_abreast(boxes[rows[-1][0]], boxes[index]):
            rows[-1].append(index)
        else:
            rows.append([index])
    return [index for row in rows for index in sorted(row, key=lambda index: middles[index, 0])]


def _are_abreast(first: Array, second: Array) -> bool:
    across, down = np.minimum(first[1], second[1]) - np.maximum(first[0], second[0])
    return bool(across < 0 and down > 0.5 * min(np.ptp(first[:, 1]), np.ptp(second[:, 1])))
