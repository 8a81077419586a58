"""Where a detector goes wrong in its training photos, so that training can dwell there."""

from collections.abc import Sequence

import numpy as np

from textkit import polygons
from textkit.data.samples import Annotation
from textkit.detection.detector import Detector
from textkit.images import Array

_CLOSE = 0.6  # an IoU a little over what scoring asks for, so that near misses count too


def mistakes(detector: Detector, image: Array, words: Sequence[Annotation]) -> list[Array]:
    """The outlines of false or ill-fitting regions, and of words that got no sure one."""
    regions = detector(image, candidates=True)
    shapes = (polygons.shapes([item.polygon for item in part]) for part in (regions, words))
    found, labelled, *areas = polygons.overlaps(*shapes)
    ignored = np.array([word.ignored for word in words], bool)
    confidence = np.array([region.score >= detector.thresholds.score for region in regions], bool)
    fits = polygons.iou(*areas) > _CLOSE
    right = found[fits | (ignored[labelled] & (polygons.coverage(*areas) > 0.5))]
    met = labelled[fits & confidence[found]]
    return [region.polygon for index, region in enumerate(regions) if index not in right] + [
        word.polygon for index, word in enumerate(words) if not word.ignored and index not in met
    ]
