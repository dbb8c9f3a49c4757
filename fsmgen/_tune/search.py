"""Shares a budget among attempts, in rounds: each is longer, and favours what has done best.

Seeds are fixed, so a search that ends before its budget does can be repeated exactly.
"""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from .._model.circuit import Circuit
from .._model.machine import MachineData
from .._tools.process import cores
from .annealer import load_kernel
from .attempt import Found, attempt
from .limits import TooLarge
from .netlist import Netlist
from .problem import Problem, problems
from .recipes import Recipe, recipes

Plan = tuple[Recipe, Netlist | None]  # with the netlist to start from, if not the recipe's own

_MOVES_A_LUT, _FIRST_MOVES = 2000, 20_000  # for each LUT in the second round; in the first
_GROWTH = 2
_PATIENCE = 2  # rounds with no gain, after which a problem is left
_GAIN = 0.015  # a smaller one would be lost among the router's seeds
_WIDTH = 4  # attempts in a round, unless there are more cores
_FINALISTS, _NEAR = 3, 1.06
_SLOW_TO_ROUTE = 400  # LUTs
_QUIET_SECONDS = 10


class Search:
    def __init__(
        self, lut_size: int, goal: str, jobs: int | None, say: Callable[[str], None]
    ) -> None:
        self._lut_size, self._goal, self._jobs, self._say = lut_size, goal, jobs or cores(), say
        self._found: dict[Problem, list[Found]] = {}  # the best first
        self._stop = threading.Event()
        self._seeds = itertools.count(1)
        self._began = self._budget = self._said = 0.0
        self._shown = ""

    def _cost(self, found: Found) -> float:
        figures = found.estimate
        if self._goal == "area":
            return 1 + figures.luts + figures.flip_flops / 100 + figures.delay / 1000
        return figures.delay

    def finalists(self) -> list[Found]:
        """Estimates for different cuts of a circuit do not compare, so each has its own."""
        chosen: list[Found] = []
        for ranked in filter(None, reversed(self._found.values())):
            near = [f for f in ranked if self._cost(f) <= _NEAR * self._cost(ranked[0])]
            unlike = {f.estimate[1:]: f for f in reversed(near)}.values()
            several = self._goal == "fmax" and ranked[0].estimate.luts < _SLOW_TO_ROUTE
            count = max(several * _FINALISTS // len(self._found), 1)
            chosen += sorted(unlike, key=self._cost)[:count]
        return chosen

    def _left(self) -> float:
        return self._began + self._budget - time.monotonic()

    def run(self, machine: MachineData, bases: Sequence[Circuit], budget: float) -> None:
        """Raises `TooLarge` if nothing can be searched."""
        load_kernel(lambda: self._say("compiling the search's inner loop; this happens only once"))
        self._began = self._said = time.monotonic()
        self._budget = budget
        self._say(
            f"searching for up to {budget:g} s on {self._jobs} thread{'s' * (self._jobs > 1)}"
        )

        def check() -> None:
            if self._left() < 0 and time.monotonic() - self._began > 1:
                raise TooLarge("the budget ran out while its states were being listed")

        self._found = {p: [] for base in bases for p in problems(machine, base, check)}
        plans = [[(recipe, None) for recipe in recipes(p, self._goal)] for p in self._found]
        with ThreadPoolExecutor(self._jobs) as pool:
            self._rounds(
                pool, [plan for row in itertools.zip_longest(*plans) for plan in row if plan]
            )
        self._say(f"searched for {time.monotonic() - self._began:.0f} s")

    def _rounds(self, pool: ThreadPoolExecutor, first: Sequence[Plan]) -> None:
        self._round(pool, first, {p: _FIRST_MOVES + 200 * len(p.table.codes) for p in self._found})
        best = {p: self._cost(ranked[0]) for p, ranked in self._found.items() if ranked}
        if not best:
            raise TooLarge("its control logic has too many gates")
        idle = dict.fromkeys(best, -1)
        plans = [plan for plan in first if plan[0].problem in best]
        for number in itertools.count():
            if not plans or self._left() <= 0:
                return
            each = _MOVES_A_LUT * _GROWTH**number
            self._round(
                pool, plans, {p: each * (4 + self._found[p][0].estimate.luts) for p in best}
            )
            for problem, old in best.items():
                best[problem] = self._cost(self._found[problem][0])
                idle[problem] = 0 if best[problem] < old * (1 - _GAIN) else idle[problem] + 1
            plans = [plan for p in best if idle[p] < _PATIENCE for plan in self._plans(p)]

    def _plans(self, problem: Problem) -> list[Plan]:
        """In turn: the best netlists warmed up again, and the best recipes from the start."""
        ranked = self._found[problem]
        warm: list[Plan] = [(found.recipe, found.annealed) for found in ranked]
        fresh = itertools.cycle([(r, None) for r in dict.fromkeys(f.recipe for f in ranked)][:3])
        width = max(_WIDTH, self._jobs) // len(self._found)
        return [plan for pair in zip(warm, fresh, strict=False) for plan in pair][: max(width, 2)]

    def _round(
        self, pool: ThreadPoolExecutor, plans: Sequence[Plan], moves: Mapping[Problem, int]
    ) -> None:
        def work(plan: Plan, count: int, seed: int, waiting: int) -> Found | None:
            seconds = self._left() / math.ceil(waiting / self._jobs)
            if waiting < len(plans) and (seconds <= 0 or self._stop.is_set()):
                return None
            try:
                return attempt(*plan, self._lut_size, count, seed, seconds, self._stop)
            except TooLarge:
                return None

        futures: list[Future[Found | None]] = []
        try:
            for i, plan in enumerate(plans):
                count = moves[plan[0].problem]
                futures.append(pool.submit(work, plan, count, next(self._seeds), len(plans) - i))
            while wait(futures, 0.2).not_done:
                self._show([future.result() for future in futures if future.done()])
        except BaseException:
            self._stop.set()
            raise
        finally:
            for found in filter(None, (future.result() for future in futures)):
                ranked = self._found[found.recipe.problem]
                ranked[:] = sorted([*ranked, found], key=self._cost)
        self._show([])

    def _show(self, latest: Sequence[Found | None]) -> None:
        problem = next(reversed(self._found))
        known = [*self._found[problem], *(f for f in latest if f and f.recipe.problem is problem)]
        text = str(min(known, key=self._cost).estimate) if known else "nothing yet"
        now = time.monotonic()
        if now - self._said > (1 if known and text != self._shown else _QUIET_SECONDS):
            self._shown, self._said = text, now
            self._say(f"{now - self._began:5.0f} s: {text}")
