"""The words and the lines of a photo, whichever of the two it is labelled by."""

from collections.abc import Iterable

from textkit import geometry
from textkit.data.samples import UNREADABLE, Annotation, LabelSet, Photo, PhotoCrop
from textkit.layout.chains import chains

LINE_GAP = 0.9  # words that are closer than this many heights are on one line


def words_of(labels: Iterable[Annotation]) -> list[Annotation]:
    """A line whose words have no outlines is "###": text is there, but nobody said where."""
    words: list[Annotation] = []
    for label in labels:
        words += label.parts or [
            Annotation(label.polygon, UNREADABLE) if " " in label.text else label
        ]
    return words


def lines_of(words: Iterable[Annotation]) -> list[Annotation]:
    """Each chain of words as one label. It is "###" if any of its words is."""
    words = [word for word in words if not word.is_flat]
    ribbons = [geometry.as_ribbon(word.polygon) for word in words]
    lines = []
    for chain in chains(ribbons, LINE_GAP):
        texts = [words[index].text for index in chain]
        text = UNREADABLE if UNREADABLE in texts else " ".join(texts) if all(texts) else ""
        lines.append(Annotation(geometry.joined([ribbons[index] for index in chain]), text))
    return lines


def phrases(labels: LabelSet) -> list[PhotoCrop]:
    """The crops of a word-labelled set's lines that have several words."""
    crops = []
    for photo in () if labels.has_lines else labels.photos:
        own = {word.text for word in photo.words}
        lines = tuple(line for line in lines_of(photo.words) if line.text and line.text not in own)
        relabelled = Photo(photo.picture, lines, photo.origin)
        crops += [labels.crop_of(relabelled, line) for line in lines if not line.ignored]
    return crops
