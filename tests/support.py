"""What tests of every part share: the corpus, the examples, random machines and the CLI."""

import os
from pathlib import Path

from click.testing import CliRunner

import fsmgen
from fsmgen._cli import main
from tests.random_machines import random_machine, random_table

__all__ = [
    "EXAMPLES",
    "ROOT",
    "corpus",
    "random_machine",
    "random_table",
    "run_cli",
    "with_short_waits",
]

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
_SHORT_WAITS = {
    "character_lcd": {"mhz": 1},
    "i2c_master": {"quarter": 3},
    "sd_start": {"khz": 800, "patience": 10},
    "sdram_sequencer": {"mhz": 10},
}


def with_short_waits(path):
    """A design, with parameters that keep its whole tour short if it is a slow example."""
    return fsmgen.load(path, **_SHORT_WAITS.get(path.stem, {}))


def corpus(*names):
    """The benchmark's tables, or those named; none where the corpus is not installed."""
    folder = Path(os.environ.get("FSMGEN_CORPUS", ROOT.parent / "shared" / "mcnc"))
    return [path for path in sorted(folder.glob("*.kiss2")) if not names or path.stem in names]


def run_cli(*args):
    """Runs a command in this process; the result has exit_code, stdout and stderr."""
    return CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
