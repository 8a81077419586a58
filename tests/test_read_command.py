import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from helpers import COMMAND, SIGN_TEXT, crop, sign
from PIL import Image


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def test_one_photo_prints_only_its_text(cli, photo):
    assert cli("read", photo).out == f"{SIGN_TEXT}\n"


def test_bad_files_get_a_line_each_and_the_rest_are_read(cli, photo):
    Path("empty.jpg").touch()
    Path("junk.jpg").write_text("not a picture")
    outcome = cli("read", "gone.jpg", "empty.jpg", photo, "junk.jpg", "--format", "json", code=1)
    assert [row["status"] for row in rows(outcome.out)] == ["failed", "failed", "ok", "failed"]
    gone, empty, junk = outcome.err.splitlines()
    assert "gone.jpg: No such file" in gone and "empty.jpg: the file is empty" in empty
    assert "junk.jpg: not a JPEG" in junk


def test_a_folder_is_read_in_natural_order_and_no_output_overwrites_another(cli, album):
    for _ in range(2):  # the second run must not read the first one's drawings
        cli("read", album, "--output", "out", "--draw", "in/drawn")
    assert [row["text"] for row in rows(Path("out/results.jsonl").read_text())] == [
        *("Hotel", "Garden", "Park", "OPEN", "Market")
    ]
    assert Path("out/a/1.png.txt").read_text() == "Garden\n"
    assert len(list(Path("in/drawn").rglob("*.png"))) == 5
    cli("read", "in/a", "in/b", "--output", "icdar", "--format", "icdar")
    assert len(list(Path("icdar").rglob("res_*.txt"))) == 5


def test_no_output_overwrites_an_input(cli):
    for name in ("a.png", "a.png.png"):
        sign().save(name)
    before = Path("a.png.png").read_bytes()
    assert "is one of the inputs" in cli("read", ".", "--draw", ".", code=1).err
    assert Path("a.png.png").read_bytes() == before


def test_corrected_labels_are_not_overwritten(cli, photo):
    for _ in range(2):
        cli("read", photo, "-o", "out", "--format", "paddleocr")
    labels = Path("out/Label.txt")
    labels.write_text(labels.read_text().replace("Fresh", "Stale"))
    assert "would be lost" in cli("read", photo, "-o", "out", "--format", "paddleocr", code=1).err
    assert "Stale" in cli("data", "check", "out", "--labels").out


def test_pages_of_one_hocr_document_have_their_own_numbers(cli, album):
    out = cli("read", album, "--format", "hocr").out
    assert re.findall(r"ppageno (\d)", out) == list("01234")


@pytest.mark.parametrize("boxes", ["", "[]"])
def test_empty_boxes_are_an_error(cli, photo, boxes):
    assert "--boxes is empty" in cli("read", photo, "--boxes", boxes, code=1).err


def test_control_flags(cli, photo):
    Path("words.txt").write_bytes("\ufeffbread\r\n".encode())
    assert cli("read", photo, "--lexicon", "words.txt").out == "bread\n"
    assert cli("read", photo, "--pattern", r"\d+").out == "2468\n"
    assert (
        cli("read", photo, "--boxes", "[[25, 26, 128, 68]]", "--upscaler", "none").out == "Fresh\n"
    )


def test_explain_and_upscale(cli, photo):
    cli("read", photo, "--explain", "why")
    names = {path.name for path in Path("why").iterdir()}
    assert {"photo.png.detector-inside.png", "photo.png.word-004.png"} <= names
    crop("Hotel").resize((50, 14)).save("small.png")
    cli("upscale", "small.png", "--output", "large")
    assert Image.open("large/small.png.png").size == (100, 28)


def test_standard_input(photo):
    done = subprocess.run([*COMMAND, "read", "-"], input=photo.read_bytes(), capture_output=True)
    assert done.stdout.decode() == f"{SIGN_TEXT}\n"


def test_a_closed_pipe_ends_quietly(photo):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "read", photo], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""
