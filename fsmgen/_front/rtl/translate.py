"""Turns a netlist into a `FlatDesign`.

Inputs, flip-flops and the outputs of parts become signals first. Each gate then becomes an
expression over those, and last each thing that stores or shows a value is given its expression.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace

from ..._errors import InputError, warn
from ..._model import expr
from ..._model.limits import MAX_WIDTH
from ..._model.machine import Kind
from . import cells
from .declarations import Field
from .design import FlatDesign, NamedWire
from .flip_flops import BitsDiffer, FlipFlopCells
from .gates import ordered_gates
from .memories import memory_of
from .net_values import NetValues
from .netlist import FLIP_FLOPS, INNER_PORT, Json, Net, is_instance, number, pin_nets, pins, place
from .parts import buffer_or_latch, instance_of, is_part
from .reading import Reading
from .wires import Run, Wires, users_attributes


def translate(reading: Reading, fields: Mapping[str, list[Field]]) -> FlatDesign:
    """The design, with the source's `x` still in it. `fields` become registers of their own."""
    one_by_one: set[str] = set()
    while True:
        try:
            return _Translator(reading, fields).design_with(one_by_one)
        except BitsDiffer as error:
            one_by_one |= error.cells


class _Translator:
    """One attempt at a netlist."""

    def __init__(self, reading: Reading, fields: Mapping[str, list[Field]]) -> None:
        self.reading = reading
        self.cells: Json = reading.netlist["cells"]
        self.wires = Wires(reading, fields)
        self.values = NetValues()
        self.design = FlatDesign()
        self.memory_names: dict[str, str] = {}  # by Yosys's MEMID

    def design_with(self, one_by_one: set[str]) -> FlatDesign:
        """The design, in which each bit of these flip-flop cells is a register."""
        self._add_ports()
        flip_flops = FlipFlopCells(self.cells, self.wires, self.values, one_by_one)
        for run in flip_flops.runs:
            self._make_signal(run)
        self._add_outputs_of_parts()
        self._translate_gates()
        for run in flip_flops.runs:
            self.design.registers[run.name] = flip_flops.register(run)
        self._add_memories_and_parts()
        self._add_wires()
        self._warn_of_undriven()
        self._drop_temporaries()
        return self.design

    def _make_signal(self, run: Run) -> None:
        if len(run.nets) > MAX_WIDTH:
            message = f"{run.name} is past the limit of {MAX_WIDTH:,} bits"
            raise InputError(message, self.wires.where(run.wire))
        self.values.hold(run.nets, expr.signal(run.name, len(run.nets)))

    def _add_ports(self) -> None:
        """A port that floats is driven by parts alone, which the reader has seen to."""
        floating: set[Net] = set()
        for cell in self.cells.values():
            directions = ("inout", "output") if cell["type"] == "$tribuf" else ("inout",)
            floating.update(pin_nets(cell, *directions))
        runs: dict[str, list[Run]] = {"input": [], "inout": [], "output": []}
        for name, port in self.wires.ports.items():
            if port["bits"]:
                run = Run(name, name, port["bits"])
                runs[port["direction"]].append(run)
                kind: Kind = "input" if port["direction"] == "input" else "wire"
                self.design.ports[name] = self.wires.signal(run, kind)
        for run in runs["input"]:
            self._make_signal(run)
        for run in runs["inout"]:
            if any(net in self.values for net in run.nets):
                message = f"cannot keep the inout {run.name} wired straight to another port"
                raise InputError(message, self.wires.where(run.name))
            self._add_external(run)
        for run in runs["output"]:
            if all(net in floating and net not in self.values for net in run.nets):
                self._add_external(run)

    def _add_external(self, run: Run) -> None:
        signal = self.wires.signal(run, "external")
        signal = replace(signal, default=self.wires.power_up(run.nets) or 0)
        self.design.externals[run.name] = (signal, run.nets)
        self._make_signal(run)

    def _add_outputs_of_parts(self) -> None:
        """Black boxes may share a signal. A latch or a buffer has its own."""
        kinds: dict[Net, Hashable] = {}
        for name, cell in self.cells.items():
            for _, nets in pins(cell, "output", "inout") if is_part(cell) else ():
                free = [net for net in nets if isinstance(net, int) and net not in self.values]
                kinds.update(dict.fromkeys(free, "instance" if is_instance(cell) else name))
        for run in self.wires.runs(kinds, "part_output"):
            self._add_external(run)

    def _is_kept(self, wire: str) -> bool:
        """Whether a wire stays even if nothing reads it."""
        return wire in self.wires.ports or bool(users_attributes(self.wires.all[wire]))

    def _used_nets(self) -> list[Net]:
        used = []
        for name in filter(self._is_kept, self.wires.visible):
            used += self.wires.all[name]["bits"]
        for cell in self.cells.values():
            if is_part(cell) or cell["type"] in (*FLIP_FLOPS, "$mem_v2"):
                used += pin_nets(cell, "input")
        return used

    def _translate_gates(self) -> None:
        for gate in ordered_gates(self.reading.netlist, self._used_nets(), self.reading.where):
            if gate.kind == "$mem_v2":
                index = cells.word_index(self.values.word(gate.operands[0]), gate.cell)
                value = expr.read(self._memory_name(gate.cell), index, number(gate.cell, "WIDTH"))
            else:
                value = cells.value_of(gate, self.values.word)
            self.values.hold(gate.output, value)
            if value.args and "src" in gate.cell["attributes"]:
                self.design.places.setdefault(value, gate.where)

    def _memory_name(self, cell: Json) -> str:
        identifier: str = cell["parameters"]["MEMID"]
        if identifier not in self.memory_names:
            wish = "table" if identifier.startswith("$") else identifier.removeprefix("\\")
            self.memory_names[identifier] = self.wires.names.fresh(wish)
        return self.memory_names[identifier]

    def _add_memories_and_parts(self) -> None:
        for cell_name, cell in self.cells.items():
            where = place(cell, self.reading.where)
            if cell["type"] == "$mem_v2":
                name = self._memory_name(cell)
                self.design.memories[name] = memory_of(cell, name, where, self.values)
                self.design.cells[name] = cell_name
            elif is_part(cell):
                if is_instance(cell):
                    wish = cell["type"].lower() if cell["hide_name"] else cell_name
                    part = instance_of(cell, wish, where, self.values, self.reading.rtlil)
                else:
                    part = buffer_or_latch(cell, where, self.values)
                    first = self.wires.power_up(cell["connections"].get("Q", []))
                    part = part if first is None else part._replace(parameters=(("init", first),))
                name = self.wires.names.fresh(part.name)
                self.design.parts[name] = part._replace(name=name)
                self.design.cells[name] = cell_name

    def _add_wires(self) -> None:
        design = self.design
        inputs = [name for name, port in design.ports.items() if port.kind == "input"]
        signals = {*inputs, *design.registers, *design.externals}
        for name in self.wires.visible:
            wire = self.wires.all[name]
            nets = wire["bits"] if self._is_kept(name) else self._translated_bits(wire["bits"])
            if nets and name not in signals:
                signal = self.wires.signal(Run(name, name, nets), "wire")
                is_inner_port = INNER_PORT in wire["attributes"] and not signal.port
                design.wires[name] = NamedWire(signal, self.values.word(nets), is_inner_port)

    def _translated_bits(self, nets: list[Net]) -> list[Net]:
        """A wire without the upper bits that nothing uses, or no nets if it has other gaps."""
        known = [isinstance(net, str) or net in self.values for net in nets]
        width = known.index(False) if False in known else len(nets)
        is_prefix = not any(net in self.values for net in nets[width:])
        return nets[:width] if is_prefix else []

    def _warn_of_undriven(self) -> None:
        for name in self.wires.visible:
            nets = self.wires.all[name]["bits"]
            if self.values.undriven.issuperset(nets):
                self.values.undriven.difference_update(nets)
                warn(f"nothing drives {name}, so it reads as 0", self.wires.where(name))

    def _drop_temporaries(self) -> None:
        """Yosys makes a flip-flop of each variable of a clocked block, even one never read."""
        read = set(self.design.nodes())
        for name, register in list(self.design.registers.items()):
            is_kept = register.signal.port or register.signal.attributes
            if register.node not in read and not is_kept:
                del self.design.registers[name]
