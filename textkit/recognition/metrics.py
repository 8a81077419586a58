"""Word accuracy, exact match and edit distance."""

from collections.abc import Iterable, Mapping

from rapidfuzz.distance import Levenshtein

from textkit.charset import is_right, scored
from textkit.scripts import Script


def sums(readings: Iterable[str], truths: Iterable[str], script: Script) -> dict[str, float]:
    total = dict.fromkeys(("count", "accuracy", "exact", "edit_distance", "edits", "length"), 0.0)
    for read, truth in zip(map(script.scored, readings), map(script.scored, truths), strict=True):
        total["count"] += 1
        total["accuracy"] += is_right(read, truth)
        total["exact"] += read == truth
        total["edit_distance"] += Levenshtein.normalized_distance(*scored(read, truth))
        total["edits"] += Levenshtein.distance(read, truth)
        total["length"] += len(truth)
    return total


def figures(total: Mapping[str, float]) -> dict[str, float]:
    """Percentages. `exact` and `characters` mind case and punctuation."""
    names = ("accuracy", "exact", "edit_distance")
    shares = {name: 100 * total[name] / max(total["count"], 1) for name in names}
    return shares | {"characters": 100 * max(1 - total["edits"] / max(total["length"], 1), 0)}
