"""A source is taken when it is handed over, and no one source ends a batch."""

import io
import os

import numpy as np
import pytest
from helpers import SIGN_TEXT, crop, lettering, python, sign
from PIL import Image, ImageSequence

import textkit
from textkit.runtime import runners

WORDS = ["Hotel", "Garden", "Market", "Bread", "OPEN", "Park"]
FRAMES = [lettering((200, 80), [(word, (20, 20))]) for word in WORDS]


def animation(kind="GIF"):
    FRAMES[0].save(file := io.BytesIO(), kind, save_all=True, append_images=FRAMES[1:])
    return file.getvalue()


def closed_files(tmp_path):
    for frame in FRAMES:
        frame.save(tmp_path / "frame.png")
        with (tmp_path / "frame.png").open("rb") as file:
            yield file


def one_path(tmp_path):
    return (file.name for file in closed_files(tmp_path))


def one_image(_):
    return ImageSequence.Iterator(Image.open(io.BytesIO(animation())))


@pytest.mark.parametrize("sources", [closed_files, one_path, one_image])
def test_a_source_that_its_owner_reuses_gives_its_own_text(sources, tmp_path):
    assert [s.text for _, s in textkit.Reader(threads=2).read_many(sources(tmp_path))] == WORDS


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG"])
def test_every_frame_of_an_animation_is_read(reader, kind):
    assert [(s.page, s.text) for _, s in reader.read_many([animation(kind)])] == [
        *enumerate(WORDS, 1)
    ]


def test_a_tiffs_thumbnail_is_no_page(reader):
    thumbnail = sign().resize((64, 32))
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    sign().save(file := io.BytesIO(), "TIFF", save_all=True, append_images=[thumbnail])
    assert Image.open(file).n_frames == 2 and reader(file.getvalue()).text == SIGN_TEXT


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "JPEG"])
def test_a_malformed_exif_block_is_passed_over(reader, kind):
    sign().save(file := io.BytesIO(), kind, exif=b"Exif\0\0not a TIFF header")
    assert reader(file.getvalue()).text == SIGN_TEXT


def test_refused_memory_costs_one_page(monkeypatch):
    reader = textkit.Reader(threads=1)
    session, refusals = reader.detector.runner.opened()._session, iter([False, True, False])
    run = session.run

    def refusing(names, inputs):
        if inputs["images"].shape[2] > 300 and next(refusals):
            raise Exception("[ONNXRuntimeError] : 1 : FAIL : Failed to allocate memory for buffer")
        return run(names, inputs)

    monkeypatch.setattr(session, "run", refusing)
    first, *others = (frame.copy() for frame in FRAMES[:3])
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    first, second, third = (result for _, result in reader.read_many([file.getvalue()]))
    assert (first.text, third.text) == ("Hotel", "Market")
    assert "page 2: too large for the memory" in str(second)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: textkit.Reader(["en"]), "languages="),
        (lambda: textkit.Reader(threads=1.5), "whole number"),
        (lambda: textkit.Reader()([np.asarray(crop("a"))] * 2), "read_many"),
    ],
)
def test_a_mistaken_argument_is_named(call, message):
    with pytest.raises(textkit.TextkitError, match=message):
        call()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_reads_and_ends(photo):
    script = """
import os, signal, sys, textkit
reader = textkit.Reader(threads=2)
reader(sys.argv[1])
if not (child := os.fork()):
    signal.alarm(60)
    sys.exit(len(reader(sys.argv[1]).words))
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert python(script, photo) == "4\n"


@pytest.mark.parametrize(("quota", "cores"), [("150000 100000", 2), ("max 100000", 64)])
def test_threads_keep_to_a_containers_quota(monkeypatch, tmp_path, quota, cores):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(runners, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert runners.available_cores() == cores
