"""Scripts as data: their order, their generator, and the hand-over to a second recogniser."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from fakes import WIDTH, fake_reader, fake_recognizer, page
from helpers import DEJAVU, HAN_FONT, TINY
from PIL import ImageFont

import textkit
from textkit import scripts
from textkit.charset import EUROPEAN, FOREIGN, Charset
from textkit.data.mixing import DataConfig
from textkit.data.synth.fonts import EM, Font, drawn
from textkit.data.synth.lines import LineMaker
from textkit.data.synth.setup import own_characters, word_maker
from textkit.data.synth.typeset import MARGIN, typeset
from textkit.pipeline.steps import Steps
from textkit.recognition import shortlist
from textkit.recognition.batches import spelled
from textkit.recognition.loss import LossWeights, losses
from textkit.scripts import Script

HEBREW = dict(zip("abcd", "אבגד", strict=True))
needs_fonts = pytest.mark.skipif(not DEJAVU.is_dir() or not HAN_FONT.exists(), reason="needs fonts")


@pytest.mark.parametrize(
    ("logical", "seen"),
    [
        ("plain (text) 12", "plain (text) 12"),
        ("אבג דה.", ".הד גבא"),
        ("אב 12.50 גד", "דג 12.50 בא"),
        ("אב 12 34", "34 12 בא"),
        ("אב New York, גד", "דג ,New York בא"),
        ("אב (גד)", "(דג) בא"),
        ("سعر ١٢٣", "١٢٣ رعس"),
    ],
)
def test_a_line_is_reordered_as_unicode_shows_it_and_back(logical, seen):
    assert scripts.reordered(logical) == seen and scripts.reordered(seen) == logical


def test_right_to_left_results_are_in_logical_order_and_lie_on_their_ink():
    reader = fake_reader(fake_recognizer(HEBREW, Script(direction="rtl")))
    picture = page((420, 60), [("bd", (20, 20)), ("dc 12 cba", (280, 20))])
    (line,) = reader(picture, layout="rows").lines
    assert line.text == "אבג 12 גד דב"
    assert [char.box[0] for char in line.words[0].chars] == pytest.approx(
        [280 + WIDTH * n for n in (8, 7, 6)], abs=4
    )
    assert (line.box[0], line.box[2]) == pytest.approx((20, 385), abs=2)
    assert reader(picture, lexicon=["אבג"]).text == "אבג"
    assert reader.recognizer([picture[17:43, 275:390]])[0].text == "אבג 12 גד"


@pytest.fixture
def loads(monkeypatch):
    """The fallbacks that get loaded. This one knows the foreign bar, and no other, as 中."""
    names = []

    def load(name, *placement):
        names.append(name)
        return fake_recognizer({FOREIGN: "中"}, Script("chinese", r"\p{Han}", separator=""))

    monkeypatch.setattr(textkit.Recognizer, "load", load)
    return names


def test_the_fallback_is_loaded_once_at_the_first_line_that_needs_it(loads):
    reader = fake_reader(fake_recognizer(fallback="second"))
    assert reader(page((120, 60), [("open", (20, 20))])).text == "open" and not loads
    mixed = page((160, 120), [("open", (20, 20)), (f"{FOREIGN * 2} 12", (20, 60))])
    assert [reader(mixed).text for _ in range(2)] == ["open\n中中 12"] * 2
    assert reader(mixed[55:85], crops=True).text == "中中 12"
    assert reader.recognizer([mixed[57:83]])[0].text == "中中 12"
    assert reader(mixed, pattern="中+").text == "中中" and loads == ["second"]
    alone = fake_reader(reader.recognizer, steps=Steps(fallback=False))(mixed)
    assert [place.reason for place in alone.unread] == ["script"]


def test_a_doubtful_character_of_the_fallback_stays_unread(loads):
    reader = fake_reader(fake_recognizer(fallback="second"))
    scene = reader(page((120, 60), [(FOREIGN, (20, 20), 0.4)]))
    assert loads and not scene.text and [place.reason for place in scene.unread] == ["script"]


def test_widely_spaced_characters_get_no_spaces(loads):
    picture = page((200, 60), [(FOREIGN, (20 + 45 * n, 20)) for n in range(3)])
    assert fake_reader(fake_recognizer(fallback="second"))(picture, layout="rows").text == "中中中"


@needs_fonts
def test_arabic_is_drawn_as_harfbuzz_draws_the_whole_line():
    text, path = "سلام 12 عليكم", DEJAVU / "DejaVuSans.ttf"
    own = typeset(text, Font(path)).mask[MARGIN:-MARGIN, MARGIN:-MARGIN]
    whole = drawn(text, ImageFont.truetype(path, EM, layout_engine=ImageFont.Layout.RAQM)).mask
    assert abs(own.shape[1] - whole.shape[1]) <= 2
    width = min(own.shape[1], whole.shape[1])
    assert np.corrcoef(own[:, :width].ravel(), whole[:, :width].ravel())[0, 1] > 0.8


@needs_fonts
@pytest.mark.parametrize("name", ["arabic", "chinese", "japanese", "korean"])
def test_a_scripts_lines_have_its_letters_and_latin_ones(name):
    config = DataConfig(script=name, fonts=[str(DEJAVU), str(HAN_FONT)])
    charset = Charset(EUROPEAN).extended(own_characters(config))
    maker, script = LineMaker(word_maker(config, charset.characters)), scripts.load(name)[0]
    texts = [maker.line(Random(seed))[1] for seed in range(80)]
    assert not charset.missing("".join(texts))
    assert 50 < sum(map(script.has_letter_in, texts)) < 80
    assert any(text.isascii() for text in texts if text)


@needs_fonts
def test_a_script_that_a_model_lacks_is_labelled_as_foreign():
    config = DataConfig(script="chinese", script_share=1, fonts=[str(DEJAVU), str(HAN_FONT)])
    maker = LineMaker(word_maker(config, EUROPEAN))
    texts = [maker.line(Random(seed))[1] for seed in range(30)]
    assert not Charset(EUROPEAN).missing("".join(texts))
    assert sum(FOREIGN in text for text in texts) > 24


@needs_fonts
def test_a_script_file_trains_and_is_saved_with_the_model(cli):
    Path("mine.toml").write_text(
        'letters = "[א-ת]"\ndirection = "rtl"\n[writing]\nwords = "[א-ת]{2,6}"\n', "utf-8"
    )
    options = "data.script=mine.toml", "data.synthetic=1", "data.synthetic_val=4"
    cli("train", *TINY, *options, f"data.fonts={DEJAVU}", "trainer.max_steps=1")
    saved = json.loads(Path("runs/vsnet_small/best/config.json").read_text("utf-8"))
    assert (saved["script"]["name"], saved["script"]["direction"]) == ("mine", "rtl")
    assert set("אשת7a") <= set(saved["charset"])
    Path("bad.toml").write_text('direction = "up"')
    assert "direction" in cli("train", *TINY, "data.script=bad.toml", *options[1:], code=1).err
    assert "arabic" in cli("train", *TINY, "data.script=klingon", *options[1:], code=1).err


def test_a_shortlist_gives_nearly_the_loss_of_every_class(monkeypatch):
    torch.manual_seed(0)
    arguments = {"classes": 3000, "tied": True, "unfold": 1, "encoder_layers": 0}
    network = textkit.create_model("vsnet_small", **arguments).eval()
    network.counter.classifier.weight.data *= 40  # so that, as after training, few classes compete
    images, targets = torch.rand(1, 3, 32, 288), torch.tensor([[2999, 7, 1500, 0]])
    short = losses(network, images, targets, LossWeights())["ctc"]
    assert len(network.training_heads(images, targets).classes) == shortlist.SIZE
    monkeypatch.setattr(shortlist, "SIZE", 3000)
    assert short.item() == pytest.approx(
        losses(network, images, targets, LossWeights())["ctc"].item(), rel=0.01
    )


def test_normalising_a_label_keeps_the_characters_that_the_model_has():
    characters, arabic = textkit.Recognizer.load().spec.charset, scripts.load("arabic")[0]
    assert spelled("ﻻ ½ m² e\u0301", characters, arabic) == "لا ½ m² é"
    assert set(spelled(characters, characters, arabic)) <= set(characters)
