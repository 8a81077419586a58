"""Synthetic pages and screens: paragraphs, columns, tables, receipts and grids of numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.data.samples import UNREADABLE, Annotation
from textkit.data.synth import media, sentences
from textkit.data.synth.fonts import FontBook
from textkit.data.synth.rows import Row, Typography, random_row, set_row
from textkit.data.synth.typeset import stamp
from textkit.images import Array

SLACK = (0.06, 0.06, 0.06, 0.06)  # people draw boxes a little outside the letters
_CELL_GAP = 1.3  # words that are more ems apart are not on one line


def page(
    fonts: FontBook,
    new_typography: Callable[[float, Random], Typography],
    width: int,
    height: int,
    rng: Random,
) -> tuple[Array, list[Annotation]]:
    """A part of a page, and its lines with their words. Lines may run off its edges."""
    size = 10 * 3.6 ** (rng.random() ** 1.3)
    sheet = _Sheet(fonts, rng, np.zeros((height, width), np.uint8))
    y = rng.uniform(-0.5, 3) * size
    while y < height:
        scale = rng.choice((1, 1, 1, rng.uniform(0.85, 1.7)))
        typography = new_typography(max(size * scale, 10), rng)
        shares = (1, 0, 0) if typography.texts.words else (10, 6, 3)
        block = rng.choices((sheet.columns, sheet.table, sheet.ornament), shares)[0]
        y = block(typography, y) + size * rng.choice((0, 0.5, 1, rng.uniform(0, 4)))
    mask, lines = sheet.mask, sheet.lines
    turn = rng.choice((0, 0, rng.gauss(0, 1.5))) + rng.choices((0, 90, 180, 270), (22, 1, 1, 1))[0]
    if turn:
        view = cv2.getRotationMatrix2D((width / 2 - 0.5, height / 2 - 0.5), turn, 1)
        mask = cv2.warpAffine(mask, view, (width, height))
        lines = [
            line.moved(cv2.getRotationMatrix2D((width / 2, height / 2), turn, 1)) for line in lines
        ]
    image = media.on_paper(mask, size, rng) if rng.random() < 0.4 else media.on_screen(mask, rng)
    return image, lines


@dataclass
class _Sheet:
    """Each kind of block is drawn from `y` down, and gives the y where it ends."""

    fonts: FontBook
    rng: Random
    mask: Array
    lines: list[Annotation] = field(default_factory=list)

    def columns(self, typography: Typography, y: float) -> float:
        rng, size, width = self.rng, typography.size, self.mask.shape[1]
        pitch, count = size * rng.uniform(1.08, rng.choice((1.4, 1.9))), rng.randint(1, 7)
        spans = [(rng.uniform(-4, 5) * size, width * rng.uniform(0.7, 1.3))]
        if rng.random() < 0.3:
            middle, gutter = width * rng.uniform(0.3, 0.7), size * rng.uniform(0.8, 2)
            spans = [(spans[0][0], middle - gutter), (middle + gutter, spans[0][1])]
        bullet = sentences.list_marker(typography.texts, rng) if rng.random() < 0.15 else ""
        for left, right in spans:
            for baseline in np.arange(1, count + 1) * pitch + y:
                if baseline - size > len(self.mask):
                    break
                room = (right - left) * (rng.random() if rng.random() < 0.25 else 1)
                row = random_row(typography, self.fonts, max(1, round(2 * room / size)), rng)
                if bullet and typography.font.can_draw(bullet + "".join(row.words)):
                    words = [(word, typography.font) for word in (bullet, *row.words)]
                    row = set_row(words, typography, [rng.uniform(0, 0.5)])
                self._put(_cut_to(row, room), left, baseline)
        return y + count * pitch + 0.4 * size

    def table(self, typography: Typography, y: float) -> float:
        """Cells with or without rules, or with leaders between them."""
        rng, size, width = self.rng, typography.size, self.mask.shape[1]
        is_grid, style = rng.random() < 0.35, rng.random()
        digits = rng.choice((1, 1, 2, 2, 2, 3))
        step = size * (0.6 * digits + rng.uniform(1.5, 3.5))
        edges = [rng.uniform(-2, 3) * size]
        while edges[-1] < width:
            edges.append(edges[-1] + (step if is_grid else size * rng.uniform(4, 14)))
        pitch = size * rng.uniform(1.5 if style < 0.35 else 1.1, 2.3)
        count, sides = rng.randint(2, 8), [rng.choice((0, 0.5, 1)) for _ in edges]
        typography = replace(
            typography, phrase=sentences.receipt, spacing=min(typography.spacing, 1.2)
        )
        for top in np.arange(count) * pitch + y:
            baseline, end = top + pitch / 2 + 0.3 * size, None
            for (left, right), side in zip(pairwise(edges), sides, strict=False):
                if top > len(self.mask) or (not is_grid and rng.random() < 0.15):
                    continue
                room = right - left - 1.5 * size
                if is_grid:
                    number = f"{rng.randrange(10**digits):0{digits}}"
                    row = set_row([(number, typography.font)], typography)
                else:
                    row = _cut_to(random_row(typography, self.fonts, rng.randint(1, 14), rng), room)
                length = np.ptp(row.box()[:, 0]) if row.words else math.inf
                if length <= room or is_grid:
                    x = left + 0.75 * size + side * (room - length)
                    if end and style > 0.7 and not is_grid:
                        self._leader(typography, ".", end + 0.3 * size, x - 0.3 * size, baseline)
                    self._put(row, x, baseline)
                    end = x + length
        bottom, shade = y + count * pitch, rng.randint(70, 255)
        for top in np.arange(count + 1) * pitch + y if style < 0.35 else ():
            cv2.line(self.mask, (round(edges[0]), round(top)), (width, round(top)), shade)
        for x in edges if style < 0.25 else ():
            cv2.line(self.mask, (round(x), round(y)), (round(x), round(bottom)), shade)
        return bottom + 0.3 * size

    def ornament(self, typography: Typography, y: float) -> float:
        """A rule, a frame or a row of icons, which are not text."""
        rng, size, width = self.rng, typography.size, self.mask.shape[1]
        left, right = sorted(round(width * rng.uniform(-0.3, 1.3)) for _ in range(2))
        if (kind := rng.random()) < 0.4:
            self._leader(typography, rng.choice("--_.=*"), left, right, y + size)
        elif kind < 0.8:
            depth = rng.choice((0, 0, round(size * rng.uniform(0.3, 1))))
            corners = (left, round(y + 0.4 * size)), (right, round(y + 0.4 * size) + depth)
            cv2.rectangle(self.mask, *corners, rng.randint(60, 255), rng.choice((1, 1, 2, -1)))
        else:
            for x in range(left, right, round(size * rng.uniform(2, 6))):
                points = [
                    (x + size * rng.random(), y + size * rng.uniform(0.2, 1.3)) for _ in range(5)
                ]
                cv2.fillPoly(
                    self.mask, [cv2.convexHull(np.array(points, np.int32))], 220, cv2.LINE_AA
                )
        return y + 1.5 * size

    def _leader(
        self, typography: Typography, mark: str, left: float, right: float, baseline: float
    ) -> None:
        if right - left > 2 * typography.size and typography.font.can_draw(mark):
            row = set_row(
                [(mark * round(5 * (right - left) / typography.size), typography.font)], typography
            )
            part = row.mask[:, round(row.boxes[0, 0]) :][:, : round(right - left)]
            stamp(self.mask, part, round(left), round(baseline - row.baseline))

    def _put(self, row: Row, left: float, baseline: float) -> None:
        if not row.words:
            return
        x, y = round(left - row.boxes[0, 0]), round(baseline - row.baseline)
        stamp(self.mask, row.mask, x, y)
        if self.rng.random() < 0.07:  # underlined, or struck out
            level = round(baseline + row.size * self.rng.choice((0.12, 0.2, 0.25, -0.3)))
            cv2.line(self.mask, (round(left), level), (x + round(row.boxes[-1, 2]), level), 220)

        def outline(start: int, stop: int) -> Array:
            return geometry.padded(
                row.box(slice(start, stop)) + np.array([x, y], np.float32), *SLACK
            )

        gaps = np.flatnonzero(row.boxes[1:, 0] - row.boxes[:-1, 2] > _CELL_GAP * row.size) + 1
        for start, stop in pairwise([0, *gaps.tolist(), len(row.words)]):
            words = tuple(
                Annotation(outline(n, n + 1), text if any(map(str.isalnum, text)) else UNREADABLE)
                for n, text in enumerate(row.words[start:stop], start)
            )
            self.lines.append(
                Annotation(outline(start, stop), " ".join(row.words[start:stop]), words)
            )


def _cut_to(row: Row, room: float) -> Row:
    """The words of a row that fit in so many pixels."""
    count = int((row.boxes[:, 2] - row.boxes[0, 0] <= room).sum())
    end = math.ceil(row.boxes[count - 1, 2]) if count else 0
    return Row(row.mask[:, :end], row.size, row.words[:count], row.boxes[:count])
