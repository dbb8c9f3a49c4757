"""The snapshot graph: where each choice of inputs leads. It is worked out on demand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Set
from itertools import compress
from random import Random
from typing import NamedTuple, TypeAlias

from ..._formal.leap import Leap, Leaper
from ..._model.expr import wrap
from ..._model.interpreter import Cycle, Interpreter, Snapshot
from ..._model.machine import MachineData
from ..._model.plan import LeafPlan
from ..coverage import EventFinder
from ..dependence import conditions_in
from ..properties import keeps_promises
from ..question import Inputs
from ..timers import Timers
from .choices import Choices
from .effort import Effort

_COUNTER_BITS = range(5, 65)  # a narrower counter is walked through, and a wider one is no counter
_LONGEST_STRIDE = 1 << 16
_FAILED_LEAPS = 4  # more than those that worked, before a kind of leap is tried no longer
_LONGEST_HOLD = 100  # ways
_A_LEAP = 25  # interpreted cycles that cost as much


class Happening(NamedTuple):
    """An event, by its number. With `leaf`, an outer state's event in that leaf below it."""

    event: int
    leaf: int | None = None


Goal: TypeAlias = Happening | int
"""What the tour may want of a way: a happening, or that it stays in a leaf."""


class Way(NamedTuple):
    """An edge of the graph: one cycle, or a whole wait for a timer or a counter."""

    source: Snapshot
    inputs: Inputs
    cycles: int
    target: Snapshot | None  # None if nothing follows: the machine idles, or is unspecified
    happenings: frozenset[Happening]
    left: frozenset[int]  # the leaves from which a transition is taken
    strides: tuple[int, ...] = ()  # what each cycle adds to the registers, if only they move

    @property
    def is_leap(self) -> bool:
        """Whether it is the whole run of a counter."""
        return self.cycles > 1 and bool(self.strides)

    def meets(self, goals: Set[Goal]) -> set[Goal]:
        """Those of the goals that its first cycle meets."""
        met: set[Goal] = set(filter(goals.__contains__, self.happenings))
        met.update(filter(goals.__contains__, self.source.leaves))
        return met - self.left


class SnapshotGraph:
    """The graph of a machine. With `dont_care`, a way whose next state is left open ends there."""

    def __init__(self, machine: MachineData, random: Random, dont_care: bool) -> None:
        self.machine = machine
        self.effort = Effort(machine)
        self._dont_care = dont_care
        self._interpreter = Interpreter(machine)
        self.start = self._interpreter.snapshot
        self.choices = Choices(self._interpreter, random, self.effort)
        self.timers = Timers(self._interpreter)
        self.finder = EventFinder(machine)
        self.region_of = self._interpreter.sensitivity.region_of
        self._leaper = Leaper(machine)
        self._ways: dict[Snapshot, list[Way]] = {}
        self._leaps: dict[Hashable, Way | None] = {}
        self._failed_leaps = Counter[Hashable]()

    def ways_from(self, source: Snapshot) -> list[Way]:
        """One way for each different thing that the choices of inputs do."""
        if source not in self._ways:
            distinct: dict[Hashable, Way] = {}
            for inputs in self.choices.at(source):
                if way := self.way(source, inputs):
                    distinct.setdefault((way.target, way.happenings), way)
            self._ways[source] = list(distinct.values())
        return self._ways[source]

    def way(self, source: Snapshot, inputs: Inputs, most: int | None = None) -> Way | None:
        """Where inputs lead, in `most` cycles at most; None if they break an assumption."""
        self.effort.interpreted()
        self._interpreter.snapshot = source
        cycle = self._interpreter.step(inputs)
        target = self._interpreter.snapshot
        if not keeps_promises(self.machine, cycle):
            return None
        left = frozenset(source.leaves[self.region_of[t.source]] for t in cycle.taken)
        way = Way(source, inputs, 1, target, self._happenings(cycle), left)
        if self._dont_care and cycle.next_unspecified:
            return way._replace(target=None)
        if cycle.taken or (target.leaves, target.memories) != (source.leaves, source.memories):
            return way
        if target.registers != source.registers:
            rows = zip(self.machine.registers, source.registers, target.registers, strict=True)
            strides = [wrap(new - old, register.width, True) for register, old, new in rows]
            return way._replace(strides=tuple(strides))
        cycles = min(filter(None, (self.timers.horizon(source, inputs), most)), default=None)
        if cycles is None:
            return way._replace(target=None)
        return way._replace(cycles=cycles, target=self.timers.later(source, cycles))

    def _happenings(self, cycle: Cycle) -> frozenset[Happening]:
        found = []
        for number in self.finder.in_cycle(cycle):
            found.append(Happening(number))
            state = self.finder.events[number].state
            if self.machine.states[state].children:
                found.append(Happening(number, cycle.leaves[self.region_of[state]]))
        return frozenset(found)

    def leap(self, way: Way) -> Way | None:
        """The whole run of a counter, if a way is its first cycle."""
        key = (way.source, way.strides, way.happenings)
        kind = (way.source.leaves, way.strides)
        if key not in self._leaps:
            if self._failed_leaps[kind] >= _FAILED_LEAPS or not self._counts(way):
                return None
            found = self._leaps[key] = self._whole_run(way)
            self._failed_leaps[kind] += -1 if found and found.cycles > _A_LEAP else 1
        return self._leaps[key]

    def _counts(self, way: Way) -> bool:
        """Whether a way looks like one cycle of a long count."""
        moving = compress(self.machine.registers, way.strides)
        is_long = any(register.width in _COUNTER_BITS for register in moving)
        return is_long and max(map(abs, way.strides)) <= _LONGEST_STRIDE

    def plans(self, leaves: tuple[int, ...]) -> list[LeafPlan]:
        """What can happen in these leaves."""
        return [self._interpreter.plan(leaf) for leaf in leaves]

    def is_active(self, state: int, snapshot: Snapshot) -> bool:
        """Whether a state is one of a snapshot's leaves, or around one."""
        return state in self._interpreter.plan(snapshot.leaves[self.region_of[state]]).path

    def wait_from(self, way: Way, ignored: Collection[str] = ()) -> Leap:
        """The wait of which a way is the first cycle. `ignored` registers may do anything."""
        for _ in range(_A_LEAP):
            self.effort.interpreted()
        leaves = way.source.leaves
        watched = conditions_in(self.plans(leaves))
        watched += [fact for fact in self.choices.facts(leaves) if fact.width == 1]
        return self._leaper.leap(way.source, way.inputs, watched, ignored)

    def _whole_run(self, way: Way) -> Way | None:
        leap = self.wait_from(way)
        if leap.cycles is None or leap.cycles < 2:
            return None
        return way._replace(cycles=leap.cycles, target=leap.later(leap.cycles))

    def follow(self, source: Snapshot, inputs: Inputs, cycles: int) -> list[Way] | None:
        """The ways that inputs take if they are held; None if that is not a plain wait."""
        ways: list[Way] = []
        while cycles:
            if len(ways) > _LONGEST_HOLD:  # it was meant to be one wait, and is none
                return None
            way = self.way(source, inputs, cycles)
            if way and cycles > _A_LEAP and way.strides:
                leap = self.leap(way)
                way = leap if leap and leap.cycles <= cycles else way
            if way is None or (way.target is None and cycles > 1):
                return None
            ways.append(way)
            source = way.target or source
            cycles -= way.cycles
        return ways
