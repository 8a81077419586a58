"""Write labelled samples in another format."""

import io
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from textkit.data.formats import open_labels
from textkit.data.label_lines import icdar_line, paddleocr_line
from textkit.data.samples import Annotation, Crop, LabelSet, Photo, PhotoCrop, Picture
from textkit.errors import LabelError, OptionError
from textkit.images import Array, open_image, orientation


def new_folder(folder: Path) -> Path:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OptionError(f"{folder}: is not empty; give a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def convert(labels: LabelSet, folder: Path, format_: str) -> int:
    """Write a set into a new folder, check that it reads back the same, and count its samples."""
    if labels.photos and format_ != "lmdb":
        write_photos(labels.photos, new_folder(folder), format_)
        return _verified(labels.photos, open_labels(folder).photos, format_)
    crops = labels.readable_words()
    (_write_lmdb if format_ == "lmdb" else write_crops)(crops, new_folder(folder))
    return _verified(crops, open_labels(folder).crops, format_)


def png(image: Array) -> bytes:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG", compress_level=3)
    return file.getvalue()


def write_photos(photos: Iterable[Photo], folder: Path, format_: str) -> None:
    for part in ("images", "gt") if format_ == "icdar" else ("images",):
        (folder / part).mkdir()
    for number, photo in enumerate(photos, 1):
        content, suffix = _encoded(photo.picture, upright=format_ == "paddleocr")
        name, words = f"images/{number}{suffix}", [(w.polygon, w.text) for w in photo.words]
        (folder / name).write_bytes(content)
        if format_ == "icdar":
            text = "".join(icdar_line(polygon.round(), text) for polygon, text in words)
            (folder / "gt" / f"gt_{number}.txt").write_text(text, "utf-8")
        else:
            with (folder / "Label.txt").open("a", encoding="utf-8") as file:
                file.write(paddleocr_line(name, words))


def write_crops(crops: Iterable[Crop], folder: Path) -> int:
    """A `gt.txt` list, which is PaddleOCR's format for crops too; pairs go in `lr/` and `hr/`."""
    number = 0
    with (folder / "gt.txt").open("w", encoding="utf-8") as file:
        for number, crop in enumerate(crops, 1):
            content, suffix = _crop_bytes(crop)
            name = f"{number}{suffix}" if crop.low else f"images/{number}{suffix}"
            contents = {f"hr/{name}" if crop.low else name: content}
            if crop.low:
                content, suffix = _encoded(crop.low, upright=True)
                contents[f"lr/{number}{suffix}"] = content
            for place, content in contents.items():
                (folder / place).parent.mkdir(exist_ok=True)
                (folder / place).write_bytes(content)
            file.write(f"{name}\t{crop.text}\n")
    return number


def _write_lmdb(crops: Iterable[Crop], folder: Path) -> None:
    import lmdb

    numbered, count = enumerate(crops, 1), 0
    with lmdb.open(str(folder), map_size=2**24) as database:
        while chunk := list(islice(numbered, 1000)):
            values = {}
            for count, crop in chunk:
                values[f"label-{count:09d}"] = crop.text.encode()
                values[f"image{'_hr' if crop.low else ''}-{count:09d}"] = _crop_bytes(crop)[0]
                if crop.low:
                    values[f"image_lr-{count:09d}"] = _encoded(crop.low, upright=True)[0]
            values["num-samples"] = str(count).encode()
            # Windows gives the file its whole map size at once, so that grows only as needed.
            used = (database.info()["last_pgno"] + 1) * database.stat()["psize"]
            room = sum(len(value) + 2 * database.stat()["psize"] for value in values.values())
            database.set_mapsize(used + 2 * room + 2**24)
            with database.begin(write=True) as transaction:
                for key, value in values.items():
                    transaction.put(key.encode(), value)


def _crop_bytes(crop: Crop) -> tuple[bytes, str]:
    if isinstance(crop, PhotoCrop):
        return png(crop.load()), ".png"
    return _encoded(crop.picture, upright=True)


def _encoded(picture: Picture, upright: bool) -> tuple[bytes, str]:
    """The file as it is, unless the new format would take its EXIF tag another way."""
    content = picture.place.read_bytes()
    with open_image(picture.place if isinstance(picture.place, Path) else content) as image:
        if picture.upright == upright or orientation(image) == 1:
            kind = str(image.format).lower()
            return content, ".jpg" if kind in ("jpeg", "mpo") else f".{kind}"
    return png(picture.load()), ".png"


def _verified(before: Sequence[Photo | Crop], after: Sequence[Photo | Crop], format_: str) -> int:
    def labels(sample: Photo | Crop) -> Sequence[Annotation]:
        return sample.words if isinstance(sample, Photo) else [Annotation(np.empty(0), sample.text)]

    def gist(word: Annotation) -> tuple[str, int]:
        return word.text.strip(), len(word.polygon)

    for index, sample in enumerate(before):
        kept = labels(after[index]) if index < len(after) else ()
        if list(map(gist, labels(sample))) != list(map(gist, kept)):
            raise LabelError(f"{sample.origin}: {format_} cannot hold this label as it is written")
    return len(before)
