"""Restoring whole pictures."""

import numpy as np
import pytest
from helpers import crop, printed
from PIL import Image

import textkit
from textkit.sr.upscaler import doubled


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
