"""What one call of a reader asks for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from textkit.errors import OptionError
from textkit.images import Array
from textkit.layout.blocks import LAYOUTS
from textkit.pipeline.boxes import as_polygons
from textkit.recognition.constraints import Constraints


@dataclass(frozen=True)
class Request:
    constraints: Constraints
    min_confidence: float | None
    boxes: list[Array] | None
    whole: bool  # the picture is itself one box
    layout: str

    @classmethod
    def of(
        cls,
        boxes: Iterable[Any] | None = None,
        crops: bool = False,
        min_confidence: float | None = None,
        layout: str = "auto",
        **constraints: Any,
    ) -> Request:
        if min_confidence is None and (boxes is not None or crops):
            min_confidence = 0
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise OptionError(f"min_confidence must be from 0 to 1, not {min_confidence}")
        if layout not in LAYOUTS:
            raise OptionError(f"layout is {layout!r}; choose from {', '.join(LAYOUTS)}")
        polygons = None if boxes is None else as_polygons(boxes)
        return cls(Constraints(**constraints), min_confidence, polygons, crops, layout)

    def boxes_in(self, width: int, height: int) -> list[Array] | None:
        return as_polygons([(0, 0, width, height)]) if self.whole else self.boxes
