"""A machine without data as a KISS2 table."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .._errors import InputError
from .._model.block import Block
from .._model.circuit import Circuit
from .._model.machine import MachineData, Row, Signal
from .._model.names import Names
from .kiss2_rows import rows_of


def kiss2(circuit: Circuit, design: MachineData | Block) -> str:
    """A table keeps its rows, with all that they leave unspecified."""
    machine = _without_data(design)
    leaves = machine.leaves(0)
    names = _words([machine.states[leaf].name for leaf in leaves], taken=("*", "ANY"))
    rows: Sequence[Row] = machine.table.rows if machine.table else rows_of(machine)
    inputs, outputs = (sum(s.width for s in ports) for ports in (machine.inputs, machine.outputs))
    taken = Names(machine.signals)
    in_labels, out_labels = (
        _labels(machine.inputs, "i", taken),
        _labels(machine.outputs, "o", taken),
    )
    if table := machine.table:
        in_labels = [s.name for s in machine.inputs] * table.labelled_inputs
        out_labels = [s.name for s in machine.outputs] * table.labelled_outputs
    labels = list(_words([*in_labels, *out_labels]).values())
    lines = [f".i {inputs}", f".o {outputs}"]
    lines += [" ".join([".ilb", *labels[: len(in_labels)]])] * bool(in_labels)
    lines += [" ".join([".ob", *labels[len(in_labels) :]])] * bool(out_labels)
    lines += [f".p {len(rows)}", f".s {len(leaves)}", f".r {names[machine.states[leaves[0]].name]}"]
    room = min(max(map(len, names.values())), 32)
    for row in rows:
        source, target = ("*" if name is None else names[name] for name in (row.source, row.target))
        lines.append(f"{row.inputs} {source:{room}} {target:{room}} {row.outputs}".strip())
    codes = {leaf: code.bits for leaf, code in machine.codes.items()}
    if circuit.encoding == "custom":
        region = circuit.regions[0]
        codes = {leaf: f"{code:0{region.signal.width}b}" for leaf, code in region.codes.items()}
    lines += [f".code {names[machine.states[leaf].name]} {code}" for leaf, code in codes.items()]
    return "\n".join([*lines, ".e", ""])


def _without_data(design: MachineData | Block) -> MachineData:
    refusal = f"{design.name} cannot be written as KISS2, which holds one machine's states and rows"
    if isinstance(design, Block):
        raise InputError(f"{refusal}: it is a block, with no states")
    if len(design.roots) > 1:
        child = design.states[design.roots[1]]
        raise InputError(f"{refusal}: the instance {child.name!r} runs beside it", child.where)
    for register in design.registers:
        raise InputError(f"{refusal}: the register {register.name!r} holds data", register.where)
    for index, cycles in design.timer_limits.items():
        if cycles > 1:
            state = design.states[index]
            raise InputError(f"{refusal}: `after` in {state.name!r} needs a counter", state.where)
    return design


def _labels(ports: Sequence[Signal], default: str, taken: Names) -> list[str]:
    """One for each column, or none if the one port is what a table without labels has."""
    if len(ports) == 1 and ports[0].name == default and ports[0].width > 1:
        return []
    return [
        taken.fresh(f"{port.name}[{bit}]") if port.width > 1 else port.name
        for port in ports
        for bit in reversed(range(port.width))
    ]


def _words(names: Sequence[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """Each name as one word that starts no comment, directive or continuation."""
    words = {name: re.sub(r"[\s#\x00-\x1f]|^\.|\\$", "_", name) for name in names}
    used = Names(taken)
    given = {n: used.fresh(words[n]) for n in sorted(words, key=lambda n: words[n] != n)}
    return {name: given[name] for name in names}
