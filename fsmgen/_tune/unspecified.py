"""With `dont_care`, frees the search wherever a KISS2 table says nothing."""

from __future__ import annotations

from dataclasses import replace

from .._model import expr
from .._model.expr import Node
from .._model.machine import MachineData, Row, Signal
from .control import Control
from .explore import Cube, Sample, Table
from .meaning import Meaning


def _columns(signals: tuple[Signal, ...]) -> list[Node]:
    return [expr.part(s.node, bit) for s in signals for bit in reversed(range(s.width))]


def loosened(table: Table, machine: MachineData, control: Control, meaning: Meaning) -> Table:
    """A sample keeps only what some row that meets it specifies."""
    assert machine.table
    atoms = {atom.param: 1 << i for i, atom in enumerate(control.atoms)}
    inputs = [atoms.get(bit, 0) for bit in _columns(machine.inputs)]
    sinks = {sink: 1 << i for i, sink in enumerate(control.sinks)}
    roots = dict(zip(control.ports, control.roots, strict=True))
    if not all(root in control.gates for root in roots.values()):
        return table  # an output that only passes an input on
    outputs = [
        sinks.get(bit, 0) for s in machine.outputs for bit in control.gates[roots[s.node]][::-1]
    ]

    def mask(bits: list[int], text: str, among: str) -> int:
        return sum({bit for bit, char in zip(bits, text, strict=True) if char in among})

    rows: dict[str | None, list[tuple[Cube, int, Row]]] = {}
    for row in machine.table.rows:
        cube = mask(inputs, row.inputs, "01"), mask(inputs, row.inputs, "1")
        rows.setdefault(row.source, []).append((cube, mask(outputs, row.outputs, "01"), row))
    names = [
        [None, *(machine.states[leaf].name for code in codes for leaf in meaning.leaves(code)[0])]
        for codes in table.codes
    ]

    def loosen(sample: Sample) -> Sample:
        given, moves = 0, False
        for name in names[sample.state]:
            for (fixed, value), specified, row in rows.get(name, ()):
                if not (value ^ sample.cube[1]) & fixed & sample.cube[0]:
                    given, moves = given | specified, moves or row.target is not None
        return sample._replace(
            next=sample.next if moves else None, high=sample.high & given, low=sample.low & given
        )

    return replace(table, samples=[*map(loosen, table.samples)])
