"""The one place that finds and starts outside programs.

    run("yosys", ["-p", "read_verilog top.v; synth"], cwd=folder).output

To run tools side by side, use `with workers(jobs) as pool`, so that Ctrl-C stops them all.
"""

from .catalog import find, version
from .process import Interrupted, stop_all, workers
from .runner import Result, ToolTimeout, prepare, run

__all__ = [
    "Interrupted",
    "Result",
    "ToolTimeout",
    "find",
    "prepare",
    "run",
    "stop_all",
    "version",
    "workers",
]
