"""Write generated pictures as a labelled set."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from textkit.data.convert import new_folder, png, write_crops, write_photos
from textkit.data.samples import UNREADABLE, Annotation, Crop, Photo, Picture
from textkit.data.synth.line_pairs import pair
from textkit.data.synth.lines import LineMaker
from textkit.data.synth.scenes import SceneMaker
from textkit.data.synth.words import WordMaker
from textkit.images import Array

_SIZE = 960, 640


@dataclass(frozen=True, eq=False)
class _Made:
    image: Array

    def read_bytes(self) -> bytes:
        return png(self.image)


def write_synthetic(maker: WordMaker, kind: str, count: int, seed: int, folder: Path) -> None:
    """Words, lines and pairs get a `gt.txt`; scenes and pages get PaddleOCR's `Label.txt`."""

    def crop(rng: Random) -> Crop:
        if kind == "pairs":
            low, sharp, text = pair(maker, rng, 64, 16)
            return Crop(Picture(_Made(sharp)), text, "", Picture(_Made(low))) if text else crop(rng)
        image, text = LineMaker(maker).line(rng) if kind == "lines" else maker.word(rng)
        return Crop(Picture(_Made(image)), text, "") if text else crop(rng)

    def photo(rng: Random) -> Photo:
        scenes = SceneMaker(maker)
        image, labels = (scenes.page if kind == "pages" else scenes.signs)(rng, *_SIZE)
        words = (word for label in labels for word in label.parts or [label])
        return Photo(Picture(_Made(image)), tuple(filter(None, map(_as_seen, words))), "")

    generators = (Random(f"{kind} {seed} {index}") for index in range(count))
    if kind in ("words", "lines", "pairs"):
        write_crops(map(crop, generators), new_folder(folder))
    else:
        write_photos(map(photo, generators), new_folder(folder), "paddleocr")


def _as_seen(word: Annotation) -> Annotation | None:
    """A word that the picture's edge cuts through is "###"."""
    seen = replace(word, polygon=word.polygon.clip(0, _SIZE))
    if seen.is_flat:
        return None
    return word if (seen.polygon == word.polygon).all() else replace(seen, text=UNREADABLE)
