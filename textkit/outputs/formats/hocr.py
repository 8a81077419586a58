"""hOCR 1.2."""

import math
from html import escape

from textkit import __version__
from textkit.outputs.html import xml_safe
from textkit.outputs.result import Result
from textkit.outputs.writer import Writer
from textkit.registry import register
from textkit.results import Block, Box, Line, Word

_CAPABILITIES = "ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_poly ocrp_wconf"
_HEAD = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>textkit</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="textkit {__version__}"/>
<meta name="ocr-capabilities" content="{_CAPABILITIES}"/>
</head>
<body>
"""
_TAIL = "</body>\n</html>\n"


@register("output", "hocr")
class Hocr(Writer):
    suffix, head, tail = ".hocr", _HEAD, _TAIL
    _pages = 0  # on standard output, all are in one document, where each has a number of its own

    def text(self, result: Result) -> str:
        self._pages += 1
        return _page(result, (result.page or 1) - 1 if self.folder else self._pages - 1)


def _page(result: Result, number: int) -> str:
    if not (scene := result.scene):
        return ""
    name = xml_safe(result.source).replace("\\", "\\\\").replace('"', '\\"')
    title = f'image "{name}"; bbox 0 0 {scene.width} {scene.height}; ppageno {number}'
    blocks = "".join(map(_block, scene.blocks))
    return f'<div class="ocr_page" title="{escape(title)}">\n{blocks}</div>\n'


def _block(block: Block) -> str:
    place, lines = f'title="{_place(block)}"', "".join(map(_line, block.lines))
    return f'<div class="ocr_carea" {place}><p class="ocr_par" {place}>\n{lines}</p></div>\n'


def _line(line: Line) -> str:
    words = " ".join(map(_word, line.words))
    return f'<span class="ocr_line" title="{_place(line)}">{words}</span>\n'


def _word(word: Word) -> str:
    title = f"{_place(word)}; x_wconf {round(100 * word.confidence)}"
    if word.chars:
        title += f"; x_bboxes {' '.join(_corners(char.box) for char in word.chars)}"
        title += f"; x_confs {' '.join(str(round(100 * char.confidence)) for char in word.chars)}"
    return f'<span class="ocrx_word" title="{title}">{escape(xml_safe(word.text))}</span>'


def _place(item: Block | Line | Word) -> str:
    points = " ".join(map(str, item.polygon.round().clip(0).astype(int).ravel()))
    return f"bbox {_corners(item.box)}; poly {points}"


def _corners(box: Box) -> str:
    whole = *map(math.floor, box[:2]), *map(math.ceil, box[2:])
    return " ".join(str(max(value, 0)) for value in whole)
