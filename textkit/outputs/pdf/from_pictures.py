"""A new PDF, with a page for each picture. A JPEG goes in as it is, and the rest without loss."""

import io
import re
from collections.abc import Iterable
from typing import IO

import numpy as np
from PIL import Image

from textkit import __version__, geometry, images
from textkit.images import Array
from textkit.outputs.pdf.font import BlankFont
from textkit.outputs.pdf.objects import Objects, Reference, numbers
from textkit.outputs.pdf.text_layer import text_layer
from textkit.results import Scene
from textkit.sources.base import Document
from textkit.sources.pdf import PageLayout
from textkit.sources.pictures import Picture

_USUAL_DPI, _LEAST_DPI = 150, 73  # cameras say 72, whatever they show
_LONGEST_SIDE = 14400  # points: the most that Acrobat opens
_A4 = 595, 842
_SPACES = {"1": "/DeviceGray", "L": "/DeviceGray", "RGB": "/DeviceRGB"}
_JFIF, _ADOBE, _START_OF_SCAN, _COMMENT = 0xE0, 0xEE, 0xDA, 0xFE
_HUFFMAN_FRAMES = {0xC0, 0xC1, 0xC2}  # baseline, extended and progressive: what PDF readers decode


def write(stream: IO[bytes], document: Document, scenes: Iterable[Scene | None]) -> None:
    """A page that could not be read stays blank, so that the others keep their numbers."""
    stream.write(b"%PDF-1.5\n%\xe2\xe3\xcf\xd3\n")
    objects = Objects(stream)
    font, tree, pages = BlankFont(objects), objects.reserve(), []
    for number, scene in enumerate(scenes, 1):
        entries = f"/MediaBox [0 0 {numbers(*_A4)}] /Resources << >>"
        if scene:
            entries = _page(objects, font, document, number, scene)
        pages.append(objects.add(f"<< /Type /Page /Parent {tree} {entries} >>"))
    font.write()
    kids = " ".join(map(str, pages))
    objects.add(f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>", tree)
    root = objects.add(f"<< /Type /Catalog /Pages {tree} >>")
    objects.close(f"/Root {root} /Info {objects.add(f'<< /Producer (textkit {__version__}) >>')}")


def _page(objects: Objects, font: BlankFont, document: Document, number: int, scene: Scene) -> str:
    image = document.image if isinstance(document, Picture) else None
    if image and (jpeg := _bare_jpeg(document.file, image)):
        tag, picture = images.orientation(image), _add_jpeg(objects, jpeg, image)
    else:
        tag, picture = 1, _add_pixels(objects, document.page(number))
    size = np.array([scene.width, scene.height]) * 72 / _dpi(image)
    width, height = size * min(1, _LONGEST_SIDE / size.max())
    # A picture fills the unit square. The matrix turns it as its EXIF tag would.
    unit = geometry.rectangle(0, 0, 1, 1)
    stored = geometry.as_stored(unit, tag, 1, 1) * (1, -1) + (0, 1)
    corners = (unit * (1, -1) + (0, 1)) * (width, height)
    matrix = np.linalg.solve(np.column_stack([stored, np.ones(4)])[:3], corners[:3])
    content = f"q {numbers(*matrix.ravel())} cm /Picture Do Q\n".encode()
    content += text_layer(scene, PageLayout(corners, np.empty((0, 4))), font, "/Textkit")
    return (
        f"/MediaBox [0 0 {numbers(width, height)}] /Contents {objects.add_stream(content)} "
        f"/Resources << /XObject << /Picture {picture} >> /Font << /Textkit {font.reference} >> >>"
    )


def _dpi(image: Image.Image | None) -> Array:
    """Across and down the upright picture. A fax's two differ."""
    dpi = np.array(image.info.get("dpi", (0, 0)) if image else (0, 0), float)
    if not image or not ((dpi >= _LEAST_DPI) & (dpi < 10_000)).all():
        return np.full(2, _USUAL_DPI)
    return dpi[::-1] if images.orientation(image) > 4 else dpi


def _bare_jpeg(file: IO[bytes], image: Image.Image) -> bytes | None:
    """The coded picture alone. Metadata may say where it was taken, or hold an uncropped copy."""
    if image.format not in ("JPEG", "MPO") or image.mode not in _SPACES:
        return None
    file.seek(0)
    data, kept, at, markers = file.read(), [b"\xff\xd8"], 2, set[int]()
    while data[at : at + 1] == b"\xff" and (marker := data[at + 1]) != 0xD9:
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        if marker == _START_OF_SCAN:  # its data runs to the next marker that is no restart
            found = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]").search(data, end)
            end = found.start() if found else len(data)
        is_colour_note = marker == _ADOBE or (marker == _JFIF and end - at == 18)
        if is_colour_note or not (_JFIF <= marker <= _COMMENT):
            kept.append(data[at:end])
        at, markers = end, markers | {marker}
    is_sound = markers & _HUFFMAN_FRAMES and data[at : at + 2] == b"\xff\xd9"
    return b"".join([*kept, b"\xff\xd9"]) if is_sound else None


def _add_jpeg(objects: Objects, data: bytes, image: Image.Image) -> Reference:
    space, profile = _SPACES[image.mode], image.info.get("icc_profile")
    if profile and profile[16:20] == (b"RGB " if image.mode == "RGB" else b"GRAY"):
        space = f"[/ICCBased {objects.add_stream(profile, f'/N {len(image.mode)}')}]"
    return objects.add_stream(data, f"{_described(image, space)} /Filter /DCTDecode")


def _add_pixels(objects: Objects, pixels: Array) -> Reference:
    image = Image.fromarray(pixels)
    if (pixels[..., :1] == pixels).all():
        grey = pixels[..., 0]
        image = Image.fromarray(grey > 0 if ((grey == 0) | (grey == 255)).all() else grey)
    # A PNG's data is a Flate stream with predictors, which PDF takes as it is.
    image.save(png := io.BytesIO(), "PNG", compress_level=3)
    data, at, parts = png.getvalue(), 8, []
    while at < len(data):
        length = int.from_bytes(data[at : at + 4])
        parts += [data[at + 8 : at + 8 + length]] if data[at + 4 : at + 8] == b"IDAT" else []
        at += 12 + length
    rows = f"/Colors {len(image.mode)} /BitsPerComponent {_bits(image)} /Columns {image.width}"
    coding = f"/Filter /FlateDecode /DecodeParms << /Predictor 15 {rows} >>"
    return objects.add_stream(b"".join(parts), f"{_described(image, _SPACES[image.mode])} {coding}")


def _described(image: Image.Image, space: str) -> str:
    return (
        f"/Type /XObject /Subtype /Image /Width {image.width} /Height {image.height} "
        f"/ColorSpace {space} /BitsPerComponent {_bits(image)}"
    )


def _bits(image: Image.Image) -> int:
    return 1 if image.mode == "1" else 8
