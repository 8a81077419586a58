"""Sets that are labelled by the line train both networks, and score whole pages."""

import json
from random import Random

import numpy as np
import pytest
import torch
from helpers import lettering
from PIL import ImageFont

from textkit import create_model, geometry
from textkit.charset import Charset
from textkit.data.formats import open_labels
from textkit.data.samples import Annotation
from textkit.detection import targets
from textkit.detection.lines import decode_lines
from textkit.detection.spec import Thresholds
from textkit.engine.config import compose
from textkit.engine.run import create_task
from textkit.evaluation import pages
from textkit.recognition import loss

LINE = "The ferry leaves the harbour at seven and calls at both islands before noon"


def line_set(folder, label=LINE, count=2):
    folder.mkdir()
    _, top, right, bottom = ImageFont.load_default(20).getbbox(LINE)
    points = geometry.rectangle(18, top + 18, right + 22, bottom + 22).tolist()
    entry = json.dumps([{"transcription": label, "points": points}])
    for index in range(count):
        lettering((760, 80), [(LINE, (20, 20))], 20).save(folder / f"{index}.png")
    (folder / "Label.txt").write_text("".join(f"{n}.png\t{entry}\n" for n in range(count)))
    return folder


def task_on(folder, family):
    options = f"data.train={folder}", "data.synthetic=0", "data.batch_size=2", "data.augment=false"
    return create_task(compose([f"experiment=finetune_{family}", *options]))


def test_a_long_label_trains_the_recogniser_uncut(tmp_path):
    task = task_on(line_set(tmp_path / "set"), "recognition")
    batch = task.batches(Random(0))
    assert {text for _, text in task.pictures(batch)} == {LINE}
    assert 0 < task.losses(batch)["ctc"] < 0.5


def test_labels_in_capitals_teach_nothing_about_case(tmp_path):
    folders = (
        line_set(tmp_path / "few", LINE.upper()),
        line_set(tmp_path / "many", LINE.upper(), 20),
    )
    assert [open_labels(folder).is_cased for folder in folders] == [True, False]
    cased, caseless = (task_on(folder, "recognition") for folder in folders)
    assert cased.losses(cased.batches(Random(0)))["ctc"] > 3
    assert caseless.losses(caseless.batches(Random(0)))["ctc"] < 0.5


def test_either_case_counts_only_for_the_caseless_samples():
    probs = torch.tensor([[[0.1, 0.5, 0.3, 0.1]]] * 2)
    fold = loss.Caseless(torch.tensor([1]), torch.tensor(Charset("aA7").capitals))
    assert fold(probs.log()).softmax(-1)[:, 0] == pytest.approx(
        torch.tensor([[0.1, 0.5, 0.3, 0.1], [0.1, 0, 0.8, 0.1]]), abs=1e-6
    )


def test_a_line_label_teaches_where_lines_run_and_nothing_of_words():
    maps = targets.encode(
        [Annotation(geometry.rectangle(8, 8, 120, 40), "two words")], 64, 128, 0.25
    )
    assert maps[5, 4:28, targets.ON_LINE].all() and not maps[2:10, 2:30, targets.COUNTED].any()


def test_word_labels_teach_lines_too():
    words = [Annotation(geometry.rectangle(x, 8, x + 60, 32), "word") for x in (4, 76, 200)]
    on_line = targets.encode(words, 64, 288, 0.25)[4, :, targets.ON_LINE]
    assert on_line[3:32].all() and not on_line[34:50].any()


@pytest.mark.parametrize("angle", [0, 0.02, 0.5, 1.57])
@pytest.mark.parametrize("height", [11, 30])
@pytest.mark.parametrize("sag", [0, 25])
def test_perfect_targets_decode_back_to_the_line(angle, height, sag):
    x = np.linspace(-140, 140, 8)
    centre = np.stack([x, sag * (x / 140) ** 2], 1)
    ribbon = geometry.from_edges(centre - (0, height / 2), centre + np.array([0, height / 2]))
    ribbon = ribbon @ geometry.axes(np.array([np.cos(angle), np.sin(angle)])).T + 161
    maps = targets.encode([Annotation(ribbon, "a line")], 320, 320, 0.25).transpose(2, 0, 1)
    lines = np.concatenate([maps[targets.ON_LINE, None] * 20 - 10, maps[targets.LINE_SHAPE]])
    (found,) = decode_lines(lines, Thresholds())
    fractions = np.linspace(0, 1, 9)
    apart = geometry.rungs(found.polygon, fractions) - geometry.rungs(ribbon, fractions)
    assert np.abs(apart).max() < 3 + 0.2 * height * bool(sag)


def test_a_lines_encoder_is_blind_beyond_its_reach():
    torch.manual_seed(0)
    encoder = create_model("vsnet_small", encoder_layers=1).eval().encoder
    images = torch.rand(1, 3, 32, 640)
    swapped = torch.cat([images[..., :400], images[..., 400:].flip(3)], 3)  # of the same contrast
    change = (encoder(images) - encoder(swapped)).abs().amax((0, 1, 2))
    assert change[:50].max() < 1e-4 < change[75]


def test_page_figures_by_hand():
    found = pages.figures(pages.sums("It’s 10,00\nAB 12", ["It's 10.00", "AB-12"]))
    assert found["word_f1"] == pytest.approx(200 / 7)
    assert found["character_accuracy"] == pytest.approx(100 - 200 / 16)
    assert (found["whole_labels"], found["whole_codes"]) == (0, 100)
    assert pages.tokens("请勿 a停车") == ["请", "勿", "a", "停", "车"]


def test_the_command_scores_lines_and_whole_texts(cli, tmp_path):
    folder = line_set(tmp_path / "set", LINE.replace("noon", "dusk"))
    (tmp_path / "book/text").mkdir(parents=True)
    (tmp_path / "book/images").mkdir()
    (tmp_path / "book/images/0.png").write_bytes((folder / "0.png").read_bytes())
    (tmp_path / "book/text/0.txt").write_text(LINE)
    found = json.loads(
        cli("eval", "text", "set", "book", "--format", "json", "--report", "a.html").out
    )
    assert [s["word_f1"] for s in found["sets"]] == pytest.approx([100 * 13 / 14, 100])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sroie", (87.08, 84.26, 90.31)),
        ("screens_chinese", (99.56, 99.75, 96.55)),
        ("books", (94.1, 97.48)),
    ],
)
def test_the_page_scorer_agrees_with_the_reference(cli, shared, tmp_path, name, expected):
    texts = json.loads((shared / "reference/rapidocr_pages_test.json").read_text("utf-8"))[name]
    (tmp_path / "texts.json").write_text(json.dumps(texts))
    options = "--results", "texts.json", "--format", "json"
    found = json.loads(cli("eval", "text", shared / f"data/pages/{name}/test", *options).out)[
        "mean"
    ]
    figures = [found[key] for key in ("word_f1", "character_accuracy", "whole_labels")]
    assert figures[: len(expected)] == pytest.approx(expected, abs=0.005)
