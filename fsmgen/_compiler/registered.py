"""Outputs that come straight from flip-flops: each is loaded with its value in the next state."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence

from .._errors import InputError
from .._model import expr
from .._model.boolean import all_of, any_of
from .._model.evaluate import evaluate
from .._model.expr import FALSE, Node
from .._model.machine import Signal
from .behaviour import Behaviour, When, simplified
from .signals import pieces


class StateFunction:
    """A wire as a function of the active leaves alone, through `among` nodes."""

    def __init__(self, behaviour: Behaviour, signal: Signal) -> None:
        self._behaviour, self._machine = behaviour, behaviour.machine
        wires = {s.node: s for s in self._machine.signals.values() if s.kind == "wire"}
        values: dict[str, Node] = {}
        pending = [signal]
        for wire in pending:
            values[wire.name] = expr.cat(pieces(behaviour, wire, self._condition))
            for node in expr.postorder([values[wire.name]]):
                if node in wires and node.param not in values:
                    values[node.param] = node
                    pending.append(wires.pop(node))
                elif node.op == "expired" or (node.op == "signal" and node.param not in values):
                    self._refuse(signal, wire, node)
        done: dict[Node, Node] = {}
        for name in (name for name in self._machine.wire_order if name in values):
            wire = self._machine.signals[name]
            value = expr.rewrite(values[name], self._as_set, done)
            done[wire.node] = expr.resize(value, wire.width, wire.signed)
        self._value = done[signal.node]

    def _refuse(self, output: Signal, wire: Signal, node: Node) -> None:
        cause = "an after() count"
        if node.op == "signal":
            known = self._machine.signals.get(node.param)
            cause = f"the {known.kind if known else 'enable'} {node.param!r}"
        writes = self._behaviour.writes[wire.name]
        guilty = (w for w in writes if node in expr.postorder([w.guard, w.assign.value]))
        raise InputError(
            f"the output {output.name!r} is registered=True, so its value must follow from the "
            f"state alone, but it depends on {cause}; drop registered=True, or make it a "
            "register(..., output=True), which shows its value a cycle later",
            next((write.assign.where for write in guilty), output.where),
        )

    def _among(self, states: Sequence[int]) -> Node:
        leaves = sorted(leaf for state in states for leaf in self._machine.leaves(state))
        return expr.make("among", (), 1, False, tuple(leaves))

    def _as_set(self, node: Node) -> Node:
        return self._among([node.param]) if node.op == "active" else node

    def _condition(self, when: When) -> Node:
        sharing: dict[Node, list[int]] = {}
        for state, guard in when.items():
            if guard is not FALSE:
                sharing.setdefault(guard, []).append(state)
        return any_of(all_of([self._among(states), guard]) for guard, states in sharing.items())

    def sets(self) -> list[tuple[int, ...]]:
        return [node.param for node in expr.postorder([self._value]) if node.op == "among"]

    def over(self, among: Callable[[Sequence[int]], Node]) -> Node:
        """The value, given what it means to be among some leaves of one region."""
        return expr.rewrite(
            self._value, lambda n: among(n.param) if n.op == "among" else simplified(n), {}
        )

    def at(self, leaves: Collection[int]) -> int:
        return evaluate(self._value, {}, lambda node, _: any(s in leaves for s in node.param))


def state_functions(behaviour: Behaviour) -> Mapping[Signal, StateFunction]:
    signals = behaviour.machine.signals.values()
    return {signal: StateFunction(behaviour, signal) for signal in signals if signal.registered}
