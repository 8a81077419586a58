"""Runs as separate processes: signals, kills, and DDP on loopback."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from helpers import COMMAND, TINY, metrics, word_set

from textkit.engine.config import compose
from textkit.engine.run import create_task
from textkit.engine.stream import stream

STEPS = 40
TWO_PROCESSES = "trainer.devices=2", "trainer.accelerator=cpu"
LOOPBACK = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}


@pytest.fixture(scope="module")
def options(words):
    return [*TINY, f"data.train={words}", f"trainer.max_steps={STEPS}", "trainer.validations=4"]


@pytest.fixture(scope="module")
def undisturbed(options, tmp_path_factory):
    from textkit.engine.run import train

    folder = train(compose([*options, f"output={tmp_path_factory.mktemp('whole')}"])).folder
    return torch.load(folder / "last.ckpt")["state_dict"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_same_weights(cli, options, undisturbed, number):
    run = Path("runs/vsnet_small")
    killed = number == signal.SIGKILL
    command = [*COMMAND, "train", *options, *["trainer.checkpoint_minutes=0"] * killed]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("step 10 "))
        while killed and not (run / "last.ckpt.partial").exists() and process.poll() is None:
            time.sleep(0.0005)  # so that the kill lands in the middle of a save
        process.send_signal(number)
        said = process.stderr.read()
    assert process.returncode == (-number if killed else 128 + number)
    assert killed or "textkit train resume=" in said
    assert 0 < torch.load(run / "last.ckpt")["textkit"]["step"] < STEPS
    assert killed or (run / "best/model.onnx").exists()
    cli("train", f"resume={run}", "trainer.checkpoint_minutes=5")
    assert (run / "best/model.onnx").exists()
    resumed = torch.load(run / "last.ckpt")["state_dict"]
    assert all(torch.equal(resumed[name], undisturbed[name]) for name in undisturbed)
    assert [path.name for path in Path("runs").iterdir()] == [run.name]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_group_saves_the_run_and_leaves_no_worker(cli, options, number):
    command = [*COMMAND, "train", *options, "data.workers=1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        next(line for line in process.stderr if line.startswith("step 10 "))
        os.killpg(process.pid, number)
        said = process.communicate(timeout=60)[1]  # which waits for all that hold the pipe
    assert number == signal.SIGKILL or "stopped and saved" in said


def test_a_run_resumes_after_its_architectures_name_has_changed_size(cli, words):
    cli("train", *TINY, f"data.train={words}", "trainer.max_steps=1", "name=a")
    config = Path("runs/a/config.yaml")  # as if no layers had been the default
    assert "    encoder_layers: 0\n" in config.read_text()
    config.write_text(config.read_text().replace("    encoder_layers: 0\n", ""))
    cli("train", "resume=runs/a", "trainer.max_steps=2")
    saved = torch.load("runs/a/last.ckpt")
    assert saved["textkit"]["step"] == 2
    assert not any("encoder.layers" in name for name in saved["state_dict"])


def test_an_upscalers_run_resumes_after_its_critic_has_changed_size(cli, words):
    options = f"data.train={words}", "data.batch_size=2", "trainer.validations=1"
    cli("train", *TINY, options[0], "trainer.max_steps=0", "name=old")
    tiny = "experiment=pmdc_small", "model.arguments.blocks=1", "data.synthetic=0"
    judges = "task.critic=runs/old/best", "task.prior=runs/old/best"
    cli("train", *tiny, *options, *judges, "trainer.max_steps=1", "name=a")
    cli(
        "train",
        "resume=runs/a",
        "trainer.max_steps=2",
        "task.critic=vsnet_small",
        "task.prior=null",
    )
    saved = torch.load("runs/a/last.ckpt")
    layered = {name.split(".")[1] for name in saved["state_dict"] if "encoder.layers" in name}
    assert saved["textkit"]["step"] == 2 and layered == {"critic"}


@pytest.mark.usefixtures("quick_int8")
def test_two_processes_validate_as_one_and_one_of_them_writes(cli, tmp_path):
    word_set(tmp_path / "set", ["Hotel", "Garden", "Жук", "OPEN", "Ψ"])  # an odd count
    options = ["train", "experiment=finetune_recognition", "data.train=set", "data.val=set"]
    options += [
        "data.batch_size=4",
        "data.synthetic=0",
        "trainer.max_steps=2",
        "trainer.validations=1",
    ]
    command, env = [*COMMAND, *options, "name=two", *TWO_PROCESSES], os.environ | LOOPBACK
    done = subprocess.run(command, capture_output=True, text=True, env=env, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("before: ") == 1
    cli(*options, "name=one")
    assert sorted(path.name for path in Path("runs").iterdir()) == ["one", "two"]
    assert metrics("runs/two", "val/exact")[0] == metrics("runs/one", "val/exact")[0] == 60
    # The first process sees what a lone one sees, so any difference is the second one's samples.
    one, two = (torch.load(f"runs/{name}/last.ckpt")["state_dict"] for name in ("one", "two"))
    assert max((one[name] - two[name]).abs().max() for name in one if "classifier" in name) > 1e-4


def test_no_step_or_rank_sees_anothers_samples():
    make = create_task(compose([*TINY, "data.synthetic=1", "data.synthetic_val=1"])).batches
    positions = [(0, 0), (0, 1), (1, 0)]
    seen = [next(iter(stream(make, 0, rank, step, 0)))[0][0].tobytes() for rank, step in positions]
    assert len(set(seen)) == 3
    assert np.array_equal(make(Random(1))[0][0], make(Random(1))[0][0])


_SLOW_EXPORT = """
import time
from textkit.cli.main import main
from textkit.engine.loop import Loop

Loop.export = lambda loop: time.sleep(8 * loop.trainer.is_global_zero)
main()
"""


def test_a_stopped_run_of_two_processes_waits_for_its_export(cli, options):
    Path("slow.py").write_text(_SLOW_EXPORT)
    command = [sys.executable, "slow.py", "train", *options, *TWO_PROCESSES]
    env = os.environ | LOOPBACK
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        next(line for line in process.stderr if line.startswith("step 0 "))
        process.terminate()
        said = process.stderr.read()
    assert process.returncode == 128 + signal.SIGTERM
    assert said.count("textkit train resume=") == 1
