"""Makes a circuit of a netlist and of the data path that its control logic was cut from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter

from .._model import expr
from .._model.boolean import all_of, any_of, invert
from .._model.circuit import Circuit, Equation, Register
from .._model.expr import FALSE, TRUE, Node
from .._model.names import Names
from .netlist import Lut
from .problem import Problem
from .retime import Retimed, live_luts


def splice(problem: Problem, netlist: Retimed) -> Circuit:
    """Raises `graphlib.CycleError` if a LUT reads an atom that depends on its own result."""
    return _Splice(problem, netlist).circuit()


def formula(table: int, bits: Sequence[Node]) -> Node:
    """Of gates only: from multiplexers, synthesis would make enables, whose pins are slow."""
    if not bits:
        return TRUE if table & 1 else FALSE
    half = 1 << len(bits) - 1
    low, high = (formula(part & (1 << half) - 1, bits[:-1]) for part in (table, table >> half))
    if low is high:
        return low
    if TRUE in (low, high):
        return any_of([bits[-1], low] if high is TRUE else [expr.apply("not", bits[-1]), high])
    return any_of([all_of([bits[-1], high]), all_of([expr.apply("not", bits[-1]), low])])


class _Splice:
    def __init__(self, problem: Problem, netlist: Retimed) -> None:
        self.problem, self.netlist = problem, netlist
        control = self.control = problem.control
        self.base = control.circuit
        taken = [p.name for p in self.base.all_ports]
        self.names = Names([*taken, *(r.signal.param for r in control.other_registers)])
        self.equations: dict[Node, Equation] = {}
        self.state = self._signal("state", max(len(netlist.flops), 1))
        self.sinks = {sink: self._signal(f"control{i}") for i, sink in enumerate(control.sinks)}
        self._outside = {
            node: expr.resize(
                expr.cat(self.sinks.get(bit, bit) for bit in control.gates[node]),
                node.width,
                node.signed,
            )
            for node in control.stateful
        }
        self.signals = [FALSE, *(self._atom(i, atom) for i, atom in enumerate(control.atoms))]
        self.signals += [expr.part(self.state, i) for i in range(len(netlist.flops))]
        self.signals += [self._signal(f"lut{i}") for i in range(len(netlist.luts))]

    def _signal(self, wish: str, width: int = 1) -> Node:
        return expr.signal(self.names.fresh(wish), width)

    def _data(self, node: Node) -> Node:
        return expr.rewrite(node, lambda same: same, self._outside)

    def _atom(self, number: int, atom: Node) -> Node:
        value = self._data(atom.param)
        if (value.args[0] if value.op == "slice" else value).op == "signal":
            return value
        signal = self._signal(f"condition{number}")
        self.equations[signal] = Equation(signal, value)
        return signal

    def _value(self, lut: Lut) -> Node:
        return formula(lut.table, [self.signals[pin] for pin in lut.pins])

    def _drive(self, signal: Node, lut: Lut, keep: bool = True) -> Node:
        value, keep = self._value(lut), keep and len(lut.pins) > 1
        if keep:  # a back end wires the pins in the order in which they are first read
            pins = expr.cat(self.signals[pin] for pin in lut.pins)
            value = expr.part(expr.apply("shr", expr.const(lut.table, 1 << pins.width), pins), 0)
        self.equations[signal] = Equation(signal, value, keep=keep)
        return signal

    def _merging(self) -> set[Node]:
        """Sinks whose LUT must be open to the inverter of a flip-flop that starts high."""
        control = self.control
        return {
            bit
            for register, root in zip(control.other_registers, control.next_roots, strict=True)
            for i, bit in enumerate(control.gates.get(root, ()))
            if register.init >> i & 1
        }

    def circuit(self) -> Circuit:
        control, netlist = self.control, self.netlist
        for n in live_luts(netlist):
            self._drive(self.signals[n], netlist.luts[n - netlist.first_lut])
        merging = self._merging()
        for (sink, signal), lut in zip(self.sinks.items(), netlist.outputs, strict=True):
            self._drive(signal, lut, sink not in merging)
        nexts = [self._drive(self._signal(f"next{i}"), f) for i, f in enumerate(netlist.flops)]
        registers = [Register(self.state, 0, expr.cat(nexts), is_state=True)] if nexts else []
        for register, root in zip(control.other_registers, control.next_roots, strict=True):
            registers.append(register._replace(next=self._data(root)))
        clocked = {register.signal for register in registers}
        for port, root in zip(control.ports, control.roots, strict=False):
            if port not in clocked:
                self.equations[port] = Equation(port, self._data(root))
        return replace(
            self.base,
            equations=tuple(self._in_order([*control.ports, *(r.next for r in registers)])),
            registers=tuple(registers),
            constants=(),
            kept_wires=(),
            regions=(),
            encoding="tuned",
            notes=(),
            invariants=(*self.problem.meaning.unaffected, self._invariant()),
        )

    def _in_order(self, roots: Sequence[Node]) -> Iterator[Equation]:
        def wires(values: Sequence[Node]) -> list[Node]:
            return [node for node in expr.postorder(values) if node in self.equations]

        reads, needed = {}, wires(roots)
        for signal in needed:
            if signal not in reads:
                reads[signal] = wires([self.equations[signal].value])
                needed += reads[signal]
        return (self.equations[signal] for signal in TopologicalSorter(reads).static_order())

    def _invariant(self) -> Node:
        """The machine is in one of the table's states, and the witnesses say the same."""
        netlist, done = self.netlist, dict[Node, Node]()
        for n in live_luts(netlist, [witness.value for witness in netlist.witnesses]):
            value = self._value(netlist.luts[n - netlist.first_lut])
            done[self.signals[n]] = expr.rewrite(value, lambda same: same, done)
        values = [expr.rewrite(self._value(w.value), lambda n: n, done) for w in netlist.witnesses]
        cases = []
        for state, codes in enumerate(self.problem.table.codes):
            shown = [
                value if witness.high >> state & 1 else invert(value)
                for witness, value in zip(netlist.witnesses, values, strict=True)
                if (witness.high | witness.low) >> state & 1
            ]
            cases.append(all_of([any_of(map(self.problem.meaning.condition, codes)), *shown]))
        return any_of(cases)
