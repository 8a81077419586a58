"""Lines of the label formats that textkit also writes."""

import json
from collections.abc import Iterable

from textkit.images import Array


def paddleocr_line(name: str, words: Iterable[tuple[Array, str]]) -> str:
    entries = [
        {"transcription": text, "points": _rounded(polygon), "difficult": False}
        for polygon, text in words
    ]
    return f"{name}\t{json.dumps(entries, ensure_ascii=False)}\n"


def icdar_line(polygon: Array, text: str) -> str:
    return ",".join([*(str(value) for point in _rounded(polygon) for value in point), text]) + "\n"


def _rounded(polygon: Array) -> list[list[float]]:
    points = polygon.astype(float).round(2).tolist()
    return [[int(value) if value.is_integer() else value for value in point] for point in points]
