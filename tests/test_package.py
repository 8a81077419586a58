"""The package as users get it: installed outside the checkout, and used as the docs say."""

import json
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from helpers import DEJAVU, ROOT, SIGN_TEXT, TINY, crop, photo_set, word_set
from manual import PIP, activated, follow, run


def installed(folder, requirement):
    """An environment with textkit from `requirement`, which borrows this one's libraries."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    options = "--no-deps", "--no-build-isolation", "--ignore-installed"
    subprocess.run(
        [*PIP, "--python", folder / "bin/python", "install", *options, requirement], check=True
    )
    return activated(folder)


@pytest.fixture(scope="module")
def wheel(wheel_file, tmp_path_factory):
    return installed(tmp_path_factory.mktemp("env"), wheel_file)


def test_the_wheel_is_whole_and_is_what_runs(wheel, tmp_path):
    where = Path(run(["python", "-c", "import textkit; print(textkit.__file__)"], wheel, tmp_path))
    assert "site-packages" in where.parts
    assert (where.parent / "py.typed").exists()
    assert (where.parent / "pretrained/vsnet_small/README.md").exists()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs the git history")
def test_an_install_from_git_reads_and_trains(tmp_path, photo, words):
    variables = installed(tmp_path / "env", f"git+{ROOT.as_uri()}")
    assert run(["textkit", "read", photo], variables, tmp_path) == f"{SIGN_TEXT}\n"
    run(
        ["textkit", "train", *TINY, f"data.train={words}", "trainer.max_steps=1"],
        variables,
        tmp_path,
    )
    assert (tmp_path / "runs/vsnet_small/best/model.onnx").exists()


@pytest.mark.skipif(
    not (DEJAVU.parent / "lohit-devanagari").is_dir(),
    reason="needs fonts with Arabic and Devanagari",
)
def test_the_fine_tuning_guide(wheel, tmp_path):
    (tmp_path / "fonts").symlink_to(DEJAVU.parent)
    photo_set(tmp_path / "my_photos")
    for split in ("train", "test"):
        word_set(tmp_path / "wires" / split, ["X1:04", "K7-A2"] * 3)
    printed = follow("docs/fine-tuning.md", wheel, tmp_path)
    assert printed.count("before: ") == len(list(tmp_path.glob("runs/*/best"))) == 5


def test_the_deployment_guide(wheel, tmp_path):
    crop("Hotel").save(tmp_path / "word.png")
    assert follow("docs/deployment.md", wheel, tmp_path) == "Hotel\n"


def test_the_plugin_guide(wheel, tmp_path):
    assert "Hotel" in follow("docs/plugins.md", wheel, tmp_path)


def test_the_dask_example(tmp_path, photo):
    (tmp_path / "broken.jpg").touch()
    out = run([sys.executable, ROOT / "examples/dask_folder.py", tmp_path], None, tmp_path)
    assert [json.loads(line).get("text") for line in out.splitlines()] == [None, SIGN_TEXT]


def test_the_docs_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("textkit/pretrained/*/*.md")]
    links = [
        (p, t) for p in pages for t in re.findall(r"\]\((?!http)([^)#]+)", p.read_text("utf-8"))
    ]
    assert links and [link for link in links if not (link[0].parent / link[1]).exists()] == []
