"""A set's figures and worst mistakes, and several sets' as a table."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from textkit.images import Array

_WORST = 100


@dataclass(frozen=True, order=True)
class Mistake:
    gravity: float
    caption: str
    picture: Callable[[], Array] = field(compare=False)


@dataclass
class Score:
    name: str
    count: int = 0
    figures: dict[str, float] = field(default_factory=dict)
    mistakes: list[Mistake] = field(default_factory=list)

    def note(self, mistake: Mistake) -> None:
        """Keep a mistake if it is among the worst."""
        full = len(self.mistakes) >= _WORST
        (heapq.heappushpop if full else heapq.heappush)(self.mistakes, mistake)

    def to_dict(self) -> dict[str, Any]:
        return {"set": self.name, "count": self.count, **self.figures}


def weighted_mean(scores: Sequence[Score]) -> Score:
    count = sum(score.count for score in scores)
    figures = {
        name: sum(score.figures[name] * score.count for score in scores) / max(count, 1)
        for name in scores[0].figures
    }
    return Score("weighted mean", count, figures)


def cells(scores: Sequence[Score]) -> list[list[str]]:
    """The header, a row for each set, and their mean where there are several."""
    shown = [*scores, weighted_mean(scores)] if len(scores) > 1 else scores
    rows = [[s.name, str(s.count), *(f"{v:.2f}" for v in s.figures.values())] for s in shown]
    return [["set", "count", *scores[0].figures], *rows]


def table(scores: Sequence[Score]) -> str:
    rows = cells(scores)
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)])
        for row in rows
    )
