"""What `safe` adds to a finished draft: the `illegal` port, recovery and correction."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._errors import InputError, unknown
from .._model import expr
from .._model.boolean import all_of, any_of, choose, invert
from .._model.circuit import Equation
from .._model.expr import FALSE, TRUE, Node
from .._model.machine import MachineData
from .dense import Dense
from .draft import Draft, Section
from .region import Region


def recovery_leaves(machine: MachineData, name: str | None) -> list[int]:
    """For each region, the leaf to which it returns from an illegal code."""
    leaves = {root: machine.leaves(root)[0] for root in machine.roots}
    if name is not None:
        index = {s.name: i for i, s in enumerate(machine.states) if s.parent is not None}
        if name not in index:
            raise InputError(unknown("recovery state", name, index), machine.where)
        leaves[machine.path(index[name])[0]] = machine.leaves(index[name])[0]
    return list(leaves.values())


def flag(draft: Draft, regions: Sequence[Region], port: Node) -> None:
    value = any_of(region.illegal() for region in regions)
    draft.drive(Section.DECODE, Equation(port, value, "the state register holds no state's code"))


def recover(
    draft: Draft,
    machine: MachineData,
    regions: Sequence[Region],
    illegal: Node,
    enable: Node,
    values: Mapping[Node, Node],
) -> None:
    """Once the state is lost, registers take `values`, even with the enable low, or else hold."""
    correcting = [r for r in regions if isinstance(r, Dense) and r.corrected]
    lost = any_of(region.undecodable for region in correcting) if correcting else illegal
    paused = {region.signal: region.corrected for region in correcting}
    for signal, register in list(draft.registers.items()):
        if signal in values:
            usual = choose(enable, register.next, paused.get(signal) or signal)
            following = choose(lost, values[signal], usual)
            draft.register(register._replace(next=following, ignores_enable=enable is not TRUE))
        else:
            draft.register(register._replace(next=choose(lost, signal, register.next)))
    for output in machine.outputs:
        default = expr.const(output.default, output.width)
        for i, equation in enumerate(draft.drivers.get(output.node, ())):
            start = equation.target.param if equation.target.op == "slice" else 0
            shown = expr.part(default, start, equation.target.width)
            if shown is FALSE:
                value = all_of([invert(lost), equation.value])
            elif shown is TRUE:
                value = any_of([lost, equation.value])
            else:
                value = choose(lost, shown, equation.value)
            draft.drivers[output.node][i] = equation._replace(value=value)
