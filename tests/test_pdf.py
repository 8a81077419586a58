"""PDFs are read as a viewer shows them, and written so that readers find each word in its place."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from helpers import SIGN_TEXT, lettering, python, sign
from manual import follow
from media_helpers import (
    needs_poppler,
    pdfium_box,
    pdfium_text,
    poppler_text,
    scan,
    sheet,
)
from PIL import Image
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, NameObject, NumberObject, RectangleObject, StreamObject

import textkit
from textkit import Block, Line, Scene, Word, geometry
from textkit.outputs.paths import OutputPaths
from textkit.outputs.result import Result
from textkit.outputs.writer import writer_named

PAGES = ["Hotel", "Garden", "Market", "Bread"]


def edited(path, edit, **options):
    writer = (
        PdfWriter(io.BytesIO(Path(path).read_bytes()), **options)
        if options
        else PdfWriter(clone_from=path)
    )
    edit(writer)
    writer.write(path)
    return path


def typed(page, operators):
    """Add text in Helvetica after a page's own content."""
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(name) for key, name in names.items()})
    page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
    content = StreamObject()
    content.set_data(page.get_contents().get_data() + operators.encode())
    page.replace_contents(content)


def texts(reader, path):
    return [getattr(result, "text", result) for _, result in reader.read_many([path])]


def test_each_page_is_a_scene_at_its_scans_own_pixels(tmp_path):
    path = scan(tmp_path / "a.pdf", PAGES)
    scenes = [scene for _, scene in textkit.Reader(threads=2).read_many([path, path.read_bytes()])]
    assert [(scene.page, scene.text) for scene in scenes] == [*enumerate(PAGES, 1)] * 2
    assert np.abs(scenes[1].image() - np.asarray(sheet("Garden"), int)).mean() < 0.5
    assert len(list(textkit.load_pages(path))) == 4


def test_a_single_call_takes_one_page_only(reader, tmp_path):
    assert reader(scan(tmp_path / "one.pdf", [sign()])).text == SIGN_TEXT
    with pytest.raises(textkit.ImageError, match="has 4 pages"):
        reader(scan(tmp_path / "four.pdf", PAGES))


@pytest.mark.parametrize(
    ("dpi", "side", "shown"), [(72, 500, 500), (600, 900, 900), (1200, 4800, 3000)]
)
def test_only_a_fine_and_large_scan_is_reduced(tmp_path, dpi, side, shown):
    (page,) = textkit.load_pages(scan(tmp_path / "a.pdf", [Image.new("L", (side, side), 200)], dpi))
    assert page.shape == (shown, shown, 3)


def turned_and_cropped(path, rotation):
    def edit(writer):
        writer.pages[0][NameObject("/Rotate")] = NumberObject(rotation)
        writer.pages[0].cropbox = RectangleObject([36, 36, 324, 324])

    stored = lettering((500, 500), [("Fresh Bread", (100, 120)), ("Outside", (100, 2))])
    return edited(scan(path, [stored.rotate(rotation)]), edit)


@needs_poppler
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_selection_sits_on_its_word_on_a_turned_and_cropped_page(cli, rotation):
    cli("read", turned_and_cropped("a.pdf", rotation), "--format", "pdf", "-o", "out")
    scene = Scene.from_dict(json.loads(Path("out/results.jsonl").read_text()))
    assert (scene.width, scene.height, scene.text) == (400, 400, "Fresh Bread")
    ink = Image.eval(
        lettering((400, 400), [("Fresh Bread", (50, 70))]), lambda v: 255 - v
    ).getbbox()
    assert scene.lines[0].box == pytest.approx(ink, abs=8)
    box = scene.words[1].box
    assert 400 * pdfium_box("out/a.pdf.pdf", "Bread") == pytest.approx(box, abs=5)
    found = re.search(r"<word (.*)>Bread<", poppler_text("out/a.pdf.pdf", "-bbox", "-cropbox"))[1]
    assert [float(v) / 0.72 for v in re.findall(r'"(.*?)"', found)] == pytest.approx(box, abs=5)


@needs_poppler
def test_the_original_is_kept_byte_for_byte_and_looks_the_same(cli):
    path = scan("a.pdf", [SIGN_TEXT, "", "Hotel"])
    cli("read", path, "--format", "pdf", "-o", "out")
    made = Path("out/a.pdf.pdf")
    assert made.read_bytes().startswith(path.read_bytes()) and len(PdfReader(made, True).pages) == 3
    assert all(map(np.array_equal, textkit.load_pages(path), textkit.load_pages(made), strict=True))
    assert pdfium_text(made) == [SIGN_TEXT, "", "Hotel"]
    assert poppler_text(made).split() == [*SIGN_TEXT.split(), "Hotel"]
    cli("read", made, "--format", "pdf", "-o", "again")
    assert Path("again/a.pdf.pdf.pdf").read_bytes() == made.read_bytes()


def test_typed_text_is_not_given_twice_and_the_scan_beside_it_gets_its_own(cli):
    def edit(writer):  # the state that this leaves must not move our text
        typed(writer.pages[0], " BT /F 22 Tf 30 40 Td (Paid today) Tj ET 3 0 0 3 50 50 cm")

    cli("read", edited(scan("a.pdf", ["Fresh Bread"]), edit), "--format", "pdf", "-o", "out")
    assert json.loads(Path("out/results.jsonl").read_text())["text"] == "Fresh Bread\nPaid today"
    assert pdfium_text("out/a.pdf.pdf") == ["Fresh Bread\nPaid today"]
    assert pdfium_box("out/a.pdf.pdf", "Fresh")[:2] == pytest.approx([0.1, 0.2], abs=0.03)


@needs_poppler
@pytest.mark.parametrize("kind", ["index in a stream", "wrong offsets", "rubbish first"])
def test_pdfs_of_other_builds_get_their_text(cli, kind):
    path = scan("a.pdf", PAGES[:2])
    if kind == "index in a stream":
        edited(path, lambda writer: writer.add_metadata({"/Title": "Mine"}), incremental=True)
        assert b"/XRef" in path.read_bytes()
    elif kind == "wrong offsets":
        path.write_bytes(path.read_bytes().replace(b"\n", b"\n%moved\n", 1))
    else:
        path.write_bytes(b"Content-Type: application/pdf\n\n" + path.read_bytes())
    cli("read", path, "--format", "pdf", "-o", "out")
    assert pdfium_text("out/a.pdf.pdf") == poppler_text("out/a.pdf.pdf").split() == PAGES[:2]


@needs_poppler
@pytest.mark.parametrize("angle", [0, 2, 180])
def test_every_script_and_mark_is_copied_as_it_was_read(tmp_path, angle):
    rows = ["Żółć Tiếng Việt", "Привет ΕΛΛΆΔΑ й", "(a\\b) Tj <00> €½", "中文 𠀀"]
    turn = geometry.axes(np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])).T
    place = geometry.rectangle(-180, -100, -100, -75)
    lines = [
        Line(
            tuple(
                Word(t, 1, np.add(place, (90 * x, 40 * y)) @ turn + (200, 120))
                for x, t in enumerate(row.split())
            )
        )
        for y, row in enumerate(rows)
    ]
    sheet("").save(source := tmp_path / "a.png")
    with (made := tmp_path / "a.pdf").open("wb") as file:
        result = Result(str(source), Scene(400, 240, (Block(tuple(lines)),)))
        writer_named("pdf", tmp_path, OutputPaths([])).write(file, [result])
    assert pdfium_text(made) == ["\n".join(rows)]
    assert re.split("\n+", poppler_text(made).strip()) == rows


@pytest.mark.parametrize("tag", range(1, 9))
def test_a_jpeg_goes_in_upright_uncoded_and_without_its_metadata(tmp_path, tag):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = tag, "a private note"
    sign().save(source := tmp_path / "a.jpg", exif=exif, comment="private too", progressive=tag > 4)
    upright = textkit.load_image(source)
    with (made := tmp_path / "a.pdf").open("wb") as file:
        result = Result(str(source), Scene(*upright.shape[1::-1]))
        writer_named("pdf", tmp_path, OutputPaths([])).write(file, [result])
    assert source.read_bytes()[-500:] in made.read_bytes() and b"private" not in made.read_bytes()
    assert np.abs(next(textkit.load_pages(made)) - upright.astype(int)).mean() < 0.5


def test_a_tiffs_pages_go_in_one_pdf_without_loss(cli):
    pages = [sheet("Hotel").convert("1", dither=0), sheet("Garden").convert("L"), sign(ink="navy")]
    pages[0].save("a.tif", save_all=True, append_images=pages[1:], dpi=(200, 200))
    cli("read", "a.tif", "--format", "pdf", "-o", "out")
    assert pdfium_text("out/a.tif.pdf") == ["Hotel", "Garden", SIGN_TEXT]
    assert all(
        map(
            np.array_equal,
            textkit.load_pages("a.tif"),
            textkit.load_pages("out/a.tif.pdf"),
            strict=True,
        )
    )
    with pypdfium2.PdfDocument("out/a.tif.pdf") as pdf:
        assert pdf.get_page_size(0) == pytest.approx((144, 86.4))


def test_a_bad_page_gets_an_error_and_the_rest_are_read(cli):
    def edit(writer):
        picture = next(iter(writer.pages[1]["/Resources"]["/XObject"].values())).get_object()
        picture._data = picture._data[:1500]
        writer.pages[2].mediabox = RectangleObject([0, 0, 14400, 14400])

    path = edited(scan("a.pdf", PAGES), edit)
    damaged, large = cli("read", path, "--format", "pdf", "-o", "out", code=1).err.splitlines()
    assert "a.pdf: page 2: a picture on the page is damaged" in damaged
    assert "a.pdf: page 3: 40000x40000 is over the limit" in large
    assert pdfium_text("out/a.pdf.pdf") == ["Hotel", "", "", "Bread"]


def test_encrypted_and_damaged_files_get_an_error(cli, reader):
    locked = edited(scan("locked.pdf", ["Hotel"]), lambda writer: writer.encrypt("secret"))
    guarded = edited(scan("guarded.pdf", ["Hotel"]), lambda writer: writer.encrypt("", "owner"))
    Path("junk.pdf").write_bytes(b"%PDF-1.7\nnothing")
    outcome = cli("read", locked, "junk.pdf", guarded, code=1)
    assert "locked.pdf: encrypted" in outcome.err and "junk.pdf: the PDF is damaged" in outcome.err
    assert outcome.out.endswith("Hotel\n")
    assert "against changes" in cli("read", guarded, "--format", "pdf", "-o", "o", code=1).err


@pytest.mark.parametrize("format_", ["text", "pdf"])
def test_resume_goes_on_from_the_page_where_it_stopped(cli, monkeypatch, format_):
    command = "read", scan("a.pdf", PAGES), "--format", format_, "-o", "out", "--threads", 1
    read_lines, calls = textkit.Reader.read_lines, []

    def stopping(*arguments):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return read_lines(*arguments)

    monkeypatch.setattr(textkit.Reader, "read_lines", stopping)
    cli(*command, code=1)
    for _ in range(2):
        cli(*command, "--resume")
    rows = [json.loads(line) for line in Path("out/results.jsonl").read_text().splitlines()]
    assert len(calls) == 5 and [(row["page"], row["text"]) for row in rows] == [
        *enumerate(PAGES, 1)
    ]
    if format_ == "pdf":
        assert pdfium_text("out/a.pdf.pdf") == PAGES
    scan("a.pdf", PAGES[2:])
    cli(*command, "--resume")
    assert len(Path("out/results.jsonl").read_text().splitlines()) == 2


def test_a_command_that_writes_beside_its_inputs_can_be_repeated(cli):
    scan("a.pdf", ["Hotel"])
    for _ in range(2):
        cli("read", ".", "-o", ".", "--format", "pdf")
    assert sorted(path.name for path in Path().glob("*.pdf")) == ["a.pdf", "a.pdf.pdf"]
    Path("a.pdf.pdf").write_text("mine")
    assert "--overwrite" in cli("read", "a.pdf", "-o", ".", "--format", "pdf", code=1).err


def test_pages_are_taken_only_as_they_are_needed(tmp_path, monkeypatch):
    from textkit.sources.pdf import Pdf

    taken, page = [], Pdf.page
    monkeypatch.setattr(Pdf, "page", lambda self, number: taken.append(1) or page(self, number))
    results = textkit.Reader(threads=2).read_many([scan(tmp_path / "a.pdf", PAGES * 10)])
    assert next(results)[1].text == "Hotel" and len(taken) <= 4


def test_threads_may_render_at_once(tmp_path):
    script = """
import sys, textkit
from concurrent.futures import ThreadPoolExecutor
ink = lambda _: tuple(int(page.sum()) for page in textkit.load_pages(sys.argv[1]))
print(len(set(ThreadPoolExecutor(4).map(ink, range(8)))))
"""
    assert python(script, scan(tmp_path / "a.pdf", PAGES * 5)) == "1\n"


def test_the_pdf_guide(cli, light, tmp_path):
    scan("scan.pdf", PAGES[:2])
    assert follow("docs/pdf.md", light, tmp_path).count("Garden") == 2
    assert pdfium_text("searchable/scan.pdf.pdf") == PAGES[:2]
