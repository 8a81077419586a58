"""Searching only where text is proposed, and restoring whole pictures."""

import cv2
import numpy as np
import pytest
from helpers import crop, lettering, printed
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import textkit
from textkit.detection.proposals import windows
from textkit.sr.upscaler import doubled


@given(st.lists(st.tuples(st.integers(0, 59), st.integers(0, 99)), max_size=12))
def test_windows_hold_every_proposed_cell_once(cells):
    proposed, covered = np.zeros((60, 100), bool), np.zeros((720, 1200), int)
    for cell in cells:
        proposed[cell] = True
    for window in windows(proposed, 0.1, 720, 1200):
        covered[window] += 1
    assert covered.max() <= 1 and covered[6::12, 6::12][proposed].all()
    assert len(cells) > 2 or covered.mean() < 0.2


def test_faint_proposals_are_followed_up_unless_they_are_everywhere():
    def covered(probs):
        mask = np.zeros((3000, 4000), bool)
        for window in windows(probs, 0.1, *mask.shape):
            mask[window] = True
        return mask[6::12, 6::12]

    probs = np.zeros((250, 333))
    probs[100, 100], probs[200, 50] = 0.9, 0.12
    assert covered(probs)[:, :333][probs > 0].all()
    probs[5::20, 5::20] = 0.12
    assert covered(probs)[100, 100] and covered(probs).mean() < 0.05


def test_a_16_pixel_word_in_12_megapixels_is_found_with_a_fraction_of_the_work():
    shades = np.random.default_rng(0).integers(120, 230, (12, 16, 3), np.uint8)
    picture = Image.fromarray(cv2.resize(shades, (4000, 3000), interpolation=cv2.INTER_CUBIC))
    for text, place in (("Platform", (3100, 2200)), ("2468", (400, 700))):
        ink = lettering((100, 24), [(text, (2, 2))], 17, 255, 0, "L")
        picture.paste("black", place, ink)
    reader, pixels = textkit.Reader(threads=1), []
    runner = reader.detector.runner
    reader.detector.runner = lambda images: (
        pixels.append(images[..., 0].size) or runner(images=images)
    )
    assert reader(picture).text.split() == ["2468", "Platform"]
    assert sum(pixels) < 3e6


def test_a_whole_picture_is_restored_on_its_text_and_nowhere_else(reader, cli):
    sharp = Image.new("RGB", (640, 320), "white")
    sharp.paste(printed("The ferry leaves the harbour\nat seven every morning", size=22), (0, 0))
    sharp.paste(Image.effect_noise((200, 100), 40).convert("RGB"), (400, 200))
    small = np.asarray(sharp.reduce(2))
    result, plain, truth = reader.upscale(small), doubled(small), np.asarray(sharp, float)
    assert result.shape == truth.shape and (result[130:] == plain[130:]).all()
    assert np.square(result - truth)[:130].mean() < np.square(plain - truth)[:130].mean()
    Image.fromarray(small).save("page.png")
    cli("upscale", "page.png", "-o", "out")
    assert np.abs(textkit.load_image("out/page.png.png") - result.astype(int)).max() <= 1


def test_a_word_crop_is_sharpened_whole(reader):
    word = crop("Hotel", 12)
    assert (reader.upscale(word) == reader.upscaler([word])[0]).all()
    with pytest.raises(textkit.OptionError, match="no upscaler"):
        textkit.Reader(upscaler=None).upscale(word)
