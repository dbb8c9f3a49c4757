"""Which states of a region can be reached, and which of their transitions can be taken.

The search starts at the initial leaf and follows each transition that can be taken. In a leaf the
inputs may have any value, and a register any that `_formal.ranges` allows there. So what is found
impossible is impossible.

An outer state's transitions usually mean the same in all its leaves, and are then worked out once.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .._formal.cycle import Ranges
from .._formal.leaf_steps import LeafSteps
from .._logic.many_questions import RollingSolver
from .._model import expr
from .._model.expr import Node
from .._model.machine import Transition
from .subject import CheckedMachine

# What is known of the outer states is dropped after this many levels, so that time stays linear.
_LEVELS = 12


class Exit(NamedTuple):
    """A transition, with its conditions as literals."""

    transition: Transition
    holds: int  # its guard
    taken: int  # it holds, and no earlier one does


@dataclass(eq=False)
class Exits:
    """One state's transitions. The leaves in which they mean the same share this."""

    state: int
    outer: Exits | None  # those of the state around it
    exits: list[Exit]
    timers_agree: int  # no timer has run longer than its state can last
    longest_stay: int | None  # in cycles, if one of its own transitions is bound to end it
    stays: int  # the timers agree, and no transition of this state or an outer one holds

    def outward(self) -> Iterator[Exits]:
        """These, and those of each state around."""
        exits: Exits | None = self
        while exits:
            yield exits
            exits = exits.outer


class Reach:
    """The reachable part of the region under `root`."""

    def __init__(self, subject: CheckedMachine, root: int, ranges: Ranges | None) -> None:
        self.subject = subject
        self.root = root
        self.ranges = ranges
        self.steps = LeafSteps(subject.machine, root)
        self.graph = self.steps.graph
        self.solver = RollingSolver(self.graph)
        self.leaves: dict[int, Exits] = {}  # those that are reached
        self.in_range: dict[int, int] = {}  # by leaf: the registers have values that can occur
        self.leaves_under: dict[int, list[int]] = {}  # for each state that is reached
        self.taken: set[tuple[int, int]] = set()  # a state, and a position among its transitions

        self._shared: dict[Hashable, Exits] = {}
        self._followed: set[tuple[Exits, int]] = set()
        self._varying: dict[int, list[Node]] = {}  # each state's guards that depend on the leaf
        resets = subject.states[root].timing.resets
        self._pending = [*(reset.value for reset in resets), self.first_leaf(root)]
        while self._pending:
            leaf = self._pending.pop()
            if leaf not in self.leaves and (ranges is None or leaf in ranges):
                self._visit(leaf)

    def first_leaf(self, state: int) -> int:
        """The leaf that a transition to `state` ends in."""
        while children := self.subject.states[state].children:
            state = children[0]
        return state

    def exits_of(self, state: int, leaf: int) -> Exits:
        """The transitions of a state, as they are in a leaf under it."""
        return next(exits for exits in self.leaves[leaf].outward() if exits.state == state)

    def can_hold(self, leaf: int, *literals: int) -> bool:
        """Whether these may hold together in a leaf that is reached."""
        return self.solver.may_hold(self.leaves[leaf].timers_agree, self.in_range[leaf], *literals)

    def _visit(self, leaf: int) -> None:
        in_range = self.in_range[leaf] = self._registers_in_range(leaf)
        exits = None
        for state in self.subject.machine.path(leaf):
            self.leaves_under.setdefault(state, []).append(leaf)
            exits = self._exits(state, leaf, exits)
            if (exits, in_range) not in self._followed:
                self._followed.add((exits, in_range))
                self._follow(exits, in_range)
        assert exits
        self.leaves[leaf] = exits

    def _registers_in_range(self, leaf: int) -> int:
        each = []
        for name, values in self.ranges[leaf].items() if self.ranges else ():
            register = self.subject.machine.signals[name]
            bits = self.steps.variables(register.node)
            each.append(self.graph.among(bits, values, register.signed))
        return self.graph.all_of(each)

    def _follow(self, exits: Exits, in_range: int) -> None:
        for position, (transition, _, taken) in enumerate(exits.exits):
            if (exits.state, position) not in self.taken and self.solver.may_hold(taken, in_range):
                self.taken.add((exits.state, position))
                self._pending.append(self.first_leaf(transition.target))

    def _exits(self, state: int, leaf: int, outer: Exits | None) -> Exits:
        if state not in self._varying:
            guards = [transition.when for transition in self.subject.states[state].transitions]
            self._varying[state] = [g for g in guards if not self.steps.is_common(g, state)]
        key = (state, outer, *(self.steps.holds(guard, leaf) for guard in self._varying[state]))
        if key not in self._shared:
            self._shared[key] = self._new_exits(state, leaf, outer)
        return self._shared[key]

    def _new_exits(self, state: int, leaf: int, outer: Exits | None) -> Exits:
        graph = self.graph
        transitions = self.subject.states[state].transitions
        guards = [self.steps.holds(transition.when, leaf) for transition in transitions]
        timers_agree = undecided = 1
        if outer and self.steps.depths[state] % _LEVELS:
            timers_agree, undecided = outer.timers_agree, outer.stays
        longest = None
        if state in self.steps.timers:
            longest = self._longest_stay(state, guards)
            bounded = self._timer_bounded(state, outer, longest)
            timers_agree = graph.both(timers_agree, bounded)
            undecided = graph.both(undecided, bounded)
        exits = []
        for transition, holds in zip(transitions, guards, strict=True):
            exits.append(Exit(transition, holds, graph.both(holds, undecided)))
            if not self.subject.machine.unordered:  # there, no transition has priority
                undecided = graph.both(undecided, holds ^ 1)
        return Exits(state, outer, exits, timers_agree, longest, undecided)

    def _timer_bounded(self, state: int, outer: Exits | None, longest: int | None) -> int:
        """Whether a state has lasted no longer than it can, nor than the timed one around it."""
        timers = self.steps.timers
        around = [exits for exits in outer.outward() if exits.state in timers] if outer else []
        stays = [cycles for cycles in (longest, *(e.longest_stay for e in around)) if cycles]
        bounded = self.graph.at_most(timers[state], min(stays) - 1) if stays else 1
        if not around:
            return bounded
        is_older = self.graph.less(timers[around[0].state], timers[state])
        return self.graph.both(bounded, is_older ^ 1)

    def _longest_stay(self, state: int, guards: list[int]) -> int | None:
        """The first cycle from which one of the state's own transitions is certain to hold."""
        data = self.subject.states[state]
        if data.parent is None or (data.children and self._varying[state]):
            return None
        waits = {1}
        for node in expr.postorder(transition.when for transition in data.transitions):
            if node.op == "after" and node.state == state and node.args[0].op == "const":
                waits.add(max(node.args[0].value, 1))
        leaving = self.graph.any_of(guards)
        for cycles in sorted(waits):
            by_then = self.graph.at_most(self.steps.timers[state], cycles - 2) ^ 1
            if by_then in guards or not self.solver.may_hold(by_then, leaving ^ 1):
                return cycles
        return None
