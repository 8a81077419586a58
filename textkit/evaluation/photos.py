"""Score detectors and whole readers on labelled photos."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import takewhile
from operator import eq
from pathlib import Path

import numpy as np

from textkit import geometry, polygons
from textkit.charset import is_right
from textkit.data.formats import paddleocr
from textkit.data.samples import Annotation, LabelSet, Photo, Picture
from textkit.detection import metrics
from textkit.detection.detector import Detector
from textkit.drawing import draw_words
from textkit.errors import LabelError, TextkitError
from textkit.evaluation.scores import Mistake, Score
from textkit.images import Array, open_image, orientation
from textkit.pipeline.reader import Reader
from textkit.results import Word

Found = Sequence[Word | Annotation]
Finder = Callable[[Sequence[Photo]], Iterable[Found]]


def by_detector(detector: Detector, photos: Sequence[Photo]) -> Iterator[Found]:
    for photo in photos:
        yield [Annotation(region.polygon, "") for region in detector(photo.picture.load())]


def by_reader(reader: Reader, photos: Sequence[Photo]) -> Iterator[Found]:
    for _, scene in reader.read_many(photo.picture.load() for photo in photos):
        if isinstance(scene, TextkitError):
            raise scene
        yield scene.words


def from_file(path: Path, photos: Sequence[Photo]) -> Iterator[Found]:
    """Another program's results, in PaddleOCR's label format, matched by the pictures' names."""
    found = {name: words for _, name, words in paddleocr.rows(path)}
    pictures = [photo.picture for photo in photos]
    for picture, words in zip(pictures, matched(found, pictures, path), strict=True):
        yield words if picture.upright else _in_stored_pixels(words, picture)


def matched[Item](
    found: Mapping[str, Item], pictures: Sequence[Picture], path: Path
) -> Iterator[Item]:
    """For each picture, the result whose name ends most like its path, extensions aside."""

    def parts(name: object) -> tuple[str, ...]:
        return Path(str(name).replace("\\", "/")).with_suffix("").parts[::-1]

    namesakes = defaultdict(list)
    for name in found:
        namesakes[parts(name)[0]].append(name)
    for picture in pictures:
        own = parts(os.path.abspath(str(picture.place)))
        alike = {name: map(eq, own, parts(name), strict=False) for name in namesakes[own[0]]}
        likeness = {name: sum(takewhile(bool, same)) for name, same in alike.items()}
        best = [name for name, value in likeness.items() if value == max(likeness.values())]
        best = [name for name in best if str(picture.place).endswith(Path(name).suffix)] or best
        if len(best) != 1:
            raise LabelError(f"{path}: has {len(best) or 'no'} results for {picture.place}")
        yield found[best[0]]


def _in_stored_pixels(words: Sequence[Annotation], picture: Picture) -> Found:
    with open_image(picture.place.read_bytes()) as image:
        tag, size = orientation(image), image.size
    width, height = size[::-1] if tag > 4 else size
    return [Annotation(geometry.as_stored(w.polygon, tag, width, height), w.text) for w in words]


def reading_sums(found: Found, labels: Sequence[Annotation]) -> dict[str, dict[str, float]]:
    """One photo's counts for detection, for end-to-end F1, and for Read F1."""
    outlines = [word.polygon for word in found]

    def same_text(index: int, label: Annotation) -> bool:
        return is_right(found[index].text, label.text)

    return {
        "hmean": metrics.sums(outlines, labels),
        "f1": metrics.sums(outlines, labels, agrees=same_text),
        "read_f1": metrics.sums(outlines, labels, _loosely, same_text, by_text=True),
    }


def _loosely(*areas: Array) -> Array:
    return polygons.coverage(*areas) > 0.3


def score_photos(finder: Finder, labels: LabelSet, with_text: bool) -> Score:
    photos = labels.labelled_photos()
    score = Score(str(labels.path), len(photos))
    sums = {name: Counter[str]() for name in ("hmean", "f1", "read_f1")}
    for photo, found in zip(photos, finder(photos), strict=True):
        counts = reading_sums(found, photo.words)
        for name, total in sums.items():
            total.update(counts[name])
        judged = counts["read_f1" if with_text else "hmean"]
        missed, false = judged["labelled"] - judged["right"], judged["found"] - judged["right"]
        if missed or false:
            caption = f"{Path(str(photo.picture.place)).name}: {missed} missed, {false} false"
            score.note(Mistake(missed + false, caption, partial(_drawn, photo, found)))
    score.figures = metrics.figures(sums["hmean"])
    if with_text:
        score.figures |= {name: metrics.figures(sums[name])["hmean"] for name in ("f1", "read_f1")}
    return score


def _drawn(photo: Photo, found: Found) -> Array:
    labelled = [(word.polygon, "") for word in photo.words if not word.ignored]
    picture = np.asarray(draw_words(photo.picture.load(), labelled, (255, 40, 40)))
    return np.asarray(draw_words(picture, [(word.polygon, word.text) for word in found]))
