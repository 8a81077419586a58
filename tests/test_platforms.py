"""Other systems and other people's processes, as far as mocks can stand in for them."""

import errno
import ntpath
import os
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import SIGN_TEXT, crop, python, sign

import textkit
from textkit.outputs.folder import OutputFolder
from textkit.runtime.torch_runner import TorchRunner


def test_photos_on_two_windows_drives_get_a_folder_each(monkeypatch):
    from textkit.outputs import paths

    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath, name="posix"))
    monkeypatch.setattr(paths, "Path", PureWindowsPath)
    found = paths.OutputPaths([r"C:\a\1.jpg", r"D:\a\1.jpg"])
    targets = [found.target(PureWindowsPath("out"), s, None, ".txt") for s in found.sources]
    assert list(map(str, targets)) == [r"out\C\a\1.jpg.txt", r"out\D\a\1.jpg.txt"]


def test_windows_does_not_expand_a_pattern_into_file_names(cli, photo, monkeypatch):
    from click import core

    monkeypatch.setattr(core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    Path("results").touch()  # which the pattern would name, as a wildcard
    assert cli("read", photo, "--pattern", "[r][a-z]*").out == "resh read\n"


def test_the_hint_to_resume_is_quoted_for_cmd(cli, monkeypatch):
    from textkit.cli import train
    from textkit.engine import run

    stopped = run.Outcome(Path("my runs/a"), {}, {}, 0, 2, True)
    monkeypatch.setattr(run, "train", lambda _: stopped)
    monkeypatch.setattr(train, "os", SimpleNamespace(name="nt"))
    assert 'textkit train "resume=my runs/a"' in cli("train", "experiment=crnn", code=130).err


def test_a_gpus_refusal_of_memory_is_an_error_about_that_picture(reader):
    class Full(torch.nn.Module):
        tensor = staticmethod(torch.tensor)

        def forward(self, images):
            raise torch.OutOfMemoryError("CUDA out of memory")

    detector = textkit.Detector(reader.detector.spec, TorchRunner(Full()))
    results = textkit.Reader(detector, threads=1).read_many([sign(), sign()])
    assert ["too large for the memory" in str(result) for _, result in results] == [True, True]


def test_telemetry_is_switched_off_in_a_host_that_imported_the_runtime_first(photo):
    script = """
import sys, numpy, onnxruntime, textkit
onnxruntime.disable_telemetry_events = lambda: print("off")
session = onnxruntime.InferenceSession
onnxruntime.InferenceSession = lambda *a, **k: print("opened") or session(*a, **k)
detector = textkit.Detector.load()
print("loaded")
detector(numpy.zeros((40, 40, 3), numpy.uint8))
detector(numpy.zeros((40, 40, 3), numpy.uint8))
"""
    assert python(script).split() == ["loaded", "off", "opened"]


def test_a_full_disk_is_blamed_on_the_file_that_was_being_written(tmp_path):
    def fill(stream):
        raise OSError(errno.ENOSPC, "No space left on device")

    with OutputFolder(tmp_path) as folder, pytest.raises(OSError, match=r"No space.*a\.txt"):
        folder.write(tmp_path / "a.txt", fill)


def test_an_unreadable_subfolder_is_reported(cli, album, monkeypatch):
    scandir = os.scandir

    def refusing(path):
        if os.path.basename(path) == "a":
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    done = cli("read", album, code=1)
    assert "Market" in done.out and "in/a: Permission denied" in done.err


def test_heic_that_is_branded_mif1(reader, tmp_path):
    pytest.importorskip("pillow_heif").from_pillow(sign()).save(tmp_path / "a.heic")
    content = (tmp_path / "a.heic").read_bytes()
    assert reader(content[:8] + b"mif1" + content[12:]).text == SIGN_TEXT


def test_explain_shows_the_scale_that_the_reader_used(reader, monkeypatch):
    from textkit.outputs.explain import explain

    image, shapes, runner = np.asarray(crop("Hotel")), [], reader.detector.runner

    def noting(images):
        shapes.append(images.shape[1:])
        return runner(images=images)

    monkeypatch.setattr(reader.detector, "runner", noting)
    list(explain(reader, image, None))
    assert shapes[0] == max(shapes[1:])  # the maps' run, and the reader's finest
    assert shapes[0][1] >= 2 * image.shape[1]
