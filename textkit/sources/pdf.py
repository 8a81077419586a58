"""PDF pages, rendered by PDFium as a viewer shows them."""

import math
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, Any, NamedTuple

import numpy as np

from textkit import images
from textkit.errors import ImageError
from textkit.images import Array
from textkit.registry import register
from textkit.sources.base import Document

# PDFium allows one call at a time in a process, even on different documents. Everything is closed
# under this lock too, or the garbage collector would close it from any thread.
_PDFIUM = threading.RLock()
_REOPEN_AFTER = 8  # pages: PDFium keeps every stream that it has read until the file is closed
_POINTS = 72  # in an inch
_DRAWN_DPI = 200  # for what is no scan: 6-point text is then 17 pixels high
_FINE_DPI, _FINE_PIXELS = 300, 9e6  # a scan is reduced only while it stays above both
_SCAN_SHARE = 0.3  # pictures that cover this much of a page are its scan
_PICTURE_STARTS = (b"\xff\xd8", b"\x89PNG", b"II*\0", b"MM\0*", b"GIF8", b"RIFF")


class PageLayout(NamedTuple):
    """Where a page's pixels and its own text lie in the PDF's coordinates."""

    corners: Array  # (4, 2): the page as it is shown, clockwise from its top left
    characters: Array  # (n, 4): left, bottom, right, top


@register("source", "pdf")
class Pdf(Document):
    suffixes = frozenset({".pdf"})

    def __init__(self, file: IO[bytes], name: str) -> None:
        super().__init__(file, name)
        with _PDFIUM:
            self._open()
            self.count = len(self._pdf)

    @classmethod
    def accepts(cls, head: bytes) -> bool:
        # Viewers allow rubbish before the header. A picture's metadata may quote it.
        return b"%PDF-" in head and not head.startswith(_PICTURE_STARTS)

    def page(self, number: int) -> Array:
        name = self.page_name(number)
        with self._loaded(number) as page:
            pictures, is_scan_alone = _pictures(page)
            for picture, _ in pictures:
                _check(picture, name)
            # PDFium rounds up, and one pixel more would blur a scan by resampling it.
            scale = _scale(page.get_size(), pictures, is_scan_alone) * (1 - 1e-6)
            width, height = (math.ceil(side * scale) for side in page.get_size())
            images.check_size(width, height, name)
            with closing(page.render(scale, rev_byteorder=True)) as bitmap:
                pixels = np.array(bitmap.to_numpy())
            if pictures and pixels.min() == 255:
                pictures[0][0].get_bitmap().close()  # raises, if it is blank for being damaged
            return pixels

    def layout(self, number: int) -> PageLayout:
        import pypdfium2.raw as raw

        with self._loaded(number) as page:
            if raw.FPDFPage_GetAnnotCount(page):  # form fields and stamps hold text too
                raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)  # in memory alone
            left, bottom, right, top = page.get_bbox()
            corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
            corners = np.roll(corners, page.get_rotation() // 90, axis=0)
        with self._loaded(number, is_again=True) as page, closing(page.get_textpage()) as text:
            inked = (i for i in range(text.count_chars()) if raw.FPDFText_GetUnicode(text, i) > 32)
            boxes = [text.get_charbox(index, loose=True) for index in inked]
        return PageLayout(corners, np.reshape(boxes, (-1, 4)))

    @property
    def is_encrypted(self) -> bool:
        """As it may be with no password to open it, but one to change it."""
        import pypdfium2.raw as raw

        with _PDFIUM:
            return bool(raw.FPDF_GetSecurityHandlerRevision(self._pdf) != -1)

    @property
    def was_repaired(self) -> bool:
        """Whether PDFium had to search the file for its objects."""
        import pypdfium2.raw as raw

        with _PDFIUM:
            return not raw.FPDF_DocumentHasValidCrossReferenceTable(self._pdf)

    def save_repaired(self, target: IO[bytes]) -> None:
        """The same objects under a sound index. No stream is decoded."""
        import pypdfium2

        with _PDFIUM:
            try:
                self._pdf.save(target)
            except pypdfium2.PdfiumError as error:
                raise ImageError(f"{self.name}: damaged beyond repair") from error

    def close(self) -> None:
        with _PDFIUM:
            self._pdf.close()

    def _open(self) -> None:
        import pypdfium2

        try:
            self._pdf, self._pages_loaded = pypdfium2.PdfDocument(self.file), 0
        except pypdfium2.PdfiumError as error:
            locks = pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY
            if error.err_code in locks:
                raise ImageError(f"{self.name}: encrypted; remove its password first") from error
            raise ImageError(f"{self.name}: the PDF is damaged, cut off or empty") from error

    @contextmanager
    def _loaded(self, number: int, is_again: bool = False) -> Iterator[Any]:
        with _PDFIUM, images.explaining(self.page_name(number)):
            if self._pages_loaded >= _REOPEN_AFTER and not is_again:
                self.close()
                self._open()
            self._pages_loaded += not is_again
            with closing(self._pdf[number - 1]) as page:
                yield page


def _pictures(page: Any) -> tuple[list[tuple[Any, tuple[float, float]]], bool]:
    """Each picture with its size in points; and whether one picture is all that can be seen."""
    import pypdfium2.raw as raw

    pictures, is_alone = [], True
    for item in page.get_objects():
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            matrix, form = item.get_matrix(), item.container
            while form is not None:
                matrix, form = matrix.multiply(form.get_matrix()), form.container
            size = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
            pictures += [(item, size)] if min(size) > 0 and min(item.get_px_size()) else []
        elif is_alone and item.type != raw.FPDF_PAGEOBJ_FORM:
            is_alone = raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
    return pictures, is_alone and len(pictures) == 1


def _scale(
    size: tuple[float, float], pictures: list[tuple[Any, tuple[float, float]]], is_alone: bool
) -> float:
    """Pixels to a point: those of the scan, which may be in strips or in layers."""
    area = size[0] * size[1]
    scales = [(max(np.divide(p.get_px_size(), s)), s[0] * s[1]) for p, s in pictures]
    drawn, covered = _DRAWN_DPI / _POINTS, 0.0
    for scale, part in sorted(scales, reverse=True):
        if (covered := covered + part) >= _SCAN_SHARE * area:
            fine = math.sqrt(_FINE_PIXELS / area)
            scale = min(scale, max(_FINE_DPI / _POINTS, fine))
            return float(scale if is_alone else max(scale, min(drawn, fine)))
    return drawn


def _check(picture: Any, name: str) -> None:
    """PDFium draws as much as it can decode of a picture, and says nothing of the rest."""
    width, height = picture.get_px_size()
    images.check_size(width, height, name)
    filters = picture.get_filters()
    if filters == ["DCTDecode"]:
        data = bytes(picture.get_data())
        is_whole = data.rfind(b"\xff\xd9") > data.rfind(b"\xff\xda") > 0  # its end, after its scans
    else:
        is_whole = filters != ["FlateDecode"] or _inflates(bytes(picture.get_data()), height)
    if not is_whole:
        raise ImageError(f"{name}: a picture on the page is damaged or cut off")


def _inflates(data: bytes, rows: int) -> bool:
    """Some writers leave out the checksum or the last block, so whole rows will do."""
    stream, size, data = zlib.decompressobj(-zlib.MAX_WBITS), 0, data[2:]
    try:
        while not stream.eof and (part := stream.decompress(data, 2**22)):
            size, data = size + len(part), stream.unconsumed_tail
    except zlib.error:
        return False
    return stream.eof or (size > 0 and size % rows == 0)
