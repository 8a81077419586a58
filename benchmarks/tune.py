"""Choose the settings that are not trained, on validation sets. Never give it a test set.

Usage: python benchmarks/tune.py detector|calibration|reader DATA [--detector FOLDER] ...

Each prints what it tried, and then the `model.decoding` options to save the model with.
"""

import argparse
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from calibration import judged

import textkit
from textkit import geometry
from textkit.charset import is_right
from textkit.data.formats import open_labels
from textkit.data.samples import Photo
from textkit.detection import metrics
from textkit.evaluation.photos import reading_sums
from textkit.pipeline.candidate import MIN_CONFIDENCE
from textkit.pipeline.sharpening import sharpened
from textkit.recognition.calibration import UNCALIBRATED, fitted
from textkit.results import Word
from textkit.sr.spec import Rule

Sets = list[Sequence[Photo]]
PAGES = ("sroie", "screens_english")


class Remembering:
    """A runner that runs each input once, however many settings are tried on it."""

    def __init__(self, runner: Any) -> None:
        self.runner, self.batch_pixels, self.seen = runner, runner.batch_pixels, {}

    def __call__(self, **inputs: Any) -> Any:
        key = inputs["images"].shape, zlib.crc32(inputs["images"])
        if key not in self.seen:
            self.seen[key] = self.runner(**inputs)
        # Copies, as a recogniser changes its logits in place.
        return {name: value.copy() for name, value in self.seen[key].items()}


def search(
    start: Any,
    choices: dict[str, Sequence[float]],
    score: Callable[[Any], list[float]],
    floors: Sequence[float] = (0,),
) -> None:
    """Change one setting at a time, and keep what raises the mean of the sets' figures.

    Settings that leave no set under its floor come before all others.
    """

    def merit(figures: list[float]) -> tuple[bool, float]:
        return bool((np.array(figures) >= floors).all()), float(np.mean(figures))

    best, top = start, score(start)
    print("as it is:", np.round(top, 2))
    for name, values in choices.items():
        for value in [v for v in values if v != getattr(best, name)]:
            figures = score(tried := replace(best, **{name: value}))
            print(f"{name}={value}:", np.round(figures, 2), flush=True)
            if merit(figures) > merit(top):
                best, top = tried, figures
    print(*(f"model.decoding.{name}={getattr(best, name)}" for name in choices))


def detector(given: argparse.Namespace, sets: Sets) -> None:
    stage = textkit.Detector.load(given.detector, threads=1)
    stage.runner = Remembering(stage.runner)
    pictures = {photo: photo.picture.load() for photos in sets for photo in photos}

    def hmean(photos: Sequence[Photo]) -> float:
        sums: Counter[str] = Counter()
        for photo in photos:
            sums.update(metrics.sums([r.polygon for r in stage(pictures[photo])], photo.words))
        return metrics.figures(sums)["hmean"]

    def score(thresholds: Any) -> list[float]:
        stage.thresholds = thresholds
        return list(map(hmean, sets))

    choices = {
        "score": (0.9, 0.92, 0.945, 0.96, 0.97),
        "inside": (0.45, 0.55),
        "min_cells": (2, 5, 8),
    }
    search(stage.thresholds, choices | {"end": (0.4, 0.6)}, score)


def calibration(given: argparse.Namespace, sets: Sets) -> None:
    """Fit the confidence of words, on photos and on pages."""
    reader = textkit.Reader(given.detector, given.recognizer, None, threads=1)
    reader.recognizer.decoder = replace(reader.recognizer.decoder, calibration=UNCALIBRATED)
    paged = [open_labels(given.data / "pages" / name / "val").photos for name in PAGES]
    pairs, weights = [], []
    for photos in sets + paged:  # each counts the same, however many words it has
        scenes = ((reader(photo.picture.load(), min_confidence=0.02), photo) for photo in photos)
        own = [
            pair for s, photo in scenes for pair in judged(s.words, photo.words, photos in paged)
        ]
        pairs, weights = pairs + own, weights + [1000 / len(own)] * len(own)
    line = fitted(np.array(pairs, float), UNCALIBRATED, np.array(weights))
    print(f"'model.decoding.calibration={line}'")


def reader(given: argparse.Namespace, sets: Sets) -> None:
    """By Read F1: the detector's lower score, the least confidence, and when to sharpen."""
    plain = textkit.Reader(given.detector, given.recognizer, None, threads=1)
    upscaler, recognizer = textkit.Upscaler.load(given.upscaler, threads=1), plain.recognizer
    plain.detector.runner = Remembering(plain.detector.runner)
    seen = {photo: plain.read_lines(photo.picture.load()) for photos in sets for photo in photos}
    upscaler.runner, recognizer.runner = (
        Remembering(upscaler.runner),
        Remembering(recognizer.runner),
    )
    small = [(c.low.load(), c.text) for c in open_labels(given.data / "pairs/textzoom/val").crops]
    crops = [plain.read_lines(i, [geometry.rectangle(0, 0, *i.shape[1::-1])]) for i, _ in small]

    def read_f1(photos: Sequence[Photo], rule: Rule, least: float = MIN_CONFIDENCE) -> float:
        sums: Counter[str] = Counter()
        for photo in photos:
            lines = sharpened(seen[photo], upscaler, rule)
            found = [word for line in lines for word in line.words]
            words = [Word(s.reading.text, s.reading.confidence, s.polygon) for s in found]
            kept = [word for word in words if word.confidence >= least]
            sums.update(reading_sums(kept, photo.words)["read_f1"])
        return metrics.figures(sums)["hmean"]

    def with_candidate(candidate: float) -> list[float]:
        plain.detector.thresholds = replace(plain.detector.thresholds, candidate=candidate)
        totals = [Counter[str]() for _ in sets]
        for total, photos in zip(totals, sets, strict=True):
            for photo in photos:
                total.update(
                    reading_sums(plain(photo.picture.load()).words, photo.words)["read_f1"]
                )
        return [metrics.figures(total)["hmean"] for total in totals]

    def score(rule: Rule) -> list[float]:
        read = (sharpened(crop, upscaler, rule)[0].words[0].reading.text for crop in crops)
        right = [is_right(text, truth) for text, (_, truth) in zip(read, small, strict=True)]
        return [*(read_f1(photos, rule) for photos in sets), 100 * float(np.mean(right))]

    never = Rule(max_height=0)
    for candidate in (0.75, 0.8, 0.85, 0.9):
        print(f"model.decoding.candidate={candidate}:", np.round(with_candidate(candidate), 2))
    for least in (0.1, 0.2, 0.3, 0.4, 0.5, 0.6):
        print(f"min_confidence={least}:", np.round([read_f1(p, never, least) for p in sets], 2))
    print("without super-resolution:", np.round(floors := score(never), 2))
    # Height comes first: a wide margin would stay above the floors by never keeping a reading.
    choices = {"max_height": (16, 20, 24, 32), "margin": (0.1, 0.2, 0.3, 0.45, 0.55)}
    search(
        upscaler.spec.decoding,
        choices | {"least": (0.02, 0.05, 0.15), "most": (0.5, 0.7)},
        score,
        floors,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    steps = {step.__name__: step for step in (detector, calibration, reader)}
    parser.add_argument("step", choices=steps)
    parser.add_argument("data", type=Path)
    for kind in (textkit.Detector, textkit.Recognizer, textkit.Upscaler):
        parser.add_argument(f"--{kind.__name__.lower()}", default=kind.shipped)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    folders = (arguments.data / "photos" / name / "val" for name in ("icdar2015", "total_text"))
    steps[arguments.step](arguments, [open_labels(folder).photos for folder in folders])
