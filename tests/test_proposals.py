"""Searching only where text is proposed."""

import math
import shutil
from random import Random

import cv2
import numpy as np
import pytest
import torch
from helpers import lettering, photo_set
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import load_file

import textkit
from textkit import geometry
from textkit.data.samples import Annotation
from textkit.detection import loss, targets
from textkit.detection.proposals import propose, windows
from textkit.detection.tiling import run_in_tiles
from textkit.engine.config import compose
from textkit.engine.run import create_task
from textkit.runtime.folder import SHIPPED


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


def read_counting_pixels(picture):
    reader, pixels = textkit.Reader(threads=1), []
    runner = reader.detector.runner
    reader.detector.runner = lambda images: (
        pixels.append(images[..., 0].size) or runner(images=images)
    )
    return reader(picture).text, sum(pixels)


def test_a_16_pixel_word_in_12_megapixels_is_found_with_a_fraction_of_the_work():
    shades = np.random.default_rng(0).integers(120, 230, (12, 16, 3), np.uint8)
    picture = Image.fromarray(cv2.resize(shades, (4000, 3000), interpolation=cv2.INTER_CUBIC))
    for text, place in (("Platform", (3100, 2200)), ("2468", (400, 700))):
        ink = lettering((100, 24), [(text, (2, 2))], 17, 255, 0, "L")
        picture.paste("black", place, ink)
    text, pixels = read_counting_pixels(picture)
    assert text.split() == ["2468", "Platform"] and pixels < 1e6


@pytest.mark.parametrize(("logit", "is_searched"), [(1.0, False), (4.0, True)])
def test_a_known_word_is_searched_again_only_where_text_is_plain(logit, is_searched):
    def runner(images):
        logits = np.full((1, 2, *(side // 8 for side in images.shape[1:3])), -9, np.float32)
        logits[..., 12:18, 12:30] = logit
        return {"proposals": logits}

    pixels, word = np.zeros((960, 1280, 3), np.uint8), geometry.rectangle(180, 180, 500, 300)
    assert propose(runner, pixels, 0.2, False, 0)
    assert bool(propose(runner, pixels, 0.2, False, 0, [word])) == is_searched


def test_a_receipt_that_looks_like_one_word_from_afar_is_read(reader, shared):
    image = shared / "data/pages/sroie/test/images/9.webp"  # a small slip on a large scan
    assert len(reader(image).words) > 60


def test_threads_that_share_a_large_picture_read_what_one_does(reader):
    placed = [(f"Gate {n} is open", (100 + 700 * (n % 3), 100 + 300 * n)) for n in range(5)]
    picture = lettering((2900, 1700), placed, 30)
    assert (scene := textkit.Reader(threads=3)(picture)) == reader(picture)
    assert scene.text.count("is open") == 5


@pytest.mark.parametrize("height", [14, 40, 100, 260, 700])
@pytest.mark.parametrize(("ink", "background"), [("black", "white"), ("#aaa", "#222")])
def test_a_lone_word_of_any_size_is_found_in_a_large_picture(reader, height, ink, background):
    picture = lettering((2501, 1603), [("Hotel", (333, 517))], height, ink, background)
    assert reader(picture).text == "Hotel"


@pytest.mark.parametrize("shape", [(64, 96), (1408, 2624)])
def test_tiles_are_joined_with_each_cell_in_its_place(shape):
    canvas = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    maps = run_in_tiles(lambda images: {"red": images[:, None, ::8, ::8, 0]}, canvas, 8, 32)
    assert (maps["red"][0] == canvas[::8, ::8, 0]).all()


def test_the_loss_weighs_a_miss_and_spares_the_cells_beside_text():
    word = Annotation(geometry.rectangle(32, 32, 44, 44), "a")  # in one cell of 25; not thick
    maps = torch.tensor(targets.encode([word], 80, 80, 0.25))[None]
    expected = math.log(2) * (3 * 2.5 + 16 + 25) / 50
    assert loss.proposal_loss(torch.zeros(1, 2, 5, 5), maps).item() == pytest.approx(expected)


@pytest.mark.parametrize("learns", ["outlines", "proposals"])
def test_each_network_can_learn_without_the_other(tmp_path, learns):
    options = f"data.train={photo_set(tmp_path / 'set')}", f"task.learns={learns}"
    task = create_task(compose(["experiment=finetune_detection", *options]))
    sum(task.losses(task.batches(Random(0))).values()).backward()
    moved = {name for name, w in task.network.named_parameters() if w.grad is not None}
    saved, now = load_file(SHIPPED / "dca_east_small/model.safetensors"), task.network.state_dict()
    moved |= {name for name in saved if not torch.equal(saved[name].float(), now[name].float())}
    assert {name.startswith("proposer.") for name in moved} == {learns == "proposals"}
    assert ("covered" in task.figures(task.validate(slice(1)))) == (learns == "proposals")


def test_export_mends_a_folder_that_lacks_the_proposal_graph(cli, tmp_path, caplog):
    folder = shutil.copytree(SHIPPED / "dca_east_small", tmp_path / "model")
    (folder / "proposer.model.onnx").unlink()
    picture = lettering((1200, 800), [("Hotel", (500, 300))])
    assert len(textkit.Detector.load(folder)(picture)) == 1 and "textkit export" in caplog.text
    caplog.clear()
    cli("export", folder, folder / "model.onnx")
    assert len(textkit.Detector.load(folder)(picture)) == 1 and not caplog.text
