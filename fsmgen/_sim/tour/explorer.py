"""The explorer finds a way from power-up to each goal, by search, by wandering and by solver.

Each method has a *patience*: the effort that it may spend with nothing new to show for it. So a
large machine gets as long as it needs, and a goal that cannot be reached costs only so much.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from random import Random
from typing import NamedTuple

from ..._model.interpreter import Snapshot
from .counts import LongCounts
from .footholds import FootholdKind, Footholds
from .graph import Goal, Happening, SnapshotGraph, Way
from .search import SnapshotSearch
from .unrolling import Unrolling
from .wander import Wanderer

_NEARBY = 24  # snapshots that are searched from each new find
_NEARBY_EFFORT = 2000
_RUNS_ON = 3
_CONDITIONS_SHARE = 0.1  # of the patience, that the find of a mere condition restores


class _Attempt(NamedTuple):
    """One kind of unrolling."""

    back: int  # the ways that are retraced, before the snapshot that it is about
    ahead: int  # free steps
    at: FootholdKind | None  # with None, at power-up


_ATTEMPTS = (  # the cheapest first
    _Attempt(back=40, ahead=1, at="exit"),
    _Attempt(back=0, ahead=40, at="entry"),
    _Attempt(back=40, ahead=2, at="situation"),
    _Attempt(back=1500, ahead=1, at="exit"),
    _Attempt(back=1500, ahead=2, at="situation"),
    _Attempt(back=0, ahead=80, at=None),
    _Attempt(back=40, ahead=40, at="entry"),
    _Attempt(back=0, ahead=1000, at="entry"),
)


class Explorer:
    """Grows a tree of paths from power-up, none of `limit` cycles or more."""

    def __init__(self, graph: SnapshotGraph, limit: float, random: Random) -> None:
        self.graph = graph
        self.tree = SnapshotSearch(graph, graph.start, limit)
        self.ways: list[Way] = []  # all that are known; each one's source is in the tree
        self.wanted: set[Goal] = set()  # the goals that no known way meets
        self._limit = limit
        self._effort = graph.effort
        self._latest_find: Snapshot | None = None
        self._is_find_important = False  # the latest was more than a condition
        self._known: set[int] = set()  # the identities of `ways`
        self._tried: dict[Hashable, float] = defaultdict(float)  # with what patience
        self._kinds = list(_ATTEMPTS)  # what worked last comes first
        self._footholds = Footholds(graph)
        self._ways_looked_at = 0
        self._wanderer = Wanderer(graph, self.tree, random)
        self._ways_noted = 0
        self._counts = LongCounts(graph)

    def want(self, goals: Iterable[Goal]) -> None:
        """Makes these the goals to look for."""
        self.wanted = set(goals)
        for way in self.ways:
            self.wanted -= way.meets(self.wanted)

    def _learn(self, ways: Iterable[Way]) -> bool:
        """Adds ways to the tree, and says whether any of them meets a goal."""
        found: set[Goal] = set()
        for way in ways:
            if way.source not in self.tree or id(way) in self._known:
                continue
            self._known.add(id(way))
            self.ways.append(way)
            self.tree.add(way)
            if met := way.meets(self.wanted):
                self.wanted -= met
                self._effort.reached += len(met)
                found |= met
                if way.target and way.target in self.tree:
                    self._latest_find = way.target
        if found:
            events = [self.graph.finder.events[g.event] for g in found if isinstance(g, Happening)]
            self._is_find_important = any(event.kind != "condition" for event in events)
        return bool(found)

    def _patience_left(self, most: float, patience: float) -> float:
        """The effort that may yet be spent, just after a find."""
        share = 1 if self._is_find_important else _CONDITIONS_SHARE
        return max(most - self._effort.spent, share * patience)

    def search(self, patience: float) -> None:
        """Widens the tree, and presses on from each find."""
        most = self._effort.spent + patience
        while self.wanted and self._effort.spent < most:
            ways = self.tree.expand()
            if ways is None:
                return
            self._effort.spent += 0.2  # even known ways take a little time
            if self._learn(ways):
                left = self._patience_left(most, patience)
                self._press_on()
                most = self._effort.spent + left

    def _press_on(self) -> None:
        """Goes from find to find while they are close together, as they are along a sequence."""
        while self.wanted and self._latest_find:
            start, self._latest_find = self._latest_find, None
            nearby = SnapshotSearch(self.graph, start, self._limit - self.tree.distance(start))
            path = nearby.nearest(self.wanted, _NEARBY, _NEARBY_EFFORT)
            if path:
                self._learn([*path[:-1], *self.graph.ways_from(path[-1].source), path[-1]])
            elif self.graph.machine.registers and self._is_find_important:
                self._run_on(start)

    def _run_on(self, start: Snapshot) -> None:
        """Tries a few long runs, as the next find may be at the end of a loop or a routine."""
        for _ in range(_RUNS_ON):
            if self._learn(self._wanderer.run_to(self.wanted, start)):
                return

    def count_out(self, patience: float) -> None:
        """Runs the long counts that begin with a known way, and that cannot be leapt over."""
        most = self._effort.spent + patience
        for way in list(self.ways):
            if not self.wanted or self._effort.spent >= most:
                return
            if self._learn(self._counts.run(way, most - self._effort.spent)):
                self._press_on()

    def stall(self, time_outs: Iterable[int], patience: float) -> None:
        """Tries to reach these events, each a state's time-out, on inputs that are stuck."""
        most = self._effort.spent + patience
        for number in time_outs:
            state = self.graph.finder.events[number].state
            inside = (way.source for way in self.ways if self.graph.is_active(state, way.source))
            if start := next(inside, None):
                self._learn(self._wanderer.stall(Happening(number), state, start, most))

    def wander(self, patience: float) -> None:
        """Makes long random runs."""
        machine, events = self.graph.machine, self.graph.finder.events
        most = self._effort.spent + patience
        while self.wanted and self._effort.spent < most:
            for way in self.ways[self._ways_noted :]:
                self._wanderer.note(way)
            states = {
                events[goal.event].state for goal in self.wanted if isinstance(goal, Happening)
            }
            wanted_in = {state for state in states if not machine.states[state].children}
            is_news = False
            while not is_news and self._effort.spent < most:
                self._effort.spent += 10
                is_news = self._learn(self._wanderer.run(wanted_in, most))
            self._ways_noted = len(self.ways)
            if is_news:
                left = self._patience_left(most, patience)
                self._press_on()
                most = self._effort.spent + left

    def solve(self, patience: float) -> None:
        """Asks the solver for the events that are wanted."""
        while self.wanted and self._solve_one(patience):
            self._press_on()

    def _solve_one(self, patience: float) -> bool:
        """Makes attempts until one meets a goal, and says whether any did."""
        spent_on = dict.fromkeys(self._kinds, 0.0)
        for snapshot, attempt, events in self._attempts(patience):
            # Free steps may cost without end, so no kind of them gets more than its share.
            share = patience / 2 if attempt.ahead <= 2 else patience / 4
            left = min(share - spent_on[attempt], patience - sum(spent_on.values()))
            if left <= 0:
                continue
            before = self._effort.spent
            if self._unroll(snapshot, attempt, events, before + left):
                self._kinds.remove(attempt)
                self._kinds.insert(0, attempt)
                return True
            spent = self._effort.spent - before
            spent_on[attempt] += spent
            # One that was cut short is worth another try only with more patience.
            self._tried[snapshot, attempt] = patience if spent >= left else math.inf
        return False

    def _attempts(self, patience: float) -> Iterator[tuple[Snapshot, _Attempt, list[int]]]:
        """The unrollings that are left to try, each with the events to aim at."""
        machine, start = self.graph.machine, self.graph.start
        numbers = sorted(goal.event for goal in self.wanted if isinstance(goal, Happening))
        events_of: dict[int, list[int]] = defaultdict(list)
        for number in numbers:
            events_of[self.graph.finder.events[number].state].append(number)
        for way in self.ways[self._ways_looked_at :]:
            if way.target is None or way.target in self.tree:
                self._footholds.note(way)
        self._ways_looked_at = len(self.ways)

        leaves = self._footholds.leaves()
        leaves = [leaf for leaf in leaves if not events_of.keys().isdisjoint(machine.path(leaf))]
        for attempt in self._kinds:
            if attempt.at is None:
                snapshots = [start]
            else:
                snapshots = [s for leaf in leaves for s in self._footholds.of(leaf, attempt.at)]
            for snapshot in snapshots:
                if self._tried[snapshot, attempt] < patience:
                    states = [state for leaf in snapshot.leaves for state in machine.path(leaf)]
                    here = [number for state in states for number in events_of.get(state, ())]
                    yield snapshot, attempt, here if attempt.at else numbers

    def _unroll(
        self, snapshot: Snapshot, attempt: _Attempt, events: list[int], most: float
    ) -> bool:
        """One attempt, until the effort spent is `most`. Says whether it met a goal."""
        path = self.tree.path(snapshot)
        retraced = path[max(0, len(path) - attempt.back) :]
        start = retraced[0].source if retraced else snapshot
        unrolling = Unrolling(self.graph, start, int(self._limit))
        for way in retraced:
            if self._effort.spent >= most:
                return False
            unrolling.retrace(way)
        has_found = False
        for _ in range(attempt.ahead):
            unrolling.add_free_step()
            while (found := unrolling.path_to(events)) and self._learn(found):
                has_found = True
                events = [number for number in events if Happening(number) in self.wanted]
            if has_found or self._effort.spent >= most:
                break
        return has_found

    def best_ways(self, goals: Iterable[Goal]) -> dict[Goal, Way]:
        """For each of these goals that a known way meets, the one nearest to power-up."""
        self.tree.shorten(self.ways)
        left = set(goals)
        best = {}
        for way in sorted(self.ways, key=lambda way: self.tree.distance(way.source)):
            for goal in way.meets(left):
                left.remove(goal)
                best[goal] = way
        return best
