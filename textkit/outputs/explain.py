"""Draw what each stage saw, to show why a picture was read as it was."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from textkit import geometry
from textkit.detection.detector import levels
from textkit.detection.ends import STRIDE, sigmoid
from textkit.drawing import contact_sheet, heat_map
from textkit.images import Array
from textkit.pipeline.candidate import Candidate
from textkit.pipeline.reader import Reader

_ROW = 64  # the height at which crops are shown


def explain(
    reader: Reader, image: Array, boxes: list[Array] | None
) -> Iterator[tuple[str, Image.Image]]:
    """Named pictures: the detector's maps, then a sheet for each candidate word."""
    if boxes is None:
        outputs, margin = reader.detector.maps(seen := next(levels(image)))
        left, top = (margin // STRIDE).astype(int)
        rows, columns = (-(-side // STRIDE) for side in seen.shape[:2])
        within = np.s_[:, top : top + rows, left : left + columns]
        inside, end, tail = sigmoid(outputs["logits"][within])
        maps = {"inside": inside, "head": inside * end * (1 - tail), "tail": inside * end * tail}
        if "lines" in outputs:
            maps["lines"] = sigmoid(outputs["lines"][within][0])
        for name, heat in maps.items():
            yield f"detector-{name}", Image.fromarray(heat_map(image, heat))
    words = (word for line in reader.read_lines(image, boxes) for word in line.words)
    for number, word in enumerate(words, 1):
        yield f"word-{number:03}", contact_sheet(list(_panels(reader, word)), 900)


def _panels(reader: Reader, word: Candidate) -> Iterator[tuple[Array, str]]:
    width = int(np.clip(_ROW * word.crop.shape[1] / len(word.crop), 16, 2400))
    crop = read = geometry.resize(word.crop, width, _ROW)
    yield crop, f"read as {word.reading.text!r}, {word.reading.confidence:.2f}"
    if word.sharp is not None:
        sharp = geometry.resize(word.sharp, width, _ROW)
        read = sharp if word.upscaled else crop
        yield sharp, f"sharpened, {'kept' if word.upscaled else 'not kept'}"
    if word.guidance is not None:
        yield heat_map(crop, word.guidance / (word.guidance.max() + 1e-9)), "guidance"
    if word.prediction.attention is not None:
        text = reader.recognizer.decoder.text(word.prediction)
        for char, attention in zip(text, word.prediction.attention, strict=True):
            yield heat_map(read, attention / (attention.max() + 1e-9)), f"attention for {char!r}"
