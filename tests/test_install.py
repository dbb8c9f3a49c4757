"""The package works when it is installed away from the checkout."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import EXAMPLES, ROOT


def call(*command, cwd, env=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def use(python, folder):
    env = {**os.environ, "FSMGEN_CACHE": str(folder / "cache")}
    env.pop("PYTHONPATH", None)
    (folder / "design.py").write_text((EXAMPLES / "sequence_detector.py").read_text())

    def fsmgen(*args):
        return call(python.with_name("fsmgen"), *args, cwd=folder, env=env)

    where = call(python, "-c", "import fsmgen; print(fsmgen.__file__)", cwd=folder, env=env)
    assert Path(where.strip()).is_relative_to(folder)
    assert "module sequence_detector" in fsmgen("emit", "design.py")
    assert "transitions" in fsmgen("sim", "design.py", "--cycles", "50")
    page = fsmgen("compare", "design.py", "-e", "binary", "--seeds", "1", "--format", "html")
    assert "<svg" in page


def environment(folder):
    call(sys.executable, "-m", "venv", "--without-pip", folder / "venv", cwd=folder)
    return folder / "venv" / "bin" / "python"


def pip(python, *args):
    call(sys.executable, "-m", "pip", "--python", python, "install", *args, cwd=python.parent)


def test_from_a_wheel(tmp_path):
    """The dependencies are borrowed from this environment, which keeps it quick."""
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    python = environment(tmp_path)
    pip(python, "--no-deps", *tmp_path.glob("*.whl"))
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    use(python, tmp_path)


@pytest.mark.sweep
def test_from_a_git_url_with_only_the_declared_dependencies(tmp_path):
    python = environment(tmp_path)
    pip(python, "--no-compile", f"git+{ROOT.as_uri()}")
    use(python, tmp_path)
