import json
import shutil

import numpy as np
import pytest
import torch
from helpers import crop, sign
from safetensors.torch import load_file, save_file

import textkit
from textkit import ModelError, Recognizer
from textkit.runtime.folder import SHIPPED, shipped_names, weights_hash
from textkit.runtime.runners import TorchRunner, import_onnxruntime
from textkit.runtime.weights import load_network


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED / "vsnet_small", tmp_path / "model")


def test_the_shipped_models_are_whole_current_and_within_their_budget():
    assert shipped_names() == ["dca_east_small", "pmdc_small", "vsnet_small"]
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*") if file.is_file()) < 24e6
    for folder in map(SHIPPED.joinpath, shipped_names()):
        session = import_onnxruntime().InferenceSession(folder / "model.onnx")
        assert session.get_modelmeta().custom_metadata_map["weights_sha256"] == weights_hash(folder)
        assert weights_hash(folder)[:12] in (folder / "README.md").read_text("utf-8")


def test_torch_and_the_graph_read_alike(reader):
    stages = [
        type(stage)(stage.spec, TorchRunner(load_network(stage.folder)))
        for stage in (reader.detector, reader.recognizer)
    ]
    slow, fast = textkit.Reader(*stages)(sign()), reader(sign())
    assert slow.text == fast.text
    for a, b in zip(slow.words, fast.words, strict=True):
        assert np.abs(a.polygon - b.polygon).max() < 2 and abs(a.confidence - b.confidence) < 0.05


def test_the_graph_cannot_go_stale(folder, cli, caplog):
    weights = load_file(folder / "model.safetensors")
    ends = {
        k: torch.eye(len(v))[0] * 99
        for k, v in weights.items()
        if "classifier" in k and v.ndim == 1
    }
    save_file(weights | ends, folder / "model.safetensors")
    assert Recognizer.load(folder)([crop("Hotel")])[0].text == ""
    assert "textkit export" in caplog.text
    caplog.clear()
    cli("export", folder, folder / "model.onnx")
    assert Recognizer.load(folder)([crop("Hotel")])[0].text == "" and not caplog.text


def test_loading_writes_nothing(folder):
    (folder / "model.onnx").unlink()
    before = sorted(folder.iterdir())
    assert Recognizer.load(folder)([crop("Hotel")])[0].text == "Hotel"
    assert sorted(folder.iterdir()) == before


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", b"{", "config.json: damaged"),
        ("config.json", json.dumps({"format": 99}).encode(), "format 99.*upgrade"),
        ("model.safetensors", b"junk", "model.safetensors: damaged"),
        ("model.safetensors", None, "model.safetensors: No such file"),
        ("config.json", None, "not a model folder"),
    ],
)
def test_a_damaged_folder_is_explained(folder, name, content, message):
    (folder / name).unlink()
    if content:
        (folder / name).write_bytes(content)
    with pytest.raises(ModelError, match=message):
        Recognizer.load(folder)


def test_a_model_of_the_wrong_family_or_name_is_explained():
    with pytest.raises(ModelError, match="holds a detection model, where a recognition"):
        textkit.Reader(recognizer="dca_east_small")
    with pytest.raises(ModelError, match="the shipped models are"):
        Recognizer.load("vsnet_base")


def test_a_hub_name_is_fetched_only_when_asked_for(folder, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda n, **_: asked.append(n) or folder
    )
    Recognizer.load()
    assert Recognizer.load("hf-hub:owner/repo").folder == folder and asked == ["owner/repo"]
