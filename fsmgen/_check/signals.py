"""Signals that nothing reads, and signals that nothing assigns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from .._model import expr
from .._model.expr import Node
from .._model.machine import Signal
from .._model.text import number_text, shortened, text
from .finding import Remark, advice, error
from .subject import CheckedMachine, signals_in


def _described(signal: Signal) -> str:
    kind = "output" if signal.port and signal.kind != "input" else signal.kind
    return f"the {kind} {signal.name!r}"


def _declared(subject: CheckedMachine) -> Iterator[Signal]:
    """The signals that the user declared in this machine itself."""
    for signal in subject.machine.signals.values():
        if signal.kind != "external" and not signal.generated:
            yield signal


def _is_seen_outside(signal: Signal) -> bool:
    return signal.kind == "external" or (signal.port and signal.kind != "input")


def unused(subject: CheckedMachine) -> Iterator[Remark]:
    """The signals that reach no guard, port, instance, memory or property, however indirectly."""
    sources: dict[str, list[Node]] = {}
    for _, assign in subject.assigns:
        sources.setdefault(assign.target, []).extend((assign.value, assign.when))
    pending = [guard.node for guard in subject.guards()] + subject.other_readers()
    for name, nodes in sources.items():
        if _is_seen_outside(subject.machine.signals[name]):
            pending += nodes
    used: set[Node] = set()
    while pending:
        reached = expr.postorder(pending, used)
        used.update(reached)
        pending = []
        for node in reached:
            if node.op == "signal":
                pending += sources.get(node.name, ())

    read = set(signals_in(subject.machine.expressions()))
    for signal in _declared(subject):
        if not _is_seen_outside(signal) and signal.node not in used:
            why = "it affects no output or guard" if signal.name in read else "nothing reads it"
            message = f"{_described(signal)} is unused: {why}"
            yield advice("unused", signal.where, message, signals=[signal.name])


def unassigned(subject: CheckedMachine) -> Iterator[Remark]:
    """The outputs, and the wires and registers that are read, which nothing assigns."""
    assigned = {assign.target for _, assign in subject.assigns}
    read = set(signals_in(subject.machine.expressions()))
    for signal in _declared(subject):
        is_needed = signal.port or signal.name in read
        if signal.kind == "input" or signal.name in assigned or not is_needed:
            continue
        value = shortened(number_text(signal.default), 40)
        message = f"{_described(signal)} is never assigned, so it is always {value}"
        if signal.default:  # whoever gave it a value may have wanted a constant
            yield advice("never-assigned", signal.where, message, signals=[signal.name])
        else:
            yield error("never-assigned", signal.where, message)


def idle_columns(subject: CheckedMachine) -> Iterator[Remark]:
    """The same two questions about a table, for each bit of its ports."""
    machine = subject.machine
    tested = 0  # a mask over all the input bits
    guards = {row.when for state in machine.states for row in state.transitions}
    guards |= {row.when for state in machine.states for row in state.during}
    for guard in guards:
        tested |= guard.pattern[0] if guard.op == "match" else 0
    for position, bit in enumerate(reversed(machine.input_bits)):
        if not tested >> position & 1:
            port = machine.signals[signals_in([bit])[0]]
            message = f"the input {text(bit)!r} is unused: no row tests it"
            yield advice("unused", port.where, message, signals=[port.name])

    ones = Counter[str]()  # a mask for each output
    for _, assign in subject.assigns:
        ones[assign.target] |= assign.value.value << assign.start
    for port in machine.outputs:
        for index in range(port.width):
            if not ones[port.name] >> index & 1:
                name = text(expr.part(port.node, index))
                message = f"the output {name!r} is never assigned 1 by any row"
                yield advice("never-assigned", port.where, message, signals=[port.name])
