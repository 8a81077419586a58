"""Describe a labelled set, and find what is wrong in it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from textkit import geometry
from textkit.charset import LATIN
from textkit.data.samples import UNREADABLE, LabelSet, Photo, Picture
from textkit.errors import ImageError


@dataclass
class Survey:
    """`faults` are what would stop a run or spoil it."""

    labels: LabelSet
    texts: Counter[str] = field(default_factory=Counter)
    sizes: list[tuple[int, int]] = field(default_factory=list)
    word_heights: list[float] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        labels = self.labels
        kind = "photos" if labels.photos else "pairs" if labels.crops[0].low else "crops"
        readable = [text for text in self.texts if text and text != UNREADABLE]
        characters = sorted(set("".join(readable)))
        lines = [
            f"{labels.path} ({labels.format}): {len(labels.photos or labels.crops)} {kind}",
            f"words: {sum(self.texts[text] for text in readable)} with text, "
            f"{self.texts['']} without, {self.texts[UNREADABLE]} marked {UNREADABLE}",
        ]
        measures: dict[str, Sequence[float]] = {
            "picture width": [width for width, _ in self.sizes],
            "picture height": [height for _, height in self.sizes],
            "word height": self.word_heights,
            "text length": [len(text) for text in readable for _ in range(self.texts[text])],
        }
        for name, values in measures.items():
            if values:
                low, middle, high = np.percentile(values, (0, 50, 100))
                lines.append(f"{name}: {low:.0f} to {high:.0f}, median {middle:.0f}")
        lines.append(f"characters ({len(characters)}): {''.join(characters)}")
        if new := [char for char in characters if char not in LATIN]:
            lines.append(f"not in the shipped recogniser (fine-tuning adds them): {''.join(new)}")
        return [*lines, f"faults: {len(self.faults)}", *self.faults]


def survey(labels: LabelSet) -> Survey:
    """Decodes every picture, so that a damaged one is found now and not in mid-run."""
    result = Survey(labels)
    for photo in labels.photos:
        if size := _decode(result, photo.picture, photo.origin):
            _check_words(result, photo, size)
    said: dict[Picture, str] = {}
    for crop in labels.crops:
        result.texts[crop.text] += 1
        _decode(result, crop.picture, crop.origin)
        if crop.low:
            _decode(Survey(labels, faults=result.faults), crop.low, crop.origin)
        if (earlier := said.setdefault(crop.picture, crop.text)) != crop.text:
            result.faults.append(
                f"{crop.origin}: {crop.text!r}, but {earlier!r} on an earlier line"
            )
    return result


def _decode(result: Survey, picture: Picture, origin: str) -> tuple[int, int] | None:
    try:
        height, width = picture.load().shape[:2]
    except ImageError as error:
        result.faults.append(f"{origin}: {error}")
        return None
    result.sizes.append((width, height))
    return width, height


def _check_words(result: Survey, photo: Photo, size: tuple[int, int]) -> None:
    for word in photo.words:
        result.texts[word.text] += 1
        if word.ignored:
            continue
        result.word_heights.append(geometry.size(geometry.as_ribbon(word.polygon))[1])
        if word.is_flat:
            result.faults.append(f"{photo.origin}: {word.text!r} has an outline with no area")
        elif (word.polygon.mean(0) < 0).any() or (word.polygon.mean(0) > size).any():
            result.faults.append(f"{photo.origin}: {word.text!r} lies outside its picture")


def listed_labels(labels: LabelSet) -> Iterator[str]:
    """A line for each word: its picture's name, its text, and in a photo its outline."""
    for crop in labels.crops:
        yield f"{Path(str(crop.picture.place)).name}\t{crop.text}"
    for photo in labels.photos:
        for word in photo.words:
            points = " ".join(f"{x:g},{y:g}" for x, y in word.polygon)
            yield f"{Path(str(photo.picture.place)).name}\t{word.text}\t{points}"
