"""An output folder has one writer, and loses nothing: not earlier results, nor a user's files."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import crop, sign

from textkit.outputs.folder import OutputFolder

ALBUM = ["Hotel", "Garden", "Park", "OPEN", "Market"]


def texts(folder="out"):
    lines = Path(folder, "results.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line).get("text") for line in lines]


def contents(folder="out"):
    return {file: file.read_bytes() for file in Path(folder).glob("results.*")}


@pytest.mark.parametrize("format_", ["text", "csv", "xlsx", "paddleocr", "html"])
def test_a_command_is_repeated_with_no_flag(cli, album, format_):
    for _ in range(2):
        cli("read", album, "-o", "out", "--format", format_, "--draw", "out")
        assert texts() == ALBUM


def test_a_failed_run_replaces_nothing(cli, album):
    cli("read", album, "-o", "out", "--format", "csv")
    before = contents()
    cli("read", "ni", "-o", "out", "--format", "csv", code=1)
    cli("read", album, "-o", "out", "--format", "csv", "--pattern", "[", code=1)
    assert contents() == before


def test_earlier_results_stay_until_new_ones_replace_them(cli, album):
    cli("read", album, "-o", "out")
    crop("Bread", 40).save("in/a/2.png")
    cli("read", "in/a/2.png", "in/b", "-o", "out")
    assert texts() == [text.replace("Park", "Bread") for text in ALBUM]


@pytest.mark.parametrize(
    ("name", "format_"),
    [("photo.png.txt", "text"), ("results.csv", "csv"), ("results.jsonl", "json")],
)
@pytest.mark.parametrize("edited", [False, True])
def test_a_users_file_is_replaced_only_when_asked(cli, photo, name, format_, edited):
    command = "read", ".", "-o", ".", "--format", format_
    if edited:
        cli(*command)
    Path(name).write_text("mine\n")
    assert "--overwrite" in cli(*command, code=1).err and Path(name).read_text() == "mine\n"
    cli(*command, "--overwrite")
    assert "Fresh" in Path(name).read_text("utf-8")


def test_a_second_writer_is_refused(cli, photo):
    with OutputFolder(Path("out")):
        assert "another run is writing" in cli("read", photo, "-o", "out", code=1).err
    cli("read", photo, "-o", "out")


def test_resume_redoes_just_what_differs(cli, album, read_files, monkeypatch):
    def resumed(*options, source="in", output="out"):
        read_files.clear()
        cli("read", source, "-o", output, "--resume", *options)
        assert len(texts(output)) == 5
        return list(read_files)

    assert len(resumed()) == 5 and resumed() == resumed("--format", "csv") == []
    crop("Bread", 40).save("in/a/2.png")
    Path("out/a/10.png.txt").unlink()
    assert resumed() == ["2.png", "10.png"]
    assert len(resumed("--upscaler", "none")) == len(resumed("--pattern", "[A-Z]")) == 5
    monkeypatch.chdir("in")
    assert resumed("--pattern", "[A-Z]", source=".", output="../out") == []


def test_resume_goes_on_after_a_kill(cli, album, read_files):
    cli("read", album, "-o", "whole", "--format", "csv")
    script = """
import os
from textkit.cli.main import main
from textkit.outputs.sinks import FolderSink
finish, calls = FolderSink.finish, []
def killing(*arguments):
    finish(*arguments)
    calls.append(1)
    if len(calls) == 3:
        os._exit(9)
FolderSink.finish = killing
main()
"""
    command = "read", album, "-o", "out", "--format", "csv"
    assert subprocess.run([sys.executable, "-c", script, *command]).returncode == 9
    assert texts() == ALBUM[:3]
    os.truncate("out/results.csv", os.path.getsize("out/results.csv") - 9)
    read_files.clear()
    cli(*command, "--resume")
    assert read_files == ["10.png", "1.jpg"]
    assert len(contents()) == 2 and all(
        Path("out", file.name).read_bytes() == content
        for file, content in contents("whole").items()
    )


def test_the_icdar_folder_has_a_file_for_each_picture_and_nothing_else(cli):
    Path("in").mkdir()
    for name in ("a.png", "a.jpg", "a.png.jpg"):
        sign().save(f"in/{name}")
    cli("read", "in", "-o", "out", "--format", "icdar")
    assert [name[:4] for name in os.listdir("out") if name[0] != "."] == ["res_"] * 3


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_every_file_in_a_folder_is_read_or_reported(cli, album):
    Path("elsewhere").mkdir()
    crop("Bread", 40).save("elsewhere/x.png")
    Path("in/linked").symlink_to("../elsewhere")
    Path("in/loop").symlink_to(".")
    Path("in/self.png").symlink_to("self.png")
    os.mkfifo("in/pipe.png")
    Path("in/scan.pdf").touch()
    crop("Long", 40).save(f"in/{'0' * 249}.png")
    err = cli("read", album, "-o", "out", code=1).err
    assert texts() == [*ALBUM, "Bread", None] and len(err.splitlines()) == 4
    assert all(name in err for name in ("self.png", "pipe.png", "scan.pdf", "name too long"))


def test_labels_beside_their_photos_survive_ppocrlabels_first_save(cli, album):
    cli("read", "in/b", "-o", "in/b", "--format", "paddleocr")
    Path("in/b/Label.txt").write_text("")  # it keeps only the photos that someone has confirmed
    name, words = Path("in/b/Cache.cach").read_text().split("\t")
    assert (name, json.loads(words)[0]["transcription"]) == ("b/1.jpg", "Market")


def test_a_file_of_several_pages_gets_no_labels_that_could_not_be_read_back(cli):
    sign().save("scan.tif", save_all=True, append_images=[sign()])
    assert (
        "several pages" in cli("read", "scan.tif", "-o", "o", "--format", "paddleocr", code=1).err
    )
