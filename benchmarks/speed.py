"""Time textkit, RapidOCR on two engines and Tesseract in turn, with the same files and threads.

Usage: python benchmarks/speed.py DATA RAPIDOCR_PYTHON [--most N]

Run nothing else meanwhile. Linux only, as memory is read from /proc.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import tools
from PIL import Image, ImageDraw, ImageFont

import textkit
from textkit.data.formats import Columns, open_labels
from textkit.data.samples import Annotation, Photo, Picture
from textkit.data.synth.vocabulary import vocabulary
from textkit.detection.metrics import figures
from textkit.engine.experiments import CONFIGS
from textkit.evaluation import pages
from textkit.evaluation.photos import reading_sums
from textkit.geometry import rectangle
from textkit.images import image_files

Scorer = Callable[[list[tools.Words]], float]


def word_sheet(count: int, file: Path) -> Photo:
    """Rows of ten words, on a sheet that is as long as they need."""
    sheet, words, rng = Image.new("RGB", (1280, 32 + count // 10 * 32), "white"), [], Random(0)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    choices = [word for word in vocabulary("en", 3000)[0] if 2 < len(word) < 10]
    for row in range(count // 10):
        x, y = 20.0, 16 + 32 * row
        for text in rng.choices(choices, k=10):
            pen.text((x, y), text, "black", font)
            words.append(Annotation(rectangle(*pen.textbbox((x, y), text, font)), text))
            x += font.getlength(text) + 8
    sheet.save(file)
    return Photo(Picture(file), tuple(words), "")


def read_f1(found: list[tools.Words], photos: Sequence[Photo]) -> float:
    sums: Counter[str] = Counter()
    for words, photo in zip(found, photos, strict=True):
        outlined = [Annotation(np.array(points, np.float32), text) for text, points in words]
        sums.update(reading_sums(outlined, photo.words)["read_f1"])
    return figures(sums)["hmean"]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def word_f1(found: list[tools.Words], labelled: pages.PageSet) -> float:
    sums: Counter[str] = Counter()
    for ((text, _),), page in zip(found, labelled.pages, strict=True):
        sums.update(pages.sums(text, page.labels, labelled.is_cased))
    return pages.figures(sums)["word_f1"]


def take_turns(
    pythons: dict[str, str], kind: str, threads: int, paths: Sequence[Path], size: int
) -> dict[str, list[dict[str, Any]]]:
    """Each tool reads ``size`` pictures and then waits, so that all meet the same machine."""
    with ExitStack() as stack:
        turns = {
            tool: stack.enter_context(tools.launched(python, tool, kind, threads))
            for tool, python in pythons.items()
        }
        for turn in turns.values():  # models that load on first use are part of start-up
            turn(paths[: size // threads])
        runs: dict[str, list[dict[str, Any]]] = {tool: [] for tool in turns}
        for few in batched(paths, size, strict=False):
            for tool, turn in turns.items():
                runs[tool].append(turn(few))
    return runs


def compare(
    pythons: dict[str, str],
    name: str,
    kind: str,
    paths: Sequence[Path],
    score: Scorer | None,
    share: int = 2,
) -> None:
    """Each cell is the seconds for a picture, the accuracy, and the peak megabytes.

    A turn has ``share`` pictures for each thread.
    """
    for threads in (1, 2):
        runs = take_turns(pythons, kind, threads, paths, share * threads)
        seconds = {tool: sum(run["seconds"] for run in runs[tool]) for tool in runs}
        cells = [
            f"{seconds[tool] / len(paths):.3f} s, "
            + (f"{score([words for run in done for words in run['words']]):.1f}, " if score else "")
            + f"{done[-1]['megabytes']:.0f} MB"
            for tool, done in runs.items()
        ]
        ratio = min(seconds["rapidocr"], seconds["openvino"]) / seconds["textkit"]
        row(f"{len(paths)} {name}", threads, f"{ratio:.1f}×", *cells)


def spread(items: Sequence[Any], count: int) -> list[Any]:
    return list(items[:: max(1, len(items) // count)][:count])


def wall(*command: object) -> float:
    """The median of three whole processes."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def first_run(photo: Path) -> float:
    """From a new copy of the package, with an empty home and without the bytecode pip makes."""
    with tempfile.TemporaryDirectory() as folder:
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(textkit.__file__).parent, Path(folder, "textkit"), ignore=ignored)
        shutil.copytree(CONFIGS, Path(folder, "textkit/configs"), dirs_exist_ok=True)
        command = [sys.executable, "-m", "textkit", "read", photo.absolute()]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, cwd=folder, env={"HOME": folder})
        return time.perf_counter() - started


def start_up(pythons: dict[str, str], photo: Path) -> None:
    command = Path(sys.executable).with_name("textkit")
    rapid = [tools.run(pythons["rapidocr"], "rapidocr", "photos", 2, [photo]) for _ in range(3)]
    row("Whole process", "Seconds")
    row("---", "---")
    row("`textkit read one.jpg`", f"{wall(command, 'read', photo):.2f}")
    row("The same, the first time after install", f"{first_run(photo):.2f}")
    row("RapidOCR on that photo", f"{statistics.median(run['process'] for run in rapid):.2f}")
    row("Tesseract on that photo", f"{wall('tesseract', photo, '-', '--psm', '11'):.2f}")
    row("`textkit --help`", f"{wall(command, '--help'):.3f}")
    for module in ("textkit", "torch"):
        row(f"`import {module}`", f"{wall(sys.executable, '-c', f'import {module}'):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rapidocr", help="the python of RapidOCR's environment")
    parser.add_argument("--most", type=int, default=100, help="pages of a set; 5 x as many photos")
    given = parser.parse_args()
    pythons = {"textkit": sys.executable, "openvino": given.rapidocr, "rapidocr": given.rapidocr}
    pythons["tesseract"] = sys.executable
    print(Path("/proc/cpuinfo").read_text().partition("model name\t: ")[2].splitlines()[0], "\n")
    peers = "RapidOCR on OpenVINO", "RapidOCR on ONNX Runtime", "Tesseract"
    row("Input", "Threads", "Speed over the faster RapidOCR", "textkit", *peers)
    row(*["---"] * 7)
    photos = spread(open_labels(given.data / "photos/icdar2015/test").photos, 5 * given.most)
    paths = [photo.picture.place for photo in photos]
    compare(pythons, "ICDAR 2015 photos", "photos", paths, partial(read_f1, photos=photos), 10)
    compare(pythons, "large photos", "photos", image_files(given.data / "photos/large"), None)
    for name, folder in {"screenshots": "screens_english", "book pages": "books"}.items():
        labelled = pages.open_pages(given.data / "pages" / folder / "test", Columns())
        labelled = replace(labelled, pages=spread(labelled.pages, given.most))
        paths = [page.picture.place for page in labelled.pages]
        compare(pythons, name, "pages", paths, partial(word_f1, labelled=labelled))
    print()
    start_up(pythons, photos[0].picture.place)


if __name__ == "__main__":
    main()
