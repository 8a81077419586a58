import json
import math
import re
from random import Random

import numpy as np
import pytest
from fontTools import subset
from fontTools.ttLib import TTFont
from helpers import DEJAVU, TINY, photo_set
from PIL import Image, ImageFont

import textkit
from textkit import OptionError
from textkit.alphabets import script_of
from textkit.charset import EUROPEAN, LATIN, Charset
from textkit.data import camera
from textkit.data.formats import open_labels
from textkit.data.pairs import made_pair
from textkit.data.synth.fonts import FontBook
from textkit.data.synth.line_pairs import pair
from textkit.data.synth.lines import LineMaker
from textkit.data.synth.patterns import expand
from textkit.data.synth.rows import Typography, random_row, random_typography, set_row
from textkit.data.synth.scenes import SceneMaker
from textkit.data.synth.sentences import novel
from textkit.data.synth.texts import Texts
from textkit.data.synth.vocabulary import language_words
from textkit.data.synth.words import WordMaker
from textkit.engine.config import compose
from textkit.engine.run import create_task


@pytest.fixture(scope="module")
def font(tmp_path_factory):
    path = tmp_path_factory.mktemp("fonts") / "plain.ttf"
    path.write_bytes(ImageFont.load_default(20).font_bytes)
    return path


@pytest.fixture(scope="module")
def maker(font):
    return WordMaker(FontBook([font]))


def test_a_seed_fixes_every_picture(maker):
    def made(seed):
        rng = Random(seed)
        return [
            maker.word(rng)[0],
            pair(maker, rng, 64, 16).low,
            SceneMaker(maker).scene(rng, 200, 160)[0],
        ]

    assert all(map(np.array_equal, made(1), made(1), strict=True))
    assert not any(map(np.array_equal, made(1), made(2), strict=True))


def test_a_small_picture_lines_up_with_its_sharp_partner():
    sharp = np.zeros((40, 130, 3), np.uint8)
    sharp[12:24, 70:90] = 255
    small = [camera.photographed(sharp, 7.3, 0.5, Random(seed)) for seed in range(60)]
    bright = [np.argwhere(picture.mean(2) > 0.6 * picture.max()).mean(0) for picture in small]
    assert np.abs(np.mean(bright, 0) - (17.5, 79.5)).max() < 0.4


@pytest.mark.parametrize("shape", [(1, 1), (1, 9000), (300, 1), (40, 130)])
def test_a_pair_is_made_from_a_crop_of_any_shape(shape):
    for seed in range(8):
        pair = made_pair(np.full((*shape, 3), 90, np.uint8), "a", Random(seed), 64, 16)
        assert (pair.low.shape, pair.sharp.shape) == ((16, 64, 3), (32, 128, 3))
        assert abs(pair.low.mean() - 90) < 8


def test_pairs_keep_to_the_given_words(font):
    maker, rng = WordMaker(FontBook([font]), Texts(words=["cab", "γ"])), Random(0)
    assert {pair(maker, rng, 64, 16).text for _ in range(20)} == {"cab"}


def test_a_glyph_that_the_font_lacks_is_never_drawn(font, tmp_path):
    tables, cutter = TTFont(font), subset.Subsetter(subset.Options(notdef_outline=True))
    cutter.populate(text="abc")
    cutter.subset(tables)
    tables.save(tmp_path / "abc.ttf")
    fonts, rng = FontBook([tmp_path]), Random(0)
    maker = WordMaker(fonts, Texts(words=["cab", "bad", "γ"]))
    assert {maker.word(rng)[1] for _ in range(20)} == {"cab"}
    with pytest.raises(OptionError, match="no font has its glyphs"):
        WordMaker(fonts, Texts(words=["bad"])).word(rng)


def test_texts_cover_the_character_set_and_mix_in_codes():
    rng, texts = Random(0), Texts()
    tokens = [texts.token(rng) for _ in range(20000)]
    assert set("".join(tokens)) == set(LATIN) - {" "}
    for kind in (r"[A-Z\d]*\d[A-Z][A-Z\d]*-[A-Z\d]+", r"€\d+\.\d\d", r"\d", r"www\..+"):
        assert any(re.fullmatch(kind, token) for token in tokens), kind


def test_a_language_keeps_to_its_script():
    assert {"της", "ΕΙΝΑΙ", "Είναι"} <= set(language_words("el"))
    assert not any(re.search("[a-z]", word) for word in language_words("ru"))
    assert {"straße", "İyi", "こと", "日本"} <= {
        w for c in ("de", "tr", "ja") for w in language_words(c)
    }


def test_a_language_without_a_word_list_is_refused():
    with pytest.raises(OptionError, match="'ka'"):
        language_words("ka")


@pytest.mark.parametrize("pattern", [r"[A-Z]{2}-\d{4}", r"(ab|c)+x?", r"^[^\d\s]\w.\.$"])
def test_a_pattern_gives_its_own_matches(pattern):
    rng = Random(0)
    made = {expand(pattern, rng) for _ in range(50)}
    assert len(made) > 10 and all(re.fullmatch(pattern, text) for text in made)


def test_a_rows_boxes_hold_all_of_its_ink(maker):
    for rng in map(Random, range(20)):
        row = random_row(random_typography(maker.fonts, maker.texts, 20, rng), maker.fonts, 40, rng)
        assert row.mask.any()
        for left, top, right, bottom in row.boxes.tolist():
            row.mask[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] = 0
        assert not row.mask.any()


def test_old_style_figures_hang_and_rise_like_small_letters(maker):
    font = maker.fonts.fonts[0]
    typography = Typography(novel, maker.texts, font, 48, old_figures=True)
    row = set_row([(char, font) for char in "x0128p7"], typography)
    (x, *low, eight, p, seven) = row.boxes[:, [1, 3]]
    assert row.text == "x 0 1 2 8 p 7" and np.abs(np.array(low) - x).max() <= 2
    assert eight[0] < x[0] - 5 and np.abs(seven - p).max() <= 3


@pytest.mark.skipif(not DEJAVU.is_dir(), reason="needs the DejaVu fonts")
def test_lines_have_every_alphabet_and_only_known_characters():
    lines = LineMaker(WordMaker(FontBook([DEJAVU]), Texts(EUROPEAN)))
    texts = [lines.line(Random(seed))[1] for seed in range(400)]
    assert not Charset(EUROPEAN).missing("".join(texts)) and max(map(len, texts)) > 30
    assert {"LATIN", "CYRILLIC", "GREEK"} <= set(map(script_of, "".join(texts)))


def test_a_web_fonts_ranges_are_one_face(font, tmp_path):
    for name, text in (("latin", "ab"), ("latin-ext", "cd")):
        tables, cutter = TTFont(font), subset.Subsetter()
        cutter.populate(text=text)
        cutter.subset(tables)
        tables.save(tmp_path / f"plain-{name}-400-normal.ttf")
    (face,) = FontBook([tmp_path]).fonts
    assert face.can_draw("cab") and not face.can_draw("e")


@pytest.mark.parametrize("kind", ["words", "lines", "pairs", "scenes", "pages"])
def test_the_command_writes_a_set_that_checks_clean(cli, font, tmp_path, kind):
    pattern = r"[A-Z]{2}-\d{4}"
    cli("data", "synth", kind, "-o", "made", "--count", 2, "--fonts", font, "--pattern", pattern)
    words = open_labels(tmp_path / "made").readable_words()
    assert words and all(re.fullmatch(pattern, word.text) for word in words)
    assert "faults: 0" in cli("data", "check", "made").out
    assert "not empty" in cli("data", "synth", "-o", "made", "--fonts", font, code=1).err


def test_check_show_and_crop(cli, tmp_path):
    photo_set(tmp_path / "set")
    cli("data", "crop", "set", "-o", "crops")
    assert "8 with text" in cli("data", "check", "crops").out
    for task in ("detection", "recognition", "sr"):
        cli("data", "show", "set", "--task", task, "-o", "sheet.png", "--count", 3)
        assert np.asarray(Image.open("sheet.png")).std() > 5
    (tmp_path / "set/2.png").write_bytes(b"")
    assert "Label.txt:3: set/2.png: the file is empty" in cli("data", "check", "set", code=1).out


def test_a_detectors_crops_have_their_labels_and_the_false_ones_train_as_blank(cli, tmp_path):
    labels = photo_set(tmp_path / "set") / "Label.txt"
    rows = [line.split("\t") for line in labels.read_text().splitlines()]
    labels.write_text("".join(f"{name}\t{json.dumps(json.loads(w)[:1])}\n" for name, w in rows))
    assert "8 crops" in cli("data", "crop", "set", "--detector", "dca_east_small", "-o", "cut").out
    crops = open_labels(tmp_path / "cut").crops
    read = textkit.Recognizer.load()([crop.load() for crop in crops])
    pairs = {(crop.text, reading.text) for crop, reading in zip(crops, read, strict=True)}
    assert pairs == {("Hotel", "Hotel"), ("<no text>", "Garden")}
    task = create_task(compose([*TINY, "data.train=cut", "data.batch_size=16"]))
    assert {text for _, text in task.pictures(task.batches(Random(0)))} == {"Hotel", ""}
