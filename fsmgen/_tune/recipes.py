"""The kinds of attempt that are worth making on a problem. No one kind is best on all machines."""

from __future__ import annotations

from dataclasses import dataclass

from .annealer import Costs
from .problem import Problem

_FEW_STATES = 32  # past this, a random dense code is too far from any fast circuit
_FMAX = Costs()
_AREA = Costs(lut_cost=0.6, pin_cost=0.1, flop_cost=0.15, late_rate=0, size_weight=1)


@dataclass(frozen=True)
class Recipe:
    problem: Problem
    start: str  # a key of `starts.STARTS`
    depth: int | None  # the LUT levels to aim at, or None to ignore timing
    costs: Costs = _FMAX
    hot: float = 1.5
    cold: float = 0.2


def recipes(problem: Problem, goal: str) -> list[Recipe]:
    """The likeliest come first, in case time runs out."""
    few = len(problem.table.codes) <= _FEW_STATES
    starts = ["compiled"] * bool(problem.control.other_registers) + ["one-hot"] + ["dense"] * few
    if goal == "area":
        return [Recipe(problem, s, None, _AREA, hot, 0.1) for hot in (0.35, 0.6) for s in starts]
    found = [Recipe(problem, start, 2) for start in starts]
    found.append(Recipe(problem, starts[0], 2, hot=0.8))
    found.append(Recipe(problem, "one-hot", 3, Costs(path_cost=0.15)))
    if few and not problem.control.other_registers:
        found += [Recipe(problem, start, 1) for start in starts]
    return found
