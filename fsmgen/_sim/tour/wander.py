"""Wandering: long random runs from the most promising snapshots found so far.

Some goals lie hundreds of cycles deep, behind prescalers, filters and bit counters, where almost
any calm inputs get there but neither a wide search nor a solver does. So every snapshot that
showed something new is kept, and runs start from those that have been tried least. This is the
idea of Go-Explore (Ecoffet and others, 2021), and of coverage-guided fuzzing.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Set
from itertools import islice
from random import Random

from ..._model.expr import wrap
from ..._model.interpreter import Snapshot
from ..question import Inputs, free_signals
from .graph import Goal, SnapshotGraph, Way
from .search import SnapshotSearch

_SHORTEST_RUN = 24  # ways; some runs are 2, 4, 8 and more times as long
_RUN_TO_A_GOAL = 500  # ways
_PACES = (1, 2, 6, 6, 20, 60)  # ways between two changes of the inputs
_NARROW = 5  # bits of a register whose every value is news; of a wider one, only its magnitude
_CANDIDATES = 8  # for the start of a run
_FAR = 3000  # cycles from power-up, at which a start is half as attractive


class Wanderer:
    """Makes runs whose starts are in `tree`. The caller must add each run to that."""

    def __init__(self, graph: SnapshotGraph, tree: SnapshotSearch, random: Random) -> None:
        self._graph = graph
        self._tree = tree
        self._random = random
        self._free = free_signals(graph.machine)
        self._shown: set[Hashable] = set()
        self._arrivals: dict[Hashable, list[Way]] = defaultdict(list)  # by the kind of news
        self._starts = Counter[int]()  # by the identity of an arrival
        self._visits = Counter[tuple[int, ...]]()  # by leaves
        self._runs = 0

    def note(self, way: Way) -> bool:
        """Keeps a way if its target shows something new, and says whether it does."""
        if way.target is None:
            return False
        kinds = []
        for kind, value in self._features(way, way.target):
            if (kind, value) not in self._shown:
                self._shown.add((kind, value))
                kinds.append(kind)
        for kind in kinds:
            self._arrivals[kind].append(way)
        return bool(kinds)

    def _features(self, way: Way, target: Snapshot) -> Iterator[tuple[Hashable, Hashable]]:
        place = hash(target.leaves)
        yield "leaves", place
        yield "happenings", (place, way.happenings)
        registers = zip(
            self._graph.machine.registers, way.source.registers, target.registers, strict=True
        )
        for register, before, value in registers:
            if value != before or (register.width <= _NARROW and way.left):
                shown = value if register.width <= _NARROW else value.bit_length()
                yield register.name, (place, shown)

    def run(self, wanted_in: Set[int], most: float) -> list[Way]:
        """One run, up to its last news, or until the effort spent is `most`.

        Starts in the leaves `wanted_in` are preferred.
        """
        arrival = self._promising(wanted_in)
        if arrival is None or arrival.target is None:
            return []
        self._starts[id(arrival)] += 1
        self._runs += 1
        multiple = min(self._runs & -self._runs, 256)  # 1, 2, 1, 4, 1, 2, 1, 8 and so on
        pace = self._random.choice((*_PACES, _SHORTEST_RUN * multiple))
        length = max(_SHORTEST_RUN * multiple, 6 * min(pace, _PACES[-1]))
        ways: list[Way] = []
        last_news = 0
        for way in self._ways(arrival.target, arrival.inputs, pace):
            ways.append(way)
            self._visits[way.source.leaves] += 1
            if self.note(way):
                last_news = len(ways)
            if len(ways) > last_news + length or self._graph.effort.spent > most:
                break
        return ways[:last_news]

    def run_to(self, goals: Set[Goal], start: Snapshot) -> list[Way]:
        """One run from a snapshot, up to the first way that meets a goal; none if none does."""
        inputs = self._random.choice(self._graph.choices.at(start))
        ways = []
        for way in islice(
            self._ways(start, inputs, self._random.choice(_PACES[2:])), _RUN_TO_A_GOAL
        ):
            ways.append(way)
            if way.meets(goals):
                return ways
        return []

    def stall(self, goal: Goal, state: int, start: Snapshot, most: float) -> list[Way]:
        """A run on stuck inputs that stays in `state` up to a goal, such as a watchdog's time-out.

        All inputs are tried low, and then high. It gives up when the effort spent is `most`.
        """
        graph = self._graph
        for level in (0, -1):
            inputs = {s.name: wrap(level, s.width, s.signed) for s in self._free}
            ways: list[Way] = []
            snapshot: Snapshot | None = start
            while snapshot and graph.is_active(state, snapshot) and graph.effort.spent < most:
                way = graph.way(snapshot, inputs)
                if way is None:
                    break
                ways.append(way)
                if way.meets({goal}):
                    return ways
                snapshot = way.target
        return []

    def _promising(self, wanted_in: Set[int]) -> Way | None:
        """The best of a few arrivals: seldom tried, in leaves seldom seen, near a goal."""
        random = self._random
        kinds = [*self._arrivals, "leaves", "leaves"] if self._arrivals else []
        best, least = None, math.inf
        for _ in range(_CANDIDATES if kinds else 0):
            arrivals = self._arrivals[random.choice(kinds)]
            way = arrivals[-1 - int(len(arrivals) * random.random() ** 2)]  # the newer the likelier
            if way.target is None or way.target not in self._tree:
                continue
            cost = (1 + self._starts[id(way)]) * math.sqrt(1 + self._visits[way.target.leaves])
            cost *= 1 + self._tree.distance(way.target) / _FAR
            if wanted_in.isdisjoint(way.target.leaves):
                cost *= 8
            if cost < least:
                best, least = way, cost
        return best

    def _ways(self, snapshot: Snapshot, inputs: Inputs, pace: int) -> Iterator[Way]:
        """A run on inputs that change after every `pace` ways. It ends if it is stuck for long."""
        random, graph = self._random, self._graph
        if random.random() < 0.5:  # so that whatever they time is soon over
            inputs = inputs | {s.name: random.randrange(3) for s in self._free if s.width > _NARROW}
        # A serial protocol needs one input to go on toggling while the others mostly stand still.
        bits = [signal.name for signal in self._free if signal.width == 1]
        toggled = random.choice(bits) if bits and random.random() < 0.5 else None
        previous = None
        cycles_held = stuck = 0
        while stuck < _SHORTEST_RUN:
            if cycles_held >= pace or stuck:
                if toggled and stuck < 2 and random.random() < 0.9:
                    inputs = inputs | {toggled: inputs[toggled] ^ 1}
                else:
                    inputs = self._changed(inputs, snapshot)
                cycles_held = 0
            way = graph.way(snapshot, inputs)
            if way is None or way.target is None:
                stuck += 1
                continue
            if previous and way.strides and way.strides == previous.strides:
                way = graph.leap(way) or way
            assert way.target is not None
            yield way
            previous, snapshot = way, way.target
            cycles_held += 1
            stuck = 0

    def _changed(self, inputs: Inputs, snapshot: Snapshot) -> Inputs:
        """Inputs with one of them changed, or now and then some that make something happen."""
        random = self._random
        if not self._free:
            return inputs
        if random.random() < 0.15:
            choice = random.choice(self._graph.choices.at(snapshot))
            if random.random() < 0.3:
                return choice
            return inputs | {s.name: choice[s.name] for s in self._free if s.width <= _NARROW}
        signal = random.choice(self._free)
        if signal.width == 1:
            return inputs | {signal.name: inputs[signal.name] ^ 1}
        bits = random.choice((1, 2, min(signal.width, 8)))
        value = random.choice((0, random.getrandbits(bits), random.getrandbits(bits)))
        return inputs | {signal.name: value}
