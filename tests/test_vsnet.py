import itertools
import math

import pytest
import torch

from textkit import create_model
from textkit.backbones.layers import attend, sinusoids
from textkit.recognition import loss
from textkit.recognition.branches import CODE, AdditiveAttention, SemanticModule
from textkit.recognition.fusion import GatedFusion
from textkit.recognition.vsnet import onsets


def parts_of(network):
    targets = torch.tensor([[1, 2, 0], [3, 0, 0]])
    return loss.losses(network, torch.rand(2, 3, 32, 64), targets, loss.LossWeights())


def test_scaled_dot_product_attention():
    keys, values = torch.tensor([[1.0, 1, 1, 1], [0, 0, 0, 0]]), torch.tensor([[10.0], [20]])
    mixed, weights = attend(torch.tensor([[1.0, 0, 1, 0]]), keys, values)
    first = math.e / (math.e + 1)  # the scores are 2 / sqrt(4) and 0
    assert weights[0].tolist() == pytest.approx([first, 1 - first])
    assert mixed.item() == pytest.approx(10 * first + 20 * (1 - first))


def test_additive_attention():
    attention = AdditiveAttention(1, 1, 1)
    for layer, weight in ((attention.w_p, 0.5), (attention.w_v, 2), (attention.w_k, 3)):
        layer.weight.data.fill_(weight)
    attention.w_p.bias.data.zero_()
    powers = [math.exp(3 * math.tanh(0.5 + 2 * cell)) for cell in (0.1, -0.4)]
    found = attention(torch.ones(1, 1, 1), torch.tensor([[[0.1], [-0.4]]]))
    assert found.flatten().tolist() == pytest.approx([power / sum(powers) for power in powers])


def test_gated_fusion():
    fusion = GatedFusion(1)
    fusion.gate.weight.data = torch.tensor([[1.0, -0.5]])
    gate = 1 / (1 + math.exp(-(3 - 0.5 * 4)))
    fused = fusion(torch.tensor([3.0]), torch.tensor([4.0]))
    assert fused.item() == pytest.approx(3 * gate + 4 * (1 - gate))


def test_sinusoids():
    expected = [math.sin(3), math.sin(0.03), math.cos(3), math.cos(0.03)]
    assert sinusoids(torch.tensor(3.0), 4).tolist() == pytest.approx(expected)


def test_character_loss_stops_after_the_end():
    probs = torch.tensor([[[0.2, 0.8], [0.6, 0.4], [0.01, 0.99]]])
    found = loss.character_loss(probs.log(), torch.tensor([[1, 0, 0]]))
    assert found == pytest.approx(-(math.log(0.8) + math.log(0.6)) / 2)


def test_the_three_parts_weigh_one_a_half_and_one():
    network = create_model("vsnet_small", classes=10)
    for weight in network.classifiers.parameters():
        weight.data.zero_()
    parts = parts_of(network)
    found = [parts[name].item() / math.log(10) for name in ("visual", "semantic", "fused")]
    assert found == pytest.approx([1, 0.5, 1])


def test_masked_cells_cannot_change_the_semantic_branch():
    torch.manual_seed(0)
    module = SemanticModule(16, 2, 2, 2, 8)
    cells, position, indexes = torch.randn(1, 12, 16), torch.randn(1, 12, CODE), torch.arange(4)
    mask = torch.zeros(1, 12)
    mask[0, 3:6] = 1
    hidden, shown = cells.clone(), cells.clone()
    hidden[0, 3:6], shown[0, 7] = 100 * torch.randn(3, 16), 1
    before = module(cells, position, indexes, mask)[0]
    assert torch.equal(module(hidden, position, indexes, mask)[0], before)
    assert not torch.allclose(module(shown, position, indexes, mask)[0], before)
    assert not torch.allclose(
        module(hidden, position, indexes)[0], module(cells, position, indexes)[0]
    )


def test_alignment_and_onsets_equal_a_sum_over_all_paths():
    torch.manual_seed(0)
    logits = torch.randn(1, 4, 3)
    probs = logits[0].softmax(-1)
    positions, starts = torch.zeros(2, 4), torch.zeros(4)
    for path in itertools.product(range(3), repeat=4):
        prob = math.prod(probs[frame, label] for frame, label in enumerate(path))
        starts += prob * torch.tensor([b not in (0, a) for a, b in itertools.pairwise((0, *path))])
        if [label for label, _ in itertools.groupby(path) if label] == [2, 1]:
            positions += prob * torch.tensor([[label == c for label in path] for c in (2, 1)])
    total = math.exp(-3 * loss.ctc_loss(logits, torch.tensor([[2, 1, 0]])))
    assert loss.alignment(logits, torch.tensor([[2, 1, 0]]))[0, :2] == pytest.approx(
        positions / total, abs=1e-5
    )
    assert onsets(probs[None])[0] == pytest.approx(starts, abs=1e-5)


@pytest.mark.parametrize(
    ("switch", "absent"),
    [
        ({"semantic": False}, {"semantic", "fused", "mask"}),
        ({"visual": False}, {"visual", "fused"}),
        ({"masking": 0}, {"mask"}),
        ({"counting": False}, {"ctc"}),
    ],
)
def test_each_switch_removes_its_part(switch, absent):
    parts = parts_of(create_model("vsnet_small", **switch))
    assert {"visual", "semantic", "fused", "mask", "ctc"} - set(parts) == absent
