"""Receipts, screens, forms, books and plates, read by textkit and by its peers, at one thread.

Usage: python benchmarks/pages.py DATA RAPIDOCR_PYTHON [--tools NAME...] [--sets NAME...]

Tesseract needs its `Latin` script model, `rus`, `ell` and `chi_sim`.
"""

import argparse
import os
import sys
from pathlib import Path

import tools

from textkit.data.formats import Columns
from textkit.evaluation import pages

# Each set, and the languages that Tesseract is told.
SETS = {
    "screens_english/test": "eng",
    "screens_latin/test": "Latin",
    "screens_cyrillic_greek/test": "rus+ell+eng",
    "screens_chinese/test": "chi_sim+eng",
    "sroie/test": "eng",
    "funsd/test": "eng",
    "books/test": "eng",
    "cars/val": "eng",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rapidocr", help="the python of RapidOCR's environment")
    parser.add_argument("--tools", nargs="+", default=["textkit", "rapidocr", "tesseract"])
    parser.add_argument("--sets", nargs="+", default=list(SETS), choices=list(SETS))
    given = parser.parse_args()
    print(
        "| Set | Tool | Word F1 | Character accuracy | Whole labels | Whole codes | Seconds each |"
    )
    for name in given.sets:
        labelled = pages.open_pages(given.data / "pages" / name, Columns())
        paths = [page.picture.place for page in labelled.pages]
        os.environ["TESSERACT_LANGUAGES"] = SETS[name]
        for tool in given.tools:
            python = given.rapidocr if tool == "rapidocr" else sys.executable
            with tools.launched(python, tool, "pages", 1) as turn:
                turn(paths[:2])  # so that the seconds leave out loading the models
                run = turn(paths)
            texts = [text for ((text, _),) in run["words"]]
            figures = pages.score_pages(lambda _, texts=texts: texts, labelled).figures.values()
            cells = [name, tool, *(f"{figure:.1f}" for figure in figures)]
            print("|", " | ".join(cells), f"| {run['seconds'] / len(texts):.2f} |", flush=True)


if __name__ == "__main__":
    main()
