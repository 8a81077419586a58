"""The default reader on Chinese, in a font of the system."""

import numpy as np
import pytest
from helpers import HAN_FONT, printed, python
from media_helpers import pdfium_text, video
from PIL import ImageFont

import textkit

pytestmark = pytest.mark.skipif(not HAN_FONT.exists(), reason="needs a Chinese font")


def chinese(text, size=30, **style):
    return printed(text, size=size, font=ImageFont.truetype(HAN_FONT, size), **style)


@pytest.mark.parametrize(
    "text",
    [
        "今天的会议改到下午三点，请准时参加。",
        "歡迎光臨臺北車站",
        "净含量500克\nBest before 2028\nСрок годности",
        "出口",
    ],
)
def test_chinese_is_read_beside_european_text(reader, text):
    assert reader(chinese(text)).text == text


def test_a_column_is_read_downwards(reader):
    assert reader(chinese("\n".join("中山路小学"), 40, spacing=4)).text == "中山路小学"


def test_characters_that_stand_far_apart_are_one_word(reader):
    assert reader(chinese("图   书   馆", 40)).text == "图书馆"


def test_constraints_and_hints_take_chinese(reader):
    assert reader(chinese("价格25元"), pattern=r"\d+元").text == "25元"
    assert textkit.Reader(languages=["zh", "en"], threads=1)(chinese("停车场")).text == "停车场"


def test_european_text_does_not_load_the_second_recogniser(photo):
    script = """
import sys, textkit
sys.addaudithook(lambda event, args: event == "open" and "chinese" in str(args[0]) and print(args))
print(len(textkit.Reader()(sys.argv[1]).words))
"""
    assert python(script, photo) == "4\n"


def test_every_output_carries_the_characters(cli, reader):
    chinese("请勿吸烟").save("sign.png")
    cli("read", "sign.png", "--format", "pdf", "-o", "out")
    assert pdfium_text("out/sign.png.pdf") == ["请勿吸烟"]
    assert "请勿吸烟" in cli("read", "sign.png", "--format", "html").out
    clip = video("clip.mp4", [chinese("请勿吸烟").resize((192, 96))] * 20)
    assert [track.text for track in reader.read_video(clip)] == ["请勿吸烟"]


def test_a_drawing_shows_the_characters_and_not_empty_boxes():
    from textkit.drawing import draw_words

    blank, outline = np.zeros((60, 120, 3), np.uint8), textkit.geometry.rectangle(9, 30, 99, 55)
    assert draw_words(blank, [(outline, "中文")]) != draw_words(blank, [(outline, "汉字")])
