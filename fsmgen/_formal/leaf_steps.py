"""A step from each leaf of a region, at a cost that follows the questions and not the machine.

All the steps share one graph, and one variable for each bit of an input, register or timer. So a
condition that means the same in two leaves is the same literal. A step works out a wire only when
it is asked for, and what does not depend on the leaf is worked out once for all of them.

The rest of the machine may be anywhere: what it assigns, and which of its states are active, are
free variables. So are the words of memories, and any expression that asks about so many states
that it would be too slow to work out in each leaf.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from .._logic.graph import Bits
from .._logic.words import Words, constant
from .._model import expr
from .._model.expr import Node
from .._model.machine import MachineData
from .step import Frame, SymbolicStep

_WORK = 200_000  # nodes that one expression may cost, summed over all the leaves
_LEAST_WORK = 32  # and what it may always cost in one leaf


class LeafSteps:
    """The steps from the leaves under `root`."""

    def __init__(self, machine: MachineData, root: int) -> None:
        self.machine = machine
        self.root = root
        self.graph = Words(opaque_products=True)
        self.free: dict[Node, Bits] = {}  # the variables of each node that may have any value
        self.depths = {root: 0}  # of each of the region's states, outer ones first
        pending = [root]
        for state in pending:
            children = machine.states[state].children
            self.depths |= dict.fromkeys(children, self.depths[state] + 1)
            pending += children
        self.timers = self._timer_variables()
        self._scopes = _Scopes(self)
        roots = dict.fromkeys(machine.roots, 1)
        self._common = _CommonStep(self, Frame(roots, {}, self.timers, {}))
        self._latest: tuple[int, SymbolicStep] | None = None

    def _timer_variables(self) -> dict[int, Bits]:
        """The cycles completed in each timed state. Only one state at each depth is active."""
        limits = {s: n for s, n in self.machine.timer_limits.items() if s in self.depths}
        width = max(limits.values(), default=1).bit_length()
        by_depth: dict[int, Bits] = defaultdict(lambda: self.graph.variables(width))
        return {state: by_depth[self.depths[state]] for state in limits}

    def step(self, leaf: int) -> SymbolicStep:
        """The step from a leaf. Ask it about expressions and assignments, not the next frame."""
        if self._latest is None or self._latest[0] != leaf:
            leaves = {root: 1 for root in self.machine.roots if root != self.root} | {leaf: 1}
            self._latest = leaf, _LazyStep(self, Frame(leaves, {}, self.timers, {}))
        return self._latest[1]

    def is_common(self, node: Node, state: int) -> bool:
        """Whether an expression means the same in all the leaves at or below `state`."""
        scope = self._scopes.of(node)
        if scope is None or scope in (self.root, state):
            return scope is not None
        return scope in self.machine.path(state)

    def common(self, node: Node) -> Bits:
        """The value of an expression in the leaves for which it `is_common`."""
        return self._common.bits(node)

    def holds(self, node: Node, leaf: int) -> int:
        """Whether an expression is other than 0 in a leaf."""
        step = self._common if self.is_common(node, leaf) else self.step(leaf)
        return step.holds(node)

    def variables(self, node: Node) -> Bits:
        """The variables of a node that may have any value."""
        if node not in self.free:
            self.free[node] = self.graph.variables(node.width)
        return self.free[node]

    def is_free(self, node: Node) -> bool:
        """Whether a node is taken to have any value."""
        self._scopes.of(node)
        return node in self._scopes.free


class _LazyStep(SymbolicStep):
    """A step that works out each signal when it is first asked for."""

    def __init__(self, steps: LeafSteps, frame: Frame) -> None:
        self._steps = steps
        self._holds: dict[Node, int] = {}
        super().__init__(steps.graph, steps.machine, frame)

    def _settle(self) -> None:
        pass

    def holds(self, node: Node) -> int:
        if node not in self._holds:
            self._holds[node] = self.graph.any_of(self.bits(node))
        return self._holds[node]

    def bits(self, node: Node, width: int | None = None) -> Bits:
        known = self._translator.known
        pending = [node]
        while pending:
            top = pending[-1]
            if top in known:
                pending.pop()
            elif (shared := self._shared(top)) is not None:
                known[top] = shared
            elif missing := [part for part in self._parts(top) if part not in known]:
                pending += reversed(missing)
            elif top.op == "signal":
                default = self.machine.signals[top.name].default
                known[top] = self._after_assigns(top.name, constant(default, top.width))
            else:
                self._translator.add(top)
        return self._translator.bits(node, width)

    def _shared(self, node: Node) -> Bits | None:
        """The value of a node that this step need not work out itself."""
        scope = self._steps._scopes.of(node)
        return self._steps.common(node) if scope is not None and self.active(scope) else None

    def _parts(self, node: Node) -> Sequence[Node]:
        """What must be known before a node: its operands, or all that is behind a wire."""
        if node.op != "signal":
            return node.args
        parts = []
        for plan in self._plans.values():
            for when, assign in plan.during_of.get(node.name, ()):
                parts += [when, assign.when, assign.value]
            for move in plan.moves[: plan.moves_needed.get(node.name, 0)]:
                parts.append(move.transition.when)
                for assign in move.assigns_of.get(node.name, ()):
                    parts += [assign.when, assign.value]
        return parts


class _CommonStep(_LazyStep):
    """Works out what the leaves have in common. Any state that it is asked about is active."""

    def active(self, state: int) -> int:
        return 1

    def _shared(self, node: Node) -> Bits | None:
        return self._steps.variables(node) if self._steps.is_free(node) else None


class _Scopes:
    """For each node, a state in whose leaves it always means the same; None if there is none.

    The scope of `x + 1` is the root, and that of `s.after(3) & go` is `s`.
    """

    def __init__(self, steps: LeafSteps) -> None:
        self._steps = steps
        self._machine = steps.machine
        self._limit = max(_WORK // len(steps.depths), _LEAST_WORK)
        self._scopes: dict[Node, int | None] = {}
        self._costs: dict[Node, int] = {}  # in one leaf, of the nodes whose scope is not the root
        self.free: set[Node] = set()
        for name in self._machine.wire_order:
            self._add_wire(self._machine.signals[name].node)

    def of(self, root: Node) -> int | None:
        if root not in self._scopes:
            for node in expr.postorder([root], self._scopes):
                self._add(node)
        return self._scopes[root]

    def _add(self, node: Node) -> None:
        scopes = {self._scopes[operand] for operand in node.args}
        if node.op in ("active", "after"):
            scopes.add(node.state)
            if node.state not in self._steps.depths and node.state not in self._machine.roots:
                self._set_free(node)
                return
        if node.op in ("signal", "read"):
            self._set_free(node)
        else:
            self._set(node, scopes, node.args)

    def _add_wire(self, wire: Node) -> None:
        states = self._machine.states
        scopes: set[int | None] = set()
        parts = []  # those that many leaves have to work out
        for index, assigned_by, in_during in self._assigners.get(wire.name, ()):
            if in_during and states[index].parent is None:
                scopes.update(map(self.of, assigned_by))
            elif index in self._steps.depths:
                scopes.add(None)
            else:
                self._set_free(wire)
                return
            if states[index].children:
                parts += assigned_by
        for part in parts:
            self.of(part)
        self._set(wire, scopes, parts)

    def _set(self, node: Node, scopes: set[int | None], parts: Sequence[Node]) -> None:
        scopes.difference_update(self._machine.roots)
        if not scopes:
            self._scopes[node] = self._steps.root
            return
        cost = 1 + sum(self._costs.get(part, 1) for part in parts)
        if cost > self._limit:
            self._set_free(node)
        else:
            self._scopes[node] = scopes.pop() if len(scopes) == 1 else None
            self._costs[node] = cost

    def _set_free(self, node: Node) -> None:
        self._scopes[node] = self._steps.root
        self.free.add(node)

    @cached_property
    def _assigners(self) -> dict[str, list[tuple[int, list[Node], bool]]]:
        """By signal: each assignment's state, what it reads, and whether it is a `during`."""
        found = defaultdict(list)
        for index, state in enumerate(self._machine.states):
            for action in state.during:
                for assign in action.assigns:
                    reads = [action.when, assign.when, assign.value]
                    found[assign.target].append((index, reads, True))
            for transition in state.transitions:
                for assign in transition.do:
                    found[assign.target].append((index, [assign.when, assign.value], False))
            for assign in state.on_exit:
                found[assign.target].append((index, [assign.when, assign.value], False))
        return found
