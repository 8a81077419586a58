import math

import numpy as np
import pytest
import shapely
import torch
from hypothesis import given
from hypothesis import strategies as st

from textkit import Region, create_model, geometry
from textkit.data.samples import Annotation
from textkit.detection import loss, targets
from textkit.detection.dca_east import CornerAttention, Dilated
from textkit.detection.decode import decode
from textkit.detection.nms import merge_neighbours, merge_scales, suppress
from textkit.detection.spec import Thresholds


def iou(a, b):
    a, b = shapely.Polygon(a), shapely.Polygon(b)
    return a.intersection(b).area / a.union(b).area


def perfect(polygons, size=320):
    maps = targets.encode([Annotation(p, "word") for p in polygons], size, size, 0.25)
    maps = maps.transpose(2, 0, 1)
    return maps[:3] * 20 - 10, maps[3:7]


def test_focal_loss():
    probs, truth = torch.tensor([0.8, 0.3, 0.1, 0.6, 0.5]), torch.tensor([1.0, 0, 0, 0, 1])
    maps = probs.logit(), truth, torch.arange(5) < 4
    positive = 0.75 * 0.2**2 * math.log(0.8)
    negative = 0.25 * (0.09 * math.log(0.7) + 0.01 * math.log(0.9) + 0.36 * math.log(0.4))
    assert loss.focal_loss(*maps, 2) == pytest.approx(-(positive + negative) / 4)
    balanced = 0.75 * math.log(0.8) + 0.25 * math.log(0.7 * 0.9 * 0.4)
    assert loss.focal_loss(*maps, 0) == pytest.approx(-balanced / 4)


def test_corner_loss():
    errors = torch.tensor([[0.5, 0, -3, 0], [2, 2, 0, 0], [9, 9, 9, 9]])
    expected = ((0.125 + 2.5) / 10 + 3 / 20) / 2
    found = loss.corner_loss(errors, 0 * errors, torch.tensor([10.0, 20, 0]), torch.arange(3) < 2)
    assert found == pytest.approx(expected)


def test_dice_loss():
    logits, truth = torch.tensor([0.8, 0.4, 0.3]).logit(), torch.tensor([1.0, 0, 1])
    found = loss.dice_loss(logits, truth, torch.arange(3) < 2)
    assert found == pytest.approx(1 - 2.6 / 3.2)


def test_gap_loss_counts_only_outside_cells_between_a_tail_and_a_head():
    ends, tails = torch.zeros(2, 1, 1, 20)
    ends[..., [5, 12]], tails[..., 5] = 1, 1
    probs = torch.linspace(0.01, 0.96, 20)[None, None]
    expected = -(math.log(1 - 0.41) + math.log(1 - 0.46)) / 2  # cells 8 and 9 are near both
    assert loss.gap_loss(probs.logit(), ends, tails, ends == 0) == pytest.approx(expected)


def test_unreadable_regions_carry_no_loss():
    words = [Annotation(geometry.rectangle(0, 0, 32, 32), "###")]
    words.append(Annotation(geometry.rectangle(4, 40, 60, 60), "word"))
    maps = torch.tensor(targets.encode(words, 64, 64, 0.25))[None]
    logits = torch.randn(1, 3, 16, 16, requires_grad=True)
    parts = loss.east_losses(
        logits, torch.zeros(1, 4, 16, 16), maps, loss.LossWeights(dice_weight=1)
    )
    sum(parts.values()).backward()
    assert not logits.grad[..., :8, :8].any()
    assert logits.grad[0, 0, 8:].all()
    assert not logits.grad[0, 1:, :10].any()  # end codes count on inside cells only


def test_corner_attention_is_a_softmax_over_the_levels():
    attention = CornerAttention([1, 1, 1], [1, 1, 1], 1)
    attention.project = torch.nn.ModuleList([torch.nn.Identity()] * 3)
    for dense, norm in attention.eval().dense:
        dense.weight.data, norm.eps = torch.tensor([1.0, 2]).view(1, 2, 1, 1), 1e-12
    own = [torch.full((1, 1, side, side), x) for side, x in ((1, 1.0), (2, 2.0), (4, 3.0))]
    joined = [
        torch.cat([x, torch.full_like(x, y)], 1) for x, y in zip(own, (1, 0, -1), strict=True)
    ]
    e = math.e  # the scores are x + 2y: 3, 2 and 1
    expected = (e**3 + 2 * e**2 + 3 * e) / (e**3 + e**2 + e)
    assert attention(own, joined).detach() == pytest.approx(torch.full((1, 1, 4, 4), expected))


def test_a_dilated_branch_sees_as_far_as_its_rate():
    torch.manual_seed(0)
    branch = Dilated(8, 6, 1).eval()
    torch.nn.init.ones_(branch.branch[1][1].weight)
    features = torch.rand(1, 8, 21, 21, requires_grad=True)
    branch(features)[0, :, 10, 10].sum().backward()
    seen = {tuple(place) for place in features.grad[0].abs().sum(0).nonzero().tolist()}
    assert seen == {(row, column) for row in (4, 10, 16) for column in (4, 10, 16)}


@given(st.floats(-math.pi, math.pi), st.floats(30, 250), st.floats(13, 28))
def test_perfect_targets_decode_back_to_the_word(angle, length, height):
    cos, sin = math.cos(angle), math.sin(angle)
    box = geometry.rectangle(-length / 2, -height / 2, length / 2, height / 2)
    word = (box @ np.array([[cos, sin], [-sin, cos]]) + 160).astype(np.float32)
    (region,) = decode(*perfect([word]), Thresholds())
    assert iou(region.polygon, word) > 0.97


def test_a_slanted_word_too_thin_for_end_cells_is_still_outlined():
    cos, sin = math.cos(0.78125), math.sin(0.78125)
    word = geometry.rectangle(-61, -5, 61, 5) @ np.array([[cos, sin], [-sin, cos]]) + 160
    (region,) = decode(*perfect([word.astype(np.float32)]), Thresholds())
    assert iou(region.polygon, word) > 0.75


def test_close_words_stay_apart():
    words = [geometry.rectangle(x, y, x + 50, y + 14) for x in (10, 63, 116) for y in (10, 25, 40)]
    found = decode(*perfect(words), Thresholds())
    assert len(found) == 9
    assert all(max(iou(region.polygon, word) for region in found) > 0.97 for word in words)


def test_a_region_that_holds_two_words_is_split_at_their_ends():
    words = [geometry.rectangle(10, 10, 100, 40), geometry.rectangle(106, 10, 200, 40)]
    logits, offsets = perfect(words)
    logits[0, 5:8, 10:40] = 10
    found = decode(logits, offsets, Thresholds())
    assert [iou(r.polygon, w) > 0.97 for r, w in zip(found, words, strict=True)] == [True, True]


def test_a_curved_word_gets_a_polygon():
    ring = np.stack([np.sin(np.linspace(-1, 1, 9)), -np.cos(np.linspace(-1, 1, 9))], 1)
    word = geometry.from_edges(160 + 130 * ring, 160 + 95 * ring)
    (region,) = decode(*perfect([word]), Thresholds())
    assert len(region.polygon) > 4 and iou(region.polygon, word) > 0.85


def test_a_region_without_ends_is_still_a_word():
    word = geometry.rectangle(20, 20, 180, 52)
    logits, offsets = perfect([word])
    logits[1] = -10
    (region,) = decode(logits, offsets, Thresholds())
    assert iou(region.polygon, word) > 0.85


def test_neighbours_are_merged_by_their_scores():
    quads = np.array([geometry.rectangle(x, 0, x + 100, 20) for x in (0, 4, 200)])
    scores = np.array([0.9, 0.3, 0.5])
    merged, other = merge_neighbours(quads, scores, scores, 0.3)
    assert merged.polygon == pytest.approx(geometry.rectangle(1, 0, 101, 20))
    assert other.polygon == pytest.approx(quads[2])


def test_two_scales_that_agree_are_averaged():
    fine, coarse = (Region(geometry.rectangle(x, 0, x + 400, 90), 0.9) for x in (0, 10))
    (merged,) = merge_scales([fine], [coarse], 0.3)
    assert merged.polygon == pytest.approx(geometry.rectangle(5, 0, 405, 90))


def test_every_end_cell_is_a_candidate_and_the_overlap_merges_them():
    logits, offsets = perfect([geometry.rectangle(20, 20, 180, 52)])
    offsets = offsets + np.random.default_rng(0).normal(0, 0.5, offsets.shape)
    assert len(decode(logits, offsets, Thresholds(overlap=1))) == (logits[1] > 0).sum() > 10
    assert len(decode(logits, offsets, Thresholds())) == 1


def test_the_baseline_drops_a_word_without_an_end_and_splits_none():
    words = [geometry.rectangle(10, 10, 100, 40), geometry.rectangle(106, 10, 200, 40)]
    logits, offsets = perfect(words)
    assert len(decode(logits, offsets, Thresholds(baseline=True))) == 2
    logits[0, 5:8, 10:40] = 10
    assert len(decode(logits, offsets, Thresholds(baseline=True))) == 1
    logits[2] = -10
    assert decode(logits, offsets, Thresholds(baseline=True)) == []


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 30), st.floats(0.1, 1)), max_size=12))
def test_suppression_keeps_the_best_of_each_cluster(boxes):
    regions = [Region(geometry.rectangle(x, y, x + 40, y + 15), score) for x, y, score in boxes]
    kept = suppress(regions, 0.3)
    for region in regions:
        rivals = [k for k in kept if k is not region and iou(k.polygon, region.polygon) > 0.3]
        assert not rivals if region in kept else any(k.score >= region.score for k in rivals)


@pytest.mark.parametrize("switch", ["dilated", "bilinear", "corner_attention"])
def test_each_switch_changes_the_network(switch):
    full, cut = create_model("dca_east_small"), create_model("dca_east_small", **{switch: False})
    sizes = [sum(weight.numel() for weight in network.parameters()) for network in (full, cut)]
    if switch == "bilinear":
        cut.load_state_dict(full.state_dict())
        images = torch.rand(2, 3, 64, 64)
        assert not torch.allclose(full(images)["logits"], cut(images)["logits"])
    else:
        assert sizes[1] < sizes[0]


def test_a_large_word_takes_the_place_of_its_pieces_but_not_of_small_words():
    boxes = (0, 0, 80, 90), (200, 40, 260, 55), (0, 0, 400, 100)
    piece, small, large = (Region(geometry.rectangle(*box), 0.9) for box in boxes)
    assert [r.polygon.max() for r in merge_scales([piece, small], [large], 0.3)] == [260, 400]


def test_a_faint_region_is_a_candidate_only_if_it_is_shaped_like_one_character():
    logits, offsets = np.full((3, 20, 40), -9.0), np.zeros((4, 20, 40))
    logits[0, 2:6, 2:5] = logits[0, 12:16, 10:30] = 1.2  # a chance of 0.77
    assert decode(logits, offsets, Thresholds()) == []
    (region,) = decode(logits, offsets, Thresholds(), candidates=True)
    assert region.polygon.mean(0) == pytest.approx((14, 16), abs=1)


def test_a_lone_stroke_is_taught_as_a_box_wide_enough_to_find():
    stroke = Annotation(geometry.rectangle(49, 30, 52, 70), "I")
    maps = targets.encode([stroke], 96, 96, 0.25).transpose(2, 0, 1)
    (region,) = decode(maps[:3] * 20 - 10, maps[3:7], Thresholds())
    assert iou(region.polygon, geometry.rectangle(41.5, 30, 59.5, 70)) > 0.95
