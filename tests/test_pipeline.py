"""The steps between the networks, on fake models that read exactly."""

from types import SimpleNamespace

import numpy as np
import pytest
from fakes import HEIGHT, WIDTH, fake_reader, fake_recognizer, page

from textkit import Region, geometry
from textkit.charset import FOREIGN
from textkit.pipeline import orientation, voting
from textkit.pipeline.sharpening import sharpened
from textkit.pipeline.steps import Steps
from textkit.sr.spec import Rule

RECEIPT = [("bread", (20, 20)), ("2.50", (300, 20)), ("total", (20, 50)), ("12.75", (288, 50))]
PROSE = ["the cat sat on the old mat", "and the dog ran to the end", "of the road in the morning"]


def test_a_line_is_split_into_words_and_characters_that_lie_on_their_ink():
    (line,) = fake_reader()(page((300, 60), [("a = 10 metres", (20, 20))])).lines
    assert [word.text for word in line.words] == ["a", "=", "10", "metres"]
    assert line.words[3].box == pytest.approx((20 + 7 * WIDTH, 20, 17 + 13 * WIDTH, 40), abs=1)
    assert line.words[3].chars[2].box[0] == pytest.approx(20 + 9 * WIDTH, abs=3)


@pytest.mark.parametrize(
    ("layout", "text"),
    [("auto", "bread 2.50\ntotal 12.75"), ("columns", "bread\ntotal\n2.50\n12.75")],
)
def test_a_receipts_row_is_one_line(layout, text):
    assert fake_reader()(page((380, 90), RECEIPT), layout=layout).text == text


def test_columns_of_prose_come_one_after_the_other():
    left, right = PROSE * 2, PROSE[::-1] * 2
    placed = [(t, (x, 20 + 28 * n)) for x, c in ((20, left), (380, right)) for n, t in enumerate(c)]
    assert fake_reader()(page((720, 220), placed)).text.split("\n") == left + right


def test_a_line_that_is_longer_than_a_window_is_read_whole():
    text = " ".join(PROSE * 2)
    assert fake_reader()(page((WIDTH * len(text) + 40, 60), [(text, (20, 20))])).text == text


def test_an_upside_down_page_is_turned_by_that_step_alone():
    image = np.rot90(page((360, 120), [(t, (20, 20 + 28 * n)) for n, t in enumerate(PROSE)]), 2)
    scene = fake_reader()(image)
    assert scene.text.split("\n") == PROSE
    assert scene.words[0].polygon[0] == pytest.approx((340, 100), abs=1)
    assert fake_reader(steps=Steps(turned=False))(image).text == ""


@pytest.mark.parametrize(("probability", "is_turned"), [(0.999, True), (0.88, False)])
def test_a_line_faces_against_a_whole_page_only_if_it_is_sure(monkeypatch, probability, is_turned):
    monkeypatch.setattr(orientation, "_MIN_FLIP_HEIGHT", HEIGHT - 1)
    prose = page((360, 120), [(t, (20, 20 + 28 * n)) for n, t in enumerate(PROSE)])
    stamp = np.rot90(page((360, 60), [("paid", (20, 20), probability)]), 2)
    assert fake_reader()(stamp).text == "paid"
    assert ("paid" in fake_reader()(np.vstack([prose, stamp])).text) == is_turned


def test_a_line_without_spaces_is_not_dropped_for_its_length():
    reader = fake_reader(fake_recognizer(dict(zip("abcd", "东南西北", strict=True))))
    long, short = (page((200, 60), [(t, (20, 20), p)]) for t, p in (("abcd" * 3, 0.8), ("ab", 0.5)))
    assert reader(long).text == "东南西北" * 3 and reader(long).words[0].confidence < 0.1
    assert reader(short).text == ""


def test_what_is_not_returned_is_reported_with_its_reason():
    placed = [("open", (20, 20)), ("shut", (20, 80), 0.6), (FOREIGN * 3, (20, 140))]
    scene = fake_reader()(page((120, 180), placed))
    assert scene.text == "open"
    assert [(u.reason, u.box[3] - HEIGHT) for u in scene.unread] == [
        ("unsure", 80),
        ("script", 140),
    ]
    assert fake_reader()(page((120, 180), placed), min_confidence=0.1).text == "open\nshut"


def test_a_clear_line_keeps_its_doubtful_word():
    placed = [(PROSE[0], (20, 20)), ("today", (20 + WIDTH * (len(PROSE[0]) + 1), 20), 0.7)]
    scene = fake_reader()(page((440, 60), placed))
    assert scene.text == f"{PROSE[0]} today" and scene.words[-1].confidence < 0.3


def test_a_sure_word_vouches_for_its_neighbour_on_a_plate():
    doubtful, sure = ("au4", (20, 20), 0.62), ("1257", (20 + 4 * WIDTH, 20))
    assert fake_reader()(page((140, 60), [doubtful, sure])).text == "au4 1257"
    assert fake_reader()(page((140, 60), [doubtful])).text == ""


@pytest.mark.parametrize(("marks", "text"), [(1, "anw2529"), (4, "")])
def test_an_emblem_does_not_make_its_line_another_scripts(marks, text):
    placed = [(FOREIGN * marks, (20, 20)), ("anw2529", (20 + (marks + 1) * WIDTH, 20), 0.92)]
    scene = fake_reader()(page((200, 60), placed))
    assert scene.text == text and scene.unread[0].reason == "script"


@pytest.mark.parametrize(("score", "text"), [(0.99, "open house"), (0.91, "")])
def test_what_is_hardly_found_and_illegible_is_reported_without_a_second_look(score, text):
    reader = fake_reader()
    reader.detector.score = score
    scene = reader(np.rot90(page((160, 60), [("open house", (20, 20))]), 2))
    assert scene.text == text and bool(scene.unread) == (not text)


def test_a_pattern_keeps_the_outlines_of_what_it_matched():
    (word,) = fake_reader()(page((200, 60), [("room1204b", (20, 20))]), pattern=r"\d+").words
    assert word.text == "1204" and word.chars[0].box[0] == pytest.approx(20 + 4 * WIDTH, abs=3)


@pytest.mark.parametrize(
    ("views", "text", "change"),
    [
        ((("cat", 0.99), ("cat", 0.99)), "cat", 1),
        ((("cat", 0.7), ("cat", 0.7)), "cat", 0),
        ((("cot", 0.7), ("cut", 0.6)), "cat", -1),
        ((("cart", 0.99), ("cat", 0.6)), "cart", 1),
        ((("cat.", 0.99), ("cat.", 0.99)), "cat", 1),
        ((("c at", 0.99), ("", 0.99)), "cat", -1),
    ],
)
def test_other_views_vote_on_a_doubtful_word(views, text, change, monkeypatch):
    image = page((80, 60), [("cat", (20, 20), 0.72)])
    (before,) = fake_reader(steps=Steps(voting=False))(image).words
    drawn = [page((60, 22), [(seen, (4, 1), prob)]) for seen, prob in views]
    monkeypatch.setattr(voting, "_views", lambda *_: drawn)
    (word,) = fake_reader()(image, min_confidence=0).words
    assert (word.text, np.sign(round(word.confidence - before.confidence, 2))) == (text, change)


def test_a_vote_for_a_word_makes_no_part_of_it_surer_than_its_characters(monkeypatch):
    image = page((100, 60), [("cat", (20, 20), 0.72), ("12", (56, 20), 0.9)])
    monkeypatch.setattr(voting, "_views", lambda *_: [page((80, 22), [("cat12", (4, 1))])] * 2)
    assert fake_reader()(image).words[0].confidence > 0.95
    (word,) = fake_reader()(image, pattern=r"\d+").words
    assert word.text == "12" and word.confidence < 0.85


def test_a_frame_beside_a_doubtful_word_is_not_read_into_it():
    image = page((120, 60), [("cat", (32, 20), 0.99)])
    image[20:40, 21:30] = page((9, 20), [("l", (0, 0), 0.4)])
    reader = fake_reader()
    reader.detector.find = lambda *_: ([Region(geometry.rectangle(31, 16, 65, 44), 0.99)], [])
    assert reader(image).text == "cat"
    reader.steps = Steps(voting=False)
    assert reader(image).text == "lcat"


@pytest.mark.parametrize(
    ("sharp", "rule", "text", "upscaled"),
    [
        (("cot", 0.999), {}, "cot", True),
        (("cot", 0.5), {}, "cat", False),
        (("cart", 0.999), {}, "cart", True),
        (("cart", 0.999), {"margin": 0.9}, "cat", False),
        (("cot", 0.999), {"max_height": 8}, "cat", False),
        (("cot", 0.999), {"most": 0.2}, "cat", False),
    ],
)
def test_a_sharpened_reading_is_combined_with_the_first(sharp, rule, text, upscaled):
    reader, drawn = fake_reader(), page((60, 22), [(sharp[0], (4, 1), sharp[1])])
    upscaler = SimpleNamespace(sharpen=lambda crops, _: [(drawn, None)] * len(crops))
    lines = reader.read_lines(page((80, 60), [("cat", (20, 20), 0.7)]))
    ((word,),) = (line.words for line in sharpened(lines, upscaler, Rule(**rule)))
    assert (word.reading.text, word.upscaled) == (text, upscaled)
    assert word.reading.confidence < 0.55  # however sure the sharp reading was
