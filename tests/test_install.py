"""Installs with real dependency resolution: the light one, and the lowest declared versions."""

import re
import subprocess
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from helpers import ROOT, SIGN_TEXT, sign
from manual import PIP, activated, follow, run

import textkit


def test_the_light_install_is_small_and_has_no_training_library(light):
    files = [file for file in Path(light["VIRTUAL_ENV"]).rglob("*") if not file.is_symlink()]
    present = ("pip", "setuptools", "pkg_resources")  # in any new environment
    assert sum(file.stat().st_size for file in files if set(file.parts).isdisjoint(present)) < 500e6
    assert not {"torch", "lightning", "hydra", "lmdb", "timm"} & {file.name for file in files}


def test_the_readme_prints_what_it_shows(light, tmp_path):
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
    assert follow("README.md", light, tmp_path).count(shown) == 2  # the command, and the call


def test_the_reading_guide(light, tmp_path):
    (tmp_path / "photos").mkdir()
    sign().save(tmp_path / "photos/sign.jpg")
    assert SIGN_TEXT in follow("docs/reading.md", light, tmp_path)


def test_the_guide_for_users_of_other_tools(light, tmp_path):
    assert follow("docs/switching.md", light, tmp_path).count("K7X-049") >= 3


def test_options_and_commands_that_need_no_training(light, tmp_path, photo, words):
    (tmp_path / "lexicon.txt").write_text("Bread\n")
    options = "--boxes", "[[120, 25, 240, 68]]", "--lexicon", "lexicon.txt"
    assert run(["textkit", "read", photo, *options], light, tmp_path) == "Bread\n"
    run(["textkit", "read", photo, "--format", "xlsx", "-o", "out"], light, tmp_path)
    assert (tmp_path / "out/results.xlsx").exists()
    assert "accuracy" in run(["textkit", "eval", "recognition", words], light, tmp_path)
    assert "vsnet_small" in run(["textkit", "train", "--help"], light, tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "textkit train experiment=vsnet_small",
        "textkit export vsnet_small model.onnx",
        "textkit read photo.png --device cuda",
        "textkit data synth -o made",
        "textkit data convert {words} --to lmdb -o db",
    ],
)
def test_what_needs_the_extra_says_so_in_one_line(light, photo, words, command):
    arguments = command.format(words=words).split()
    done = subprocess.run(arguments, env=light, cwd=photo.parent, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.fullmatch(r'textkit: .*: pip install "textkit-ocr\[train\]"\n', done.stderr)


def test_the_lowest_declared_versions_read_and_train(wheel_file, tmp_path, photo, words):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    ranges = project["dependencies"] + project["optional-dependencies"]["train"]
    lowest = [item.split(",")[0].replace(">=", "==") for item in ranges]
    venv.create(folder := tmp_path / "env", symlinks=True)
    # What is of the right version here already, as torch is, is borrowed.
    (site,) = folder.glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    install = [*PIP, "--python", folder / "bin/python", "install", "--no-compile"]
    subprocess.run([*install, "--no-warn-conflicts", *lowest], check=True)
    subprocess.run([*install, "--no-deps", "--ignore-installed", wheel_file], check=True)
    variables = activated(folder)
    version = run(["python", "-c", "import numpy; print(numpy.__version__)"], variables, tmp_path)
    assert version == "2.3.2\n"
    assert run(["textkit", "read", photo], variables, tmp_path) == f"{SIGN_TEXT}\n"
    options = f"data.train={words}", "data.batch_size=4", "trainer.max_steps=1", "name=a"
    run(["textkit", "train", "experiment=finetune_recognition", *options], variables, tmp_path)
    tuned = run(["textkit", "read", photo, "--recognizer", "runs/a/best"], variables, tmp_path)
    assert tuned == f"{SIGN_TEXT}\n"


def test_each_call_in_that_guides_tables_runs(reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls = re.findall(r"\| `([^`]+)` \|\n", (ROOT / "docs/switching.md").read_text("utf-8"))
    names = {"textkit": textkit, "reader": reader, "path": sign()}
    results = [eval(call, names) for call in calls]
    assert len(calls) == 11 and SIGN_TEXT in results and SIGN_TEXT.split("\n") in results
