"""Playing vectors on a simulator: the second half of a simulation.

A simulator is a function that builds a circuit in a folder and returns a `Play`. Those that
cocotb drives wrap the circuit in a harness with three ports (`clock`, `stimulus`, `response`),
so another language needs only its own harness and commands, handed to `cocotb_run.player`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..vectors import Step, Stop

Play = Callable[[Sequence[Step]], Stop | None]
"""Plays one run from power-up. If waves were asked for, they replace those of the last run."""

# The files through which `cocotb_run` speaks with `player`.
JOB, RESULT, CYCLE, STUCK = "job.pickle", "result.json", "cycle.bin", "stuck.log"
# In nanoseconds. The clock starts low and rises at half a period. Inputs change `MARGIN` after
# that edge and outputs are compared `MARGIN` before the next, which leaves room for `#` delays.
PERIOD, MARGIN = 100, 10
