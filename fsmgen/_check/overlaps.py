"""Two guards of one state that can both hold, where their order may decide by accident.

Transitions are tried in order, like a chain of else-ifs, so most overlaps are meant. What is left
are guards that test the same bits, and whose cases cut across each other: `x > 5`, then `x < 9`.
So are the only two transitions of a state, on conditions that have nothing to do with each other:
there is no chain to show that their author thought of both at once.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from .._errors import place
from .._logic.graph import Bits
from .._model import expr
from .._model.expr import TRUE, Node
from .._model.machine import Transition
from .._model.text import number_text, shortened
from .finding import Remark, advice
from .reach import Exit, Exits, Reach
from .subject import signals_in

_FEW = 4  # transitions, each of which is compared with every earlier one at once
_MOST_RIVALS = 256  # how far back a transition is compared with others, one by one
_A_WIRE, _A_TIMER = object(), object()


def overlaps(reach: Reach) -> Iterator[Remark]:
    """For each transition, the first earlier one that overlaps it in a way that looks unmeant."""
    search = _OverlapSearch(reach)
    for state, leaves in reach.leaves_under.items():
        data = reach.subject.states[state]
        if data.step or len(data.transitions) < 2:
            continue
        found: dict[int, Remark] = {}
        for exits, leaf in {reach.exits_of(state, leaf): leaf for leaf in leaves}.items():
            for position in range(1, len(exits.exits)):
                is_open = position not in found and (state, position) in reach.taken
                if is_open and (remark := search.first_accident(exits, position, leaf)):
                    found[position] = remark
        yield from found.values()


class _OverlapSearch:
    """Compares pairs of transitions."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._steps = reach.steps
        self._support = cache(lambda literal: frozenset(reach.graph.support([literal])))
        self._names = cache(self._find_names)
        self._timer_bits = {bit for bits in reach.steps.timers.values() for bit in bits}

    def first_accident(self, exits: Exits, position: int, leaf: int) -> Remark | None:
        reach = self._reach
        later = exits.exits[position]
        if position > _FEW and not reach.can_hold(leaf, later.holds, later.taken ^ 1):
            return None  # no earlier one overlaps it
        for first in exits.exits[max(position - _MOST_RIVALS, 0) : position]:
            if self._is_meant(first, later, leaf):
                continue
            both = reach.graph.all_of([first.taken, later.holds, reach.in_range[leaf]])
            if not reach.solver.may_hold(both) or self._is_special_case(first, later):
                continue
            if example := self._example(both, first, later):
                return self._remark(first.transition, later.transition, example)
        return None

    def _is_meant(self, first: Exit, later: Exit, leaf: int) -> bool:
        """Whether the form of the two shows that their order is harmless, or is the point."""
        if _effect(first.transition) == _effect(later.transition):
            return True
        first_terms = _terms(first.transition.when)
        later_terms = _terms(later.transition.when)
        is_chain = len(self._reach.subject.states[later.transition.source].transitions) > 2
        if later_terms <= first_terms | {TRUE}:  # `tick & stop`, then `tick` as its "else"
            return True
        if is_chain and self._plainly_unrelated(first.transition.when, later.transition.when):
            return True
        if self._is_timed(first) != self._is_timed(later):  # an event, and its time-out
            return True
        first_reads = self._bits_read(first_terms - later_terms, leaf)
        later_reads = self._bits_read(later_terms - first_terms, leaf)
        return is_chain and first_reads.isdisjoint(later_reads)

    def _plainly_unrelated(self, first: Node, later: Node) -> bool:
        """Whether two guards name no signal in common, and neither names a wire."""
        first_names, later_names = self._names(first), self._names(later)
        return not first_names & later_names and _A_WIRE not in first_names | later_names

    def _find_names(self, guard: Node) -> set[object]:
        """The signals that a guard names. All timers count as one, and so do all wires."""
        signals = self._reach.subject.machine.signals
        names: set[object] = set()
        for node in expr.postorder([guard]):
            if node.op == "after":
                names.add(_A_TIMER)
            elif node.op == "signal":
                names.add(_A_WIRE if signals[node.name].kind == "wire" else node.name)
        return names

    def _is_special_case(self, first: Exit, later: Exit) -> bool:
        """Whether `first` only picks some cases out of `later`, as `x < 10` does from `x < 20`.

        A whole vector and then a part of it do not look like that, so they do not count.
        """
        if self._reach.solver.may_hold(first.taken, later.holds ^ 1):
            return False
        first_nodes = set(expr.postorder([first.transition.when]))
        later_nodes = set(expr.postorder([later.transition.when]))
        parts = [node for node in later_nodes - first_nodes if node.op == "slice"]
        return not any(part.args[0] in first_nodes for part in parts)

    def _is_timed(self, way: Exit) -> bool:
        return not self._timer_bits.isdisjoint(self._support(way.holds))

    def _bits_read(self, terms: set[Node], leaf: int) -> set[int]:
        return set().union(*(self._support(self._steps.holds(term, leaf)) for term in terms))

    def _example(self, both: int, first: Exit, later: Exit) -> str | None:
        """Values for which both hold, if they are sure to be possible as far as is known."""
        machine = self._reach.subject.machine
        unnamed = set(self._support(first.holds) | self._support(later.holds))
        written = expr.postorder([first.transition.when, later.transition.when])
        signals: dict[Node, Bits] = {}
        for node in [*written, *self._steps.free]:
            bits = self._steps.free.get(node, [])
            if node.op == "signal" and not unnamed.isdisjoint(bits):
                signals[node] = bits
                unnamed.difference_update(bits)
        timers: dict[int, Bits] = {}
        for state in machine.path(first.transition.source):
            if not unnamed.isdisjoint(self._steps.timers.get(state, [])):
                timers[state] = self._steps.timers[state]
        kinds = [machine.signals[node.name].kind for node in signals]
        # An instance may never show two outputs together, and the rest stands for unknown logic.
        if kinds.count("external") > 1 or "wire" in kinds or unnamed - self._timer_bits:
            return None
        values = self._reach.solver.least_example(both, [*signals.values(), *timers.values()])
        if values is None:
            return None
        items = []
        for node, value in zip(signals, values, strict=False):
            items.append(f"{node.name}={number_text(expr.wrap(value, node.width, node.signed))}")
        for state, value in zip(timers, values[len(signals) :], strict=True):
            items.append(f"cycle {value + 1} of {self._reach.subject.name(state)}")
        return shortened(", ".join(items), 300)

    def _remark(self, first: Transition, later: Transition, example: str) -> Remark:
        subject = self._reach.subject
        state = "every state" if later.source == self._reach.root else subject.name(later.source)
        message = (
            f"guards overlap in {state}: with {example}, this transition to "
            f"{subject.name(later.target)} loses to the one to {subject.name(first.target)} "
            f"({place(first.where, later.where)})"
        )
        signals = signals_in([first.when, later.when])
        return advice("overlap", later.where, message, [later.source], signals)


def _terms(guard: Node) -> set[Node]:
    """The conditions that a guard joins with &."""
    terms = set()
    seen = set()
    pending = [guard]
    while pending:
        node = pending.pop()
        if node.op != "and" or node.width > 1:
            terms.add(node)
        elif node not in seen:
            seen.add(node)
            pending += node.args
    return terms


def _effect(transition: Transition) -> object:
    """A value to compare: where a transition goes, and what it assigns."""
    return transition.target, [(a.target, a.start, a.value, a.when) for a in transition.do]
