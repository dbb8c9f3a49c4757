"""What can happen in one leaf: its actions, and its transitions in the order tried.

The interpreter and the symbolic step both read this. The compiler must not.
"""

from __future__ import annotations

from typing import NamedTuple

from .expr import Node
from .machine import Action, Assign, MachineData, Transition


class Move(NamedTuple):
    """A transition as seen from one leaf."""

    transition: Transition
    entered: list[int]  # outermost first
    assigns: list[Assign]  # exit, do, entry
    assigns_of: dict[str, list[Assign]]  # the same, by target


class LeafPlan:
    """What can happen in one leaf, worked out once."""

    def __init__(self, machine: MachineData, leaf: int) -> None:
        self.path = machine.path(leaf)
        self.timed = [state for state in self.path if state in machine.timer_limits]
        self.during: list[Action] = []
        self.moves: list[Move] = []
        for index in self.path:
            state = machine.states[index]
            self.during += state.during
            self.moves += [self._move(machine, transition) for transition in state.transitions]

        # By target: each `during` assignment, with its action's condition.
        self.during_of: dict[str, list[tuple[Node, Assign]]] = {}
        for action in self.during:
            for assign in action.assigns:
                self.during_of.setdefault(assign.target, []).append((action.when, assign))

        # A wire's value needs only the guards up to the last transition that assigns it.
        self.moves_needed: dict[str, int] = {}
        for count, move in enumerate(self.moves, 1):
            for target in move.assigns_of:
                self.moves_needed[target] = count
        self.targets = list({**self.during_of, **self.moves_needed})

    def _move(self, machine: MachineData, transition: Transition) -> Move:
        above_source = self.path[: self.path.index(transition.source)]
        destination = machine.path(transition.target)
        kept = max(1, len(set(above_source) & set(destination[:-1])))  # the root is never left
        while children := machine.states[destination[-1]].children:
            destination.append(children[0])
        left = self.path[kept:]
        entered = destination[kept:]

        assigns: list[Assign] = []
        for state in reversed(left):
            assigns += machine.states[state].on_exit
        assigns += transition.do
        for state in entered:
            assigns += machine.states[state].on_entry
        assigns_of: dict[str, list[Assign]] = {}
        for assign in assigns:
            assigns_of.setdefault(assign.target, []).append(assign)
        return Move(transition, entered, assigns, assigns_of)
