import pytest
from helpers import CHARSET, seen

from textkit.charset import EUROPEAN, Charset
from textkit.errors import OptionError
from textkit.recognition.decode import Decoder
from textkit.recognition.homoglyphs import in_alphabets
from textkit.recognition.spelling import Speller


@pytest.mark.parametrize(
    ("text", "place", "other", "prob", "expected"),
    [
        ("wculd", 1, "o", 0.1, "would"),
        ('"ANTIOUE SHOP"', 5, "Q", 0.2, '"ANTIQUE SHOP"'),
        ("Bäckerel", 7, "i", 0.4, "Bäckerei"),
        ("wculd", 1, "o", 0.004, "wculd"),  # the network is sure
        ("H0TEL", 1, "O", 0.4, "H0TEL"),
        ("cight-hour", 0, "e", 0.1, "eight-hour"),
        ("(well-kncwn),", 8, "o", 0.1, "(well-known),"),
        ("7A-WCULD", 4, "O", 0.4, "7A-WCULD"),
        ("wculd-", 1, "o", 0.4, "wculd-"),  # the first part of a broken word
        ("WCULD-7", 1, "O", 0.4, "WCULD-7"),
        ("www.wculd.com", 5, "o", 0.4, "www.wculd.com"),
    ],
)
def test_known_words_settle_only_doubtful_letters(text, place, other, prob, expected):
    prediction = Speller(CHARSET, ["en", "de"])(seen(text, **{f"at{place}": {other: prob}}))
    assert Decoder(CHARSET).best(prediction).text == expected
    assert prediction.probabilities.sum(1) == pytest.approx(1, abs=1e-3)


def test_the_chances_follow_bayes_rule():
    prediction = Speller(CHARSET, ["en"])(seen("becauze", at5={"s": 0.1}))
    # "because" is common enough for the full factor of 200, on top of the 1 that any string has.
    assert Decoder(CHARSET).probability(prediction) == pytest.approx(20.1 / (20.1 + 0.9), abs=1e-3)


def test_no_language_is_no_change_and_an_unknown_one_is_named():
    prediction = seen("wculd", at1={"o": 0.4})
    assert Decoder(CHARSET).best(Speller(CHARSET, [])(prediction)).text == "wculd"
    with pytest.raises(OptionError, match="no words for 'xx'"):
        Speller(CHARSET, ["xx"])(prediction)


def european(text, **doubts):
    """What is written after the speller, for a network that shares homoglyphs."""
    charset = Charset(EUROPEAN)
    prediction = Speller(charset, ["en"])(seen(text, charset, **doubts))
    return in_alphabets([Decoder(charset).text(prediction)], charset)[0]


@pytest.mark.parametrize(
    "text",
    [
        "Выход со двора",
        "ΟΔΟΣ ΠΑΤΗΣΙΩΝ",
        "USB-накопитель",
        "Раздел A.2 и ppp0",
        "МОСКВА",
        "5 kΩ",
        "TAX",
    ],
)
def test_homoglyphs_take_their_words_alphabet(text):
    assert european(text) == text


def test_a_word_comes_out_in_one_alphabet():
    assert european("nогода", at0={"п": 0.3}) == "погода"
    assert european("Straβe", at4={"ß": 0.3}) == "Straße"


def test_a_word_keeps_to_one_case_unless_the_network_is_sure():
    assert european("тОлько", at1={"о": 0.3}) == "только"
    assert european("iPhone") == "iPhone"


def test_a_lines_letters_tell_its_language():
    assert european("proszę zamykac", at13={"ć": 0.2}) == "proszę zamykać"


def test_the_rest_of_a_picture_settles_a_short_word():
    charset = Charset(EUROPEAN)
    assert in_alphabets(["Улица Ленина", "OH"], charset)[1] == "ОН"
    assert in_alphabets(["Main Street", "OH"], charset)[1] == "OH"
    assert in_alphabets(["Улица", "OH"], CHARSET)[1] == "OH"  # a Latin model has no other
