"""The result formats, each as the text that it puts before, for and after the results."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from textkit.outputs import hocr, html, labels, tables
from textkit.outputs.result import Result

JOURNAL = "results.jsonl"


@dataclass(frozen=True)
class Format:
    """In an output folder, all results go in one `file`, or each in its own with a `suffix`."""

    body: Callable[[Result], str]
    head: str = ""
    tail: str = ""
    file: str | None = None
    suffix: str | None = None


def json_line(result: Result) -> str:
    return json.dumps(result.to_dict(), ensure_ascii=False) + "\n"


def plain_text(result: Result) -> str:
    return f"{result.scene.text}\n" if result.scene and result.scene.lines else ""


def format_named(name: str, folder: Path | None) -> Format:
    return {
        "text": Format(plain_text, suffix=".txt"),
        "json": Format(json_line),  # the journal, which an output folder has beside other formats
        "csv": Format(
            lambda result: tables.to_csv(tables.rows(result)),
            # Without the mark, Excel takes a file's accents for another encoding.
            ("\ufeff" if folder else "") + tables.to_csv([tables.HEADER]),
            file="results.csv",
        ),
        "xlsx": Format(json_line),  # made from the record at the end
        "hocr": Format(
            hocr.page if folder else hocr.numbering(), hocr.HEAD, hocr.TAIL, suffix=".hocr"
        ),
        "html": Format(html.figure, html.head(), html.TAIL, suffix=".html"),
        "icdar": Format(labels.icdar, suffix=".txt"),
        "paddleocr": Format(lambda result: labels.paddleocr(result, folder), file="Label.txt"),
    }[name]
