"""Shares a budget among attempts: many short ones, then longer ones of the kinds that did best."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from .._model.circuit import Circuit
from .._model.machine import MachineData
from .._tools.process import cores
from .annealer import Costs
from .attempt import Found, Recipe, attempt
from .limits import TooLarge
from .problem import problems


class Search:
    def __init__(
        self, lut_size: int, goal: str, jobs: int | None, say: Callable[[str], None]
    ) -> None:
        self._lut_size, self._goal, self._jobs, self._say = lut_size, goal, jobs or cores(), say
        self._found: list[Found] = []
        self._stop = threading.Event()

    def finalists(self) -> list[Found]:
        return sorted(self._found, key=lambda found: found.estimate.delay)[:1]

    def run(self, machine: MachineData, bases: Sequence[Circuit], budget: float) -> None:
        for problem in problems(machine, bases[0], lambda: None):
            recipe = Recipe(problem, "one-hot", 2, Costs())
            self._found.append(attempt(recipe, self._lut_size, 200_000, 1, budget, self._stop))
