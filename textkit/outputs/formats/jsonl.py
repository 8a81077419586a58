"""JSON Lines: a line for each page, and for each track."""

import json

from textkit.outputs.result import Result
from textkit.outputs.writer import Writer
from textkit.registry import register


@register("output", "json")
class JsonLines(Writer):
    file, takes_video = "results.jsonl", True

    def text(self, result: Result) -> str:
        return json.dumps(result.to_dict(), ensure_ascii=False) + "\n"
