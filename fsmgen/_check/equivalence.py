"""States that do the same, and go to states that do the same.

Guards are compared by what they mean, and assigned values as they are written. A state that
anything else asks about is never equivalent to another, since the answer would tell them apart.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cache

from .._logic.bit_tests import set_bits
from .._logic.guards import Logic
from .._logic.partition import GuardedArc, equivalent_states
from .._model import expr
from .._model.boolean import any_of, invert
from .._model.expr import TRUE, Node
from .._model.machine import Assign
from .._model.text import shortened
from .finding import Remark, advice
from .reach import Reach
from .subject import CheckedMachine

_ITSELF = -1  # stands for the leaf's own index, so that two leaves' own timers look alike
_NO_EFFECT = ((), (), ())


def equivalent(reach: Reach) -> Iterator[Remark]:
    """A piece of advice for each group of equivalent states."""
    subject = reach.subject
    for leaves in classes(reach):
        if len(leaves) > 1:
            names = shortened(", ".join(map(subject.name, leaves[:-1][:50])), 200)
            message = (
                f"the states {names} and {subject.name(leaves[-1])} are equivalent: one could "
                f"stand for {'both' if len(leaves) == 2 else f'all {len(leaves):,}'}"
            )
            yield advice("equivalent", subject.states[leaves[1]].where, message, leaves)


def classes(reach: Reach) -> list[list[int]]:
    """The reachable leaves, in groups that nothing can tell apart."""
    subject = reach.subject
    watched = _watched(subject)
    logic = Logic(subject.machine.input_bits if subject.machine.unordered else ())
    leaves = {leaf: _LeafBehaviour(reach, logic, leaf) for leaf in sorted(reach.leaves)}

    # Guards are slow to compare, so they are left for the leaves that are otherwise alike.
    outputs: dict[int, Hashable] = {}
    for leaf, behaviour in leaves.items():
        is_unique = leaf in watched or subject.states[leaf].step
        outputs[leaf] = leaf if is_unique else behaviour.assignments()
    for leaf in _not_alone(outputs):
        outputs[leaf] = outputs[leaf], leaves[leaf].conditions()
    arcs = {leaf: leaves[leaf].arcs() for leaf in _not_alone(outputs)}
    united = cache(lambda *guards: logic.identity(any_of(guards)))
    return equivalent_states(outputs, arcs, lambda guards: united(*guards))


def _not_alone(outputs: dict[int, Hashable]) -> list[int]:
    counts = Counter(outputs.values())
    return [leaf for leaf, output in outputs.items() if counts[output] > 1]


def _watched(subject: CheckedMachine) -> set[int]:
    """The states that something other than themselves asks about."""
    if subject.machine.unordered:
        return set()
    askers: dict[Node, int | None] = dict.fromkeys(subject.other_readers())
    for use in (*subject.guards(), *subject.values()):
        askers[use.node] = use.state if askers.get(use.node, use.state) == use.state else None
    nodes = expr.postorder(askers)
    watched = set()
    for node in reversed(nodes):  # so that a node's only asker, or None, is known before it
        asker = askers[node]
        for operand in node.args:
            askers[operand] = asker if askers.get(operand, asker) == asker else None
        if node.op in ("active", "after") and node.state != asker:
            watched.add(node.state)
    return watched


class _LeafBehaviour:
    """What one leaf does, as values to compare with those of another."""

    def __init__(self, reach: Reach, logic: Logic, leaf: int) -> None:
        self._reach = reach
        self._machine = reach.subject.machine
        self._logic = logic
        self._leaf = leaf
        self._state = self._machine.states[leaf]
        self._done: dict[Node, Node] = {}
        self._during = [(a, action.when) for action in self._state.during for a in action.assigns]
        self._during.sort(key=lambda pair: pair[0].target)

    def assignments(self) -> Hashable:
        """What it assigns, but not when."""
        state = self._state
        if self._machine.unordered:
            return self._ones_when_inputs_are(0), self._ones_when_inputs_are(-1)
        during = self._assigns([assign for assign, _ in self._during])
        # Those on entry are worked out in the state before, so they are taken as they are.
        on_entry = tuple((a.target, a.start, a.value, a.when) for a in state.on_entry)
        is_timed = self._leaf in self._machine.timer_limits
        return state.parent, is_timed, during, on_entry, self._assigns(state.on_exit)

    def conditions(self) -> Hashable:
        """When it makes each of its `during` assignments."""
        if self._machine.unordered:
            ones = self._ones().items()
            return frozenset((bit, self._logic.identity(any_of(guards))) for bit, guards in ones)
        return tuple(self._logic.identity(self._anonymous(when)) for _, when in self._during)

    def _ones_when_inputs_are(self, inputs: int) -> Hashable:
        """A table's outputs for one value of all its input bits."""
        masks: dict[str, int] = {}
        for assign, when in self._during:
            mask, bits = when.pattern if when.op == "match" else (0, 0)
            if inputs & mask == bits and (ones := assign.value.value << assign.start):
                masks[assign.target] = masks.get(assign.target, 0) | ones
        return frozenset(masks.items())

    def _ones(self) -> dict[tuple[str, int], list[Node]]:
        """For each output bit of a table, the guards of the rows that set it."""
        ones: dict[tuple[str, int], list[Node]] = {}
        for assign, when in self._during:
            for bit in set_bits(assign.value.value << assign.start):
                ones.setdefault((assign.target, bit), []).append(when)
        return ones

    def arcs(self) -> list[GuardedArc[Node]]:
        """Where it goes, staying included."""
        state = self._state
        guards = [self._anonymous(transition.when) for transition in state.transitions]
        staying = invert(any_of(guards))
        if not self._machine.unordered:
            guards = self._logic.exclusive(guards)
        arcs = []
        for transition, guard in zip(state.transitions, guards, strict=True):
            left, entered = self._machine.crossing(transition)
            effect = self._assigns(transition.do), tuple(left[1:]), tuple(entered[:-1])
            if entered[-1] in self._reach.leaves:
                arcs.append(GuardedArc(entered[-1], guard, effect))
        # Staying is the same as a loop, unless a loop restarts a timer or runs an action.
        differs = self._leaf in self._machine.timer_limits or state.on_entry or state.on_exit
        arcs.append(GuardedArc(self._leaf, staying, None if differs else _NO_EFFECT))
        return [arc for arc in arcs if not self._logic.implies(arc.guard, expr.FALSE)]

    def _assigns(self, assigns: Sequence[Assign]) -> Hashable:
        if not assigns:
            return ()
        found = []
        for assign in sorted(assigns, key=lambda assign: assign.target):
            value, when = self._anonymous(assign.value), self._anonymous(assign.when)
            found.append((assign.target, assign.start, value, when))
        return tuple(found)

    def _anonymous(self, root: Node) -> Node:
        """`root`, in which this leaf is active and its timer has no name."""

        def renamed(node: Node) -> Node:
            if node.op == "active" and node.state == self._leaf:
                return TRUE
            if node.op == "after" and node.state == self._leaf:
                return expr.after(_ITSELF, node.args[0])
            return node

        if self._reach.steps.is_common(root, self._reach.root):
            return root
        return expr.rewrite(root, renamed, self._done)
