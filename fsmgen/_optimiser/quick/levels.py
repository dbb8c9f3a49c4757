"""Cuts the heavy equations of a machine with no data into wires of one LUT each.

Synthesis first makes logic small, and only then looks for few LUTs in a row. It often ends with one
more than is needed. A wire marked `keep` must stay, and synthesis then builds on it.

Light equations stay whole: they are easier to read, and synthesis shares more among them. Beyond
three LUTs in a row nothing is cut, since the extra LUTs cost about as much as the level saves.
"""

from __future__ import annotations

from ..._logic.guards import Logic
from ..._model import expr
from ..._model.boolean import all_of, any_of
from ..._model.builder import CircuitBuilder, Section
from ..._model.circuit import Circuit, Equation
from ..._model.expr import Node
from ..depth import LUT_INPUTS, Gates
from ..enables import without_enable
from ..inline import Inliner
from ..packing import CannotPack, Lut, Packer, bits_read

# Both are loads (see `depth`), by the number of LUTs in a row.
NEEDS_NO_HELP = {2: 10, 3: 20}  # if no equation is heavier, synthesis stays within them by itself
STAYS_WHOLE = {2: 7, 3: 16}  # otherwise those that are heavier than this are cut
HEAVIEST = 64  # a heavier equation seldom fits three


def keep_levels(builder: CircuitBuilder, circuit: Circuit, packer: Packer) -> None:
    """Reworks the outputs and the next state in `builder`; `circuit` is its present form."""
    inline, gates = Inliner(circuit), Gates(circuit)
    values = {equation: inline(equation.value) for equation in _ends(circuit)}
    loads = {end: max(map(gates.load, gates.bits(value))) for end, value in values.items()}
    heaviest = max(loads.values(), default=0)
    if not NEEDS_NO_HELP[2] < heaviest <= HEAVIEST:
        return
    try:
        depth = packer.least_depth(values[end] for end in values if loads[end] > STAYS_WHOLE[2])
        if heaviest <= NEEDS_NO_HELP.get(depth, HEAVIEST):
            return
        heavy = [end for end in values if loads[end] > STAYS_WHOLE[depth]]
        luts = {end: packer.pack(values[end], depth) for end in heavy}
    except CannotPack:
        return

    wires = _KeptWires(builder, circuit, packer)
    for end, lut in luts.items():
        equations = builder.drivers[end.signal]
        equations[equations.index(end)] = end._replace(value=wires.value_of(end, lut))


def _ends(circuit: Circuit) -> list[Equation]:
    """The equations of the outputs and of the registers' next values."""
    ports = {port.name for port in circuit.ports}
    nexts = {register.next for register in circuit.registers}
    return [e for e in circuit.equations if e.signal in nexts or e.signal.name in ports]


class _KeptWires:
    """Gives each LUT but the last a wire, named after the first equation that needs it."""

    def __init__(self, builder: CircuitBuilder, circuit: Circuit, packer: Packer) -> None:
        self._builder = builder
        self._packer = packer
        self._logic = Logic()
        self._registers = {register.next: register for register in circuit.registers}
        self._bit_names = {
            s: region.bit_names for region in circuit.regions for s in region.indexed
        }
        self._wires: dict[Node, Node] = {}  # by a LUT's output, and by its value over wires
        self._counts: dict[Equation, int] = {}

    def value_of(self, end: Equation, lut: Lut) -> Node:
        """What the last LUT of an equation works out, over bits and wires."""
        value = self._over_wires(lut, end)
        if register := self._registers.get(end.signal):
            own = expr.part(register.signal, _position(end))
            return without_enable(own, register.init >> _position(end), value)
        return value

    def _over_wires(self, lut: Lut, end: Equation) -> Node:
        lut = self._filled(lut)
        wires = {bit: self._wire(bit, end) for bit in bits_read(lut.value)}
        return self._logic.minimise(expr.rewrite(lut.value, _flat, wires))

    def _filled(self, lut: Lut) -> Lut:
        """A LUT that takes over the work of those before it, as far as it has inputs to spare."""
        for bit in bits_read(lut.value):
            if bit in self._packer.luts and bit not in self._wires:
                earlier = self._packer.luts[bit]
                inputs = lut.inputs - {bit} | earlier.inputs
                if len(inputs) <= LUT_INPUTS:
                    replaced = {each: each for each in lut.inputs} | {bit: earlier.value}
                    value = expr.rewrite(lut.value, lambda node: node, replaced)
                    return self._filled(lut._replace(value=value, inputs=inputs))
        return lut

    def _wire(self, bit: Node, end: Equation) -> Node:
        """The wire for the output of a LUT. Any other bit stays as it is."""
        if bit not in self._packer.luts:
            return bit
        if bit not in self._wires:
            value = self._over_wires(self._packer.luts[bit], end)
            if value not in self._wires:
                section = Section.NEXT_STATE if end.signal in self._registers else Section.OUTPUTS
                self._wires[value] = self._builder.wire(section, self._next_name(end), value)
                self._builder.kept.append(self._wires[value])
            self._wires[bit] = self._wires[value]
        return self._wires[bit]

    def _next_name(self, end: Equation) -> str:
        """`busy_term1`, `o_3_term1`, or for a state's flip-flop `to_idle_term1`."""
        self._counts[end] = self._counts.get(end, 0) + 1
        name = end.signal.name
        if end.signal in self._bit_names:
            name = f"to_{self._bit_names[end.signal][_position(end)].lower()}"
        elif end.target.op == "slice":
            name += f"_{_position(end)}"
        return f"{name}_term{self._counts[end]}"


def _flat(gate: Node) -> Node:
    """`a & (b & c)` as `a & b & c`, and likewise for OR."""
    if gate.op == "and":
        return all_of(gate.args)
    return any_of(gate.args) if gate.op == "or" else gate


def _position(equation: Equation) -> int:
    """Which bit of its signal an equation drives."""
    return equation.target.start if equation.target.op == "slice" else 0
