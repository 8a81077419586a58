"""A PDF as it was, byte for byte, and after it an update that gives its pages their text."""

import io
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import IO, Any

from pypdf import PdfReader
from pypdf.errors import PyPdfError
from pypdf.generic import ArrayObject, DictionaryObject, IndirectObject, NameObject

from textkit.errors import ImageError
from textkit.outputs.pdf.font import BlankFont
from textkit.outputs.pdf.objects import Objects, Reference
from textkit.outputs.pdf.text_layer import text_layer
from textkit.results import Scene
from textkit.sources.pdf import Pdf

# pypdf reports a damaged file with all of these.
_DAMAGE = (PyPdfError, LookupError, ValueError, TypeError, AttributeError, RecursionError)


def write(stream: IO[bytes], pdf: Pdf, scenes: Iterable[Scene | None]) -> None:
    with ExitStack() as stack:
        if pdf.was_repaired or not _index_of(pdf.file):  # an update needs an index to point to
            pdf.save_repaired(file := stack.enter_context(tempfile.TemporaryFile()))
            pdf = stack.enter_context(closing(Pdf(file, pdf.name)))
        pdf.file.seek(0)
        shutil.copyfileobj(pdf.file, stream)
        with _explaining(pdf.name):
            _update(stream, pdf, scenes)


def _update(stream: IO[bytes], pdf: Pdf, scenes: Iterable[Scene | None]) -> None:
    reader, index = PdfReader(pdf.file), _index_of(pdf.file)
    if not index or len(reader.pages) != pdf.count:
        raise ValueError("its pages cannot be told apart")
    in_use = [n for table in (*reader.xref.values(), reader.xref_objStm) for n in table]
    objects = Objects(stream, max(int(str(reader.trailer.get("/Size", 0))), max(in_use) + 1))
    font, is_changed = BlankFont(objects), False
    for number, (page, scene) in enumerate(zip(reader.pages, scenes, strict=True), 1):
        name = _free_name(page)
        if scene and (layer := text_layer(scene, pdf.layout(number), font, name)):
            stream.write(b"" if is_changed else b"\n")
            is_changed, own = True, page.indirect_reference
            body = _with_layer(page, objects.add_stream(layer), name, font.reference)
            objects.add(_syntax(body), Reference(own.idnum, own.generation))  # type: ignore[union-attr]
        reader.resolved_objects.clear()  # or every page's content would stay in memory
    if is_changed:
        font.write()
        kept = (key for key in ("/Root", "/Info", "/ID") if key in reader.trailer)
        trailer = " ".join(f"{key} {_syntax(reader.trailer.raw_get(key))}" for key in kept)
        objects.close(f"{trailer} /Prev {index[0]}", as_stream=index[1])


def _with_layer(
    page: DictionaryObject, layer: Reference, name: str, font: Reference
) -> DictionaryObject:
    """The text comes first, where no state that the page's own content leaves can move it."""
    contents: list[Any] = []
    if isinstance(found := _entry(page, "/Contents"), list):
        contents = found
    elif isinstance(found, dict):  # a stream
        contents = [page.raw_get("/Contents")]
    resources = _copy(page, "/Resources")
    fonts = resources[NameObject("/Font")] = _copy(resources, "/Font")
    fonts[NameObject(name)] = IndirectObject(*font, None)
    body = DictionaryObject(page.items())
    body[NameObject("/Contents")] = ArrayObject([IndirectObject(*layer, None), *contents])
    body[NameObject("/Resources")] = resources
    return body


def _free_name(page: DictionaryObject) -> str:
    """A page that was made searchable before has a font of ours, with other codes."""
    taken, name = _copy(_copy(page, "/Resources"), "/Font"), "/Textkit"
    while name in taken:
        name += "X"
    return name


def _entry(owner: DictionaryObject, key: str) -> Any:
    return owner.raw_get(key).get_object() if key in owner else None


def _copy(owner: DictionaryObject, key: str) -> DictionaryObject:
    found = _entry(owner, key)
    return DictionaryObject(found.items() if isinstance(found, dict) else ())


def _syntax(value: Any) -> str:
    value.write_to_stream(written := io.BytesIO())
    return written.getvalue().decode("latin-1")


def _index_of(file: IO[bytes]) -> tuple[int, bool] | None:
    """Where the last index starts, and whether it is a stream; None if it is not where stated."""
    file.seek(max(file.seek(0, io.SEEK_END) - 1024, 0))
    if not (stated := re.findall(rb"startxref\s+(\d{1,15})", file.read())):
        return None
    file.seek(0)
    if file.read(5) != b"%PDF-":
        return None
    file.seek(offset := int(stated[-1]))
    found = re.match(rb"\s*(?:xref|(\d+)\s+\d+\s+obj)", file.read(64))
    return (offset, bool(found[1])) if found else None


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ImageError(f"{name}: too damaged to have text added ({error})") from error
