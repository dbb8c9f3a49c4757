"""Conformance tests for a table, which look for one row that was copied wrongly.

Taking a row shows its outputs, but not where it led, nor where its cube ends. So each row is taken
again, followed by inputs that tell its next state from the others (the W method); then with its
free bits inverted, and with each of its fixed bits wrong in turn.

The cubes here only choose inputs. What is expected of them still comes from the interpreter.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from .._model.circuit import Port
from .._model.machine import MachineData, Row
from .recorder import Recorder
from .vectors import unpack

_WORK = 400  # steps tried, for each cycle that may be recorded
_SUSPECTS = 128  # of more states than this, a sample is told from the right one
_PAIRS = 200  # searched for a difference between two states
_REPEATS = 6  # of one row, where no single sequence rules out every other state

Word = tuple[int, ...]  # inputs, one a cycle
_RESET = -1  # in a `Word`


class _Cube(NamedTuple):
    mask: int
    bits: int
    target: str | None
    ones: int  # of the outputs
    sample: int  # an input inside it


class Probes:
    def __init__(self, recorder: Recorder, machine: MachineData, random: Random) -> None:
        assert machine.table
        self._recorder, self._machine, self._random = recorder, machine, random
        self._ports = [Port(s.name, "in", s.width) for s in reversed(machine.inputs)]
        self._width = machine.table.inputs
        self._names = [machine.states[leaf].name for leaf in machine.leaves(machine.roots[0])]
        self._rows: dict[str | None, list[Row]] = {}
        for row in machine.table.rows:
            self._rows.setdefault(row.source, []).append(row)
        self._work = 0
        self._cubes, self._outcome = cache(self._find_cubes), cache(self._find_outcome)
        self._separator, self._signature = cache(self._find_separator), cache(self._find_signature)

    def run(self, cycles: int) -> None:
        """Record about so many cycles at most."""
        end, self._work = self._recorder.cycles + cycles, _WORK * cycles
        for words in (self._destinations, self._edges):
            pending = {state: words(state) for state in self._names}
            while self._recorder.cycles < end and (found := self._nearest(pending)):
                for value in found:
                    if value == _RESET:
                        self._recorder.restart()
                    else:
                        self._recorder.step(unpack(self._ports, value))

    def _find_cubes(self, state: str) -> list[_Cube]:
        cubes = []
        for row in self._rows.get(state, []) + self._rows.get(None, []):
            mask = int("0" + row.inputs.replace("0", "1").replace("-", "0"), 2)
            bits, ones = (int("0" + s.replace("-", "0"), 2) for s in (row.inputs, row.outputs))
            sample = self._random.getrandbits(self._width) & ~mask | bits
            cubes.append(_Cube(mask, bits, row.target, ones, sample))
        return cubes

    def _find_outcome(self, state: str, value: int) -> tuple[str | None, int]:
        target, ones = None if self._recorder.circuit.dont_care else state, 0
        for cube in self._cubes(state):
            if value & cube.mask == cube.bits:
                target, ones = cube.target or target, ones | cube.ones
        return target, ones

    def _step(self, state: str, value: int) -> tuple[str | None, int]:
        """The next state, or None if the circuit is free to choose it, and the outputs."""
        self._work -= 1
        return self._outcome(state, value)

    def _nearest(self, pending: dict[str, Iterator[Word]]) -> Word | None:
        """The way to the nearest state that has a word left, then that word."""
        reference, queue = self._recorder.reference, deque[tuple[str, Word]]()
        if not reference.lost:
            queue.append((self._machine.states[reference.interpreter.snapshot.leaves[0]].name, ()))
        if reference.has_reset:
            queue.append((self._names[0], (_RESET,)))
        seen = {state for state, _ in queue}
        while queue and self._work > 0:
            state, way = queue.popleft()
            if word := next(pending[state], None):
                return way + word
            for cube in self._cubes(state):
                self._work -= 1
                if cube.target and cube.target not in seen:
                    seen.add(cube.target)
                    queue.append((cube.target, (*way, cube.sample)))
        return None

    def _destinations(self, state: str) -> Iterator[Word]:
        for cube in self._cubes(state):
            if target := self._step(state, cube.sample)[0]:
                yield from ((cube.sample, *word) for word in self._signature(target))

    def _edges(self, state: str) -> Iterator[Word]:
        """The other end of each cube, where the state might hold, and the points just outside."""
        cubes = self._cubes(state)
        suspects: dict[int, dict[str, None]] = {}
        for cube in cubes:
            opposite = cube.sample ^ ~cube.mask & ((1 << self._width) - 1)
            suspects.setdefault(opposite, {})[state] = None
        for cube in cubes:
            self._work -= self._width + len(suspects) // 8
            known = {(value ^ cube.bits) & cube.mask: value for value in suspects}
            for bit in (1 << n for n in range(self._width) if cube.mask >> n & 1):
                value = known.get(bit, cube.sample ^ bit)
                suspects.setdefault(value, {})[cube.target or state] = None
        for value, others in suspects.items():
            if target := self._step(state, value)[0]:
                yield from ((value, *word) for word in self._telling(target, list(others)))

    def _find_signature(self, state: str) -> list[Word]:
        count = min(len(self._names), _SUSPECTS)
        return self._telling(state, self._random.sample(self._names, count))

    def _telling(self, state: str, others: Sequence[str]) -> list[Word]:
        """A few words that between them tell `state` from each of `others` that differs."""
        words: list[Word] = []
        left = dict.fromkeys(other for other in others if other != state)
        while left and len(words) < _REPEATS:
            here, word = state, Word()
            alive = {other: other for other in left}  # where each would be by now
            while alive:
                first = next(iter(alive))
                if not (more := self._separator(here, alive[first])):
                    del alive[first]
                    if not word:
                        del left[first]
                for value in more:
                    here = self._follow(here, value, alive, left.pop)
                word += more
            words += [word] * bool(word)
        return words or [()]

    def _follow(
        self, here: str, value: int, alive: dict[str, str], exposed: Callable[[str], object]
    ) -> str:
        """One step of the right state and of the suspects, dropping those that show or join it."""
        target, outputs = self._step(here, value)
        assert target
        for other, state in list(alive.items()):
            then, shown = self._step(state, value)
            if shown != outputs:
                exposed(other)
            if shown != outputs or not then or then == target:
                del alive[other]
            else:
                alive[other] = then
        return target

    def _find_separator(self, right: str, wrong: str) -> Word:
        """A short word to which the two states answer differently; empty if none is found."""
        queue, seen = deque[tuple[str, str, Word]]([(right, wrong, ())]), {(right, wrong)}
        while queue and self._work > 0:
            one, other, word = queue.popleft()
            for cube in self._cubes(one) + self._cubes(other):
                (a, x), (b, y) = self._step(one, cube.sample), self._step(other, cube.sample)
                if a and x != y:
                    return (*word, cube.sample)
                if a and b and a != b and (a, b) not in seen and len(seen) < _PAIRS:
                    seen.add((a, b))
                    queue.append((a, b, (*word, cube.sample)))
        return ()
