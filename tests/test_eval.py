import json
from pathlib import Path

import pytest
from helpers import crop, photo_set, word_set
from PIL import Image

from textkit import geometry
from textkit.data.samples import Annotation
from textkit.evaluation.photos import reading_sums


def figures(cli, *arguments):
    return json.loads(cli("eval", *arguments, "--format", "json").out)


def test_the_scorer_agrees_with_the_official_script(cli, shared):
    results = shared / "reference/rapidocr_icdar2015_test.txt"
    found = figures(cli, "e2e", shared / "data/photos/icdar2015/test", "--results", results)["mean"]
    official = {"precision": 67.7601, "recall": 63.6495, "hmean": 65.6405}
    official |= {"f1": 55.3128, "read_f1": 59.7319}
    assert {name: found[name] for name in official} == pytest.approx(official, abs=1e-4)


def test_matching_by_hand():
    def word(text, x, width=100):
        return Annotation(geometry.rectangle(x, 0, x + width, 20), text)

    labels = [word("one", 0), word("two", 200), word("###", 400), word("four", 600)]
    found = [
        word("ONE!", 10),
        word("one", 0),
        word("too", 200),
        word("x", 420),
        word("four", 600, 300),
    ]
    sums = reading_sums(found, labels)
    assert (sums["hmean"]["labelled"], sums["hmean"]["found"]) == (3, 4)
    assert [sums[name]["right"] for name in ("hmean", "f1", "read_f1")] == [2, 1, 2]


def test_several_sets_give_a_weighted_mean_and_a_report(cli, tmp_path):
    word_set(tmp_path / "a", ["Hotel", "Garden", "Market"])
    (word_set(tmp_path / "b", ["Hotel"]) / "gt.txt").write_text("0.png\t<b>Motel")
    found = figures(cli, "recognition", "a", "b", "--report", "report.html")
    assert [(s["count"], s["accuracy"]) for s in found["sets"]] == [(3, 100), (1, 0)]
    assert found["mean"]["accuracy"] == 75
    assert "&lt;b&gt;Motel" in Path("report.html").read_text()
    assert cli("eval", "recognition", "a", "b").out.splitlines()[-1].split()[:4] == [
        *("weighted", "mean", "4", "75.00")
    ]


def test_occlusion_makes_words_harder(cli, tmp_path):
    word_set(tmp_path / "a", ["K7X49", "ZQ318", "W5B2R"] * 8)
    plain, hidden = (figures(cli, "recognition", "a", *flag) for flag in ([], ["--occluded"]))
    assert hidden["mean"]["accuracy"] < plain["mean"]["accuracy"]


def test_every_task_runs_on_photos(cli, tmp_path):
    photo_set(tmp_path / "set", 2)
    assert figures(cli, "detection", "set", "--report", "a.html")["mean"]["hmean"] == 100
    assert figures(cli, "e2e", "set")["mean"]["read_f1"] == 100
    sr = figures(cli, "sr", "set", "--report", "b.html")["mean"]
    assert sr["count"] == 4 and sr["psnr"] > sr["bicubic_psnr"]


def test_crops_cannot_score_a_detector(cli, words):
    assert "needs labelled photos" in cli("eval", "detection", words, code=1).err


def test_results_score_fully_against_themselves(cli, tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    for folder, text in (("a", "Hotel"), ("b", "Garden")):
        (tmp_path / "in" / folder).mkdir(parents=True)
        crop(text, 40).rotate(90, expand=True).save(f"in/{folder}/1.jpg", exif=exif)
    cli("read", "in", "-o", "in", "--format", "paddleocr")
    cli("read", "in/a", "-o", "in/a", "--format", "icdar")
    for labels in ("in/Label.txt", "in/a"):
        assert figures(cli, "e2e", labels, "--results", "in/Label.txt")["mean"]["f1"] == 100
