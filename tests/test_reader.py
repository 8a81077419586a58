import dataclasses
import itertools
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from helpers import ROOT, SIGN_TEXT, crop, lettering, python, seen, sign
from PIL import Image, ImageFilter, ImageFont

import textkit
from textkit import Region, Scene, geometry
from textkit.pipeline.candidate import Candidate, ReadLine
from textkit.pipeline.lines import read_lines
from textkit.pipeline.linking import TextLine, link
from textkit.pipeline.sharpening import sharpened
from textkit.sr.spec import Rule


def test_a_scene_has_lines_words_and_characters(reader, photo):
    scene = reader(photo)
    assert [line.text for line in scene.lines] == SIGN_TEXT.split("\n")
    first = scene.words[0]
    assert first.confidence > 0.8 and [char.text for char in first.chars] == list("Fresh")
    assert np.abs(first.polygon[0] - (32, 33)).max() < 8
    assert Scene.from_dict(json.loads(json.dumps(scene.to_dict()))) == scene
    assert scene.draw().size == (320, 160) and scene._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.text = "x"


def test_the_chain_by_hand(reader, photo):
    image = textkit.load_image(photo)
    crops = [region.crop(image) for region in reader.detector(image)]
    readings = reader.recognizer(reader.upscaler(crops))
    assert sorted(reading.text for reading in readings) == sorted(SIGN_TEXT.split())
    assert reader.recognizer([]) == reader.upscaler([]) == []
    with pytest.raises(textkit.ImageError, match=r"pass \[crop\]"):
        reader.recognizer(crops[0])


def test_a_call_leaves_the_callers_array_and_settings_alone(photo):
    array, threads = np.array(sign()), cv2.getNumThreads()
    scene = textkit.Reader(threads=2)(array)
    drawn = np.asarray(scene.draw())
    assert (array == np.asarray(sign())).all() and cv2.getNumThreads() == threads
    array[:] = 0
    assert (np.asarray(scene.draw()) == drawn).all()


@pytest.mark.parametrize("size", [(1, 1), (20, 4000), (4000, 20), (640, 480)])
@pytest.mark.parametrize("colour", ["white", "black"])
def test_a_blank_picture_is_empty(reader, size, colour):
    assert reader(Image.new("RGB", size, colour)).lines == ()


def test_noise_is_empty(reader):
    assert reader(np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)).text == ""


@pytest.mark.parametrize("height", [20, 48, 150, 1100])
def test_a_tight_crop_of_any_size(reader, height):
    assert reader(crop("Garden", height)).text == "Garden"


@pytest.mark.parametrize("height", [100, 170, 300, 450])
@pytest.mark.parametrize("text", ["BOARDROOM", "STRAWBERRY"])
def test_a_large_word_is_read_once_and_no_part_of_a_letter_beside_it(reader, text, height):
    placed = [(text, (height // 3, height // 3))]
    assert reader(lettering((8 * height, 2 * height), placed, height, "white", "navy")).text == text


def test_small_text_in_a_long_screenshot(reader):
    placed = [("Settings", (60, y)) for y in range(40, 2900, 95)]
    scene = reader(lettering((300, 3000), placed, 16))
    assert scene.text.split() == ["Settings"] * len(placed)


@pytest.mark.parametrize("angle", [20, -35, 90, 180, 270])
def test_a_turned_photo_is_read_in_order(reader, angle):
    image = sign().rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert reader(image).text == SIGN_TEXT


@pytest.mark.parametrize("text", ["7", "K", "$12.50", "A4-77/B", "New York"])
def test_text_is_read_as_written(reader, text):
    assert reader(crop(text), crops=True).text == text


@pytest.mark.parametrize("height", [18, 32, 70])
@pytest.mark.parametrize("text", ["-12.5%", "-40", "40", "$1,299.99"])
def test_a_number_keeps_its_sign(reader, text, height):
    assert (
        reader(lettering((9 * height, 4 * height), [(text, (height, height))], height)).text == text
    )


def test_a_long_address_is_read_whole(reader):
    address = "https://www.example.com/products/garden/chairs?page=24&sort=name"
    text = reader(crop(address), crops=True).text
    assert text == address


@pytest.mark.parametrize("height", [16, 24, 40])
def test_a_long_address_in_a_line_is_found_whole_and_apart(reader, height):
    address = "https://www.example.com/products/garden/chairs?page=24&sort=name"
    line = lettering((44 * height, 4 * height), [(f"Visit  {address}  today", (20, 20))], height)
    before, found, after = reader(line).text.split()
    assert (before, after) == ("Visit", "today")
    assert sum(a != b for a, b in zip(found, address, strict=True)) <= 1  # a letter may be misread


def test_a_code_keeps_its_hyphen_and_neighbouring_words_their_space(reader):
    assert reader(ROOT / "examples/sample.jpg").lines[-1].text == "K7X-049 Tickets"


@pytest.mark.parametrize("mark", ["-", " "])
def test_a_word_cut_in_three_is_joined_at_its_marks_and_never_at_spaces(reader, mark):
    parts, font = ["LEFT", "HAND", "DRIVE"], ImageFont.load_default(36)
    starts = [20 + font.getlength("".join(p + mark for p in parts[:n])) for n in range(3)]
    boxes = [
        geometry.rectangle(x, 26, x + font.getlength(p), 58)
        for x, p in zip(starts, parts, strict=True)
    ]
    image = np.asarray(lettering((400, 80), [(mark.join(parts), (20, 20))]))
    (line,) = read_lines(reader.recognizer, image, link([Region(box, 1) for box in boxes], []))
    assert [word.reading.text for word in line.words] == mark.join(parts).split()


def test_a_word_whose_outline_clips_it_is_read_along_its_line(reader):
    image = np.asarray(lettering((300, 90), [("Highlight", (30, 20))]))
    left, top, right, bottom = ImageFont.load_default(36).getbbox("Highlight")
    whole = Region(geometry.rectangle(left + 28, top + 18, right + 32, bottom + 22), 1)
    clipped = Region(geometry.rectangle(left + 50, top + 28, right + 15, bottom + 18), 1)
    lines = [TextLine.of(clipped), *link([clipped], [whole])]
    alone, linked = read_lines(reader.recognizer, image, lines)
    assert alone.text != linked.text == "Highlight"


def test_boxes_give_one_word_each_in_order(reader):
    second, nowhere = [[25, 82], [135, 82], [135, 124], [25, 124]], (900, 900, 950, 920)
    scene = reader(sign(), boxes=[second, nowhere, (25, 26, 128, 68), second[::-1]])
    assert [word.text for word in scene.words] == ["OPEN", "", "Fresh", "OPEN"]
    assert reader(sign(), boxes=[]).words == ()
    with pytest.raises(textkit.OptionError, match="not a width and height"):
        reader(sign(), boxes=[(100, 80, 50, 20)])


@pytest.mark.parametrize("size", [(320, 120), (1200, 56), (900, 400)])
@pytest.mark.parametrize("colours", [("black", "white"), ("white", "navy")])
def test_a_box_may_be_far_larger_than_its_text(reader, size, colours):
    field = lettering(size, [("Platform 9", (20, 4))], 36, *colours)
    assert reader(field, crops=True).text == "Platform 9"


@pytest.mark.parametrize("text", ["Fresh  bread\nevery  morning", "Open\nall  night\nSunday"])
def test_a_box_may_hold_rows_of_words(reader, text):
    box = lettering((280, 160), [(text, (10, 10))])
    assert reader(box, crops=True).text.split() == text.split()


def test_faint_letters_are_not_taken_for_a_margin(reader):
    box = np.array(lettering((140, 44), [("Garden", (8, 0))], 36, "#999", "#aaa"))
    box[:, :60][box[:, :60] < 160] = 140
    assert reader(box, crops=True).text == "Garden"


def test_constraints_apply_to_one_call_only(reader):
    assert reader(sign(), pattern=r"\d{4}").text == "2468"
    assert reader(sign(), allowlist="0123456789").text == "2468"
    assert reader(sign(), lexicon=["bread", "butter"]).text == "bread"
    assert reader(sign(), min_confidence=1).text == ""
    assert reader(sign()).text == SIGN_TEXT


def test_the_upscaler_alone_draws_what_it_draws_in_the_reader(reader):
    small = np.asarray(crop("Garden", 12).filter(ImageFilter.GaussianBlur(1.6)))
    (seen,), box = reader.recognizer.predict([small]), geometry.rectangle(0, 0, 9, 9)
    word = Candidate(reader.recognizer, box, small, seen, reader.recognizer.decoder.best(seen))
    lines = [ReadLine(TextLine(box, 1), [word])]
    (line,) = sharpened(lines, reader.upscaler, Rule(least=0, most=1))
    assert np.array_equal(reader.upscaler([small])[0], line.words[0].sharp)


@pytest.mark.parametrize("threads", [1, 2])
def test_read_many_streams_in_order_past_a_bad_file(photo, threads):
    taken = []

    def endless():
        for source in itertools.cycle([photo, photo.with_name("gone.png"), b""]):
            taken.append(source)
            yield source

    results = list(itertools.islice(textkit.Reader(threads=threads).read_many(endless()), 4))
    assert [source for source, _ in results] == taken[:4] and len(taken) < 10
    assert results[0][1].text == results[3][1].text == SIGN_TEXT
    assert "gone.png: No such file" in str(results[1][1]) and "empty" in str(results[2][1])


def test_a_reader_is_shared_by_threads_and_pickled(reader, photo):
    images = [crop(text, 40) for text in ("Hotel", "Garden", "Market")] * 2
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(reader, images)) == [reader(image) for image in images]
    copy = pickle.loads(pickle.dumps(reader))
    assert pickle.loads(pickle.dumps(copy(photo))) == reader(photo)


def test_reading_needs_no_training_library_and_no_connection(photo, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = """
import os, sys
def watch(event, arguments):
    assert not event.startswith("socket."), event
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(watch)
import textkit
assert "numpy" not in sys.modules
from textkit.cli.main import textkit as command
assert "numpy" not in sys.modules
command(["read", sys.argv[1]], standalone_mode=False)
textkit.Upscaler.load()([sys.argv[1]])
assert not {"torch", "onnx", "lightning", "hydra"} & sys.modules.keys()
"""
    assert python(script, photo) == f"{SIGN_TEXT}\n"


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_photos_outlines_are_in_its_own_pixels(reader, quarters):
    image = np.asarray(sign())
    turned = np.rot90(image, quarters)
    for word, same in zip(reader(image).words, reader(turned).words, strict=True):
        seen, expected = (
            geometry.straighten(*p) for p in ((turned, same.polygon), (image, word.polygon))
        )
        assert seen.shape == expected.shape and np.abs(seen.astype(int) - expected).mean() < 2


@pytest.mark.parametrize("text", ["Harbour", "K4721", "Open all the year"])
def test_a_crop_is_read_upside_down(reader, text):
    image = np.asarray(crop(text).rotate(180))
    assert reader.recognizer([image])[0].text == text
    (word,) = reader(image, crops=True).words
    assert word.text == text and word.box == (0, 0, *image.shape[1::-1])
    assert word.chars[0].box[0] > word.chars[-1].box[0]


@pytest.mark.parametrize("quarters", [1, 3])
def test_the_characters_of_a_box_on_its_side_run_as_its_text_does(reader, quarters):
    (word,) = reader(np.rot90(np.asarray(crop("Harbour")), quarters), crops=True).words
    tops = [char.box[1] for char in word.chars]
    assert word.text == "Harbour" and sorted(set(tops), reverse=quarters == 1) == tops


def test_a_piece_that_means_nothing_alone_completes_its_neighbour(reader):
    image = np.asarray(lettering((200, 80), [("2468", (20, 20))]))
    boxes = [geometry.rectangle(18, 26, 82, 58), geometry.rectangle(82, 26, 104, 58)]
    (line,) = read_lines(reader.recognizer, image, link([Region(box, 1) for box in boxes], []))
    assert (reader(image, boxes=boxes[:1]).text, line.text) == ("246", "2468")


def test_small_text_in_a_twelve_megapixel_photo(reader):
    assert reader(lettering((4000, 3000), [("Platform", (3100, 2300))], 16)).text == "Platform"


def test_a_first_character_that_comes_late_moves_no_word(reader, monkeypatch):
    positions = np.array([0.08, 0.06, 0.1, 0.8, 0.85, 0.9])
    prediction = dataclasses.replace(
        seen("ab cde", reader.recognizer.decoder.charset), positions=positions
    )
    monkeypatch.setattr(reader.recognizer, "predict", lambda *_: [prediction])
    line = TextLine(geometry.rectangle(0, 0, 400, 20), 1)
    (read,) = read_lines(reader.recognizer, np.zeros((20, 400, 3), np.uint8), [line])
    assert read.words[1].polygon[0, 0] > 300


def test_words_lie_on_their_ink_in_a_line_that_tapers(reader):
    image = np.asarray(lettering((640, 80), [("Hotel Garden Market Bread", (20, 20))]))
    font = ImageFont.load_default(36)
    end = 22 + font.getlength("Hotel Garden Market Bread")
    line = TextLine(np.array([[18, 12], [end, 24], [end, 60], [18, 72]], np.float32), 1)
    (read,) = read_lines(reader.recognizer, image, [line])
    assert read.words[2].polygon[0, 0] == pytest.approx(20 + font.getlength("Hotel Garden "), abs=9)
