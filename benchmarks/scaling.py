"""textkit alone: its time by stage, and how time and memory go with the work and the threads.

Usage: python benchmarks/scaling.py DATA
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import cv2
from speed import word_sheet

import textkit
from textkit.images import image_files


def seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class TimedRunner:
    def __init__(self, runner: Any, name: str, totals: Counter[str]) -> None:
        self.runner, self.name, self.totals = runner, name, totals
        self.batch_pixels = runner.batch_pixels

    def __call__(self, **inputs: Any) -> Any:
        started = time.perf_counter()
        outputs = self.runner(**inputs)
        self.totals[self.name] += time.perf_counter() - started
        return outputs


def by_stage(paths: list[Path]) -> None:
    reader, totals = textkit.Reader(threads=1), Counter[str]()
    list(reader.read_many(paths[:20]))  # so that models and word lists are loaded
    for name in ("detector", "recognizer", "upscaler"):
        stage = getattr(reader, name)
        stage.runner = TimedRunner(stage.runner, f"{name}'s network", totals)
    parts = reader.detector.parts
    reader.detector.parts = tuple(TimedRunner(part, "proposal network", totals) for part in parts)
    whole = seconds(lambda: list(reader.read_many(paths)))
    totals["decoding the file"] = seconds(lambda: [len(textkit.load_image(p)) for p in paths])
    totals["all else"] = whole - totals.total()
    for name, total in totals.items():
        print(f"{name}: {1000 * total / len(paths):.1f} ms a photo")


def tenfold(few: Callable[[], Any], many: Callable[[], Any]) -> float:
    """The long job stands between equal times of the short one, so that drift cancels."""
    few()
    short = long = 0.0
    for _ in range(2):
        short += sum(seconds(few) for _ in range(5))
        long += seconds(many)
        short += sum(seconds(few) for _ in range(5))
    return 10 * long / short


def growth(paths: list[Path]) -> None:
    reader = textkit.Reader(threads=1)
    with tempfile.TemporaryDirectory() as folder:
        sheets = [word_sheet(n, Path(folder, f"{n}.png")).picture.place for n in (500, 5000)]
        ratio = tenfold(*(partial(reader, sheet) for sheet in sheets))
    print(f"ten times the words: {ratio:.1f} times the time")
    ratio = tenfold(*(lambda n=n: list(reader.read_many(paths[:10] * n)) for n in (1, 10)))
    print(f"ten times the photos: {ratio:.1f} times the time")


def threads(name: str, paths: list[Path]) -> None:
    one, two = (textkit.Reader(threads=count) for count in (1, 2))
    one(paths[0]), two(paths[0])
    times = [(seconds(partial(one, path)), seconds(partial(two, path))) for path in paths]
    slow, fast = map(sum, zip(*times, strict=True))
    print(f"{name}, one at a time: {slow / fast:.2f}x as fast on two threads")


def memory(paths: list[Path]) -> None:
    rng, pictures = Random(0), [textkit.load_image(path) for path in paths[:20]]
    parts = (
        rng.choice(pictures)[: rng.randint(100, 720), : rng.randint(100, 1280)] for _ in range(2000)
    )
    for count, _ in enumerate(textkit.Reader(threads=2).read_many(parts), 1):
        if count in (200, 1000, 2000):
            resident = Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0]
            print(f"after {count} photos of mixed sizes: {int(resident) / 1024:.0f} MB")


if __name__ == "__main__":
    cv2.setNumThreads(0)
    photos = image_files(Path(sys.argv[1], "photos/icdar2015/test/images"))[::5]
    for measure in (memory, by_stage, growth):
        measure(photos)
    threads("large photos", image_files(Path(sys.argv[1], "photos/large")))
    threads("book pages", image_files(Path(sys.argv[1], "pages/books/test"))[:4])
