"""What users stored with release 0.1.0 opens whole. The release itself writes it here."""

import json
import subprocess
import sys
import tarfile

import pytest
import torch
from helpers import ROOT, SIGN_TEXT, crop, photo_set, sign

import textkit

RELEASE = "e203cae"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "archive", "-o", folder / "all.tar", RELEASE, "textkit", "configs"]
    if subprocess.run(command, cwd=ROOT, capture_output=True).returncode:
        pytest.skip("needs the git history")
    with tarfile.open(folder / "all.tar") as archive:
        archive.extractall(folder, filter="data")
    return folder


def released(folder, *arguments):
    command = [sys.executable, "-m", "textkit", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def test_its_models_read_alone_and_beside_new_ones(release, tmp_path):
    detector, recognizer = (
        release / "textkit/pretrained" / n for n in ("dca_east_small", "vsnet_small")
    )
    for models in ({"detector": detector}, {"recognizer": recognizer}):
        assert textkit.Reader(**models)(sign()).text == SIGN_TEXT
    (recognizer / "model.onnx").rename(tmp_path / "graph")  # so that it is built from the weights
    try:
        stage = textkit.Recognizer.load(recognizer)
    finally:
        (tmp_path / "graph").rename(recognizer / "model.onnx")
    assert not stage.reads_lines and stage([crop("Garden")])[0].text == "Garden"


@pytest.mark.usefixtures("quick_int8")
@pytest.mark.parametrize(
    "experiment", ["vsnet_small", "finetune_recognition", "finetune_detection"]
)
def test_its_runs_resume_as_the_networks_that_they_were(release, cli, tmp_path, experiment):
    options = f"data.train={photo_set(tmp_path / 'set')}", f"output={tmp_path}", "name=run"
    options += "data.synthetic=0", "data.batch_size=2", "trainer.validations=1", "trainer.threads=1"
    released(release, "train", f"experiment={experiment}", *options, "trainer.max_steps=1")
    before = torch.load("run/last.ckpt")["state_dict"]
    cli("train", "resume=run", "trainer.max_steps=2")
    after = torch.load("run/last.ckpt")
    assert after["textkit"]["step"] == 2 and after["state_dict"].keys() == before.keys()
    arguments = json.loads((tmp_path / "run/best/config.json").read_text("utf-8"))["arguments"]
    assert not arguments.get("reach") and not arguments.get("lines")


def test_its_results_open_with_all_that_they_hold(release, photo):
    stored = json.loads(released(release, "read", photo, "--format", "json"))
    opened = textkit.Scene.from_dict(stored).to_dict() | {"format": 1}

    def holds(new, old):
        if isinstance(old, dict):
            return all(holds(new[key], value) for key, value in old.items())
        if isinstance(old, list):
            return len(new) == len(old) and all(map(holds, new, old, strict=True))
        return new == old

    assert stored["text"] == SIGN_TEXT and holds(opened, stored)


@pytest.mark.parametrize("format_", ["text", "csv"])
def test_its_output_folders_resume(release, cli, album, tmp_path, format_, read_files):
    options = "-o", tmp_path / "out", "--format", format_
    released(release, "read", tmp_path / "in/a", *options)
    cli("read", tmp_path / "in/a", *options, "--resume")
    assert not read_files
    cli("read", tmp_path / "in/a", tmp_path / "in/a/../b/1.jpg", *options, "--resume")
    rows = (tmp_path / "out/results.jsonl").read_text().splitlines()
    assert [json.loads(row)["text"] for row in rows] == [
        "Hotel",
        "Garden",
        "Park",
        "OPEN",
        "Market",
    ]
