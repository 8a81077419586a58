"""Searchable PDF: invisible text over a picture, or over a PDF's own pages."""

from collections.abc import Iterable
from itertools import chain
from typing import IO

from textkit.errors import OptionError
from textkit.outputs.pdf import from_pictures
from textkit.outputs.result import Result
from textkit.outputs.writer import Writer
from textkit.registry import register
from textkit.sources.base import Document
from textkit.sources.opening import open_document
from textkit.sources.pdf import Pdf


@register("output", "pdf")
class SearchablePdf(Writer):
    suffix, joins_pages = ".pdf", True

    def check(self, source: str, document: Document) -> None:
        if isinstance(document, Pdf) and document.is_encrypted:
            raise OptionError(f"{source}: encrypted against changes, so no text can be added to it")

    def write(self, stream: IO[bytes], results: Iterable[Result]) -> None:
        first = next(results := iter(results))
        scenes = (result.scene for result in chain([first], results))
        with open_document(first.file) as document:
            if isinstance(document, Pdf):
                from textkit.outputs.pdf import over_original  # pypdf is slow to import

                over_original.write(stream, document, scenes)
            else:
                from_pictures.write(stream, document, scenes)
