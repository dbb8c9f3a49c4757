"""Signals that nothing reads, and signals that nothing assigns."""

from __future__ import annotations

from collections.abc import Iterator

from .._model import expr
from .._model.machine import Signal
from .._model.text import number_text, shortened, text
from .finding import Finding, advice, error
from .subject import Subject


def _described(signal: Signal) -> str:
    kind = "output" if signal.port and signal.kind != "input" else signal.kind
    return f"the {kind} {signal.name!r}"


def unused(subject: Subject) -> Iterator[Finding]:
    """A signal is used if it reaches a guard, a port or an instance, however indirectly."""
    sources: dict[str, list[expr.Node]] = {}
    for assign in subject.assigns:
        sources.setdefault(assign.target, []).append(assign.value)
    hidden = {name for name, s in subject.signals.items() if not s.port or s.kind == "input"}
    pending = [guard for guard, _ in subject.guards]
    pending += [v for name, values in sources.items() if name not in hidden for v in values]
    used: set[expr.Node] = set()
    while pending:
        reached = expr.postorder(pending, used)
        used.update(reached)
        pending = [v for n in reached if n.op == "signal" for v in sources.get(n.param, ())]
    read = set(subject.nodes)
    for name, signal in subject.signals.items():
        if name in hidden and signal.node not in used:
            why = "it affects no output or guard" if signal.node in read else "nothing reads it"
            yield advice("unused", signal.where, f"{_described(signal)} is unused: {why}")


def unassigned(subject: Subject) -> Iterator[Finding]:
    assigned, read = {assign.target for assign in subject.assigns}, set(subject.nodes)
    for name, signal in subject.signals.items():
        if signal.kind != "input" and name not in assigned and (signal.port or signal.node in read):
            # Whoever gave it a value may have wanted a constant.
            yield (advice if signal.default else error)(
                "never-assigned",
                signal.where,
                f"{_described(signal)} is never assigned, so it is always "
                + shortened(number_text(signal.default), 40),
            )


def idle_columns(subject: Subject) -> Iterator[Finding]:
    """The same two questions, for the columns of a table."""
    machine = subject.machine
    assert machine.table
    rows = machine.table.rows
    for ports, cubes in (
        (machine.inputs, {row.inputs for row in rows}),
        (machine.outputs, {row.outputs for row in rows}),
    ):
        bits = [(port, i) for port in ports for i in reversed(range(port.width))]
        for (port, i), column in zip(bits, zip(*cubes, strict=True), strict=True):
            name = repr(text(expr.part(port.node, i)))
            if port.kind == "input" and set(column) == {"-"}:
                yield advice("unused", port.where, f"the input {name} is unused: no row tests it")
            elif port.kind != "input" and "1" not in column:
                message = f"the output {name} is never assigned 1 by any row"
                yield advice("never-assigned", port.where, message)
