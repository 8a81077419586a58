"""Word accuracy, exact match and edit distance."""

import unicodedata
from collections.abc import Iterable, Mapping

from rapidfuzz.distance import Levenshtein

from textkit.charset import is_right, scored


def sums(readings: Iterable[str], truths: Iterable[str]) -> dict[str, float]:
    total = dict.fromkeys(("count", "accuracy", "exact", "edit_distance"), 0.0)
    for read, truth in zip(readings, truths, strict=True):
        total["count"] += 1
        total["accuracy"] += is_right(read, truth)
        total["exact"] += read == unicodedata.normalize("NFC", truth)
        total["edit_distance"] += Levenshtein.normalized_distance(*scored(read, truth))
    return total


def figures(total: Mapping[str, float]) -> dict[str, float]:
    """Percentages. Only `exact` minds case and punctuation."""
    names = ("accuracy", "exact", "edit_distance")
    return {name: 100 * total[name] / max(total["count"], 1) for name in names}
