"""The package as users get it: installed outside the checkout, and used as the docs say."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from helpers import DEJAVU, ROOT, SIGN_TEXT, TINY, crop, photo_set, sign

PIP = [sys.executable, "-m", "pip", "--quiet"]
# The docs' commands run as they are written, but each training run is cut to two steps.
BRIEFLY = """
set -e
textkit() {
  case $1 in
    train) command textkit "$@" trainer.max_steps=2 trainer.validations=1 data.batch_size=4 ;;
    *) command textkit "$@" ;;
  esac
}
"""


def installed(folder, requirement):
    """An environment with textkit from `requirement`, which borrows this one's libraries."""
    venv.create(folder)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    options = "--no-deps", "--no-build-isolation", "--ignore-installed"
    subprocess.run(
        [*PIP, "--python", folder / "bin/python", "install", *options, requirement], check=True
    )
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return variables | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [*PIP, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, ROOT], check=True
    )
    return installed(folder / "env", next(folder.glob("*.whl")))


def run(command, variables, folder):
    done = subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def follow(page, variables, folder):
    """Run a page's `sh` and `python` blocks in order, and give what they print."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    script, printed = "", ""
    for index, (language, code) in enumerate(blocks):
        if language == "sh":
            printed += run(["bash", "-c", BRIEFLY + code], variables, folder)
            continue
        script += code  # neighbouring Python blocks are one program
        if index + 1 == len(blocks) or blocks[index + 1][0] == "sh":
            printed, script = printed + run(["python", "-c", script], variables, folder), ""
    return printed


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


def test_the_readme_prints_what_it_shows(wheel, tmp_path):
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
    assert follow("README.md", wheel, tmp_path).count(shown) == 2  # the command, and the call


def test_the_reading_guide(wheel, tmp_path):
    (tmp_path / "photos").mkdir()
    sign().save(tmp_path / "photos/sign.jpg")
    assert SIGN_TEXT in follow("docs/reading.md", wheel, tmp_path)


@pytest.mark.skipif(not DEJAVU.is_dir(), reason="needs a font with Georgian letters")
def test_the_fine_tuning_guide(wheel, tmp_path):
    (tmp_path / "fonts").symlink_to(DEJAVU)
    photo_set(tmp_path / "my_photos")
    printed = follow("docs/fine-tuning.md", wheel, tmp_path)
    assert printed.count("before: ") == len(list(tmp_path.glob("runs/*/best"))) == 4


def test_deployment_with_no_training_library(wheel, tmp_path):
    page = (ROOT / "docs/deployment.md").read_text("utf-8")
    needed = re.search(r"pip install (click .*)", page)[1].split()
    needed += ["ftfy", "langcodes", "locate", "msgpack", "wcwidth"]  # which wordfreq brings
    # A folder with those packages alone, as pip would leave it.
    script = """
import sys
from importlib.metadata import distribution
from pathlib import Path
for name in sys.argv[2:]:
    package = distribution(name)
    for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        Path(sys.argv[1], top).symlink_to(package.locate_file(top))
"""
    (lean := tmp_path / "lean").mkdir()
    run(["python", "-c", script, lean, "textkit-ocr", *needed], wheel, tmp_path)
    sign().save(tmp_path / "sign.png")
    bare = ["python", "-S", "-m", "textkit", "read", "sign.png"]
    assert run(bare, wheel | {"PYTHONPATH": str(lean)}, tmp_path) == f"{SIGN_TEXT}\n"
    crop("Hotel").save(tmp_path / "word.png")
    assert follow("docs/deployment.md", wheel, tmp_path) == "Hotel\n"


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
