import json
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from random import Random

import lmdb
import numpy as np
import pytest
import torch
from helpers import ROOT, TINY, crop, lettering, metrics, photo_set, python, word_set
from safetensors.torch import load_file

import textkit
from textkit.data.convert import convert, png
from textkit.data.formats import open_labels
from textkit.engine.config import compose
from textkit.engine.echo import Echoes
from textkit.engine.experiments import experiments
from textkit.engine.optim import OptimConfig, orthogonalised, schedule
from textkit.engine.run import create_task
from textkit.engine.stream import stream
from textkit.errors import TextkitError
from textkit.recognition.calibration import fitted
from textkit.runtime.folder import SHIPPED
from textkit.tasks.recognition import RecognitionTask

# The papers' networks keep every part, with a backbone or a depth that a test can afford.
LIGHTER = {
    "vsnet_base": ["model.arguments.backbone=columns7", "model.arguments.encoder_layers=1"],
    "dca_east_base": ["model.arguments.backbone=resnet10t"],
    "advanced_east": ["model.arguments.backbone=resnet10t"],
    "pmdc_base": ["model.arguments.blocks=1"],
}


@pytest.mark.usefixtures("quick_int8")
@pytest.mark.parametrize("name", experiments())
def test_every_experiment_takes_a_few_steps(cli, tmp_path, monkeypatch, name):
    # Other experiments make these networks int8. Only the Chinese one has a shape of its own.
    if name.startswith(("gpu/", "shipped/")) and name != "shipped/vsnet_small_chinese":
        monkeypatch.setattr("textkit.runtime.export.quantized", lambda model, *_: model)
    model = compose([f"experiment={name}"]).model
    options = LIGHTER.get(model.architecture, [])
    if model.family == "detection":
        options = [*options, "task.tile=64", "model.arguments.pretrained=false"]
    options = [*options, "data.val=null", "data.batch_size=2", "data.workers=0", "data.synthetic=0"]
    options += [f"data.train={photo_set(tmp_path / 'set', 2)}", "trainer.validations=1"]
    options += ["data.synthetic_val=0"]
    if name.startswith("gpu/"):
        options += ["data.workers=1", "data.echo=2"]
    out = cli("train", f"experiment={name}", "name=run", "trainer.max_steps=2", *options).out
    assert out.startswith("before: ") and out.endswith("runs/run/best\n")
    assert name == "bicubic" or np.isfinite(metrics("runs/run", "train/loss")[2])
    kind = {
        "detection": textkit.Detector,
        "recognition": textkit.Recognizer,
        "sr": textkit.Upscaler,
    }
    stage = kind[model.family].load("runs/run/best")
    assert isinstance(
        stage(crop("Hotel") if model.family == "detection" else [crop("Hotel")]), list
    )


def test_a_run_says_what_it_leaves_out_and_keeps_its_records(cli, tmp_path):
    folder = word_set(tmp_path / "données (1)" / "a,b", ["cat"] * 8 + ["###", "x" * 30])
    err = cli("train", *TINY, "data.train=données (1)/a,b", "trainer.max_steps=2", "name=2024").err
    assert "7 to train on, 1 held out, 2 unused" in err
    assert f"1 over 25 characters (model.arguments.max_length) (first: {folder}/gt.txt:10)" in err
    written = {path.name for path in Path("runs/2024").iterdir()}
    assert written == {
        "best",
        "config.yaml",
        "last.ckpt",
        "metrics.csv",
        "samples.png",
        "tensorboard",
    }
    assert compose(["resume=runs/2024"]).data.train == str(folder)
    with pytest.raises(textkit.TextkitError, match=r"whole paths in .*2024/config\.yaml"):
        compose(["resume=runs/2024", "data.root=elsewhere"])


def test_a_seed_fixes_the_result_and_no_run_overwrites_another(cli, words):
    options = [*TINY, f"data.train={words}", "data.synthetic=0.5", "trainer.max_steps=3"]
    cli("train", "--multirun", *options, "seed=1,1,2")
    first, same, other = (
        torch.load(f"runs/vsnet_small{n}/last.ckpt")["state_dict"] for n in ("", "-2", "-3")
    )
    assert all(torch.equal(first[name], same[name]) for name in first)
    assert not all(torch.equal(first[name], other[name]) for name in first)


def test_a_time_budget_ends_the_run_and_its_schedule(cli, words):
    cli("train", *TINY, f"data.train={words}", "trainer.minutes=0.15", "trainer.validations=3")
    *_, last = metrics("runs/vsnet_small", "train/lr").values()
    state = torch.load("runs/vsnet_small/last.ckpt")["textkit"]
    assert state["progress"] == 1 and state["seconds"] >= 9 and last < 3e-3


def test_a_nan_stops_the_run_and_leaves_good_weights(cli, words, monkeypatch):
    losses, factors = RecognitionTask.losses, iter([1, 1, 1, float("nan")])
    monkeypatch.setattr(
        RecognitionTask, "losses", lambda *a: {"all": sum(losses(*a).values()) * next(factors)}
    )
    options = f"data.train={words}", "trainer.max_steps=9", "trainer.checkpoint_minutes=0"
    assert "not finite at step 3" in cli("train", *TINY, *options, code=1).err
    saved = torch.load("runs/vsnet_small/last.ckpt")
    assert saved["textkit"]["step"] == 3
    assert all(weight.isfinite().all() for weight in saved["state_dict"].values())
    assert Path("runs/vsnet_small/best/model.onnx").exists()


def test_a_long_run_has_a_graph_before_it_ends(cli, words, monkeypatch):
    losses, seen = RecognitionTask.losses, []

    def noting(*arguments):
        seen.append(Path("runs/vsnet_small/best/model.onnx").exists())
        return losses(*arguments)

    monkeypatch.setattr(RecognitionTask, "losses", noting)
    monkeypatch.setattr("textkit.engine.loop._EXPORT_EVERY", 0)
    cli("train", *TINY, f"data.train={words}", "trainer.max_steps=2", "trainer.validations=2")
    assert seen == [False, True]


def test_fine_tuning_adds_characters_and_keeps_the_known_ones(cli, tmp_path):
    word_set(tmp_path / "set", ["Hotel", "Ғүң", "Garden", "Ғүң"])
    options = "data.train=set", "data.holdout=0.25", "trainer.max_steps=0", "name=a"
    assert "new characters: Ғңү" in cli("train", "experiment=finetune_recognition", *options).err
    tuned, shipped = textkit.Recognizer.load("runs/a/best"), textkit.Recognizer.load()
    assert tuned.spec.charset == shipped.spec.charset + "Ғңү"
    before, after = (load_file(stage.folder / "model.safetensors") for stage in (shipped, tuned))
    assert all(torch.equal(after[k][: len(v)], v) for k, v in before.items() if v.ndim)
    assert tuned([crop("Hotel")])[0].text == "Hotel"
    assert textkit.Reader(recognizer="runs/a/best").upscaler is None  # no crop was in doubt


@pytest.mark.usefixtures("quick_int8")
def test_a_fine_tuned_recogniser_gets_the_upscaler_where_validation_shows_a_gain(cli, shared):
    crops = open_labels(shared / "data/pairs/textzoom/val").crops
    Path("small").mkdir()
    for index, small in enumerate(crops):
        Path(f"small/{index}.png").write_bytes(png(small.low.load()))
    Path("small/gt.txt").write_text("".join(f"{i}.png\t{c.text}\n" for i, c in enumerate(crops)))
    options = "data.train=small", "data.val=small", "trainer.max_steps=0", "name=a"
    cli("train", "experiment=finetune_recognition", *options)
    assert textkit.Reader(recognizer="runs/a/best").upscaler is not None


@pytest.mark.usefixtures("quick_int8")
def test_fine_tuning_never_ends_worse_than_it_began(cli, words):
    options = f"data.train={words}", f"data.val={words}", "optim.lr=0.3", "data.batch_size=4"
    options += "trainer.max_steps=3", "trainer.validations=1"
    cli("train", "experiment=finetune_recognition", *options, "name=a")
    accuracy = metrics("runs/a", "val/exact")
    assert accuracy[3] < accuracy[0]
    best, shipped = (
        load_file(f"{f}/model.safetensors") for f in ("runs/a/best", SHIPPED / "vsnet_small")
    )
    assert all(torch.equal(best[name], shipped[name]) for name in shipped)


def test_generated_text_holds_a_fine_tuned_recogniser_to_its_start(words):
    options = "experiment=finetune_recognition", f"data.train={words}", "data.batch_size=8"
    task = create_task(compose(options))
    batch = task.batches(Random(0))
    parts = task.losses(batch)
    assert parts["ctc"] > 0 and parts["distillation"] < 1e-3
    with torch.no_grad():
        task.network.counter.classifier.bias[0] += 3  # towards blanks
    assert task.losses(batch)["distillation"] > 0.1
    taught = create_task(compose([*options, r"data.pattern='\d{4}'"]))
    assert "distillation" not in taught.losses(taught.batches(Random(0)))


def test_words_are_held_out_by_photo_and_sets_are_mixed_by_weight(tmp_path, words):
    sets = f"[{{path: '{photo_set(tmp_path, 10)}', weight: 9}}, {{path: '{words}', weight: 1}}]"
    mix, rng = create_task(compose([*TINY, f"data.train={sets}"])).real, Random(0)
    drawn = [mix.draw(rng) for _ in range(1000)]
    assert len(mix.val) == 4
    assert not {word.picture for word in mix.val} & {word.picture for word in drawn}
    assert 860 < sum(word.text in ("Hotel", "Garden") for word in drawn) < 940


@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore")
def test_loader_workers_make_the_same_batches(tmp_path, words, start):
    convert(open_labels(words), tmp_path / "db", "lmdb")
    sets = f"data.train=[{tmp_path / 'db'},{photo_set(tmp_path / 'photos')}]"
    make = create_task(compose([*TINY, sets, "data.synthetic=0.3"])).batches
    here, there = stream(make, 0, 0, 5, 0), stream(make, 0, 0, 5, 1, multiprocessing_context=start)
    for _, mine, theirs in zip(range(3), here, there, strict=False):
        assert np.array_equal(mine[0][0], theirs[0][0])


def test_a_large_database_is_never_held_in_memory(tmp_path):
    script = """
import sys, tracemalloc
from textkit.data.mixing import DataConfig, mix_sets
from textkit.data.samples import LabelSet
tracemalloc.start()
mix = mix_sets(DataConfig(train=sys.argv[1]), LabelSet.words, lambda crop, training: None, 0)
print(len(mix.pools[0]) + len(mix.val), tracemalloc.get_traced_memory()[1])
"""
    with lmdb.open(str(tmp_path), map_size=2**28) as database, database.begin(write=True) as put:
        put.put(b"image-000000001", png(np.asarray(crop("a"))))
        put.cursor().putmulti(((b"label-%09d" % n, b"a") for n in range(1, 100_001)), append=True)
        put.put(b"num-samples", b"100000")
    count, peak = map(int, python(script, tmp_path).split())
    assert count == 100_000 and peak < 8e6  # as objects, these samples would take 50 MB


def test_the_schedule_rises_holds_and_falls():
    config = OptimConfig(warmup=0.1, decay=0.5)
    factors = [schedule(progress, config) for progress in (0.05, 0.3, 0.75, 1)]
    assert factors == pytest.approx([0.55, 1, 0.5, 0])


def test_muon_evens_out_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(
        orthogonalised(torch.randn(2, 40, 16) * torch.logspace(0, -1.5, 16))
    )
    assert values.min() > 0.6 and values.max() < 1.25


def test_a_saved_config_pins_every_argument(cli, words):
    cli("train", *TINY, f"data.train={words}", "trainer.max_steps=0")
    config = json.loads(Path("runs/vsnet_small/best/config.json").read_text("utf-8"))
    assert config["format"] == 2 and config["arguments"]["fusion"] == "gated"


def test_mining_aims_tiles_at_the_starting_models_mistakes(tmp_path):
    lettering((1200, 300), [("Hotel", (20, 20)), ("Garden", (1000, 200))]).save(tmp_path / "a.png")
    (tmp_path / "gt_a.txt").write_text(
        "20,26,110,26,110,58,20,58,Hotel\n"
    )  # Garden is a false word
    options = ["experiment=finetune_detection", f"data.train={tmp_path}", f"data.val={tmp_path}"]
    batches = create_task(compose([*options, "task.mining=1", "data.augment=false"])).batches
    ((outline,),) = batches.mistakes.values()
    assert np.abs(outline.mean(0) - (1060, 222)).max() < 12
    images, maps = batches(Random(0))
    assert all(image.min() < 60 for image in images) and not maps[..., 0].any()


def slow_batch(rng):
    time.sleep(0.02)
    return [(np.array([rng.random()]), np.zeros((2, 3), np.uint8))]


def failing_batch(rng):
    return TextkitError("a.png: damaged")


@pytest.mark.filterwarnings("ignore")
def test_echoes_fill_the_waits_with_recent_batches():
    draws = []
    for ((draw, pixels),) in Echoes(slow_batch, 0, 0, 0, 1, kept=4):
        assert pixels.dtype == np.uint8
        draws.append(draw.item())
        if len(set(draws)) == 12:
            break
    assert len(draws) > 100
    made = [batch[0][0].item() for batch in islice(stream(slow_batch, 0, 0, 0, 0), 12)]
    assert list(dict.fromkeys(draws)) == made
    assert set(draws[draws.index(made[-2]) :]) <= set(made[-5:])


@pytest.mark.filterwarnings("ignore")
def test_echoes_pass_on_a_workers_error():
    with pytest.raises(TextkitError, match="damaged"):
        next(iter(Echoes(failing_batch, 0, 0, 0, 1, kept=4)))


def test_pooled_batches_have_one_width_each(words):
    options = f"data.train={words}", "data.synthetic=0.8", "data.batch_size=16", "task.pooled=6"
    make, rng = create_task(compose([*TINY, *options])).batches, Random(0)
    shapes = [images.shape for _ in range(6) for images, *_ in make(rng)]
    assert [shape[0] for shape in shapes] == [16] * 6 and len(set(shapes)) > 2


def test_far_words_are_harder_to_read(tmp_path):
    folder = word_set(tmp_path / "words", ["K7X049"] * 8)

    def batch(*options):
        config = compose([*TINY, f"data.train={folder}", "data.batch_size=60", *options])
        return create_task(config).batches(Random(0))[0][0]

    def confidence(images):
        return np.mean([reading.confidence for reading in textkit.Recognizer.load()(images)])

    assert confidence(batch("task.far=1")) < confidence(batch()) - 0.05


def test_some_far_words_come_through_the_upscaler(words):
    options = f"data.train={words}", "data.synthetic=1", "task.far=1", "task.upscaler=pmdc_small"
    make = create_task(compose([*TINY, *options])).batches
    shapes = [make._sample(Random(n))[0].shape for n in range(40)]
    assert 4 < shapes.count((32, 128, 3)) < 22


@pytest.mark.parametrize("option", ["task.far=2", "task.far=most", "task.upscaler=pmdc_small"])
def test_far_words_need_a_share(words, option):
    with pytest.raises(TextkitError, match=r"task\.far"):
        create_task(compose([*TINY, f"data.train={words}", option]))


@pytest.mark.parametrize(("given", "share"), [([], 0.5), (["1"], 1)])
def test_a_run_is_averaged_with_the_model_that_it_started_from(cli, words, given, share):
    cli("train", *TINY, f"data.train={words}", "trainer.max_steps=0", "name=start")
    cli("train", *TINY, f"data.train={words}", "trainer.max_steps=3", "name=on", "seed=5")
    script = ROOT / "scripts/average-weights"
    command = [sys.executable, script, "runs/on", "runs/start/best", "mean", *given]
    subprocess.run(command, check=True)
    start, mean = (load_file(f"{name}/model.safetensors") for name in ("runs/start/best", "mean"))
    last = torch.load("runs/on/last.ckpt")["state_dict"]
    for name, weight in mean.items():
        if weight.is_floating_point():
            expected = (1 - share) * start[name] + share * last[f"network.{name}"]
            assert torch.allclose(weight.float(), expected, rtol=2e-3, atol=1e-4)


def test_an_averaged_upscaler_keeps_its_prior(cli, words):
    options = ["experiment=finetune_sr", f"data.train={words}", f"data.val={words}"]
    options += ["data.batch_size=2", "data.synthetic=0", "trainer.threads=1"]
    cli("train", *options, "trainer.max_steps=0", "name=start")
    script = ROOT / "scripts/average-weights"
    subprocess.run([sys.executable, script, "runs/start", "runs/start/best", "mean"], check=True)
    pictures = [textkit.Upscaler.load(name)([crop("Exit")])[0] for name in ("mean", "pmdc_small")]
    assert np.abs(np.subtract(*pictures, dtype=int)).mean() < 1


@pytest.mark.usefixtures("quick_int8")
def test_a_tie_keeps_the_earlier_model_and_figures_carry_their_count(cli, words):
    options = f"data.train={words}", f"data.val={words}", "data.batch_size=2", "optim.lr=1e-5"
    options += "trainer.max_steps=2", "trainer.validations=1", "name=a"
    out = cli("train", "experiment=finetune_recognition", *options).out
    assert "exact 100.00 (83.9 to 100.0)" in out and "on 20 samples" in out
    best, shipped = (
        load_file(f"{f}/model.safetensors") for f in ("runs/a/best", SHIPPED / "vsnet_small")
    )
    assert all(torch.equal(best[name], shipped[name]) for name in shipped)
    lines = (textkit.Recognizer.load(name).decoder.calibration for name in ("runs/a/best", None))
    assert np.abs(np.subtract(*lines)).max() < 0.3


def test_calibration_is_recovered_from_enough_samples():
    rng = np.random.default_rng(0)
    logits, lengths = rng.normal(2, 4, 20000), rng.integers(1, 12, 20000)
    right = rng.random(20000) < 1 / (1 + np.exp(-0.6 * logits + 1 - 0.5 * np.log(lengths)))
    samples = np.stack([1 / (1 + np.exp(-logits)), lengths, right], 1)
    assert fitted(samples, (1, 0, 1)) == pytest.approx([0.6, -1, 1, 0.5], abs=0.08)


def test_parts_that_start_untrained_are_named(words, caplog):
    more = "model.arguments.encoder_layers=6"
    create_task(compose(["experiment=finetune_recognition", f"data.train={words}", more]))
    create_task(compose([*TINY, f"data.train={words}", "model.arguments.backbone=resnet10t"]))
    assert (
        "no weights for encoder.layers" in caplog.text
        and "backbone starts untrained" in caplog.text
    )


def test_a_run_that_cannot_be_resumed_says_why(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")  # which is no reason to refuse one device
    word_set(tmp_path / "set", ["cat"] * 4)
    cli("train", *TINY, "data.train=set", "trainer.max_steps=1", "name=a")
    assert "keeps its optimiser" in cli("train", "resume=runs/a", "optim=adam", code=1).err
    word_set(tmp_path / "set", ["Ғat"] * 4)
    assert "gained a character" in cli("train", "resume=runs/a", "trainer.max_steps=2", code=1).err
