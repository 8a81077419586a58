"""A whole picture at twice its size: bicubic, with the upscaler's detail added on its text."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from textkit import geometry
from textkit.images import Array
from textkit.pipeline.candidate import ReadLine
from textkit.pipeline.ink import in_one_row
from textkit.recognition.recognizer import Recognizer
from textkit.sr.upscaler import Upscaler, doubled

_HIGHEST = 32  # pixels; higher text has all the detail that the upscaler could add
_MARGINS = (0.3, 0.12, 0.3, 0.12)  # in heights, over which the detail fades out
_LEAST_SCORE = 0.9  # the detector's, for a word that could not be read
_LEAST_CONFIDENCE = 0.1
_AT_ONCE = 256  # words


def is_crop(image: Array) -> bool:
    """Whether a picture is low enough to be one word or line, and does not show several rows."""
    return len(image) <= 2 * _HIGHEST and in_one_row(image) is None


def restored(image: Array, lines: Sequence[ReadLine], upscaler: Upscaler) -> Array:
    """`lines` are those that were read in the picture. All else stays as bicubic has it."""
    result, quads = doubled(image), list(_small_words(lines))
    covered = np.zeros(result.shape[:2], np.float16)  # the weight of the detail added so far
    plain = result.copy()
    for start in range(0, len(quads), _AT_ONCE):
        some = quads[start : start + _AT_ONCE]
        crops = [geometry.straighten(image, quad) for _, quad in some]
        seen = [(by, by.predict([crop])[0]) for (by, _), crop in zip(some, crops, strict=True)]
        pictures = upscaler.sharpen(crops, seen)
        for (_, quad), crop, (sharp, _) in zip(some, crops, pictures, strict=True):
            _add(result, plain, covered, 2 * quad, sharp.astype(np.float32) - doubled(crop))
    return result


def _small_words(lines: Sequence[ReadLine]) -> Iterator[tuple[Recognizer, Array]]:
    for line in lines:
        for word in line.words:
            is_text = (
                word.reading.confidence >= _LEAST_CONFIDENCE or line.line.score >= _LEAST_SCORE
            )
            quad = geometry.frame(word.polygon, geometry.direction(word.polygon))
            if is_text and word.reading.text and 3 <= geometry.size(quad)[1] <= _HIGHEST:
                yield word.recognizer, geometry.padded(quad, *_MARGINS)


def _add(result: Array, plain: Array, covered: Array, quad: Array, detail: Array) -> None:
    """Lay a word's detail into its outline, in place. Where words overlap, they are averaged."""
    rows, columns = detail.shape[:2]
    (left, top), (right, bottom) = (
        corner.clip(0, result.shape[1::-1]).astype(int) for corner in (quad.min(0), quad.max(0) + 1)
    )
    if right <= left or bottom <= top:
        return
    ramps = (
        np.minimum(np.arange(size) + 0.5, np.arange(size, 0, -1) - 0.5) / (reach * rows)
        for size, reach in ((rows, _MARGINS[1]), (columns, _MARGINS[0]))
    )
    fade = np.outer(*(ramp.clip(0, 1) for ramp in ramps)).astype(np.float32)
    corners = geometry.rectangle(0, 0, columns, rows)
    target = (quad[:3] - (left, top) - 0.5).astype(np.float32)
    matrix = cv2.getAffineTransform(corners[:3] - 0.5, target)
    layers = np.dstack([detail * fade[..., None], fade])
    laid = cv2.warpAffine(layers, matrix, (right - left, bottom - top), flags=cv2.INTER_CUBIC)
    place = np.s_[top:bottom, left:right]
    earlier = (result[place] - plain[place].astype(np.float32)) * covered[place][..., None].clip(1)
    covered[place] += laid[..., 3].clip(0)
    added = (earlier + laid[..., :3]) / covered[place][..., None].clip(1)
    result[place] = np.rint(plain[place] + added).clip(0, 255)
