"""How well confidence tells the chance that a word is right, and how often a pattern is invented.

Usage: python benchmarks/calibration.py SET...

Each set has photos that are labelled by the word, or pages that are labelled by the line.
"""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import textkit
from textkit import polygons
from textkit.charset import is_right
from textkit.data.formats import open_labels
from textkit.data.samples import Annotation
from textkit.evaluation.pages import tokens
from textkit.results import Word

Judged = list[tuple[float, int, bool]]
PATTERNS = (r"\d{4}", r"[A-Z]{2}\d{2,}", r"\d+")


def judged(words: Sequence[Word], labels: Sequence[Annotation], by_line: bool) -> Judged:
    """Each word's confidence and length, and whether it is right. `###` excuses a word.

    In a photo that is as Read F1 counts. On a page, it must be a token of its line, case aside.
    """
    shapes = (polygons.shapes([item.polygon for item in items]) for items in (words, labels))
    right, excused = set(), set()
    for word, label, shared, area, other in zip(*polygons.overlaps(*shapes), strict=True):
        text, truth = words[word].text, labels[label].text
        if labels[label].ignored and shared > 0.5 * area:
            excused.add(word)
        elif shared > 0.3 * min(area, other) and (
            set(tokens(text, False)) <= set(tokens(truth, False))
            if by_line
            else is_right(text, truth)
        ):
            right.add(word)
    return [
        (w.confidence, len(w.text), n in right) for n, w in enumerate(words) if n not in excused
    ]


def calibration_error(pairs: Judged) -> float:
    """The mean gap between confidence and accuracy over ten equal bins, weighted by their sizes."""
    confidence, _, right = np.array(pairs, float).T
    bins = np.minimum(10 * confidence, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(pairs))


def main(path: str) -> None:
    labels, reader = open_labels(Path(path)), textkit.Reader()
    scenes = reader.read_many(photo.picture.load() for photo in labels.photos)
    pairs = [
        pair
        for (_, scene), photo in zip(scenes, labels.photos, strict=True)
        for pair in judged(scene.words, photo.words, labels.has_lines)
    ]
    near = [right for confidence, _, right in pairs if 0.85 <= confidence < 0.95]
    print(f"{path}: calibration error: {calibration_error(pairs):.3f} over {len(pairs)} words")
    print(f"right among the {len(near)} words given 0.85 to 0.95: {np.mean(near):.1%}")
    crops = [(word.load(), word.text) for word in labels.readable_words()]
    for pattern in () if labels.has_lines else PATTERNS:
        lacking = [image for image, text in crops if not re.search(pattern, text)]
        found = sum(bool(reading.text) for reading in reader.recognizer(lacking, pattern=pattern))
        print(f"{pattern} is found in {found} of the {len(lacking)} labelled words that lack it")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        main(argument)
