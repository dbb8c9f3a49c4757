"""Assignments that lose to later ones.

An assignment *matters* in a cycle if it changes the value that the earlier ones left, and it
*loses* if a later one then puts another value in its place. It has an *effect* if it matters for a
bit that no later one assigns.

One that sometimes loses and never has an effect is an error, unless it only spells out a default.
An outer state's guarded `during` that sometimes loses to an inner state gets advice, since it reads
like an override and is not one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .._errors import place
from .._logic.graph import Bits
from .._logic.words import constant
from .._model.expr import TRUE
from .._model.machine import Assign
from .._model.text import target_text
from .finding import Remark, advice, error
from .reach import Reach

_MOST_RIVALS = 512  # assignments to one signal in one leaf


@dataclass(eq=False)
class _Written:
    """An assignment as it is written, and what has been found about it so far."""

    assign: Assign
    state: int
    in_during: bool = False
    is_guarded: bool = True  # all but a `during` with no condition
    matters: bool = False
    has_effect: bool = False
    beaten_by: _Written | None = None
    beaten_from_inside: _Written | None = None


class _Made(NamedTuple):
    """An assignment in one leaf."""

    written: _Written
    when: int
    bits: dict[int, int]  # by position in the target


def overridden(reach: Reach) -> Iterator[Remark]:
    """The assignments that never have an effect, and the outer ones that sometimes lose."""
    search = _OverrideSearch(reach)
    for leaf in reach.leaves:
        for name in search.contested[leaf]:
            search.examine(name, leaf)
    for written in search.written.values():
        if written.beaten_by and not written.has_effect:
            search.look_for_effect(written)
        if written.beaten_by and not written.has_effect and not _is_default(written):
            yield _dead(reach, written, written.beaten_by)
        elif written.beaten_from_inside:
            yield _sometimes_loses(reach, written, written.beaten_from_inside)


class _OverrideSearch:
    """Compares the assignments to a signal, leaf by leaf."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._graph = reach.graph
        self._states = reach.subject.states
        self.written: dict[int, _Written] = {}  # by the identity of the assignment
        self.contested: dict[int, set[str]] = {}  # by state: signals assigned twice in a cycle
        assigned: dict[int | None, set[str]] = {None: set()}  # by the states around each state
        for index in reach.steps.depths:
            self._note_assigns(index)
            parent = self._states[index].parent
            targets, twice = self._targets(index)
            twice |= targets & assigned[parent]
            self.contested[index] = twice if parent is None else twice | self.contested[parent]
            if self._states[index].children:
                assigned[index] = assigned[parent] | targets

    def _note_assigns(self, index: int) -> None:
        state = self._states[index]
        for action in state.during:
            for assign in action.assigns:
                is_guarded = action.when is not TRUE or assign.when is not TRUE
                self.written.setdefault(id(assign), _Written(assign, index, True, is_guarded))
        for assign in state.assigns():
            self.written.setdefault(id(assign), _Written(assign, index))

    def _targets(self, index: int) -> tuple[set[str], set[str]]:
        """What a state and its transitions assign, and what they can assign twice in a cycle."""
        state = self._states[index]
        always = [assign.target for action in state.during for assign in action.assigns]
        always += [assign.target for assign in state.on_exit]
        cycles = [always]
        for transition in state.transitions:
            assigns = list(transition.do)
            for entered in self._reach.subject.machine.crossing(transition)[1]:
                assigns += self._states[entered].on_entry
            if assigns:
                cycles.append(always + [assign.target for assign in assigns])

        once: set[str] = set()
        twice: set[str] = set()
        for names in cycles:
            once.update(names)
            if len(set(names)) < len(names):
                twice.update(name for name, count in Counter(names).items() if count > 1)
        return once, twice

    def examine(self, name: str, leaf: int, last_too: bool = False) -> None:
        """Notes which assignments to a signal have an effect in a leaf, and which lose there.

        The last one cannot lose there, so it is of interest only if it has lost elsewhere.
        """
        signal = self._reach.subject.machine.signals[name]
        if signal.generated or signal.kind == "external":
            return
        made = self._made(name, leaf)
        if len(made) > _MOST_RIVALS:
            for each in made:
                each.written.has_effect = True
            return
        if signal.kind == "register":
            value = list(self._reach.steps.variables(signal.node))
        else:
            value = constant(signal.default, signal.width)
        covered = self._covered_later(made, signal.width)
        for position, each in enumerate(made if last_too else made[:-1]):
            if position:
                earlier = made[position - 1]
                for index, bit in earlier.bits.items():
                    value[index] = self._graph.mux(earlier.when, bit, value[index])
            if not each.written.has_effect:
                self._note_effect(each, value, covered[position], leaf)
            self._note_defeat(made, position, covered, leaf)

    def look_for_effect(self, written: _Written) -> None:
        """Goes through the leaves in which an assignment may be made, until it has an effect."""
        name = written.assign.target
        on_entry = any(a is written.assign for a in self._states[written.state].on_entry)
        leaves = self._reach.leaves_under.get(written.state, [])
        for leaf in self._reach.leaves if on_entry else leaves:
            if not written.has_effect:
                self.examine(name, leaf, last_too=True)

    def _made(self, name: str, leaf: int) -> list[_Made]:
        step = self._reach.steps.step(leaf)
        found = []
        for when, assign in step.assigns(name):
            if when:
                bits = dict(enumerate(step.bits(assign.value, assign.width), assign.start))
                found.append(_Made(self.written[id(assign)], when, bits))
        return found

    def _covered_later(self, made: list[_Made], width: int) -> list[Bits]:
        """For each assignment and each bit, whether a later assignment is made to that bit."""
        covered = [[0] * width]
        for each in reversed(made[1:]):
            bits = list(covered[-1])
            united = {old: self._graph.either(old, each.when) for old in set(bits)}
            for index in each.bits:
                bits[index] = united[bits[index]]
            covered.append(bits)
        return covered[::-1]

    def _note_effect(self, made: _Made, before: Bits, covered: Bits, leaf: int) -> None:
        """The registers may have any value here, so that no effect is overlooked."""
        graph, solver = self._graph, self._reach.solver
        occurs = graph.both(self._reach.leaves[leaf].timers_agree, made.when)
        changes = []
        for index, bit in made.bits.items():  # the first usually settles it
            changes.append(graph.xor(bit, before[index]))
            if solver.may_hold(occurs, changes[-1], covered[index] ^ 1):
                made.written.has_effect = True
                return
        made.written.matters |= solver.may_hold(occurs, graph.any_of(changes))

    def _note_defeat(
        self, made: list[_Made], position: int, covered: list[Bits], leaf: int
    ) -> None:
        written = made[position].written
        is_outer = bool(self._states[written.state].children)
        reads_as_override = is_outer and written.in_during and written.is_guarded
        if written.has_effect and not reads_as_override:
            return
        depths = self._reach.steps.depths
        for later in range(position + 1, len(made)):
            rival = made[later].written
            is_inside = depths[rival.state] > depths[written.state] and rival.in_during
            wants_inside = reads_as_override and is_inside and not written.beaten_from_inside
            if not wants_inside and (written.has_effect or written.beaten_by):
                continue
            if self._reach.can_hold(leaf, self._loses(made[position], made[later], covered[later])):
                written.beaten_by = written.beaten_by or rival
                if wants_inside:
                    written.beaten_from_inside = rival

    def _loses(self, loser: _Made, winner: _Made, covered: Bits) -> int:
        """Whether both are made, and `winner` has the last word on a bit on which they differ."""
        graph = self._graph
        differences = []
        for index in sorted(loser.bits.keys() & winner.bits.keys()):
            differs = graph.xor(loser.bits[index], winner.bits[index])
            differences.append(graph.both(differs, covered[index] ^ 1))
        return graph.all_of([loser.when, winner.when, graph.any_of(differences)])


def _is_default(written: _Written) -> bool:
    """Whether it only spells out the value that holds anyway, for others to replace."""
    winner = written.beaten_by
    is_repeated = winner is not None and winner.state == written.state and not winner.is_guarded
    return not written.is_guarded and not written.matters and not is_repeated


def _winner_text(reach: Reach, loser: _Written, winner: _Written) -> str:
    inside = "" if winner.state == loser.state else f" in {reach.subject.name(winner.state)}"
    return f"the one{inside} ({place(winner.assign.where, loser.assign.where)})"


_INNER_WINS = "an inner state wins over an outer one, so put the condition on that line too"


def _dead(reach: Reach, loser: _Written, winner: _Written) -> Remark:
    target = target_text(loser.assign, reach.subject.machine)
    rule = "of two assignments in one cycle, the later wins"
    if loser.in_during and winner.in_during and winner.state != loser.state:
        rule = _INNER_WINS if loser.is_guarded else "an inner state wins over an outer one"
    elif not winner.in_during:
        rule = "the last of during, on_exit, do and on_entry wins"
    return error(
        "overridden",
        loser.assign.where,
        f"this assignment to {target!r} never has an effect: wherever it would matter, another "
        f"overrides it, such as {_winner_text(reach, loser, winner)}; {rule}",
    )


def _sometimes_loses(reach: Reach, loser: _Written, winner: _Written) -> Remark:
    target = target_text(loser.assign, reach.subject.machine)
    message = (
        f"this assignment to {target!r} sometimes loses to {_winner_text(reach, loser, winner)}; "
        f"{_INNER_WINS} if this one must win"
    )
    states = [loser.state, winner.state]
    return advice("overridden", loser.assign.where, message, states, [loser.assign.target])
