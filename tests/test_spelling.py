import pytest
from helpers import CHARSET, seen

from textkit.errors import OptionError
from textkit.recognition.decode import Decoder
from textkit.recognition.spelling import Speller


@pytest.mark.parametrize(
    ("text", "place", "other", "chance", "expected"),
    [
        ("wculd", 1, "o", 0.1, "would"),
        ('"ANTIOUE SHOP"', 5, "Q", 0.2, '"ANTIQUE SHOP"'),
        ("Bäckerel", 7, "i", 0.4, "Bäckerei"),
        ("wculd", 1, "o", 0.004, "wculd"),  # the network is sure
        ("H0TEL", 1, "O", 0.4, "H0TEL"),
        ("WCULD-7", 1, "O", 0.4, "WCULD-7"),
        ("www.wculd.com", 5, "o", 0.4, "www.wculd.com"),
    ],
)
def test_known_words_settle_only_doubtful_letters(text, place, other, chance, expected):
    prediction = Speller(CHARSET, ["en", "de"])(seen(text, **{f"at{place}": {other: chance}}))
    assert Decoder(CHARSET).best(prediction).text == expected
    assert prediction.probabilities.sum(1) == pytest.approx(1, abs=1e-3)


def test_the_chances_follow_bayes_rule():
    prediction = Speller(CHARSET, ["en"])(seen("becauze", at5={"s": 0.1}))
    # "because" is common enough for the full factor of 200, on top of the 1 that any string has.
    assert Decoder(CHARSET).chance(prediction) == pytest.approx(20.1 / (20.1 + 0.9), abs=1e-3)


def test_no_language_is_no_change_and_an_unknown_one_is_named():
    prediction = seen("wculd", at1={"o": 0.4})
    assert Decoder(CHARSET).best(Speller(CHARSET, [])(prediction)).text == "wculd"
    with pytest.raises(OptionError, match="no words for 'xx'"):
        Speller(CHARSET, ["xx"])(prediction)
