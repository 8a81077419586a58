"""Read lines that a browser drew in a script, in font families that training leaves out.

Usage: python benchmarks/scripts.py FONTS SCRIPT MODEL

The lines are wordfreq's words, as often as text has them, with punctuation, numbers and a few Latin
words. The whole `Reader` reads each screenshot. Needs `chromium`.
"""

import argparse
import html
import os
import subprocess
import tempfile
from pathlib import Path
from random import Random

from rapidfuzz.distance import Levenshtein
from wordfreq import get_frequency_dict

import textkit
from textkit import scripts
from textkit.data.mixing import DataConfig
from textkit.data.synth.fonts import Font
from textkit.data.synth.setup import word_maker
from textkit.data.synth.vocabulary import language_words, running_word

ROWS, SIZES = 12, (18, 22, 28)


def lines(script: scripts.Script, writing: scripts.Writing, rng: Random) -> list[str]:
    words, counts = language_words(writing.language), get_frequency_dict(writing.language, "small")
    weights, found = [counts.get(word, 0) for word in words], []
    for _ in range(ROWS):
        own = rng.choices(words, weights, k=rng.randint(3, 7))
        other = rng.choice(("", "", str(rng.randrange(3000)), running_word("en", rng).title()))
        own.insert(rng.randint(1, len(own) - 1), other)
        found.append(rng.choice(writing.marks).format(script.separator.join(filter(None, own))))
    return found


def screenshot(texts: list[str], font: Font, size: int, direction: str, folder: Path) -> Path:
    files = [font.path, *font.ranges]
    faces = "".join(f"@font-face {{font-family: f{n}; src: url({p})}}" for n, p in enumerate(files))
    names = ", ".join(f"f{n}" for n in range(len(files)))
    style = f"{faces} body {{margin: 30px; font: {size}px/2.2 {names}}} p {{margin: 0}}"
    body = "".join(f"<p>{html.escape(text)}</p>" for text in texts)
    page, picture = folder / "page.html", folder / "page.png"
    page.write_text(f"<meta charset=utf-8><style>{style}</style><body dir={direction}>{body}")
    options = ["--headless", "--window-size=1000,950", f"--screenshot={picture}"]
    options += ["--disable-background-networking", *["--no-sandbox"] * (os.geteuid() == 0)]
    subprocess.run(["chromium", *options, page], check=True, capture_output=True)
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("fonts", "script", "model"):
        parser.add_argument(name)
    given = parser.parse_args()
    script, writing = scripts.load(given.script)
    config = DataConfig(fonts=str(Path(given.fonts).absolute()), script=given.script)
    held_out = {font.family: font for font in word_maker(config, "a", "val").script.fonts.fonts}
    reader, edits, length = textkit.Reader(recognizer=given.model, threads=1), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        for family, font in held_out.items():
            for size in SIZES:
                texts = lines(script, writing, Random(f"{family} {size}"))
                scene = reader(screenshot(texts, font, size, script.direction, Path(folder)))
                read, truth = (script.scored(text) for text in (scene.text, "\n".join(texts)))
                edits += (wrong := Levenshtein.distance(read, truth))
                length += len(truth)
                print(f"{family}, {size} px: {100 - 100 * wrong / len(truth):.1f}")
    print(f"{100 - 100 * edits / length:.1f}% of {length} characters, in {len(held_out)} families")


if __name__ == "__main__":
    main()
