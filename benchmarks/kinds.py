"""Each kind of text on generated pictures, in the font families that training leaves out.

Usage: python benchmarks/kinds.py FONTS PHOTOS

PHOTOS is a labelled set. Its parts with no word in them give the backgrounds, and the photos
without text.
"""

import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw

import textkit
from textkit.charset import LATIN
from textkit.data.formats import open_labels
from textkit.data.mixing import DataConfig
from textkit.data.samples import Annotation, Photo
from textkit.data.synth.fonts import FontBook
from textkit.data.synth.patterns import expand
from textkit.data.synth.scenes import Labelled, SceneMaker
from textkit.data.synth.setup import word_maker
from textkit.data.synth.texts import Texts
from textkit.data.synth.vocabulary import vocabulary
from textkit.data.synth.words import WordMaker
from textkit.detection import metrics
from textkit.images import Array
from textkit.polygons import coverage

Make = Callable[[Random], Labelled]
PICTURES = 30
TEXTS = {
    "rows of single digits and letters": "[2-9A-HJ-NP-Z]",
    "codes": r"[A-Z]\d[A-Z]-\d[A-Z]\d",
    "strings of letters": "[A-Z]{3,6}",
    "prices": r"[$€£]\d{1,3}\.\d\d",
}
# Of the families kept out of training, these are made for headlines, or imitate a hand.
DISPLAY = re.compile("Bowlby|Condiment|Days|Jersey|League|Lilita|Paytone|Rock|Shrikhand|Uncial")


def saying(maker: WordMaker, texts: Sequence[str]) -> WordMaker:
    return replace(maker, texts=Texts(LATIN, texts), max_length=99)


def kinds(maker: WordMaker) -> Iterator[tuple[str, Make]]:
    words = [word for word in vocabulary("en", 5000)[0] if len(word) > 3]
    plain = saying(maker, [*map(str.upper, words), *map(str.capitalize, words)])

    def signs(maker: WordMaker, rng: Random, angle: float = 0, curved: bool = False) -> Labelled:
        return SceneMaker(maker).signs(rng, 800, 608, 3, angle, curved, (20, 60))

    yield "level words", lambda rng: signs(plain, rng)
    yield "curved words", lambda rng: signs(plain, rng, curved=True)
    yield "words at any angle", lambda rng: signs(plain, rng, rng.uniform(-math.pi, math.pi))
    yield "sideways", lambda rng: signs(plain, rng, rng.choice((1, -1)) * math.pi / 2)
    yield "upside down", lambda rng: signs(plain, rng, math.pi)
    for name, pattern in TEXTS.items():
        own = saying(maker, [expand(pattern, Random(n)) for n in range(500)])
        yield name, lambda rng, own=own: signs(own, rng)
    lone = saying(maker, "23456789ABCDEFGHJKLMNPQRSTUVWXYZ")
    # A curved sign holds one word, and one as short as this is not bent.
    yield "a digit or letter alone on its sign", lambda rng: signs(lone, rng, curved=True)


def in_text_faces(maker: WordMaker) -> WordMaker:
    paths = [font.path for font in maker.fonts.fonts if not DISPLAY.match(font.family)]
    return replace(maker, fonts=FontBook(paths))


def line_of_print(text: str, maker: WordMaker, rng: Random) -> Image.Image:
    size = rng.randint(14, 40)
    face = rng.choice([font for font in maker.fonts.fonts if font.can_draw(text)]).sized(size)
    image = Image.new("RGB", (round(face.getlength(text)) + 2 * size, 4 * size), "white")
    ImageDraw.Draw(image).text((size, size), text, "black", face)
    return image


def exact_sums(scene: textkit.Scene, labels: Sequence[Annotation]) -> dict[str, float]:
    """As Read F1 counts, but case and punctuation must be right too."""
    return metrics.sums(
        [word.polygon for word in scene.words],
        labels,
        lambda *areas: coverage(*areas) > 0.3,
        lambda index, label: scene.words[index].text == label.text,
        by_text=True,
    )


def wordless(photos: Sequence[Photo]) -> Iterator[Array]:
    """The halves of photos that no label touches."""
    for photo in photos:
        image = photo.picture.load()
        middle = image.shape[1] // 2
        if all(word.polygon[:, 0].min() > middle + 8 for word in photo.words):
            yield image[:, :middle]
        elif all(word.polygon[:, 0].max() < middle - 8 for word in photo.words):
            yield image[:, middle:]


def main(fonts: str, path: str) -> None:
    reader, labels = textkit.Reader(), open_labels(Path(path))
    maker = word_maker(DataConfig(fonts=fonts), LATIN, "val", [labels])
    print("| Kind | Words | Read exactly, % | Precision, % |\n|---|---|---|---|")
    for name, make in kinds(maker):
        sums: Counter[str] = Counter()
        for image, words in (make(Random(f"{name} {n}")) for n in range(PICTURES)):
            sums.update(exact_sums(reader(image), words))
        precision, recall, _ = metrics.figures(sums).values()
        print(f"| {name} | {sums['labelled']} | {recall:.1f} | {precision:.1f} |", flush=True)

    rng, words = Random(0), [word for word in vocabulary("en", 5000)[0] if 2 < len(word) < 8]
    crops = {
        "two words, on one row or two": [" ".join(rng.sample(words, 2)) for _ in range(200)],
        "addresses of about 60 characters": [
            "https://www.{}.com/{}/{}/{}?{}={}&{}={}".format(*rng.sample(words, 8))
            for _ in range(200)
        ],
    }
    printer = in_text_faces(maker)
    for name, texts in crops.items():
        styles = {
            "on signs": [saying(maker, [text]).sharp(rng)[:2] for text in texts],
            "printed in text faces": [saying(printer, [text]).printed(rng) for text in texts],
        }
        for style, made in styles.items():
            right = [reader(image, crops=True).text == text for image, text in made]
            print(f"| as a crop: {name}, {style} | {len(right)} | {100 * np.mean(right):.1f} | |")

    found = Counter[str]()
    for address in crops["addresses of about 60 characters"][:100]:
        words = reader(line_of_print(f"See {address} for more", printer, rng)).text.split()
        found["exact"] += address in words
        found["whole"] += bool(get_close_matches(address, words, cutoff=0.95))
    print(f"| such an address in a line of print | 100 | {found['exact']:.1f} | |")
    print(f"of those addresses, in one piece and at least 95% right: {found['whole']}")

    clutter = (SceneMaker(maker).signs(Random(n), 800, 608, count=0)[0] for n in range(60))
    for name, images in (
        ("barcodes, fences and windows", clutter),
        ("real", wordless(labels.photos)),
    ):
        counts = [len(scene.words) for _, scene in reader.read_many(images)]
        print(f"without text, {name}: {sum(counts)} false words in {len(counts)} pictures")


if __name__ == "__main__":
    main(*sys.argv[1:])
