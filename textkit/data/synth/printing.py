"""A row of print as a screen or a scan shows it, cut out as a detector would."""

from dataclasses import replace
from random import Random

import numpy as np

from textkit import geometry
from textkit.data.synth import media, sentences
from textkit.data.synth.rows import Row, Typography, set_row
from textkit.data.synth.typeset import stamp
from textkit.images import Array


def cut_out(row: Row, typography: Typography, is_scan: bool, rng: Random) -> tuple[Array, str]:
    row = _decorated(row, typography, is_scan, rng)
    box = row.box()
    if rng.random() < 0.5:  # other words of a longer line would reach further
        box[:2, 1] = min(box[0, 1], row.baseline - 0.76 * row.size)
        box[2:, 1] = max(box[2, 1], row.baseline + 0.21 * row.size)
    if rng.random() < 0.35:
        _add_neighbours(row, rng)
    slack = rng.choice((0.15, 0.15, 0.35))
    top, bottom = (rng.uniform(-0.03, slack) for _ in range(2))
    left, right = (rng.uniform(0, rng.choice((0.3, 0.8))) for _ in range(2))
    box = geometry.padded(box, left, top, right, bottom)
    if is_scan or rng.random() < 0.3:
        box[1:3, 1] += rng.gauss(0, 0.07 * row.size)
    if is_scan:
        image = media.on_paper(row.mask, row.size, rng, typography.phrase is sentences.novel)
    else:
        image = media.on_screen(row.mask, rng)
    return geometry.straighten(image, box), row.text


def _decorated(row: Row, typography: Typography, is_scan: bool, rng: Random) -> Row:
    """Underlining, striking out, a table's rules, or a leader. None of them is read."""
    kind, thickness = rng.random(), max(1, round(row.size * rng.uniform(0.04, 0.08)))
    if kind < 0.06 and len(row.words) > 1 and typography.font.can_draw("".join(row.words)):
        gaps = [rng.choice((0, rng.uniform(0.5, 2.5))) for _ in row.words[1:]]
        row = set_row([(word, typography.font) for word in row.words], typography, gaps)
        for end, start in zip(row.boxes[:-1, 2], row.boxes[1:, 0], strict=True):
            if start - end > row.size and kind < 0.03:
                row.mask[:, (x := round((end + start) / 2)) : x + thickness] = 200
    elif kind < 0.095 and typography.font.can_draw(dots := rng.choice("..._") * rng.randint(5, 12)):
        if typography.font.can_draw("".join(row.words)):
            at = rng.choice((0, len(row.words), rng.randint(0, len(row.words))))
            if dots[0] == "." and at in (0, len(row.words)):  # a crop may hold only its end
                dots = dots[: rng.choice((1, 2, 12))]
            words = [(word, typography.font) for word in (*row.words[:at], dots, *row.words[at:])]
            row = replace(set_row(words, typography), words=row.words)
    elif kind < 0.18:
        add_rule(row, (-0.36, -0.25) if kind < 0.12 else (0.06, 0.3), thickness, rng)
    if is_scan and typography.phrase is not sentences.novel and rng.random() < 0.15:
        add_rule(row, (-0.02, 0.2), thickness, rng)  # what is filled in on a form stands on one
    return row


def add_rule(row: Row, depths: tuple[float, float], thickness: int, rng: Random) -> None:
    """A rule along some words, between so many ems below the baseline."""
    if depths[1] > 0 and "_" in row.text:  # it would hide them, and so teach to invent them
        return
    first, last = sorted(rng.choices(range(len(row.boxes)), k=2))
    left, right = round(row.boxes[first, 0]), round(row.boxes[last, 2])
    left, right = (0, row.mask.shape[1]) if rng.random() < 0.4 else (left, right)
    y = round(row.baseline + rng.uniform(*depths) * row.size)
    row.mask[y : y + thickness, max(left, 0) : right] = rng.randint(170, 255)


def _add_neighbours(row: Row, rng: Random) -> None:
    """The lines above and below, of which a crop shows slivers."""
    pitch = round(row.size * rng.uniform(1.08, 1.35))
    other = np.roll(row.mask, rng.randrange(row.mask.shape[1]), 1)
    stamp(row.mask, other, 0, -pitch)
    stamp(row.mask, other[:, ::-1], 0, pitch)
