"""Pictures for people: words drawn on their photo, heat maps, and contact sheets."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from textkit import geometry
from textkit.images import Array

# Pillow's own face has ASCII only, so a wider one that the system is likely to have comes first.
_FACES = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf", "NotoSans-Regular.ttf")
_INK = (0, 225, 110)


@cache
def caption_face(size: int) -> ImageFont.FreeTypeFont:
    """The face that comes with the package. It has Chinese, as few servers' own do."""
    return ImageFont.truetype(Path(__file__).with_name("fonts") / "captions.woff", size)


@cache
def _face(size: int, is_square: bool = False) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if is_square:
        return caption_face(size)
    for name in _FACES:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)


def _has_square(text: str) -> bool:
    return any(unicodedata.east_asian_width(char) in "WF" for char in text)


def draw_words(
    image: Array, words: Iterable[tuple[Array, str]], colour: tuple[int, int, int] = _INK
) -> Image.Image:
    """A copy of the picture with each outline, and its text above its first corner."""
    picture = Image.fromarray(image).copy()
    pen = ImageDraw.Draw(picture, "RGBA")
    unit = max(1, round(max(picture.size) / 700))
    for polygon, text in words:
        points = [(x, y) for x, y in polygon.tolist()]
        pen.line([*points, points[0]], colour, unit, joint="curve")
        if text:
            size = np.clip(0.6 * min(geometry.size(geometry.as_ribbon(polygon))), 11, 12 * unit)
            face = _face(int(size), _has_square(text))
            x = max(0, min(points[0][0], picture.width - face.getlength(text)))
            place = x, max(points[0][1] - unit, size + 2)
            pen.rectangle(pen.textbbox(place, text, face, "ld"), (0, 0, 0, 170))
            pen.text(place, text, "white", face, "ld")
    return picture


def heat_map(image: Array, heat: Array) -> Array:
    """A map of values in 0..1, of any size, laid over a picture."""
    levels = cv2.resize(heat.astype(np.float32), image.shape[1::-1]).clip(0, 1)
    colours = cv2.applyColorMap((255 * levels).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return cv2.addWeighted(image, 0.45, np.ascontiguousarray(colours[..., ::-1]), 0.55, 0)


def contact_sheet(items: Sequence[tuple[Array, str]], width: int = 1280) -> Image.Image:
    """Pictures at their own size, in rows, each above its caption."""
    face, places = _face(13, any(_has_square(caption) for _, caption in items)), []
    width = max([width, *(image.shape[1] + 12 for image, _ in items)])
    x, y, bottom = 6, 6, 6
    for image, caption in items:
        needed = max(image.shape[1], round(face.getlength(caption))) + 6
        if x + needed > width and x > 6:
            x, y = 6, bottom
        places.append((x, y))
        x, bottom = x + needed, max(bottom, y + len(image) + 24)
    sheet = Image.new("RGB", (width, bottom), "white")
    pen = ImageDraw.Draw(sheet)
    for (image, caption), (x, y) in zip(items, places, strict=True):
        sheet.paste(Image.fromarray(image), (x, y))
        pen.text((x, y + len(image) + 2), caption, "black", face)
    return sheet
