"""One run of the annealer, from hot to cold."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from . import starts
from .annealer import Annealer, Costs
from .estimate import Estimate, timed
from .netlist import Netlist
from .problem import Problem
from .retime import Retimed, retimed

_STEP_SECONDS = 0.05  # between looks at the clock
_FEWEST_STEPS = 50


@dataclass(frozen=True)
class Recipe:
    problem: Problem
    start: str  # a key of `starts.STARTS`
    depth: int | None  # the LUT levels to aim at, or None to ignore timing
    costs: Costs
    hot: float = 0.5
    cold: float = 0.15


class Found(NamedTuple):
    recipe: Recipe
    annealed: Netlist
    netlist: Retimed
    estimate: Estimate


def attempt(
    recipe: Recipe,
    lut_size: int,
    moves: int,
    seed: int,
    seconds: float,
    stop: threading.Event,
    start: Netlist | None = None,
) -> Found:
    """It cools faster if `moves` would take over `seconds`, and ends at once on `stop`."""
    began, table = time.monotonic(), recipe.problem.table
    start = start or starts.STARTS[recipe.start](recipe.problem, lut_size, Random(seed))
    annealer = Annealer(table, start, recipe.depth, lut_size, recipe.costs, seed)
    done, step, now = 0, 100, time.monotonic()
    while (progress := max(done / moves, (now - began) / seconds)) < 1 and not stop.is_set():
        annealer.run(step, recipe.hot + (recipe.cold - recipe.hot) * progress)
        done, before, now = done + step, now, time.monotonic()
        step = moves // _FEWEST_STEPS if now - before < _STEP_SECONDS else step // 2 + 1
    best = annealer.best()
    return Found(recipe, best, *timed(retimed(best, recipe.depth or 1, table.arrivals), table))
