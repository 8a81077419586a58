import os
import subprocess
import sys
import venv
from dataclasses import dataclass

import pytest
from helpers import ROOT, SHARED, crop, sign, word_set
from hypothesis import settings
from manual import PIP, activated

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def quick_int8(monkeypatch):
    """Calibrates on two batches, for tests that need a graph but do not judge its readings."""
    from textkit.runtime import export

    quantized = export.quantized
    monkeypatch.setattr(export, "quantized", lambda m, samples, n: quantized(m, samples[:2], n))


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder."""
    from textkit.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["textkit", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        said = stop.value.code
        outcome = Outcome(1, out, err + said) if isinstance(said, str) else Outcome(said, out, err)
        assert outcome.code == code, outcome.err
        return outcome

    return run


@pytest.fixture(scope="session")
def reader():
    import textkit

    return textkit.Reader(threads=1)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the public data beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def wheel_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [*PIP, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, ROOT]
    subprocess.run(command, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def light(wheel_file, tmp_path_factory):
    """The variables of an empty environment, into which pip has put the wheel and what it needs."""
    venv.create(folder := tmp_path_factory.mktemp("light"), with_pip=True, symlinks=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", wheel_file], check=True)
    return activated(folder)


@pytest.fixture
def photo(tmp_path):
    sign().save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


@pytest.fixture(scope="session")
def words(tmp_path_factory):
    return word_set(tmp_path_factory.mktemp("words"), ["cat", "dog", "007", "New York"] * 5)


@pytest.fixture
def album(tmp_path):
    for name, text in {
        "a/1.jpg": "Hotel",
        "a/1.png": "Garden",
        "a/10.png": "OPEN",
        "a/2.png": "Park",
        "b/1.jpg": "Market",
    }.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        crop(text, 40).save(tmp_path / "in" / name)
    return "in"


@pytest.fixture
def read_files(monkeypatch):
    """The names of the files that readers are given."""
    from textkit import Reader

    names, read = [], Reader.read_documents

    def noting(self, sources, **options):
        names.extend(os.path.basename(source) for source in sources)
        return read(self, sources, **options)

    monkeypatch.setattr(Reader, "read_documents", noting)
    return names
