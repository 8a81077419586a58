"""What each of the reader's steps buys, on the validation sets.

Usage: python benchmarks/steps.py DATA
"""

import sys
import time
from functools import partial
from pathlib import Path

import textkit
from textkit.data.formats import Columns, open_labels
from textkit.evaluation import pages, photos
from textkit.pipeline.steps import Steps

PHOTOS, PAGES = ("icdar2015", "total_text"), ("sroie", "screens_english")
READERS = {
    "All": {},
    "Words in place of lines": {"steps": Steps(lines=False)},
    "No word read again alone": {"steps": Steps(alone=False)},
    "No vote of other views": {"steps": Steps(voting=False)},
    "Nothing tried upside down": {"steps": Steps(turned=False)},
    "No super-resolution": {"upscaler": None},
}


def main(data: Path) -> None:
    print("| Steps |", " | ".join(PHOTOS + PAGES), "| Seconds |")
    for name, options in READERS.items():
        reader, figures, started = textkit.Reader(threads=1, **options), [], time.process_time()
        for folder in PHOTOS:
            labels = open_labels(data / "photos" / folder / "val")
            score = photos.score_photos(partial(photos.by_reader, reader), labels, True)
            figures.append(score.figures["read_f1"])
        for folder in PAGES:
            labelled = pages.open_pages(data / "pages" / folder / "val", Columns())
            score = pages.score_pages(partial(pages.by_reader, reader), labelled)
            figures.append(score.figures["word_f1"])
        cells = " | ".join(f"{figure:.1f}" for figure in figures)
        print(f"| {name} | {cells} | {time.process_time() - started:.0f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
