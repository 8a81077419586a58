import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from helpers import DEJAVU, SIGN_TEXT, crop, photo_set, printed, sign
from safetensors.torch import load_file, save_file

import textkit
from textkit import ModelError, Recognizer
from textkit.runtime.export import to_onnx
from textkit.runtime.folder import SHIPPED, shipped_names, weights_hash
from textkit.runtime.onnx_runner import import_onnxruntime
from textkit.runtime.rounding import rounded_kernels
from textkit.runtime.spec import ModelSpec
from textkit.runtime.torch_runner import TorchRunner
from textkit.runtime.weights import load_network


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED / "vsnet_small", tmp_path / "model")


def test_the_shipped_models_are_whole_current_and_within_their_budget():
    assert shipped_names() == ["dca_east_small", "pmdc_small", "vsnet_small", "vsnet_small_chinese"]
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*") if file.is_file()) < 48e6
    for folder in map(SHIPPED.joinpath, shipped_names()):
        for graph in {folder / "model.onnx", *folder.glob("*.onnx")}:
            session = import_onnxruntime().InferenceSession(graph)
            assert session.get_modelmeta().custom_metadata_map == {
                "weights_sha256": weights_hash(folder),
                "config": (folder / "config.json").read_text("utf-8"),
            }
        assert weights_hash(folder)[:12] in (folder / "README.md").read_text("utf-8")


def test_torch_and_the_graph_read_alike(reader):
    stages = [
        type(stage)(stage.spec, TorchRunner(load_network(stage.folder, stage.spec)))
        for stage in (reader.detector, reader.recognizer)
    ]
    slow, fast = textkit.Reader(*stages)(sign()), reader(sign())
    assert slow.text == fast.text
    for a, b in zip(slow.words, fast.words, strict=True):
        assert np.abs(a.polygon - b.polygon).max() < 2 and abs(a.confidence - b.confidence) < 0.05


def is_int8(graph):
    return any(node.op_type == "QuantizeLinear" for node in graph.graph.node)


def test_a_fine_tuned_detector_is_int8_and_cannot_saturate(cli, tmp_path):
    options = f"data.train={photo_set(tmp_path / 'set')}", "trainer.max_steps=0", "name=a"
    cli("train", "experiment=finetune_detection", *options)
    for folder in (SHIPPED / "dca_east_small", "runs/a/best"):
        graph = onnx.load(f"{folder}/model.onnx")
        weights = map(onnx.numpy_helper.to_array, graph.graph.initializer)
        largest = max(np.abs(w.astype(int)).max() for w in weights if w.dtype == np.int8)
        assert is_int8(graph) and 2 * 255 * largest < 2**15  # AVX2 adds pairs in 16 bits
        assert textkit.Reader(detector=folder)(sign()).text == SIGN_TEXT


def test_a_fine_tuned_recogniser_is_int8_and_reads_as_its_weights_do(cli, words):
    cli("train", "experiment=finetune_recognition", f"data.train={words}", "trainer.max_steps=0")
    crops = [crop(text) for text in ("Hotel", "K7X-2468", "$19.99", "quickly")]
    crops += [printed("Café").crop((22, 24, 100, 62))] if DEJAVU.is_dir() else []  # Pillow has no é
    for folder in (SHIPPED / "vsnet_small", Path("runs/finetune_recognition/best")):
        assert is_int8(onnx.load(folder / "model.onnx"))
        fast = textkit.Recognizer.load(folder)
        exact = textkit.Recognizer(fast.spec, TorchRunner(load_network(folder, fast.spec)))
        assert [r.text for r in fast(crops)] == [r.text for r in exact(crops)]


def test_int8_changes_no_kernel_of_a_detector_trained_with_rounding(cli, tmp_path, caplog):
    options = f"data.train={photo_set(tmp_path / 'set')}", "trainer.max_steps=0", "name=a"
    cli("train", "experiment=dca_east_small", "data.synthetic=0", *options)
    assert not caplog.records  # the quantiser complains of weights that it cannot reach
    weights = load_file("runs/a/best/model.safetensors").values()
    for kernel in (weight.float().flatten(1) for weight in weights if weight.ndim == 4):
        levels = 64 * kernel / kernel.abs().amax(1, keepdim=True)
        assert (levels - levels.round()).abs().max() < 0.1


def test_rounded_kernels_pass_their_gradient_to_the_exact_ones():
    layer = torch.nn.Conv2d(2, 1, 1, bias=False)
    layer.weight.data = torch.tensor([64, 2.4]).reshape(1, 2, 1, 1)
    with rounded_kernels(layer):
        output = layer(torch.tensor([1.0, 10]).reshape(1, 2, 1, 1))
    output.backward()
    assert output.item() == 84 and layer.weight.grad.flatten().tolist() == [1, 10]
    assert layer.weight.flatten().tolist() == pytest.approx([64, 2.4])


def test_a_network_that_int8_would_spoil_stays_exact_and_says_so(caplog):
    torch.manual_seed(0)
    network, spec = textkit.create_model("dca_east_small"), ModelSpec(architecture="dca_east_small")
    network.smooth[1].bias.data[0] = 1e4  # this channel's range leaves the others no steps
    network.inside.weight.data[:, 0] = network.ends[0][0].weight.data[:, 0] = 0
    samples = [network.examples()["images"]]
    assert not is_int8(onnx.load_from_string(to_onnx(network, spec, samples=samples)))
    assert "saved in float32" in caplog.text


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


def test_a_loaded_model_reads_on_every_thread_after_its_folder_has_gone(folder, tmp_path):
    detector = shutil.copytree(SHIPPED / "dca_east_small", tmp_path / "detector")
    reader = textkit.Reader(detector, folder, threads=2)
    shutil.rmtree(folder)
    shutil.rmtree(detector)
    scenes = [reader(sign()), *(scene for _, scene in reader.read_many([sign()] * 3))]
    assert [scene.text for scene in scenes] == [SIGN_TEXT] * 4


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
        ("model.onnx", b"junk", "model.onnx: cannot be loaded.*textkit export"),
        ("config.json", None, "not a model folder"),
    ],
)
def test_a_damaged_folder_is_explained(folder, name, content, message):
    (folder / name).unlink()
    if content:
        (folder / name).write_bytes(content)
    with pytest.raises(ModelError, match=message):
        Recognizer.load(folder)


@pytest.mark.parametrize(
    ("section", "key", "value", "message"),
    [
        (
            "preprocessing",
            "height",
            "32",
            r"Expected `int`, got `str` - at `\$.preprocessing.height",
        ),
        ("decoding", "end", "stop", "decoding.end"),
        ("decoding", "langauges", [], "no setting is called decoding.langauges"),
    ],
)
def test_a_bad_key_or_type_in_the_config_is_named(folder, section, key, value, message):
    config = json.loads((folder / "config.json").read_text("utf-8"))
    config[section][key] = value
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match=message):
        Recognizer.load(folder)


def test_shifted_characters_are_refused(folder):
    config = json.loads((folder / "config.json").read_text("utf-8"))
    config["charset"] = config["charset"][1:] + " "
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match="its characters are not"):
        Recognizer.load(folder)


def test_a_hub_model_is_pinned_and_travels_by_its_name(folder, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download",
        lambda n, revision, **_: asked.append((n, revision)) or folder,
    )
    pickle.loads(pickle.dumps(Recognizer.load("hf-hub:owner/repo@v2")))
    assert asked == [("owner/repo", "v2")] * 2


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
