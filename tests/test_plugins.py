import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, SIGN_TEXT, crop, python, sign

SCRIPT = """
import textkit
from textkit.cli.main import textkit as command

def run(*arguments):
    command(arguments, standalone_mode=False)

run("models")
common = "train", "experiment=vsnet_small", "data.train=words.named", "data.synthetic=0"
common += "data.batch_size=4", "trainer.max_steps=2", "trainer.validations=1"
run(*common, "name=own", "model.architecture=tiny_ctc")
run(*common, "name=parts", "model.arguments.backbone=four_layers", "model.arguments.fusion=maximum")
for name in ("own", "parts"):
    reader = textkit.Reader(recognizer=f"runs/{name}/best")
    print(name, len(reader("sign.png", boxes=[(0, 0, 99, 40)]).words))
"""


READING = """
import sys
from textkit.cli.main import textkit as command

for arguments in sys.argv[1:]:
    command(arguments.split(), standalone_mode=False)
print("torch" in sys.modules)
"""
SOURCE = """
import numpy as np
import textkit
from textkit.sources.base import Document

@textkit.register("source", "numpy")
class Stack(Document):
    suffixes = frozenset({".npy"})

    def __init__(self, file, name):
        super().__init__(file, name)
        self.pages = np.load(file)
        self.count = len(self.pages)

    @classmethod
    def accepts(cls, head):
        return head[1:6] == b"NUMPY"

    def page(self, number):
        return self.pages[number - 1]
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--target", site, ROOT / "examples/plugin"], check=True)
    return site


def with_plugins(site):
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (site, ROOT)))}


def test_a_plugin_adds_an_output_format_and_reading_imports_no_torch(site, tmp_path):
    sign().save(tmp_path / "sign.png")
    commands = (
        "read --help",
        "read sign.png --format markdown",
        "read sign.png --format markdown -o o",
    )
    out = python(READING, *commands, cwd=tmp_path, env=with_plugins(site))
    page = "Fresh Bread  \nOPEN 2468\n\n"
    assert "|markdown|" in out and out.endswith(f"{page}False\n")
    assert Path(tmp_path, "o/sign.png.md").read_text() == page


def test_a_source_is_one_file(tmp_path):
    (tmp_path / "stacks.py").write_text(SOURCE)
    (tmp_path / "in").mkdir()
    np.save(tmp_path / "in/a.npy", [np.asarray(sign())] * 2)
    out = python(f"import stacks\n{READING}", "read in", cwd=tmp_path, env=with_plugins(tmp_path))
    assert out == f"{SIGN_TEXT}\n" * 2 + "False\n"


def test_a_plugin_is_listed_trained_and_used_and_a_broken_one_is_named(site, tmp_path):
    (broken := tmp_path / "broken-1.dist-info").mkdir()
    (broken / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1\n")
    (broken / "entry_points.txt").write_text("[textkit.plugins]\nbroken = no_such_module\n")
    (tmp_path / "words.named").mkdir()
    for number, text in enumerate(["cat", "dog", "cow"]):
        crop(text).save(tmp_path / f"words.named/{text}_{number}.png")
    sign().save(tmp_path / "sign.png")
    script = f"import sys; sys.stderr = sys.stdout\n{SCRIPT}"
    out = python(script, cwd=tmp_path, env=with_plugins(site))
    assert "recognition  tiny_ctc" in out and "(named_files)" in out
    assert "plugin 'broken' (no_such_module) is broken" in out
    assert out.endswith("own 1\nparts 1\n")
