"""Pictures and sets for the tests, drawn with the font that Pillow carries or with DejaVu."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from textkit.charset import LATIN, Charset
from textkit.recognition.decode import Prediction

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
DEJAVU = Path("/usr/share/fonts/truetype/dejavu")
HAN_FONT = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")
CHARSET = Charset(LATIN)
SIGN_TEXT = "Fresh Bread\nOPEN 2468"
COMMAND = [sys.executable, "-m", "textkit"]
_SMALL = {"levels": 1, "backbone": "columns7", "encoder_channels": 96, "channels": 96}
_SMALL |= {"unet_depth": 2, "decoder_layers": 1, "mask_layers": 0, "attention_width": 32}
TINY = [
    "experiment=vsnet_small",
    "model.architecture=vsnet_base",  # which is saved sooner, as it is not made int8
    *(f"model.arguments.{name}={value}" for name, value in _SMALL.items()),
    "model.arguments.counting=true",
    "model.arguments.encoder_layers=0",
    "data.synthetic=0",
    "data.batch_size=4",
    "trainer.threads=1",
    "trainer.validations=1",
]


def lettering(size, placed, height=36, ink="black", background="white", mode="RGB"):
    """A picture with each text at its x, y."""
    image = Image.new(mode, size, background)
    for text, place in placed:
        ImageDraw.Draw(image).text(place, text, ink, ImageFont.load_default(height))
    return image


def sign(**style):
    rows = SIGN_TEXT.replace(" ", "  ").split("\n")
    return lettering((320, 160), zip(rows, [(30, 25), (30, 80)], strict=True), **style)


def crop(text, height=32):
    left, top, right, bottom = ImageFont.load_default(height).getbbox(text)
    margin = height // 6
    size = right - left + 2 * margin, bottom - top + 2 * margin
    return lettering(size, [(text, (margin - left, margin - top))], height)


def dejavu(face, size):
    return ImageFont.truetype(DEJAVU / f"DejaVu{face}.ttf", size)


def printed(text, face="Sans", size=28, ink="black", background="white", **style):
    """Lines of text, with a margin of one em."""
    style = {"font": dejavu(face, size), "spacing": size // 3} | style
    pen = ImageDraw.Draw(Image.new("L", (1, 1)))
    shape = {name: value for name, value in style.items() if name != "stroke_fill"}
    right, bottom = pen.textbbox((size, size), text, **shape)[2:]
    image = Image.new("RGB", (round(right) + size, round(bottom) + size), background)
    ImageDraw.Draw(image).text((size, size), text, ink, **style)
    return image


def seen(text, charset=CHARSET, **doubts):
    """Sure of each character, except that at2={"0": 0.2} gives the third one a rival."""
    probs = np.full((len(text), len(charset)), 1e-6)
    for index, char in enumerate(text):
        rivals = doubts.get(f"at{index}", {})
        probs[index, charset.encode("".join(rivals))] = list(rivals.values())
        probs[index, charset.classes[char]] = 1 - sum(rivals.values())
    return Prediction(probs, np.arange(len(text)) / max(len(text), 1), np.ones(len(text) + 1))


def word_set(folder, texts):
    folder.mkdir(parents=True, exist_ok=True)
    for index, text in enumerate(texts):
        crop(text).save(folder / f"{index}.png")
    listing = "".join(f"{index}.png\t{text}\n" for index, text in enumerate(texts))
    (folder / "gt.txt").write_text(listing, "utf-8")
    return folder


def photo_set(folder, count=4):
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for index in range(count):
        texts = [("Hotel", (20 + index, 20)), ("Garden", (40, 90 - index))]
        lettering((192, 160), texts).save(folder / f"{index}.png")
        words = []
        for text, (x, y) in texts:
            left, top, right, bottom = ImageFont.load_default(36).getbbox(text)
            left, top, right, bottom = x + left - 2, y + top - 2, x + right + 2, y + bottom + 2
            points = [[left, top], [right, top], [right, bottom], [left, bottom]]
            words.append({"transcription": text, "points": points})
        lines.append(f"{index}.png\t{json.dumps(words)}\n")
    (folder / "Label.txt").write_text("".join(lines))
    return folder


def metrics(run, name):
    """One figure of a run, by step."""
    with (Path(run) / "metrics.csv").open() as file:
        return {
            int(r["step"]): float(r["value"]) for r in csv.DictReader(file) if r["name"] == name
        }


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout
