"""hOCR 1.2."""

from collections.abc import Sequence
from html import escape

import numpy as np

from textkit import __version__
from textkit.outputs.result import Result
from textkit.outputs.tables import xml_safe
from textkit.results import Word

HEAD = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>textkit</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="textkit {__version__}"/>
<meta name="ocr-capabilities" content="ocr_page ocr_line ocrx_word ocrp_poly ocrp_wconf"/>
</head>
<body>
"""
TAIL = "</body>\n</html>\n"


def page(result: Result) -> str:
    if not (scene := result.scene):
        return ""
    name = xml_safe(result.source).replace("\\", "\\\\").replace('"', '\\"')
    title = (
        f'image "{name}"; bbox 0 0 {scene.width} {scene.height}; ppageno {(scene.page or 1) - 1}'
    )
    lines = "".join(_line(line.words) for line in scene.lines)
    return f'<div class="ocr_page" title="{escape(title)}">\n{lines}</div>\n'


def _line(words: Sequence[Word]) -> str:
    return f'<span class="ocr_line" title="{_box(words)}">{" ".join(map(_word, words))}</span>\n'


def _word(word: Word) -> str:
    points = " ".join(map(str, word.polygon.round().clip(0).astype(int).ravel()))
    title = f"{_box([word])}; poly {points}; x_wconf {round(100 * word.confidence)}"
    return f'<span class="ocrx_word" title="{title}">{escape(xml_safe(word.text))}</span>'


def _box(words: Sequence[Word]) -> str:
    points = np.concatenate([word.polygon for word in words]).clip(0)
    corners = [*np.floor(points.min(0)), *np.ceil(points.max(0))]
    return "bbox " + " ".join(str(int(value)) for value in corners)
