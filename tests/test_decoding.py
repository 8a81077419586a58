import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import CHARSET, seen
from hypothesis import given, settings
from hypothesis import strategies as st

from textkit import OptionError
from textkit.charset import EUROPEAN, Charset, is_right
from textkit.recognition import decode
from textkit.recognition.constraints import Constraints

DECODER = decode.Decoder(CHARSET)


def read(prediction, **constraints):
    return Constraints(**constraints).apply(prediction, DECODER)


def test_a_word_ends_at_eos():
    probs = np.array([[0.1, 0.9, 0], [0.2, 0, 0.8], [0.5, 0.3, 0.2], [0, 1, 0]])
    reading = decode.Decoder(Charset("ab")).best(decode.until_eos(np.log(probs + 1e-12), None))
    assert (reading.text, reading.confidence) == ("ab", pytest.approx(0.9 * 0.8 * 0.5))
    assert [char.confidence for char in reading.chars] == pytest.approx([0.9, 0.8])


def test_ctc_merges_repeats_unless_a_blank_parts_them():
    prediction = decode.ctc_greedy(20 * np.eye(3)[[1, 1, 0, 1, 2, 2, 0]])
    assert decode.Decoder(Charset("ab")).best(prediction).text == "aab"


def test_doubt_about_case_does_not_lower_confidence():
    assert read(seen("Cow", at0={"c": 0.4})).confidence == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("prediction", "constraints", "expected"),
    [
        (seen("S/N:SN12345678"), {"pattern": r"SN\d{8}"}, "SN12345678"),
        (seen("S/N:SN12345678"), {"pattern": r"^SN\d{8}$"}, ""),
        (seen("FRAGILE"), {"pattern": r"SN\d{8}"}, ""),
        (seen("FRAGILE"), {"pattern": r"\d+"}, ""),
        (seen("FRAGILE"), {"allowlist": "0123456789"}, ""),
        (seen("SOLO"), {"allowlist": "0123456789"}, ""),
        (seen("BOSS"), {"pattern": r"\d{4}"}, ""),
        (seen("AB-12O4", at5={"0": 0.2}), {"pattern": r"[A-Z]{2}-\d{4}"}, "AB-1204"),
        (seen("12O4"), {"pattern": re.compile(r"\d+")}, "1204"),
        (seen("123S"), {"pattern": r"\d+"}, "123"),
        (seen("AB 1234"), {"pattern": r"[A-Z]{2}\d{4}"}, "AB1234"),
        (seen("1O5"), {"allowlist": "0123456789"}, "105"),
        (seen("TEL:123"), {"allowlist": "0123456789"}, "123"),
        (seen("CART"), {"lexicon": ["card"]}, ""),
        (seen("CART", at3={"D": 0.3}), {"lexicon": ["care", "card"]}, "card"),
        (seen("CART", at3={"D": 0.3}), {"lexicon": ["card", "Cart"]}, "Cart"),
        (seen("H0TEL!"), {"lexicon": ["Hotel", "Motel"]}, "Hotel"),
        (seen("HOTELL", at5={"I": 0.3}), {"lexicon": ["Hotel"]}, "Hotel"),
        (seen("HOTELS"), {"lexicon": ["Hotel"]}, ""),
        (seen("1.25"), {"lexicon": ["12.5", "1.25", "125"]}, "1.25"),
        (seen("1.25"), {"lexicon": ["12.5", "125"]}, ""),
        (seen("-5"), {"lexicon": ["5"]}, ""),
        (seen("C++,"), {"lexicon": ["C", "C++"]}, "C++"),
        (seen("A-12"), {"lexicon": ["A12", "a-12", "A-12"]}, "A-12"),
        (seen("12345"), {"pattern": r"\b\d{4}\b"}, ""),
        (seen("12345"), {"pattern": r"(^\d{4}$)"}, ""),
        (seen("Hotel"), {"pattern": "(?i)^tel"}, ""),
        (seen("Hotel"), {"pattern": re.compile("^ hot  # a comment", re.I | re.X)}, "Hot"),
        (seen("$12.5O"), {"pattern": r"(?<=\$)\d+\.\d\d"}, "12.50"),
        (seen(""), {"lexicon": ["a"], "pattern": "a?"}, ""),
    ],
)
def test_constraints_steer_and_never_invent(prediction, constraints, expected):
    assert read(prediction, **constraints).text == expected


ATOMS = st.sampled_from([r"\d", r"\w", "[a-c]", "[A-C]", "a", "7", "-", ".", "(a|c7)", r"\W"])
REPEATED = st.tuples(ATOMS, st.sampled_from(["", "", "+", "+?", "{2}", "?"])).map("".join)
CONTEXTS = st.sampled_from(["^", "$", r"\b", r"\B", "(?<=a)", r"(?<!\d)", "(?=-)", r"(?!\w)", "|"])


@settings(max_examples=400)
@given(st.lists(REPEATED | CONTEXTS, min_size=1, max_size=4), st.text("acAC347-$", max_size=8))
def test_a_pattern_finds_in_sure_text_what_re_finds(parts, text):
    found = re.search(pattern := "".join(parts), text)
    assert read(seen(text), pattern=pattern).text == (found[0] if found else "")


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"lexicon": []}, "lexicon is empty"),
        ({"lexicon": [2468]}, "as strings"),
        ({"lexicon": Path("words.txt")}, "list of words"),
        ({"lexicon": ["abc"], "pattern": r"\d"}, "no word of the lexicon"),
        ({"lexicon": ["주차"]}, "lacks a character"),
        ({"allowlist": ""}, "allowlist is empty"),
        ({"allowlist": 123}, "string of characters"),
        ({"allowlist": "0-9"}, "no ranges"),
        ({"allowlist": "주차"}, "reads none"),
        ({"allowlist": "abc", "pattern": r"\d+"}, "no character"),
        ({"pattern": ""}, "pattern is empty"),
    ],
)
def test_a_constraint_that_can_match_nothing_is_an_error(reader, constraints, message):
    with pytest.raises(OptionError, match=message):
        reader(np.zeros((9, 9), np.uint8), **constraints)
    with pytest.raises(OptionError, match=message):
        reader.recognizer([], **constraints)


def test_confidence_stays_the_unconstrained_probability():
    reading = read(seen("12O4", at2={"0": 0.2}), pattern=r"\d{4}")
    assert reading.confidence == pytest.approx(0.2, abs=1e-3)


def test_mistaken_constraints_are_explained():
    with pytest.raises(OptionError, match="regular expression"):
        Constraints(pattern="[A-")
    with pytest.raises(OptionError, match="list of words"):
        Constraints(lexicon="words.txt")


def test_scoring_ignores_case_and_punctuation_but_not_other_scripts():
    assert is_right("hello", "HELLO!") and is_right("ΟΔΟΣ", "οδός")
    assert not is_right("", "οδός") and not is_right("hallo", "hello")


@pytest.mark.parametrize("pair", [("caf", "café"), ("कि", "का"), ("か", "が"), ("и", "й")])
def test_scoring_drops_no_letter_and_no_mark_that_makes_one(pair):
    assert not is_right(*pair) and is_right(pair[1], pair[1])


def two_heads(steps, frames):
    """Outputs whose heads give these classes, the first less surely; frames lie on two rows."""
    attention = np.eye(6)[: len(steps)].reshape(-1, 2, 3)
    return {"logits": 2 * np.eye(3)[steps], "attention": attention, "frames": 9 * np.eye(3)[frames]}


def test_two_heads_that_count_alike_are_averaged():
    (prediction,) = decode.predictions(two_heads([1, 1, 0], [1, 0, 2, 0, 0, 0]), False, False)
    low_confidence = np.exp(2) / (np.exp(2) + 2)
    assert prediction.classes.tolist() == [1, 2]
    assert prediction.probabilities[1, 1] == pytest.approx(low_confidence / 2, abs=1e-3)


def test_in_a_long_word_the_ctc_head_counts_for_most():
    outputs = {"logits": 20 * np.eye(3)[[1] * 12 + [0]], "attention": np.ones((13, 2, 6))}
    outputs["frames"] = 20 * np.eye(3)[[1, 2] * 6]
    (prediction,) = decode.predictions(outputs, False, False)
    assert prediction.classes.tolist() == [1, 2] * 6
    assert prediction.probabilities[1, 2] == pytest.approx(0.9, abs=1e-3)


def test_two_heads_that_count_apart_give_a_reading_each():
    steps, frames = decode.predictions(two_heads([1, 0], [1, 0, 0, 0, 2, 0]), False, False)
    assert (steps.classes.tolist(), frames.classes.tolist()) == ([1], [1, 2])
    assert frames.positions == pytest.approx([1 / 6, 1 / 2]) and len(frames.attention) == 2


def test_windows_are_not_joined_askew_at_a_double_letter():
    left = replace(seen("hall"), positions=np.array([0.1, 0.3, 0.48, 0.52]))
    right = replace(seen("alls"), positions=np.array([0.3, 0.515, 0.55, 0.7]))
    assert read(decode.merge_windows(left, right, 0.5, 0.05)).text == "halls"


def test_doubt_about_a_characters_frame_is_no_doubt_about_the_character():
    probs = np.array([[0.99, 0.01, 0], [0.4, 0.6, 0], [0.55, 0.45, 0], [0, 0, 1]]) + 1e-9
    prediction = decode.ctc_greedy(np.log(probs))
    assert prediction.probabilities[0, 1] == pytest.approx(1 - 0.99 * 0.4 * 0.55)
    assert prediction.complete == pytest.approx(1)


def test_a_words_confidence_is_its_own_and_its_spaces():
    line = seen("ab cd ef", at0={"x": 0.5 - 1e-3}, at5={"-": 0.2})
    probs = [DECODER.probability(line.part(*span)) for span in DECODER.spans(line)]
    assert probs == pytest.approx([0.5, 0.8, 0.8], abs=2e-3)


def test_the_blank_is_never_a_character():
    prediction = seen("a")
    prediction.probabilities[0] *= 0.4
    prediction.probabilities[0, 0] = 0.6
    assert read(prediction).text == "a"


def test_an_allowlist_chooses_among_homoglyphs():
    charset = Charset(EUROPEAN)
    reading = Constraints("АВС123").apply(seen("A123BC", charset), decode.Decoder(charset))
    assert reading.text == "А123ВС"
