"""JSON labels: MMOCR, COCO, COCO-Text, TextOCR, HierText and LabelMe.

Coordinates refer to the stored pixels, unless the file gives a width and a height that only the
upright picture has; MMOCR gives those whatever its labels refer to. LabelMe's refer to the upright
picture, which it shows.
"""

import base64
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from textkit import geometry
from textkit.data.formats.files import Columns, Pictures, annotation, parse_json, read_text
from textkit.data.samples import Annotation, Crop, LabelSet, Photo, Picture
from textkit.errors import LabelError
from textkit.images import natural_order, open_image, orientation
from textkit.registry import register

_COCO_TEXTS = ("transcription", "text", "utf8_string")


def _document(path: Path, key: str, suffix: str = ".json") -> Any:
    """A JSON file's contents, if it has this key at its top."""
    if not path.is_file() or path.suffix.lower() != suffix:
        return None
    text = read_text(path)
    document = parse_json(text, str(path)) if f'"{key}"' in text else None
    return document if isinstance(document, dict) and key in document else None


@contextmanager
def _entry(origin: str) -> Iterator[str]:
    try:
        yield origin
    except KeyError as error:
        raise LabelError(f"{origin}: lacks {error}") from error
    except (TypeError, AttributeError, IndexError, ValueError) as error:
        raise LabelError(f"{origin}: not in the expected form ({error})") from error


def _picture(path: Path, entry: dict[str, Any], origin: str) -> Picture:
    stated = int(entry.get("width") or 0), int(entry.get("height") or 0)
    with open_image(path) as image:
        if not all(stated) or stated == image.size:
            return Picture(path, upright=False)
        if orientation(image) > 4 and stated == image.size[::-1]:
            return Picture(path, upright=True)
        raise LabelError(
            f"{origin}: labels a picture of {stated[0]}x{stated[1]}, "
            f"but {path} is {image.width}x{image.height}"
        )


@register("format", "mmocr")
def read_mmocr(path: Path, columns: Columns) -> LabelSet | None:
    if not (document := _document(path, "data_list")):
        return None
    pictures, photos, crops = Pictures(path.parent), [], []
    with _entry(str(path)):
        entries = list(document["data_list"])
        words = [word for entry in entries for word in entry.get("instances", ())]
        has_boxes = not words or any("polygon" in word or "bbox" in word for word in words)
    for index, entry in enumerate(entries):
        with _entry(f"{path}:data_list[{index}]") as origin:
            file, instances = pictures.find(entry["img_path"], origin), entry["instances"]
            if has_boxes:
                found = tuple(
                    annotation(
                        w.get("polygon") or w["bbox"], w.get("text"), origin, w.get("ignore")
                    )
                    for w in instances
                )
                stored = replace(_picture(file, entry, origin), upright=False)
                photos.append(Photo(stored, found, origin))
            else:
                (only,) = instances
                crops.append(Crop(Picture(file), str(only["text"]), origin))
    return LabelSet(path, "mmocr", photos, crops)


@register("format", "coco")
def read_coco(path: Path, columns: Columns) -> LabelSet | None:
    if not (document := _document(path, "annotations")):
        return None
    pictures, photos = Pictures(path.parent), []
    with _entry(str(path)):
        words: dict[Any, list[Annotation]] = defaultdict(list)
        known = {image["id"] for image in document["images"]}
        for index, entry in enumerate(document["annotations"]):
            with _entry(f"{path}:annotations[{index}]") as origin:
                if entry["image_id"] not in known:
                    raise LabelError(f"{origin}: no image has the id {entry['image_id']}")
                words[entry["image_id"]].append(_coco_word(entry, origin))
        for index, entry in enumerate(document["images"]):
            with _entry(f"{path}:images[{index}]") as origin:
                picture = _picture(pictures.find(entry["file_name"], origin), entry, origin)
                photos.append(Photo(picture, tuple(words[entry["id"]]), origin))
    return LabelSet(path, "coco", photos)


def _coco_word(entry: dict[str, Any], origin: str) -> Annotation:
    fields = entry.get("attributes", {}) | entry  # CVAT keeps the text among the attributes
    text = next((fields[key] for key in _COCO_TEXTS if key in fields), None)
    outlines = entry.get("segmentation")
    if isinstance(outlines, list) and len(outlines) == 1:
        points = outlines[0]
    else:  # none, several parts, or a mask
        x, y, width, height = map(float, entry["bbox"])
        points = [x, y, x + width, y + height]
        if turn := math.radians(fields.get("rotation") or 0):  # CVAT's, clockwise about the middle
            middle, forward = (x + width / 2, y + height / 2), (math.cos(turn), math.sin(turn))
            box = geometry.rectangle(x, y, x + width, y + height) - middle
            return annotation(
                (box @ geometry.axes(np.array(forward)).T + middle).tolist(), text, origin
            )
    ignored = entry.get("iscrowd") or entry.get("legibility") == "illegible"
    return annotation(points, text, origin, ignored, any_start=True)


@register("format", "coco_text")
def read_coco_text(path: Path, columns: Columns) -> LabelSet | None:
    """COCO-Text, and TextOCR, which follows it but marks unreadable text with a full stop."""
    if not (document := _document(path, "anns")):
        return None
    pictures, photos, words = Pictures(path.parent), [], defaultdict(list)
    with _entry(str(path)):
        is_textocr = any("points" in entry for entry in document["anns"].values())
        for key, entry in document["anns"].items():
            with _entry(f"{path}:anns[{key}]") as origin:
                points = entry["points"] if is_textocr else entry.get("mask") or entry["polygon"]
                text = entry.get("utf8_string")
                ignored = text == "." if is_textocr else entry["legibility"] == "illegible"
                word = annotation(points, text, origin, ignored, any_start=not is_textocr)
                if (image := str(entry["image_id"]).removesuffix(".0")) not in document["imgs"]:
                    raise LabelError(f"{origin}: no image has the id {image}")
                words[image].append(word)
        splits = sorted({entry.get("set", "") for entry in document["imgs"].values()})
        if columns.split not in splits and (columns.split or len(splits) > 1):
            choices = " or ".join(f"{path.name}#{split}" for split in splits)
            raise LabelError(f"{path}: holds the splits {', '.join(splits)}; give {choices}")
        for key, entry in document["imgs"].items():
            if columns.split not in (None, entry.get("set")):
                continue
            with _entry(f"{path}:imgs[{key}]") as origin:
                picture = _picture(pictures.find(entry["file_name"], origin), entry, origin)
                photos.append(Photo(picture, tuple(words[key]), origin))
    return LabelSet(path, "textocr" if is_textocr else "coco_text", photos)


@register("format", "hiertext")
def read_hiertext(path: Path, columns: Columns) -> LabelSet | None:
    """Its files are called .jsonl, and each is one JSON document."""
    if path.suffix.lower() not in (".json", ".jsonl") or not path.is_file():
        return None
    if '"paragraphs"' not in read_text(path):
        return None
    if not (document := _document(path, "annotations", path.suffix.lower())):
        return None
    pictures, photos = Pictures(path.parent), []
    for index, entry in enumerate(document["annotations"]):
        with _entry(f"{path}:annotations[{index}]") as origin:
            found = (
                w for part in entry["paragraphs"] for line in part["lines"] for w in line["words"]
            )
            words = (annotation(w["vertices"], w["text"], origin, not w["legible"]) for w in found)
            size = {"width": entry.get("image_width"), "height": entry.get("image_height")}
            picture = _picture(pictures.find(entry["image_id"], origin), size, origin)
            photos.append(Photo(picture, tuple(words), origin))
    return LabelSet(path, "hiertext", photos)


@dataclass(frozen=True)
class _Embedded:
    file: Path

    def __str__(self) -> str:
        return f"{self.file}:imageData"

    def read_bytes(self) -> bytes:
        return base64.b64decode(_document(self.file, "shapes")["imageData"])


@register("format", "labelme")
def read_labelme(path: Path, columns: Columns) -> LabelSet | None:
    near = [*path.glob("*"), *path.glob("*/*")] if path.is_dir() else [path]
    files = (file for file in sorted(near, key=natural_order) if not file.name.startswith("."))
    pictures, photos = Pictures(path if path.is_dir() else path.parent), []
    for file in files:
        if document := _document(file, "shapes"):
            with _entry(str(file)) as origin:
                shapes = enumerate(document["shapes"])
                words = tuple(_labelme_word(s, f"{file}:shapes[{index}]") for index, s in shapes)
                photos.append(Photo(_labelme_picture(file, document, pictures), words, origin))
    return LabelSet(path, "labelme", photos) if photos else None


def _labelme_picture(file: Path, document: dict[str, Any], pictures: Pictures) -> Picture:
    beside = file.parent / document["imagePath"].replace("\\", "/")
    if beside.is_file():
        return Picture(beside)
    if document.get("imageData"):
        return Picture(_Embedded(file))
    return Picture(pictures.find(beside.name, str(file)))


def _labelme_word(shape: dict[str, Any], origin: str) -> Annotation:
    kind = shape.get("shape_type") or "polygon"
    if kind not in ("polygon", "rectangle", "rotation", "oriented_rectangle", "quadrilateral"):
        raise LabelError(f"{origin}: is a {kind}; a word needs a polygon or a rectangle")
    # Some label every shape "text", and put what it says in the description.
    described = shape["label"] == "text" and shape.get("description")
    return annotation(shape["points"], described or shape["label"], origin, any_start=True)
