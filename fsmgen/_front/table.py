"""Turns a KISS2 table into a machine.

Each row becomes a transition, unless its target is `*`, and a `during` action that assigns the
output bits that it gives. Rows for every state belong to the root. What no row gives is a
don't-care. Rows that overlap must agree, so their order means nothing.
"""

from __future__ import annotations

import re
from dataclasses import replace

from .._errors import Location
from .._model import expr
from .._model.expr import Node
from .._model.machine import (
    Action,
    Assign,
    Code,
    Kind,
    MachineData,
    Signal,
    StateData,
    Transition,
)
from .._model.names import Names
from .kiss2 import Kiss2
from .table_conflicts import check_conflicts, cube

_GIVEN_COLUMNS = re.compile("[01]+")

_Field = tuple[str, int, int, Node]  # an output, the lowest bit, the number of bits, their value


def machine_from_table(table: Kiss2, name: str) -> MachineData:
    """The machine that a table describes, or an error if two of its rows conflict."""
    check_conflicts(table)
    labels = table.column_labels(".i") + table.column_labels(".o")
    names = Names(label for label, _ in labels)
    inputs = _ports(table, ".i", "input", names)
    outputs = _ports(table, ".o", "wire", names)
    index = _state_indices(table)

    codes = {}
    for state, (bits, line) in table.codes.items():
        if state in index:
            codes[index[state]] = Code(bits, Location(table.file, line))
    statements = [(row.inputs, row.source, row.target, row.outputs) for row in table.rows]
    return MachineData(
        name=name,
        where=Location(table.file),
        signals={port.name: port for port in inputs + outputs},
        states=_states(table, name, index, inputs, outputs),
        wire_order=tuple(port.name for port in outputs),
        codes=codes,
        unordered=True,
        statements=frozenset(statements),
    )


def _ports(table: Kiss2, directive: str, kind: Kind, names: Names) -> list[Signal]:
    """One port for each labelled column, leftmost first, or else one vector for them all."""
    count, line = table.counts[directive]
    plain = Signal("", kind, 1, Location(table.file, line), port=True, dont_care=kind == "wire")
    ports = []
    for label, line in table.column_labels(directive):
        ports.append(replace(plain, name=label, where=Location(table.file, line)))
    if count and not ports:
        name = names.fresh(directive.removeprefix("."))
        ports.append(replace(plain, name=name, width=count, bounds=(count - 1, 0)))
    return ports


def _state_indices(table: Kiss2) -> dict[str | None, int]:
    """Each state's index: the root, which is None, then the initial state, then the rest."""
    initial = [table.reset[0]] if table.reset else []
    order = dict.fromkeys([None, *initial, *table.states])
    return {state: index for index, state in enumerate(order)}


def _states(
    table: Kiss2,
    name: str,
    index: dict[str | None, int],
    inputs: list[Signal],
    outputs: list[Signal],
) -> tuple[StateData, ...]:
    """The root and the leaves, with their rows."""
    columns = expr.cat(port.node for port in reversed(inputs)) if inputs else expr.FALSE
    guards: dict[str, Node] = {}
    fields: dict[str, list[_Field]] = {}
    transitions: list[list[Transition]] = [[] for _ in index]
    actions: list[list[Action]] = [[] for _ in index]
    for row in table.rows:
        if row.inputs not in guards:
            guards[row.inputs] = expr.match(columns, *cube(row.inputs))
        if row.outputs not in fields:
            fields[row.outputs] = _output_fields(row.outputs, outputs)
        source = index[row.source]
        when = guards[row.inputs]
        where = Location(table.file, row.line)
        label = f"{row.inputs} / {row.outputs}"
        if row.target is not None:
            target = index[row.target]
            transitions[source].append(Transition(source, target, when, (), where, label))
        if fields[row.outputs]:
            assigns = [Assign(*field, where) for field in fields[row.outputs]]
            actions[source].append(Action(when, tuple(assigns), where, label))

    states = []
    for state, number in index.items():
        rows = tuple(transitions[number]), tuple(actions[number])
        if state is None:
            leaves = tuple(range(1, len(index)))
            states.append(StateData(name, None, Location(table.file, 1), leaves, *rows))
        else:
            where = Location(table.file, table.states[state])
            states.append(StateData(state, 0, where, (), *rows, dont_care=True))
    return tuple(states)


def _output_fields(text: str, ports: list[Signal]) -> list[_Field]:
    """The outputs that a row gives."""
    fields = []
    if len(ports) > 1:
        for port, column in zip(ports, text, strict=True):
            if column != "-":
                fields.append((port.name, 0, 1, expr.const(int(column))))
        return fields
    for run in _GIVEN_COLUMNS.finditer(text):
        bits = expr.const(int(run[0], 2), len(run[0]))
        fields.append((ports[0].name, len(text) - run.end(), bits.width, bits))
    return fields
