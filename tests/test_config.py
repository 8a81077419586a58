"""Every option has a type and a default, which `--cfg` shows, and a mistake gets one line."""

from pathlib import Path

import pytest
import yaml

from textkit.engine.config import compose, sweep, to_yaml
from textkit.engine.experiments import experiments
from textkit.errors import TextkitError


@pytest.mark.parametrize(
    ("experiment", "option", "message"),
    [
        ("vsnet_small", "trainer.max_step=5", "did you mean trainer.max_steps?"),
        ("vsnet_small", "trianer.minutes=5", "did you mean trainer?"),
        ("vsnet_small", "sed=5", "did you mean seed?"),
        ("vsnet_small", "data.lr=1", "did you mean optim.lr?"),
        ("vsnet_small", "model.arguments.unet_depht=2", "did you mean model.arguments.unet_depth?"),
        ("crnn", "model.arguments.hiden=2", "did you mean model.arguments.hidden?"),
        ("pmdc_small", "task.weights.readnig=2", "did you mean task.weights.reading?"),
        ("finetune_detection", "model.decoding.scor=1", "did you mean model.decoding.score?"),
        ("vsnet", "seed=1", "no experiment 'vsnet'"),
        ("vsnet_small", "optim.lr=fast", "optim.lr: Value 'fast'"),
        ("vsnet_small", "model.arguments.heads=many", "model.arguments.heads: Value 'many'"),
        ("dca_east_small", "task.tile=1.5", "task.tile: Value '1.5'"),
        ("vsnet_small", "data.batch_size=0", "at least 1"),
        ("vsnet_small", "data.synthetic=70", "from 0 to 1"),
        ("vsnet_small", "trainer.precision=half", "trainer: "),
        ("vsnet_small", "data.train=nowhere", "nowhere: no such file"),
        ("vsnet_small", "steps", "key=value"),
        ("finetune_recognition", "model.charset=abc", "model.init fixes model.charset"),
        ("finetune_recognition", "model.preprocessing.height=48", "model.init fixes"),
    ],
)
def test_a_mistaken_option_gets_one_line(cli, experiment, option, message):
    err = cli("train", f"experiment={experiment}", option, code=1).err
    assert message in err and "\n" not in err
    assert not Path("runs").exists()


def test_cfg_shows_the_architectures_arguments_and_the_starting_models_settings(cli):
    scratch, tuned = (
        yaml.safe_load(cli("train", f"experiment={name}", "--cfg").out)
        for name in ("dca_east_base", "finetune_recognition")
    )
    assert scratch["model"]["arguments"]["rates"] == [18, 12, 6, 3]
    assert scratch["model"]["loss"]["gamma"] == 2 and scratch["task"]["mining"] == 0
    assert tuned["model"]["arguments"]["fusion"] == "gated"
    assert tuned["model"]["decoding"]["languages"][0] == "en" and "ж" in tuned["model"]["charset"]


def test_help_lists_the_experiments(cli):
    assert set(experiments()) <= set(cli("train", "--help").out.replace(",", " ").split())


@pytest.mark.parametrize("text", ["a${b", "${seed}", r"\d{3},x=[y]", "2024", "données (1)"])
def test_text_survives_a_saved_run(tmp_path, text):
    config = compose(["experiment=crnn", f"data.pattern={text}", f"data.train=/{text}"])
    (tmp_path / "config.yaml").write_text(to_yaml(config), "utf-8")
    data = compose([f"resume={tmp_path}"]).data
    assert (data.pattern, data.train) == (text, f"/{text}")


def test_the_focal_loss_keeps_its_released_switch():
    assert compose(["experiment=dca_east_base", "model.arguments.gamma=0"]).model.loss.gamma == 0


def test_a_users_own_experiment(tmp_path):
    (tmp_path / "experiment").mkdir()
    text = "# @package _global_\ndefaults:\n  - override /model: sr\nmodel:\n  architecture: tsrn\n"
    (tmp_path / "experiment/mine.yaml").write_text(text)
    assert compose(["experiment=mine"], tmp_path).model.arguments.blocks == 5
    (tmp_path / "experiment/mine.yaml").write_text(text + "  decoding: {margn: 1}\n")
    with pytest.raises(TextkitError, match=r"did you mean model\.decoding\.margin"):
        compose(["experiment=mine"], tmp_path)


def test_a_sweep_splits_values_and_leaves_patterns_and_lists_whole():
    whole = [r"data.pattern=\d{1,3}", "model.arguments.widths=[1,2]"]
    assert sweep(["seed=range(2)", "name=a,b", *whole]) == [
        [f"seed={seed}", f"name={name}", *whole] for seed in (0, 1) for name in "ab"
    ]
