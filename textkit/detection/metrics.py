"""ICDAR 2015's matching of found outlines with labelled ones."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from textkit import polygons
from textkit.data.samples import Annotation
from textkit.detection.proposals import Window
from textkit.images import Array


def sums(
    found: Sequence[Array],
    labels: Sequence[Annotation],
    fits: Callable[[Array, Array, Array], Array] = lambda *areas: polygons.iou(*areas) > 0.5,
    agrees: Callable[[int, Annotation], bool] = lambda index, label: True,
    by_text: bool = False,
) -> dict[str, float]:
    """Count one photo's words: labelled, found, and matched one to one, in order.

    A found outline with over half its area in one "###" region is not counted at all.
    `by_text` lets only those that agree be matched, which loose boxes need.
    """
    words = [label for label in labels if not label.ignored]
    shapes = polygons.shapes(found)
    unreadable = polygons.shapes([label.polygon for label in labels if label.ignored])
    index, _, shared, area, _ = polygons.overlaps(shapes, unreadable)
    excused = set(index[shared > 0.5 * area].tolist())
    wanted, given, *areas = polygons.overlaps(polygons.shapes([w.polygon for w in words]), shapes)
    taken, matched, right = set(excused), set(), 0
    for word, outline in np.stack([wanted, given], 1)[fits(*areas)].tolist():
        free = word not in matched and outline not in taken
        if free and (not by_text or agrees(outline, words[word])):
            matched.add(word)
            taken.add(outline)
            right += agrees(outline, words[word])
    return {"count": 1, "labelled": len(words), "found": len(found) - len(excused), "right": right}


def figures(total: Mapping[str, float]) -> dict[str, float]:
    """Percentages, from counts summed over a set."""
    return {
        "precision": 100 * total["right"] / max(total["found"], 1),
        "recall": 100 * total["right"] / max(total["labelled"], 1),
        "hmean": 200 * total["right"] / max(total["found"] + total["labelled"], 1),
    }


def proposal_sums(
    windows: Sequence[Window], pixels: Array, labels: Sequence[Annotation]
) -> dict[str, float]:
    searched = np.zeros(pixels.shape[:2], bool)
    for window in windows:
        searched[window] = True
    corners = [
        word.polygon.clip(0, np.array(searched.shape[::-1]) - 1).astype(int)
        for word in labels
        if not word.ignored
    ]
    covered = sum(searched[points[:, 1], points[:, 0]].all() for points in corners)
    share = float(searched.mean())
    return {"count": 1, "searched": share, "words": len(corners), "covered": int(covered)}


def proposal_figures(total: Mapping[str, float]) -> dict[str, float]:
    """In `proposals`, one point of the words is worth ten of the pixels."""
    covered = 100 * total["covered"] / max(total["words"], 1)
    searched = 100 * total["searched"] / max(total["count"], 1)
    return {"covered": covered, "searched": searched, "proposals": covered - searched / 10}
