"""Kinds of text that readers are known to get wrong, each drawn here and read by default."""

import json
import re

import numpy as np
import pytest
from helpers import DEJAVU, dejavu, printed
from PIL import Image, ImageDraw

import textkit

pytestmark = pytest.mark.skipif(not DEJAVU.is_dir(), reason="needs the DejaVu fonts")
PROSE = (
    "The ferry leaves the harbour at seven and calls at\n"
    "both islands before noon. Tickets are sold on board,\n"
    "and bicycles travel free of charge all the year."
)
SANS, SERIF, MONO, BOLD = "Sans", "Serif", "SansMono", "Sans-Bold"
TEXTS = {
    "bullets": ("• Hot water\n• Late checkout", SANS),
    "code": ('if total["vat"] >= 0 and n != k[j + 1]:\nsize = w * h / 16 # in cells', MONO),
    "underscores": ("min_page_size = 8\nopen_file(file_name)", MONO),
    "currencies": ("Single £12\nReturn €19.50", SERIF),
    "decimals": ("Gross 2.4 kg\nPaid 10.00", SANS),
    "minus signs": ("Refund -7.56\nRate -0.5%", SANS),
    "lone characters": ("Gate - 12\n8 3 5 0 6\nI saw a cat & a dog", SANS),
    "passport lines": ("P<UTOEXAMPLE<<ANNA<MARIA<<<<<<<<<<<<<", MONO),
    "raised digits": ("Garden 40 m²\nPool 75 m³", BOLD),
    "symbols": ("See § 41 below\n© 2029 Northgate", SANS),
    "typography": ("«Bonjour» — 3 × 4 ± 2", SERIF),
    "Polish": ("Proszę nie wchodzić\nZażółć gęślą", BOLD),
    "Czech": ("Příští zastávka náměstí", SANS),
    "Turkish": ("Çıkış kapısı sağda", SANS),
    "Hungarian": ("Kérjük, először csengessen", SANS),
    "Vietnamese": ("Cửa hàng bánh mì Việt Nam", SANS),
    "Russian": ("Выход в город со стороны парка", BOLD),
    "Cyrillic that looks Latin": ("РЕСТОРАН", BOLD),
    "Greek": ("Έξοδος προς την παραλία", SANS),
    "three alphabets": ("Airport\nАэропорт\nΑεροδρόμιο", BOLD),
}


MISSED = {"typography": pytest.mark.xfail(reason="a lone × is too like x, and is left unread")}


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=MISSED.get(kind, ())) for kind in TEXTS])
def test_text_is_read_as_written(reader, kind):
    text, face = TEXTS[kind]
    assert reader(printed(text, face)).text == text


@pytest.mark.parametrize("face", [SANS, SERIF])
@pytest.mark.parametrize("text", ["A cat sat here", "8 large eggs", "© 1998 Harbour"])
def test_a_lone_character_that_starts_a_line_has_its_own_outline(reader, text, face):
    first = reader(printed(text, face)).words[0]
    left, _, right, _ = printed(text[0], face).convert("L").point(lambda v: v < 128).getbbox()
    assert first.text == text[0]
    assert min(right, first.box[2]) - max(left, first.box[0]) > 0.6 * (right - left)


@pytest.mark.parametrize("size", [18, 28])
@pytest.mark.parametrize("text", ["Size 20 × 30 cm", "Η πόρτα είναι ανοιχτή", "В доме тепло"])
def test_a_lone_character_keeps_the_size_and_alphabet_of_its_line(reader, text, size):
    assert reader(printed(text, size=size)).text == text


def test_a_line_of_any_length_is_read_whole(reader):
    text = " ".join([PROSE.replace("\n", " ")] * 3)
    assert reader(printed(text, size=18)).text == text


def test_faint_struck_out_and_outlined_text(reader):
    assert reader(printed("Thank you", ink="#ccc", background="#fafafa")).text == "Thank you"
    struck = printed("Only 49.90", BOLD, 36)
    ImageDraw.Draw(struck).line((30, 59, struck.width - 30, 59), "black", 2)
    assert reader(struck).text == "Only 49.90"
    outlined = printed(
        "Wait for me.", BOLD, 36, "white", "#8a9", stroke_width=3, stroke_fill="black"
    )
    assert reader(outlined).text == "Wait for me."


def test_text_that_touches_the_edges(reader):
    picture = printed("Order 58302")
    assert reader(picture.crop(picture.point(lambda v: 255 - v).getbbox())).text == "Order 58302"


def test_stacked_letters(reader):
    assert reader(printed("\n".join("BAKERY"), BOLD, 40, align="center")).text == "BAKERY"


@pytest.mark.parametrize("size", [13, 26])
@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_page_is_read_the_right_way_up(reader, size, angle):
    assert reader(printed(PROSE, size=size).rotate(angle, expand=True)).text == PROSE


def table(rows, step, face=SANS, size=22, ruled=False):
    picture = Image.new("RGB", (step * len(rows[0]) + 40, 2 * size * len(rows) + 40), "white")
    pen = ImageDraw.Draw(picture)
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            left, top = 20 + step * x, 20 + 2 * size * y
            pen.text((left + 12, top + size), cell, "black", dejavu(face, size), "lm")
            if ruled:
                pen.rectangle((left, top, left + step, top + 2 * size), None, "gray")
    return picture


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (
            [("Part", "Qty", "Bin"), ("Screws", "1", "8"), ("Hinges", "0", "5")],
            {"step": 130, "ruled": True},
        ),
        (
            [("GREEN TEA", "2.15"), ("CHEESE", "10.00"), ("TOTAL", "12.15")],
            {"step": 300, "face": MONO},
        ),
        (np.random.default_rng(5).integers(10, 100, (7, 6)).astype(str), {"step": 56, "size": 16}),
    ],
)
def test_a_row_of_a_table_is_a_line(reader, rows, options):
    scene = reader(table(rows, **options))
    assert [line.text for line in scene.lines] == [" ".join(row) for row in rows]
    assert len(scene.blocks) == 1


def test_leaders_join_an_entry_to_its_page(reader):
    rows = ("Harbours", "9"), ("The islands", "23"), ("Winter", "58")
    text = "\n".join(f"{entry} ".ljust(30, ".") + f" {page:>2}" for entry, page in rows)
    found = [
        re.sub(r" *\.+ *", " ", line.text).split() for line in reader(printed(text, MONO)).lines
    ]
    assert found == [" ".join(row).split() for row in rows]


@pytest.mark.parametrize("gutter", [22, 40])
def test_columns_come_one_after_the_other_unless_rows_are_asked_for(reader, cli, gutter):
    halves = [
        "The ferry leaves the old\nharbour at seven and calls\nat both of the islands.",
        "Tickets are sold on board,\nand bicycles travel free\nof charge all the year.",
    ]
    left, right = (np.asarray(printed(half, SERIF, 20))[:108] for half in halves)
    Image.fromarray(np.hstack([left[:, : gutter - 40 or None], right])).save("page.png")
    assert [block.text for block in reader("page.png").blocks] == halves
    rows = map(" ".join, zip(*map(str.splitlines, halves), strict=True))
    assert cli("read", "page.png", "--layout", "rows").out.splitlines() == list(rows)


def test_dot_matrix_print(reader):
    glyphs = {
        "L": "10 10 10 10 10 10 1f", "O": "0e 11 11 11 11 11 0e", "T": "1f 04 04 04 04 04 04",
        "4": "02 06 0a 12 1f 02 02", "8": "0e 11 11 0e 11 11 0e", "6": "06 08 10 1e 11 11 0e",
        "3": "1f 02 04 02 01 11 0e", " ": "",
    }  # fmt: skip
    picture = Image.new("RGB", (320, 100), "#e8e4d8")
    for place, char in enumerate("LOT 4863"):
        for row, bits in enumerate(glyphs[char].split()):
            for column in (c for c in range(5) if int(bits, 16) >> (4 - c) & 1):
                ImageDraw.Draw(picture).circle(
                    (35 + 31 * place + 5 * column, 35 + 5 * row), 2, "#222"
                )
    assert reader(picture).text == "LOT 4863"


def test_seven_segment_digits_keep_their_point(reader):
    bars = {"a": (4, 0, 32, 0), "b": (36, 4, 36, 32), "c": (36, 40, 36, 68), "d": (4, 72, 32, 72)}
    bars |= {"e": (0, 40, 0, 68), "f": (0, 4, 0, 32), "g": (4, 36, 32, 36)}
    picture = Image.new("RGB", (320, 150), "#a8b49c")
    pen = ImageDraw.Draw(picture)
    for x, lit in ((50, "abdeg"), (110, "acdefg"), (180, "acdfg")):
        for name in lit:
            pen.line(np.add(bars[name], (x, 40) * 2).tolist(), "#1c201c", 7)
    pen.circle((163, 112), 4, "#1c201c")
    assert reader(picture).text == "26.5"


def test_a_number_plate_is_read_with_confidence(reader):
    plate = printed("7KDW294", BOLD, 40, "#123", "#ddd").crop((30, 30, 262, 98)).resize((92, 40))
    car = Image.new("RGB", (640, 480), "#445")
    car.paste(plate, (280, 300))
    (word,) = reader(car).words
    assert word.text == "7KDW294" and word.confidence > 0.6


@pytest.mark.parametrize("foreign", ["כניסה למסעדה", "მოგესალმებით", "Բարի գալուստ"])
def test_another_script_is_reported_and_never_returned(reader, cli, foreign):
    printed(f"{foreign}\nWelcome", size=32, spacing=20).save("sign.png")
    scene = reader("sign.png")
    assert scene.text == "Welcome" and {place.reason for place in scene.unread} == {"script"}
    assert all(place.box[3] < scene.words[0].box[1] for place in scene.unread)
    outcome = cli("read", "sign.png", "--format", "json")
    assert "in a script that cannot be read" in outcome.err
    assert textkit.Scene.from_dict(json.loads(outcome.out)).unread == scene.unread
    assert (np.asarray(scene.draw()) == (255, 90, 40)).all(2).any()


def test_a_hint_settles_letters_that_several_alphabets_share(reader, cli):
    printed("КОТ", BOLD, 40).save("sign.png")
    assert reader("sign.png").text == "KOT"
    assert cli("read", "sign.png", "--languages", "ru,en").out == "КОТ\n"
    scenes = textkit.Reader(languages=["ru"], threads=2).read_many(["sign.png"] * 2)
    assert [scene.text for _, scene in scenes] == ["КОТ"] * 2
    with pytest.raises(textkit.OptionError, match="no language 'russian'"):
        textkit.Reader(languages=["russian"])


def test_clear_text_passes_a_high_threshold_and_what_fails_one_is_unread(reader):
    picture = printed("Fresh bread")
    assert reader(picture, min_confidence=0.95).text == "Fresh bread"
    scene = reader(picture, min_confidence=1)
    assert not scene.words and [place.reason for place in scene.unread] == ["unsure"] * 2


def test_every_level_lies_where_its_ink_is(reader):
    text = "The ferry leaves the harbour at seven\nand calls at both islands"
    (block,) = reader(printed(text, MONO, 30)).blocks
    pitch = 30 * 1233 / 2048  # of every character of this face
    for line in block.lines:
        columns = (match.start() for match in re.finditer(r"\S", line.text))
        for char, column in zip((c for w in line.words for c in w.chars), columns, strict=True):
            assert abs(char.polygon[:, 0].mean() - 30 - pitch * (column + 0.5)) < 0.6 * pitch
        assert block.box[1] - 1 <= line.box[1] < line.box[3] <= block.box[3] + 1
        assert line.confidence == pytest.approx(np.mean([w.confidence for w in line.words]), 1e-3)
