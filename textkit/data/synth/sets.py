"""Write generated pictures as a labelled set."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from textkit.data.convert import new_folder, png, write_crops, write_photos
from textkit.data.samples import Crop, Photo, Picture
from textkit.data.synth.scenes import SceneMaker
from textkit.data.synth.words import WordMaker
from textkit.images import Array


@dataclass(frozen=True, eq=False)
class _Made:
    image: Array

    def read_bytes(self) -> bytes:
        return png(self.image)


def write_synthetic(maker: WordMaker, kind: str, count: int, seed: int, folder: Path) -> None:
    """Words and pairs get a `gt.txt`; scenes and pages get PaddleOCR's `Label.txt`."""

    def crop(rng: Random) -> Crop:
        if kind == "pairs":
            low, sharp, text = maker.pair(rng)
            return Crop(Picture(_Made(sharp)), text, "", Picture(_Made(low)))
        image, text = maker.word(rng)
        return Crop(Picture(_Made(image)), text, "") if text else crop(rng)

    def photo(rng: Random) -> Photo:
        scenes = SceneMaker(maker)
        image, words = (scenes.page if kind == "pages" else scenes.signs)(rng, 960, 640)
        return Photo(
            Picture(_Made(image)), tuple(part for w in words for part in w.parts or [w]), ""
        )

    generators = (Random(f"{kind} {seed} {index}") for index in range(count))
    if kind in ("words", "pairs"):
        write_crops(map(crop, generators), new_folder(folder))
    else:
        write_photos(map(photo, generators), new_folder(folder), "paddleocr")
