"""Every registered model is held to its family's contract."""

import json

import numpy as np
import pytest
import torch
from helpers import crop, lettering

import textkit
from textkit import geometry
from textkit.data.samples import Annotation
from textkit.detection import targets
from textkit.detection.decode import decode
from textkit.detection.loss import LossWeights, losses
from textkit.detection.network import DetectionNetwork
from textkit.detection.spec import Thresholds
from textkit.engine.optim import OptimConfig, create_optimizer, schedule
from textkit.recognition import loss as recognition
from textkit.recognition.network import RecognitionNetwork
from textkit.registry import family_of
from textkit.runtime.export import to_onnx
from textkit.runtime.onnx_runner import import_onnxruntime
from textkit.runtime.spec import ModelSpec
from textkit.sr.network import UpscalingNetwork, bicubic

KINDS = {"detection": DetectionNetwork, "recognition": RecognitionNetwork, "sr": UpscalingNetwork}
OTHER_SIZE = {"detection": (64, 160), "recognition": (32, 80), "sr": (16, 40)}


def test_the_papers_and_their_baselines_are_registered():
    assert {"advanced_east", "dca_east_base", "dca_east_small"} <= {
        *textkit.list_models("detection")
    }
    assert {"crnn", "vsnet_base", "vsnet_small"} <= {*textkit.list_models("recognition")}
    assert {"bicubic", "tsrn", "pmdc_base", "pmdc_small"} <= {*textkit.list_models("sr")}
    with pytest.raises(textkit.ModelError, match="vsnet_small"):
        textkit.create_model("vsnet_smal")


@pytest.mark.parametrize("name", textkit.list_models())
def test_outputs_and_their_export_at_a_size_that_was_not_traced(name):
    torch.manual_seed(0)
    family = family_of(name)
    network = textkit.create_model(name, **({"classes": 12} if family == "recognition" else {}))
    assert isinstance(network, KINDS[family])
    for weight in network.parameters():
        if not weight.any():  # or a branch that starts at zero would go unchecked
            weight.data.normal_(0, 0.05)
    height, width = OTHER_SIZE[family]
    images = np.random.default_rng(1).integers(0, 256, (3, height, width, 3), np.uint8)
    inputs = {"images": images, **network.example_extras(3)}
    with torch.no_grad():
        outputs = network.eval()(*map(network.tensor, inputs.values()))
    if family == "detection":
        assert outputs["logits"].shape == (3, 3, height // 4, width // 4)
        assert outputs["offsets"].shape == (3, 4, height // 4, width // 4)
    elif family == "sr":
        assert outputs["sharp"].shape == (3, 3, 2 * height, 2 * width)
    else:
        assert outputs["logits"].shape[::2] == (3, 12)
        assert network.decoding == "ctc" or outputs["logits"].shape[1] == network.max_length + 1
    session = import_onnxruntime().InferenceSession(
        to_onnx(network, ModelSpec(family=family, architecture=name))
    )
    assert json.loads(session.get_modelmeta().custom_metadata_map["config"])["family"] == family
    for exported, expected in zip(session.run(None, inputs), outputs.values(), strict=True):
        assert np.abs(exported - expected.numpy()).max() < 0.01 * expected.abs().max() + 1e-3


def fit(network, loss, steps):
    optimizer = create_optimizer(network, config := OptimConfig(lr=4e-3))
    for step in range(steps):
        # The rate falls as in a run, so that BatchNorm's statistics catch up with the weights.
        for group in optimizer.param_groups:
            group["lr"] = config.lr * schedule(step / steps, config)
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()


def test_vsnet_learns_a_small_batch():
    torch.manual_seed(0)
    network = textkit.create_model("vsnet_small", classes=5, encoder_layers=1)
    words = {"abc": [1, 2, 3, 0], "dba": [4, 2, 1, 0], "ca": [3, 1, 0, 0]}
    images = network.tensor(np.stack([crop(word).resize((64, 32)) for word in words]))
    wanted = torch.tensor(list(words.values()))
    fit(
        network,
        lambda: sum(
            recognition.losses(network, images, wanted, recognition.LossWeights()).values()
        ),
        50,
    )
    read = network.eval()(images)["logits"].argmax(-1)
    assert [read[n, : len(w) + 1].tolist() for n, w in enumerate(words)] == [
        classes[: len(word) + 1] for word, classes in words.items()
    ]


def test_dca_east_learns_a_small_batch():
    torch.manual_seed(0)
    network = textkit.create_model("dca_east_small")
    boxes = [geometry.rectangle(x, y + 4, x + 62, y + 28) for x, y in ((4, 2), (28, 30))]
    images = [lettering((96, 64), [("Hotel", tuple(box[0] - (0, 4)))], 24) for box in boxes]
    images = network.tensor(np.stack(images))
    maps = torch.tensor(
        np.stack([targets.encode([Annotation(b, "")], 64, 96, 0.25) for b in boxes])
    )
    fit(network, lambda: sum(losses(network(images), maps, LossWeights()).values()), 70)
    outputs = [network(images)[name].detach().numpy() for name in ("logits", "offsets")]
    for logits, offsets, box in zip(*outputs, boxes, strict=True):
        (region,) = decode(logits, offsets, Thresholds(score=0.6))
        assert np.abs(region.polygon - box).max() < 5


def test_pmdc_learns_a_small_batch():
    torch.manual_seed(0)
    network = textkit.create_model("pmdc_small", blocks=1)
    true = network.tensor(np.stack([crop(word).resize((64, 32)) for word in ("cat", "dog")]))
    low, prior = torch.nn.functional.avg_pool2d(true, 2), torch.rand(2, 32, 37)

    def error():
        return (network(low, prior)["sharp"] - true).square().mean()

    fit(network, error, 40)
    assert error() < 0.4 * (bicubic(low) - true).square().mean()
