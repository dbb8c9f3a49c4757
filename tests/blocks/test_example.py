"""The scikit-learn example."""

import runpy

from tests.support import EXAMPLES, run_cli

EXAMPLE = EXAMPLES / "scikit_learn" / "preprocess.py"


def test_the_hardware_gives_scikit_learns_numbers(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "The greatest difference is 0.000" in capsys.readouterr().out


def test_its_blocks_are_sources():
    assert "module scaler (" in run_cli("emit", f"{EXAMPLE}:weight_scaler").stdout
