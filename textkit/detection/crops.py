"""Word crops as a detector cuts them, to train a recogniser on what it will be shown."""

from collections.abc import Iterator
from dataclasses import dataclass

from textkit import polygons
from textkit.data.convert import png
from textkit.data.samples import NO_TEXT, Crop, Photo, Picture
from textkit.detection.detector import Detector

_SAME_WORD = 0.7  # at a lower IoU, the outline may have lost a letter of its label


@dataclass(frozen=True)
class _Held:
    content: bytes

    def read_bytes(self) -> bytes:
        return self.content


def detected_crops(detector: Detector, photo: Photo) -> Iterator[Crop]:
    """The outlines that fit a labelled word, with its text, and the false ones that touch none."""
    image = photo.picture.load()
    regions = detector(image, candidates=True)
    shapes = (polygons.shapes([item.polygon for item in part]) for part in (regions, photo.words))
    found, labelled, *areas = polygons.overlaps(*shapes)
    fits = polygons.iou(*areas) > _SAME_WORD
    words = {
        index: photo.words[word] for index, word in zip(found[fits], labelled[fits], strict=True)
    }
    for index, region in enumerate(regions):
        word = words.get(index)
        if index not in found or (word and word.text and not word.ignored):
            picture = Picture(_Held(png(region.crop(image))))
            yield Crop(picture, word.text if word else NO_TEXT, photo.origin)
