"""Make the data for the number-plate example in docs/fine-tuning.md.

Usage: python make_plates.py FOLDER [COUNT]

It writes train.xlsx and test.xlsx with their pictures, and car_park.png, whose plates and their
boxes are in boxes.json. One plate in three has two rows.
"""

import json
import sys
from pathlib import Path
from random import Random

from openpyxl import Workbook
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont

LETTERS = "ABCDEFGHJKLMNOPRSTUVWXYZ"


def plate(rng: Random) -> tuple[Image.Image, str]:
    letters, digits = "".join(rng.choices(LETTERS, k=3)), f"{rng.randrange(10000):04}"
    two_rows = rng.random() < 1 / 3
    width, height = (230, 150) if two_rows else (400, 90)
    image = Image.new("RGB", (width, height), rng.choice(["white", "gold"]))
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, 38, height), "navy")
    pen.text((19, height - 20), "EU", "white", ImageFont.load_default(22), "mm")
    pen.rectangle((0, 0, width - 1, height - 1), outline="black", width=4)
    rows = [(letters, 0.3), (digits, 0.74)] if two_rows else [(f"{letters} {digits}", 0.54)]
    for text, y in rows:
        place = (width + 38) / 2, y * height
        pen.text(place, text, "black", ImageFont.load_default(66), "mm", stroke_width=1)
    for x in (52, width - 14):
        pen.ellipse((x - 5, height / 2 - 5, x + 5, height / 2 + 5), "dimgray")
    return photographed(image, rng), f"{letters} {digits}"


def photographed(image: Image.Image, rng: Random) -> Image.Image:
    paint = tuple(rng.randrange(200) for _ in range(3))
    image = image.rotate(rng.uniform(-6, 6), Image.Resampling.BICUBIC, True, fillcolor=paint)
    image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 2.5)))
    image = ImageEnhance.Brightness(image).enhance(rng.uniform(0.5, 1.1))
    scale = rng.uniform(0.25, 0.5)
    return image.resize((round(image.width * scale), round(image.height * scale)))


def write_set(folder: Path, name: str, count: int) -> None:
    (folder / name).mkdir(parents=True)
    book, rng = Workbook(), Random(name)
    book.active.append(["image", "text"])
    for number in range(count):
        image, text = plate(rng)
        image.save(folder / name / f"{number}.jpg", quality=70)
        book.active.append([f"{name}/{number}.jpg", text])
    book.save(folder / f"{name}.xlsx")


def write_photo(folder: Path) -> None:
    photo, rng, found = Image.new("RGB", (960, 360), "slategray"), Random("photo"), {}
    for x in (40, 280, 520, 740):
        (image, text), y = plate(rng), rng.randint(40, 240)
        photo.paste(image, (x, y))
        found[text] = [x, y, x + image.width, y + image.height]
    photo.save(folder / "car_park.png")
    (folder / "boxes.json").write_text(json.dumps(found))


if __name__ == "__main__":
    target, size = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 300
    write_set(target, "train", size)
    write_set(target, "test", size)
    write_photo(target)
