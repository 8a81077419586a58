import os
import subprocess
import sys

from helpers import ROOT, crop, python, sign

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


def test_a_plugin_is_listed_trained_and_used_and_a_broken_one_is_named(tmp_path):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--target", site, ROOT / "examples/plugin"], check=True)
    (broken := site / "broken-1.dist-info").mkdir()
    (broken / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1\n")
    (broken / "entry_points.txt").write_text("[textkit.plugins]\nbroken = no_such_module\n")
    (tmp_path / "words.named").mkdir()
    for number, text in enumerate(["cat", "dog", "cow"]):
        crop(text).save(tmp_path / f"words.named/{text}_{number}.png")
    sign().save(tmp_path / "sign.png")
    script = f"import sys; sys.stderr = sys.stdout\n{SCRIPT}"
    out = python(script, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert "recognition  tiny_ctc" in out and "(named_files)" in out
    assert "plugin 'broken' (no_such_module) is broken" in out
    assert out.endswith("own 1\nparts 1\n")
