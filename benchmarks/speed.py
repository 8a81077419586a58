"""Time textkit, RapidOCR and Tesseract in turn, on the same files with the same threads.

Usage: python benchmarks/speed.py DATA RAPIDOCR_PYTHON [--every N]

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
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import tools
from PIL import Image, ImageDraw, ImageFont

import textkit
from textkit.data.formats import open_labels
from textkit.data.samples import Annotation, Photo, Picture
from textkit.data.synth.vocabulary import vocabulary
from textkit.detection.metrics import figures
from textkit.evaluation.photos import reading_sums
from textkit.geometry import rectangle


def large_photo(photos: Sequence[Photo], file: Path) -> Photo:
    """Twelve photos side by side, on 4000 x 3000 pixels."""
    sheet, words = Image.new("RGB", (4000, 3000), "gray"), []
    for index, photo in enumerate(photos[:12]):
        corner = 40 + index % 3 * 1320, 15 + index // 3 * 750
        sheet.paste(Image.fromarray(photo.picture.load()), corner)
        words += [Annotation(word.polygon + corner, word.text) for word in photo.words]
    sheet.save(file, quality=92)
    return Photo(Picture(file), tuple(words), "")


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


def compare(pythons: dict[str, str], name: str, photos: Sequence[Photo], threads: int) -> None:
    """A single picture is read three times, each on its own, and the times are averaged."""
    photos = list(photos) * (3 if len(photos) == 1 else 1)
    paths = [photo.picture.place for photo in photos]
    runs = {
        tool: tools.run(python, tool, "photos", threads, paths) for tool, python in pythons.items()
    }
    for tool, run in runs.items():
        row(
            *(name, threads, tool, f"{run['seconds'] / len(photos):.3f}"),
            f"{runs['rapidocr']['seconds'] / run['seconds']:.2f}×",
            f"{read_f1(run['words'], photos):.1f}",
            f"{run['megabytes']:.0f}",
        )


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
    parser.add_argument("--every", type=int, default=1, help="take every N-th photo")
    given = parser.parse_args()
    pythons = {"textkit": sys.executable, "rapidocr": given.rapidocr, "tesseract": sys.executable}
    photos = open_labels(given.data / "photos/icdar2015/test").photos
    print(Path("/proc/cpuinfo").read_text().partition("model name\t: ")[2].splitlines()[0], "\n")
    row("Input", "Threads", "Tool", "Seconds each", "Speed over RapidOCR", "Read F1", "Peak MB")
    row(*["---"] * 7)
    some = photos[:: given.every]
    for threads in (1, 2):
        compare(pythons, f"{len(some)} ICDAR 2015 photos", some, threads)
    with tempfile.TemporaryDirectory() as folder:
        compare(pythons, "12 megapixels", [large_photo(photos, Path(folder, "large.jpg"))], 1)
        compare(pythons, "500 words", [word_sheet(500, Path(folder, "words.png"))], 1)
    crops = [crop.picture.place for crop in open_labels(given.data / "words/svt/test").crops]
    print()
    for tool, python in pythons.items():
        seconds = tools.run(python, tool, "crops", 1, crops)["seconds"]
        print(f"{tool}: {len(crops) / seconds:.0f} SVT crops a second, one thread")
    print()
    start_up(pythons, photos[0].picture.place)


if __name__ == "__main__":
    main()
