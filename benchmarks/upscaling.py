"""What super-resolution buys the reader, and engines that it never trained against.

Usage: python benchmarks/upscaling.py DATA RAPIDOCR_PYTHON [--split val]
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tools
from PIL import Image

import textkit
from textkit import geometry
from textkit.charset import is_right
from textkit.data.formats import Columns, open_labels
from textkit.evaluation import pages
from textkit.images import Array
from textkit.sr.upscaler import doubled

SHRUNK = 0.4


def read_by(python: str, tool: str, kind: str, images: Iterable[Array]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for image in images:
            paths.append(Path(folder, f"{len(paths)}.png"))
            Image.fromarray(image).save(paths[-1], compress_level=1)
        return [words[0][0] for words in tools.run(python, tool, kind, 1, paths)["words"]]


def words(data: Path, peer: str, split: str) -> None:
    sets = sorted((data / "pairs/textzoom").glob(f"{split}*"))
    crops = [crop for path in sets for crop in open_labels(path).crops]
    low = [crop.low.load() for crop in crops]

    def right(texts: Iterable[str]) -> Array:
        return np.array([is_right(t, crop.text) for t, crop in zip(texts, crops, strict=True)])

    readers = textkit.Reader(upscaler=None, threads=1), textkit.Reader(threads=1)
    enlarged = map(doubled, low), readers[1].upscaler(low)
    outcomes = {
        "`Reader`": [right(reader(i, crops=True).text for i in low) for reader in readers],
        "RapidOCR": [right(read_by(peer, "rapidocr", "crops", images)) for images in enlarged],
    }
    for name, (before, after) in outcomes.items():
        print(
            f"{name} on {len(crops)} TextZoom words: {before.mean():.1%} to {after.mean():.1%}; "
            f"{(before & ~after).sum() / before.sum():.1%} of the right ones become wrong",
            flush=True,
        )


def receipts(data: Path, peer: str, split: str) -> None:
    labelled = pages.open_pages(data / "pages/sroie" / split, Columns())
    whole = [page.picture.load() for page in labelled.pages]
    small = [geometry.resize(i, *(round(SHRUNK * side) for side in i.shape[1::-1])) for i in whole]
    bicubic = list(map(doubled, small))
    enlarged = {
        "bicubic": bicubic,
        "PMDC": list(map(textkit.Reader(threads=1).upscale, small)),
        # What a faultless upscaler would give.
        "the scans at that size": [
            geometry.resize(image, *other.shape[1::-1])
            for image, other in zip(whole, bicubic, strict=True)
        ],
    }
    for tool, python in {"tesseract": sys.executable, "openvino": peer}.items():
        for name, images in enlarged.items():
            texts = read_by(python, tool, "pages", images)
            score = pages.score_pages(lambda _, own=texts: own, labelled).figures["word_f1"]
            print(f"{tool} on {len(small)} shrunk receipts, {name}: {score:.1f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rapidocr", help="the python of RapidOCR's environment")
    parser.add_argument("--split", default="test")
    given = parser.parse_args()
    for measure in (words, receipts):
        measure(given.data, given.rapidocr, given.split)
