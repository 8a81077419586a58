import dataclasses

import numpy as np
import pytest
from textkit.pipeline.order import into_lines

from textkit import Word, geometry


def box(text, x, y, width=60):
    return Word(text, 1, geometry.rectangle(x, y, x + width, y + 20))


@pytest.mark.parametrize("angle", [0, 0.3, np.pi / 2, np.pi])
def test_signs_side_by_side_are_read_one_after_the_other(angle):
    words = [box("d", 300, 95), box("b", 70, 102), box("e", 300, 122), box("a", 0, 100)]
    words += [box("c", 0, 126), box("title", 0, 0, 400)]
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    words = [dataclasses.replace(word, polygon=word.polygon @ turn) for word in words]
    assert [line.text for line in into_lines(words)] == ["title", "a b", "c", "d", "e"]


@pytest.mark.parametrize("rise", [-2, 2])
@pytest.mark.parametrize("broken", [0, 1, 2])
def test_a_line_with_a_gap_is_read_from_the_left_where_tall_letters_join_the_lines(broken, rise):
    words = []
    for row in range(3):
        y, gap = 24 * row, 60 * (row == broken)
        tall = Word(f"{row}b", 1, geometry.rectangle(70, y - 10, 190 - gap, y + 30))
        words += [box(f"{row}c", 200, y - rise), tall, box(f"{row}a", 0, y)]
    read = [word.text for line in into_lines(words) for word in line.words]
    assert read == sorted(word.text for word in words)


def test_words_that_a_gap_cuts_off_stay_in_their_paragraph():
    words = [box("a", 0, 0), box("b", 300, 0), box("c", 0, 26), box("d", 0, 52, 360)]
    assert [line.text for line in into_lines(words)] == ["a", "b", "c", "d"]


def test_a_column_under_a_wide_title_stays_whole():
    words = [box("a", 0, 0, 400), *(box(text, 0, 30 * row) for row, text in enumerate("bcd", 1))]
    words += [box("e", 300, 60), box("f", 300, 90)]
    assert "".join(line.text for line in into_lines(words)) == "abcdef"


def test_a_lone_digit_stays_on_its_line():
    rng = np.random.default_rng(0)
    for _ in range(100):
        words = [box("Platform", 0, 0, 100), box("9", 110, 0, 10)]
        words = [Word(w.text, 1, w.polygon + rng.uniform(-1, 1, (4, 2))) for w in words]
        assert [line.text for line in into_lines(words)] == ["Platform 9"]
