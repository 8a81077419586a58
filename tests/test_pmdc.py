import math

import numpy as np
import pytest
import torch
from helpers import crop

import textkit
from textkit.recognition.decode import Prediction
from textkit.sr import loss, metrics
from textkit.sr.pmdc import AsymmetricBlock, DualQuery
from textkit.sr.prior import as_prior, codes_of, prior_of
from textkit.sr.teacher import positions_of


def test_asymmetric_convolutions_fold_into_one():
    torch.manual_seed(0)
    block, features = AsymmetricBlock(3, 5), torch.randn(4, 3, 8, 9)
    for norm in block.norms:
        for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            values.data.uniform_(0.2, 2)
    block.eval()
    apart = sum(n(c(features)) for c, n in zip(block.convolutions, block.norms, strict=True))
    assert torch.allclose(block(features), apart.relu(), atol=1e-5)


def test_a_position_sees_no_later_character():
    torch.manual_seed(0)
    query, (positions, visual, semantic) = DualQuery(8, 2, 5), torch.randn(3, 1, 5, 8)
    changed = semantic.clone()
    changed[0, 3] = torch.randn(8)
    before, after = (query(positions, visual, text)[1][0] for text in (semantic, changed))
    assert (before != after).any(1).tolist() == [False, False, False, True, True]


@pytest.mark.parametrize("kind", [np.array, torch.tensor])
def test_the_prior_folds_case_and_accents_and_puts_each_character_where_it_is(kind):
    chances = np.array([[0, 0.5, 0.2, 0.2, 0.1], [0.9, 0.1, 0, 0, 0], [0, 1, 0, 0, 0]], np.float32)
    attention = np.eye(8, dtype=np.float32)[[5, 7, 0], None]  # the word ends at the second step
    expected = np.zeros((4, 37))
    expected[2, [0, 15]], expected[[0, 1, 3], 0] = (0.1, 0.9), 1  # class 15 is "e"
    places = positions_of(torch.tensor(chances), torch.tensor(attention), True).numpy()
    found = as_prior(kind(chances), kind(places), kind(codes_of("eEé!", False)), 4)
    assert np.asarray(found) == pytest.approx(expected, abs=1e-6)


def test_a_prior_of_glyphs_tells_the_characters_of_any_script_apart():
    characters = "eжλ未末木"
    seen = Prediction(np.eye(7, dtype=np.float32)[1:], np.arange(0.5, 6) / 7, np.ones(7))
    prior = prior_of(seen, characters, 7, glyphs=True)
    assert prior[:, 0].tolist() == [0] * 6 + [1]
    alike = prior[:6] @ prior[:6].T
    assert alike.argmax(1).tolist() == list(range(6)) and alike[3, 4] > alike[3, 0]
    # The same character has the same code, whichever recogniser's class it is.
    other = Prediction(np.eye(3, dtype=np.float32)[2:], np.zeros(1), np.ones(2))
    assert prior_of(other, "aλ", 1, glyphs=True)[0].tolist() == prior[2].tolist()


def test_ctc_frames_that_share_a_step_of_the_prior_are_averaged():
    frames = torch.eye(3)[[1, 0, 2, 2]]
    prior = as_prior(frames, positions_of(frames, None, False), torch.eye(3), 2)
    assert prior[:, :3].tolist() == [[0.5, 0.5, 0], [0, 0, 1]]


def test_the_prior_moves_with_a_distorted_picture():
    prior, halved = torch.eye(8)[None], torch.tensor([[[0.5, 0, 0], [0, 1, 0]]])
    assert loss.moved_prior(prior, halved)[0].argmax(1).tolist() == [2, 2, 3, 3, 4, 4, 5, 5]


def test_the_logarithmic_error_is_taken_picture_by_picture():
    sharp = torch.tensor([0.1, 0.0]).reshape(2, 1, 1, 1).expand(2, 3, 4, 4)
    assert loss.log_error(sharp, torch.zeros_like(sharp)) == pytest.approx(math.log(11) / 2)


def test_the_prior_guides_the_picture():
    torch.manual_seed(0)
    network, images = textkit.create_model("pmdc_small").eval(), torch.rand(1, 3, 16, 64)
    torch.nn.init.normal_(network.reconstruction.detail.weight)
    first, second = (network(images, torch.eye(37)[[n] * 32][None])["sharp"] for n in (1, 2))
    assert not torch.allclose(first, second)


def test_text_focus_loss():
    def outputs(chances, attention):
        return {"logits": torch.tensor([chances]).log(), "attention": torch.tensor([attention])}

    true = outputs([[0.2, 0.8], [0.9, 0.1], [0.5, 0.5]], [[1.0, 0], [0, 1], [1, 0]])
    sharp = outputs([[0.5, 0.5], [0.9, 0.1], [0.1, 0.9]], [[0.6, 0.4], [0, 1], [0, 1]])
    attention, divergence = loss.text_focus(sharp, true)
    assert attention == pytest.approx(0.8 / 4)
    assert divergence == pytest.approx((0.2 * math.log(0.4) + 0.8 * math.log(1.6)) / 2)


def test_the_second_head_is_held_to_the_reading_of_the_true_picture():
    true = {"logits": torch.eye(3)[[1, 0, 2]][None]}  # one letter, the end, and what follows it
    frames = torch.tensor([[[0.3, 0.6, 0.1], [0.5, 0.2, 0.3]]]).log()
    chance = 0.6 * 0.5 + 0.3 * 0.2 + 0.6 * 0.2
    plain, logarithmic, later = (loss.counting({"frames": frames}, true, k) for k in (None, 1, 2))
    assert plain == pytest.approx(-math.log(chance) / 2)
    assert logarithmic == pytest.approx(math.log1p(-math.log(chance)))
    assert later == pytest.approx(2 * math.log1p(-math.log(chance) / 2))


def test_the_critic_can_be_shown_what_a_reader_would_get():
    sharp, plain = torch.tensor([0.9, 2.0, -1.0]), torch.tensor([0.4, 0.5, 0.5])
    assert loss.softened(sharp, plain, 0.6).tolist() == pytest.approx([0.7, 1, 0])


def moments(*pictures):
    """Gaussian-weighted means and covariances of 11 x 11 pictures."""
    bell = np.exp(-((np.arange(11) - 5) ** 2) / (2 * 1.5**2))
    weights = np.outer(bell, bell).ravel()
    flat = np.array([picture.ravel() for picture in pictures])
    return np.average(flat, 1, weights), np.cov(flat, aweights=weights, bias=True)


def test_triple_ssim():
    pictures = np.random.default_rng(0).random((3, 11, 11)).cumsum(0) / 3
    (x, y, z), cov = moments(*pictures)
    expected = (x * y + y * z + x * z + 1e-4) * (cov[0, 1] + cov[1, 2] + cov[0, 2] + 9e-4)
    expected /= (x * x + y * y + z * z + 1e-4) * (np.trace(cov) + 9e-4)
    assert loss.triple_ssim(*torch.tensor(pictures)[:, None, None]) == pytest.approx(expected)


def test_ssim_and_psnr():
    a, b = np.random.default_rng(0).integers(0, 128, (2, 11, 11)).cumsum(0).astype(np.uint8)
    (x, y), cov = moments(a / 255, b / 255)
    expected = (2 * x * y + 1e-4) * (2 * cov[0, 1] + 9e-4)
    expected /= (x * x + y * y + 1e-4) * (np.trace(cov) + 9e-4)
    assert metrics.ssim(np.dstack([a] * 3), np.dstack([b] * 3)) == pytest.approx(expected)
    assert metrics.psnr(a, a + 51) == pytest.approx(20 * math.log10(5))


def test_a_distortion_moves_both_sizes_alike():
    torch.manual_seed(0)
    large = torch.nn.functional.interpolate(torch.rand(4, 3, 3, 8), (32, 128), mode="bicubic")
    halve, moves = torch.nn.AvgPool2d(2), loss.random_distortions(4, 4)
    moved = loss.distorted(halve(large), moves)
    assert (moved - halve(loss.distorted(large, moves))).abs().mean() < 0.02
    assert (moved - halve(large)).abs().mean() > 0.05


@pytest.mark.parametrize("size", [(1, 1), (64, 16), (37, 11), (900, 14), (200, 90)])
def test_the_upscaler_doubles_any_crop(reader, size):
    (sharp,) = reader.upscaler([crop("Garden").resize(size)])
    assert sharp.shape == (2 * size[1], 2 * size[0], 3) and sharp.dtype == np.uint8
