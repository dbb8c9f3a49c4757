"""The survey: for each goal, a way to it or the reason why there is none.

It decides which of the explorer's methods to use, in what order, and with how much patience.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from random import Random

from ..._model.expr import Node
from ..._model.machine import MachineData, Transition
from ..coverage import Reason, Reasons
from .explorer import Explorer
from .graph import Goal, Happening
from .impossible import Impossible

# Patience, in the units of `Effort`. The last three are for each cycle that the tour may take.
QUICK_SEARCH = 3000
_QUICK_SOLVER = 6000
_QUICK_WANDER = 12_000
_LONG_SEARCH = 0.01
_LONG_WANDER = 0.05
_LONG_SOLVER = 0.05
_CONDITIONS_SHARE = 0.2  # of those three, if only conditions are left


def too_long(cycles: int, limit: int) -> Reason:
    """The reason for a goal that the tour has no cycles for."""
    return Reason(f"needs {cycles:,} cycles; the tour is limited to {limit:,} (--tour-limit)")


class Survey:
    """Has `explorer`, which knows the control part of the `whole` machine, look for events."""

    def __init__(self, explorer: Explorer, whole: MachineData, limit: int, random: Random) -> None:
        self.reasons = Reasons()
        self._explorer = explorer
        self._events = explorer.graph.finder.events
        self._limit = limit
        self._random = random
        # Proofs are about the whole machine, whose resets the control part has tied off.
        self._impossible = Impossible(whole, self.reasons)

    def run(self, goals: Iterable[Happening]) -> None:
        """Each method briefly, with the proofs that spare them needless work; then in earnest."""
        explorer, impossible = self._explorer, self._impossible
        impossible.rule_out_unconnected()
        explorer.want(goal for goal in goals if goal.event not in self.reasons.events)
        explorer.search(QUICK_SEARCH)
        if not explorer.wanted:
            return
        impossible.rule_out_guards(self._open_events())
        self._forget_the_impossible()
        explorer.solve(_QUICK_SOLVER)
        explorer.wander(min(_QUICK_WANDER, _LONG_WANDER * self._limit))
        if explorer.wanted:
            impossible.rule_out_values(self._open_events())
            self._forget_the_impossible()
        distant = self._behind_long_waits()
        time_outs = [n for n, cycles in self._least_waits().items() if cycles and n not in distant]
        explorer.stall(time_outs, _LONG_WANDER * self._limit)
        self._persist(distant.keys())
        for number in self._open_events():
            if number in distant:
                self.reasons.events[number] = too_long(distant[number], self._limit)

    def _persist(self, distant: Iterable[int]) -> None:
        """Goes round the methods for as long as the solver brings anything."""
        explorer = self._explorer
        while explorer.wanted:
            explorer.count_out(_LONG_WANDER * self._scale(distant))
            explorer.wander(_LONG_WANDER * self._scale(distant))
            explorer.search(_LONG_SEARCH * self._scale(distant))
            left = len(explorer.wanted)
            explorer.solve(max(_LONG_SOLVER * self._scale(distant), _QUICK_SOLVER))
            if len(explorer.wanted) == left:
                break

    def _scale(self, distant: Iterable[int]) -> float:
        """What the long patiences are multiplied by. What lies too far away deserves none."""
        kinds = {self._events[number].kind for number in set(self._open_events()) - set(distant)}
        if kinds - {"condition"}:
            return self._limit
        return _CONDITIONS_SHARE * self._limit if kinds else 0

    def _open_events(self) -> list[int]:
        """Those that the explorer still wants."""
        return sorted(goal.event for goal in self._explorer.wanted if isinstance(goal, Happening))

    def _forget_the_impossible(self) -> None:
        self._explorer.wanted -= set(map(Happening, self.reasons.events))

    def _least_waits(self) -> dict[int, int]:
        """The open transitions, each with the cycles that its own `after` demands."""
        cycles = {}
        for number in self._open_events():
            what = self._events[number].what
            if isinstance(what, Transition):
                cycles[number] = _least_wait(what.when)
        return cycles

    def _behind_long_waits(self) -> dict[int, int]:
        """The open events that seem to lie beyond the limit, with the cycles that they need."""
        cycles = self._least_waits()
        if cycles and sum(way.cycles for way in self._explorer.ways) >= self._limit:
            for goal, needed in self._without_limit().items():
                if isinstance(goal, Happening):
                    cycles[goal.event] = needed
        return {number: needed for number, needed in cycles.items() if needed > self._limit}

    def _without_limit(self) -> dict[Goal, int]:
        """The wanted goals that a brief search with no limit finds, with their cycles."""
        graph, goals = self._explorer.graph, self._explorer.wanted
        unlimited = Explorer(graph, math.inf, self._random)
        unlimited.want(goals)
        reached = graph.effort.reached
        unlimited.search(QUICK_SEARCH)
        graph.effort.reached = reached  # these finds are not progress
        ways = unlimited.best_ways(goals)
        return {goal: unlimited.tree.distance(way.source) + 1 for goal, way in ways.items()}


def _least_wait(guard: Node) -> int:
    """The cycles that a guard's own `after` demands."""
    terms = guard.args if guard.op == "and" else (guard,)
    lengths = [term.args[0] for term in terms if term.op == "after"]
    return max((length.value for length in lengths if length.op == "const"), default=0)
