import csv
import html as entities
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import sign
from openpyxl import load_workbook
from PIL import Image, ImageOps

from textkit import Block, LabelError, Line, Scene, Word, geometry
from textkit.data.formats import open_labels
from textkit.outputs.folder import OutputFolder
from textkit.outputs.formats import labels, tables
from textkit.outputs.paths import OutputPaths
from textkit.outputs.result import Result
from textkit.outputs.sinks import FolderSink
from textkit.outputs.writer import writer_named

TEXTS = ["<b>&", "=1+1", "007", '"a,b"', "</svg><script>", "-5"]


@pytest.fixture
def written(tmp_path, photo):
    def write(format_):
        words = [
            Word(t, 0.9, geometry.rectangle(20, 25 * n, 200, 25 * n + 20))
            for n, t in enumerate(TEXTS)
        ]
        scene = Scene(
            320, 160, (Block(tuple(Line((w,)) for w in words)),), pixels=lambda: np.asarray(sign())
        )
        with OutputFolder(tmp_path / "out") as folder:
            sink = FolderSink(
                folder, writer_named(format_, folder.path, OutputPaths([str(photo)])), ""
            )
            sink.write(Result(str(photo), scene), 1, None)
            if format_ in ("csv", "xlsx"):
                sink.write(Result("blank.png", Scene(1, 1)), 1, None)
                sink.write(Result("=bad\x01.png", None, "damaged"), 1, None)
            sink.close()
        return tmp_path / "out"

    return write


def test_csv_has_a_row_for_every_photo_and_no_formula(written):
    with (written("csv") / "results.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows[:6]] == [t.replace("=", "'=") for t in TEXTS]
    assert [rows[1][key] for key in ("block", "line", "y1")] == ["1", "2", "25.0"]
    assert [(row["source"][:2], row["status"]) for row in rows[6:]] == [
        ("bl", "empty"),
        ("'=", "failed"),
    ]


def test_xlsx_cells_are_text(written):
    cells = load_workbook(written("xlsx") / "results.xlsx").active["E"][1:7]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in TEXTS]


def test_no_cell_splits_its_row_or_hides_a_formula_behind_a_semicolon():
    written = tables.to_csv([["a\rb.png", "a;=1+1"]])
    assert list(csv.reader([written])) == [["a\rb.png", "a;'=1+1"]] and written.endswith("1\n")


def test_rows_beyond_a_sheets_limit_go_on_the_next(written, monkeypatch):
    monkeypatch.setattr(tables, "SHEET_ROWS", 5)
    sheets = load_workbook(written("xlsx") / "results.xlsx").worksheets
    assert [sheet.max_row for sheet in sheets] == [6, 4]


def test_hocr_is_well_formed(written):
    page = ElementTree.parse(written("hocr") / "photo.png.hocr")
    words = page.findall(".//*[@class='ocrx_word']")
    assert [word.text for word in words] == TEXTS
    assert len(page.findall(".//*[@class='ocr_carea']/*[@class='ocr_par']/*")) == len(TEXTS)
    assert words[1].get("title").startswith("bbox 20 25 200 45;")


@pytest.mark.parametrize("format_", ["paddleocr", "icdar"])
def test_results_can_be_trained_on(written, format_):
    (photo,) = open_labels(written(format_)).photos
    assert [word.text for word in photo.words] == TEXTS


@pytest.mark.parametrize("tag", range(1, 9))
def test_icdar_corners_are_in_the_stored_pixels(tmp_path, tag):
    stored, exif = Image.new("L", (60, 40)), Image.Exif()
    stored.paste(255, (5, 10, 25, 18))
    exif[0x0112] = tag
    stored.save(tmp_path / "a.png", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(tmp_path / "a.png"))
    line = Line((Word("x", 1, geometry.rectangle(*upright.getbbox())),))
    scene = Scene(*upright.size, (Block((line,)),))
    corners = np.array(labels.icdar(Result(str(tmp_path / "a.png"), scene)).split(",")[:8], int)
    assert [*corners.reshape(4, 2).min(0), *corners.reshape(4, 2).max(0)] == [5, 10, 25, 18]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_pages_words_lie_on_the_photo_and_can_be_selected(written, tmp_path):
    page = (written("html") / "photo.png.html").read_text()
    assert not re.search(r"(src|href)=\"(?!data:)", page)
    probe = """<script>
const svg = document.querySelector("svg"), box = svg.getBoundingClientRect();
getSelection().selectAllChildren(svg);
const under = document.elementFromPoint(box.x + 110, box.y + 35).textContent;
document.title = JSON.stringify([getSelection().toString(), under, document.scripts.length]);
</script></body>"""
    (tmp_path / "probe.html").write_text(page.replace("</body>", probe))
    command = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
    command += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    command += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    command += ["--dump-dom", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    selected, under, scripts = json.loads(
        entities.unescape(re.search("<title>(.*)</title>", dom)[1])
    )
    assert (selected.split(), under, scripts) == (TEXTS, "=1+1", 1)


def test_a_stored_result_of_format_1_opens():
    word = {"text": "A", "confidence": 0.5, "polygon": [[0, 0], [4, 0], [4, 2], [0, 2]]}
    word |= {"upscaled": True, "chars": [{"text": "A", "confidence": 0.6}]}
    stored = {"format": 1, "source": "a.png", "page": None, "status": "ok", "width": 4, "height": 2}
    stored |= {"text": "A", "lines": [{"text": "A", "words": [word]}]}
    ((line,),) = (block.lines for block in Scene.from_dict(stored).blocks)
    assert (line.text, line.box, line.words[0].upscaled) == ("A", (0, 0, 4, 2), True)
    assert (line.words[0].chars[0].confidence, line.words[0].chars[0].box) == (0.6, line.box)
    with pytest.raises(LabelError, match="newer textkit"):
        Scene.from_dict(stored | {"format": 3})
