import numpy as np
import pytest

from textkit import geometry
from textkit.layout.blocks import arrange
from textkit.layout.chains import chains

LEFT = ["The ferry leaves the", "harbour at seven and", "calls at both islands", "before noon."]
RIGHT = ["Tickets are sold on", "board, and bicycles", "travel free of charge", "all year."]


def piece(text, x, y, width=60, height=20):
    return text, geometry.rectangle(x, y, x + width, y + height)


def column(texts, x, y=0, pitch=26):
    return [piece(text, x, y + pitch * row, 10 * len(text)) for row, text in enumerate(texts)]


def blocks(pieces, layout="auto", angle=0):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    order = np.random.default_rng(0).permutation(len(pieces))
    texts, ribbons = zip(*((pieces[i][0], pieces[i][1] @ turn) for i in order), strict=True)
    found = arrange(ribbons, texts, layout)
    return [[" ".join(texts[index] for index in row) for row in block] for block in found]


def lines(*arguments, **options):
    return [line for block in blocks(*arguments, **options) for line in block]


@pytest.mark.parametrize("angle", [0, 0.3, np.pi / 2, np.pi])
def test_signs_side_by_side_are_read_one_after_the_other(angle):
    pieces = [piece("d", 300, 95), piece("b", 70, 102), piece("e", 300, 122), piece("a", 0, 100)]
    pieces += [piece("c", 0, 126), piece("title", 0, 0, 400)]
    assert blocks(pieces, angle=angle) == [["title"], ["a b", "c"], ["d", "e"]]


@pytest.mark.parametrize("angle", [0, 0.04, -0.4])
def test_a_receipts_amounts_stand_on_their_labels_lines(angle):
    pieces = column(["Tea", "Sourdough loaf", "TOTAL"], 0) + column(["2.10", "4.35", "6.45"], 400)
    assert blocks(pieces, angle=angle) == [["Tea 2.10", "Sourdough loaf 4.35", "TOTAL 6.45"]]


def test_one_amount_is_enough():
    assert lines([piece("TOTAL", 0, 0), piece("6.45", 400, 1)]) == ["TOTAL 6.45"]


@pytest.mark.parametrize("gutter", [22, 60])
@pytest.mark.parametrize("title", [[], [piece("Sailings", 0, -30, 420)]])
def test_columns_are_never_joined_across_a_gutter(gutter, title):
    pieces = [*title, *column(LEFT, 0), *column(RIGHT, 210 + gutter)]
    assert lines(pieces) == ["Sailings"] * len(title) + LEFT + RIGHT


@pytest.mark.parametrize("first", [0, 1, 2])
def test_wide_spaces_one_under_the_other_in_a_paragraph_are_no_gutter(first):
    pieces, whole = [], [f"{a} {b}" for a, b in zip(LEFT, RIGHT, strict=True)]
    for row, text in enumerate(whole):
        halves = [piece(LEFT[row], 0, 26 * row, 200), piece(RIGHT[row], 222, 26 * row, 200)]
        pieces += halves if row - first in (0, 1) else [piece(text, 0, 26 * row, 422)]
    assert lines(pieces) == whole


def test_a_column_is_read_to_its_end_though_its_neighbours_paragraphs_end_with_its_own():
    pieces = [
        p for x, text in ((0, LEFT), (260, RIGHT)) for y in (0, 170) for p in column(text, x, y)
    ]
    assert blocks([*pieces, piece("foot", 0, 330, 470)]) == [LEFT, LEFT, RIGHT, RIGHT, ["foot"]]


def test_layout_forces_rows_or_columns():
    prose = column(LEFT, 0) + column(RIGHT, 260)
    assert lines(prose, "rows") == [f"{a} {b}" for a, b in zip(LEFT, RIGHT, strict=True)]
    table = column(["Tea", "Bread", "Jam"], 0, pitch=48) + column(["1", "2", "3"], 300, pitch=48)
    assert lines(table) == ["Tea 1", "Bread 2", "Jam 3"]
    assert lines(table, "columns") == ["Tea", "Bread", "Jam", "1", "2", "3"]


@pytest.mark.parametrize("rise", [-2, 2])
@pytest.mark.parametrize("broken", [0, 1, 2])
def test_a_line_with_a_gap_is_read_from_the_left_where_tall_letters_join_the_lines(broken, rise):
    pieces = []
    for row in range(3):
        y, gap = 24 * row, 60 * (row == broken)
        tall = piece(f"{row}b", 70, y - 10, 120 - gap, 40)
        pieces += [piece(f"{row}c", 200, y - rise), tall, piece(f"{row}a", 0, y)]
    assert " ".join(lines(pieces)).split() == sorted(text for text, _ in pieces)


def test_words_that_a_gap_cuts_off_stay_in_their_paragraph():
    pieces = [piece("a", 0, 0), piece("b", 300, 0), piece("c", 0, 26), piece("d", 0, 52, 360)]
    assert " ".join(lines(pieces)) == "a b c d"


def test_a_column_under_a_wide_title_stays_whole():
    pieces = [piece("a", 0, 0, 400), *column("bcd", 0, 30, 30), *column("ef", 300, 60, 30)]
    assert "".join(lines(pieces)) == "abcdef"


def test_a_lone_digit_stays_on_its_line():
    rng = np.random.default_rng(0)
    for _ in range(100):
        pieces = [piece("Platform", 0, 0, 100), piece("9", 110, 0, 10)]
        pieces = [(text, ribbon + rng.uniform(-1, 1, (4, 2))) for text, ribbon in pieces]
        assert lines(pieces) == ["Platform 9"]
        assert chains([ribbon for _, ribbon in pieces], 0.9) == [[0, 1]]


def test_lone_lines_on_one_level_within_a_block_go_from_the_left():
    cells = [("Bin", 293, 32, 34), ("Part", 33, 33, 43, 18), ("Qty", 162, 32, 38, 24)]
    cells += [("Screws", 32, 76, 77), ("1", 162, 76, 14), ("8", 293, 77, 13)]
    cells += [("Hinges", 32, 120, 76, 23), ("5", 292, 121, 14, 18)]
    words = " ".join(lines([piece(*cell) for cell in cells])).split()
    assert words.index("Part") < words.index("Qty")
