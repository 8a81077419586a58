"""TextZoom read by RapidOCR, which the upscaler never trained against, and by the reader's rule.

Usage: python benchmarks/upscaling.py RAPIDOCR_PYTHON PAIRS...
"""

import sys
import tempfile
from pathlib import Path

import tools
from PIL import Image

import textkit
from textkit.charset import is_right
from textkit.data.formats import open_labels
from textkit.sr.upscaler import doubled


def main(python: str, *sets: str) -> None:
    crops = [crop for path in sets for crop in open_labels(Path(path)).crops]
    low = [crop.low.load() for crop in crops]
    for name, images in (("bicubic", map(doubled, low)), ("PMDC", textkit.Upscaler.load()(low))):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{index}.png") for index in range(len(crops))]
            for image, path in zip(images, paths, strict=True):
                Image.fromarray(image).save(path)
            read = tools.run(python, "rapidocr", "crops", 1, paths)["words"]
        right = sum(is_right(words[0][0], c.text) for words, c in zip(read, crops, strict=True))
        print(f"{name}: {100 * right / len(crops):.2f}% of {len(crops)} words")
    readers = {"without": textkit.Reader(upscaler=None), "with": textkit.Reader()}
    for path in sets:
        pairs = open_labels(Path(path)).crops
        for name, reader in readers.items():
            right = sum(is_right(reader(c.low.load(), crops=True).text, c.text) for c in pairs)
            print(f"{path}, {name} the rule: {100 * right / len(pairs):.2f}%")


if __name__ == "__main__":
    main(*sys.argv[1:])
