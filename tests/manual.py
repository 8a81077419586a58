"""Follow a page of the manual in an environment, as a user would."""

import os
import re
import shutil
import subprocess
import sys

from helpers import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet"]
# The docs' commands run as they are written, but each training run is cut to two steps.
BRIEFLY = """
set -e
textkit() {
  case $1 in
    train) command textkit "$@" trainer.max_steps=2 trainer.validations=1 data.batch_size=4 \
      data.synthetic_val=8 ;;
    *) command textkit "$@" ;;
  esac
}
"""


def activated(folder):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    path = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return variables | {"PATH": path, "VIRTUAL_ENV": str(folder)}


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
