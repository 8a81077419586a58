"""An output format. It is registered when textkit loads the "textkit.reading" entry point."""

import re

import textkit
from textkit.outputs.result import Result
from textkit.outputs.writer import Writer


@textkit.register("output", "markdown")
class Markdown(Writer):
    """textkit read --format markdown: a paragraph for each block, and a file for each document."""

    suffix = ".md"
    joins_pages = True

    def text(self, result: Result) -> str:
        blocks = result.scene.blocks if result.scene else ()
        # Marks are escaped, so that what was read cannot become a heading, a link or HTML.
        texts = (re.sub(r"[!-/:-@[-`{-~]", r"\\\g<0>", block.text) for block in blocks)
        return "".join(text.replace("\n", "  \n") + "\n\n" for text in texts)
