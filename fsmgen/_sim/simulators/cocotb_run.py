"""Starting a simulator with cocotb and the player inside it.

cocotb's own runner is not used: it acts differently under pytest, takes options from the
environment, and leaves its children running after a timeout or Ctrl-C.
"""

from __future__ import annotations

import json
import os
import pickle
import sys
from collections.abc import Sequence
from pathlib import Path

import find_libpython
from cocotb_tools import config

from ..._errors import ToolError
from ..._tools import run
from ..vectors import Step, Stop
from . import CYCLE, JOB, RESULT, STUCK, Play

PATIENCE = 15  # seconds in one cycle, after which a design counts as never settling


def _environment(folder: Path, top: str, language: str) -> dict[str, str]:
    library = os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython()
    if library is None:
        raise ToolError(
            "cocotb needs Python's shared library, which was not found; install it (on Debian, "
            f"libpython3.{sys.version_info.minor}) or use --simulator amaranth"
        )
    package = Path(__file__).parents[3]
    # What the user has set for their own cocotb tests must not filter or alter this one.
    return {name: "" for name in os.environ if name.startswith(("COCOTB_", "PYGPI_", "GPI_"))} | {
        "FSMGEN_RUN": str(folder),
        "GPI_USERS": f"{library};{config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PATH": os.pathsep.join([os.environ.get("PATH", ""), str(config.libs_dir)]),
        "PYTHONPATH": os.pathsep.join([*filter(None, sys.path[1:]), str(package)]),
        "PYTHONSAFEPATH": "1",
        "COCOTB_TOPLEVEL": top,
        "TOPLEVEL_LANG": language,
        "COCOTB_TEST_MODULES": f"{__package__}.player",
        "COCOTB_RESULTS_FILE": str(folder / "results.xml"),
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "COCOTB_ANSI_OUTPUT": "0",
        "COCOTB_LOG_LEVEL": "ERROR",
        "GPI_LOG_LEVEL": "ERROR",
    }


def player(
    tool: str,
    args: Sequence[str],
    *,
    folder: Path,
    cwd: Path,
    top: str,
    language: str = "verilog",
    find_unset: bool = False,
) -> Play:
    """`tool` with `args` must load cocotb and simulate the harness called `top`.

    `find_unset` looks for X at power-up inside the instance `dut`, to fill in `Stop.unset`.
    """

    def play(steps: Sequence[Step]) -> Stop | None:
        job = {
            "steps": [(s.stimulus, s.expected, s.care, s.repeat) for s in steps],
            "cycles": sum(step.repeat for step in steps),
            "patience": PATIENCE,
            "find_unset": find_unset,
        }
        (folder / JOB).write_bytes(pickle.dumps(job))
        (folder / CYCLE).write_bytes(bytes(8))
        (folder / STUCK).write_bytes(b"")
        (result := folder / RESULT).unlink(missing_ok=True)
        log = run(tool, args, cwd=cwd, env=_environment(folder, top, language), check=False).output
        lines = [line for line in log.splitlines() if line.strip()]
        if not result.exists():
            raise ToolError("\n  ".join([f"cocotb did not start in {tool}", *lines[-12:]]))
        if not (fields := json.loads(result.read_text())):
            return None
        stop = Stop(**{"cycle": int.from_bytes((folder / CYCLE).read_bytes()), **fields})
        if (folder / STUCK).stat().st_size:
            stop = stop._replace(cause="the design never settles: look for a loop with no delay")
        if stop.cause:
            said = [line for line in lines if "cocotb" not in line and line[0] not in " \t"]
            return stop._replace(cause="\n  ".join([stop.cause, *said[-5:]]))
        return stop

    return play
