"""Turns each `z` in a netlist into a tristate buffer on a pin, or into logic.

A bit that may float is a pair: whether it is driven, and its value then. A multiplexer of such
bits is a multiplexer of each half. Where the pair reaches a port or a black box's `inout`, it
becomes one `$tribuf`. An FPGA has no tristates inside, so anywhere else it becomes the OR of
those values that are driven, as it does in synthesis.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from .netlist import Json, Net, NetlistEditor, pin_nets

_CHOICES = ("$mux", "$pmux")


class _Drive(NamedTuple):
    """One driver of a bit that may float."""

    enable: Net
    value: Net


def resolve_tristates(module: Json) -> None:
    """Afterwards only `$tribuf` cells float, and each drives a pin."""
    _Tristates(module).resolve()


class _Tristates:
    """One module, while its `z` values are being replaced."""

    def __init__(self, module: Json) -> None:
        self.module = module
        self.editor = NetlistEditor(module)
        self.pins = {net for port in module["ports"].values() for net in port["bits"]}
        for cell in module["cells"].values():
            self.pins.update(pin_nets(cell, "inout"))
        self.drives: dict[Net, list[_Drive]] = defaultdict(list)
        self.cell_of: dict[Net, Json] = {}
        self.made: dict[tuple[Net, ...], Net] = {}
        self.muxes: dict[tuple[int, Net, str], tuple[Json, list[tuple[Net, Net, Net]]]] = {}

    def resolve(self) -> None:
        floating = self._floating_cells()
        for cell in floating:
            self._split(cell)
        for net, drives in self.drives.items():
            if net not in self.pins:
                self._as_logic(net, drives)
        self._add_multiplexers()
        self._add_buffers()
        self._buffer_whole_ports()

    def _floating_cells(self) -> list[Json]:
        """Takes out the cells that may give `z`, each after those that it reads."""
        cells = self.module["cells"]
        floats: set[Net] = {"z"}
        waiting: dict[str, Json] = {}
        while True:
            found = [name for name, cell in cells.items() if _may_float(cell, floats)]
            if not found:
                break
            for name in found:
                waiting[name] = cells.pop(name)
                floats.update(set(waiting[name]["connections"]["Y"]) - self.pins)
        ordered: list[Json] = []
        while waiting:
            unmade = {net for cell in waiting.values() for net in cell["connections"]["Y"]}
            unmade -= self.pins
            ready = [name for name, cell in waiting.items() if unmade.isdisjoint(_data(cell))]
            ordered += [waiting.pop(name) for name in ready or list(waiting)]
        return ordered

    def _split(self, cell: Json) -> None:
        connections = cell["connections"]
        width = len(connections["Y"])
        for bit, net in enumerate(connections["Y"]):
            drive = self._drive_of(connections["A"][bit])
            if cell["type"] == "$tribuf":
                drive = self._choose(cell, connections["EN"][0], drive, _Drive("0", "x"))
            for case, select in enumerate(connections.get("S", ())):
                chosen = self._drive_of(connections["B"][case * width + bit])
                drive = self._choose(cell, select, chosen, drive)
            self.drives[net].append(drive)
            self.cell_of[net] = cell

    def _drive_of(self, net: Net) -> _Drive:
        if net == "z":
            return _Drive("0", "x")
        if net in self.pins or net not in self.drives:
            return _Drive("1", net)
        drive, *others = self.drives[net]
        for other in others:
            drive = self._choose(self.cell_of[net], other.enable, _Drive("1", other.value), drive)
        return drive

    def _choose(self, cell: Json, select: Net, if_set: _Drive, if_clear: _Drive) -> _Drive:
        enable = self._mux(cell, select, if_set.enable, if_clear.enable, "enable")
        if "0" in (if_set.enable, if_clear.enable):
            return _Drive(enable, if_clear.value if if_set.enable == "0" else if_set.value)
        return _Drive(enable, self._mux(cell, select, if_set.value, if_clear.value))

    def _mux(self, cell: Json, select: Net, if_set: Net, if_clear: Net, half: str = "value") -> Net:
        if if_set == if_clear:
            return if_set
        if (if_set, if_clear) == ("1", "0"):
            return select
        key = (select, if_set, if_clear)
        if key not in self.made:
            self.made[key] = self.editor.nets(1)[0]
            _, bits = self.muxes.setdefault((id(cell), select, half), (cell, []))
            bits.append((self.made[key], if_set, if_clear))
        return self.made[key]

    def _add_multiplexers(self) -> None:
        """One cell for the bits that `_mux` was asked for together, so that words stay words."""
        for (_, select, _), (cell, bits) in self.muxes.items():
            output, if_set, if_clear = zip(*bits, strict=True)
            self.editor.cell("$mux", cell, output, A=if_clear, B=if_set, S=[select])

    def _as_logic(self, net: Net, drives: list[_Drive]) -> None:
        cell = self.cell_of[net]
        values = [self._mux(cell, drive.enable, drive.value, "0") for drive in drives]
        self.editor.cell("$reduce_or", cell, [net], A=values)

    def _add_buffers(self) -> None:
        """One buffer for each run of bits that share an enable."""
        on_pins = [(net, drives) for net, drives in self.drives.items() if net in self.pins]
        for turn in range(max((len(drives) for _, drives in on_pins), default=0)):
            bits = [(net, drives[turn]) for net, drives in on_pins if turn < len(drives)]
            for enable, run in groupby(bits, key=lambda bit: bit[1].enable):
                nets, drives = zip(*run, strict=True)
                values = [drive.value for drive in drives]
                if enable == "1":
                    self.editor.cell("$pos", self.cell_of[nets[0]], nets, A=values)
                else:
                    self.editor.cell("$tribuf", self.cell_of[nets[0]], nets, A=values, EN=[enable])

    def _buffer_whole_ports(self) -> None:
        """Gives a buffer to each bit of an inout or a floating port that logic drives."""
        buffered: set[Net] = set()
        driven: set[Net] = {"0", "1", "x", "z"}
        for cell in self.module["cells"].values():
            buffered.update(pin_nets(cell, "inout"))
            outputs = list(pin_nets(cell, "output"))
            (buffered if cell["type"] == "$tribuf" else driven).update(outputs)
        ports = self.module["ports"]
        driven.update(net for p in ports.values() if p["direction"] == "input" for net in p["bits"])
        for name, port in ports.items():
            floats = "z" in port["bits"] or not buffered.isdisjoint(port["bits"])
            if port["direction"] == "inout" or (port["direction"] == "output" and floats):
                for bit, net in enumerate(port["bits"]):
                    if net in driven:
                        self._buffer_bit(name, bit)

    def _buffer_bit(self, name: str, bit: int) -> None:
        port, wire = self.module["ports"][name], self.module["netnames"][name]
        net, pin = port["bits"][bit], self.editor.nets(1)
        port["bits"][bit] = wire["bits"][bit] = pin[0]
        enable, value = ("0", "0") if net == "z" else ("1", net)
        self.editor.cell("$tribuf", wire, pin, A=[value], EN=[enable])


def _data(cell: Json) -> list[Net]:
    return [*cell["connections"]["A"], *cell["connections"].get("B", ())]


def _may_float(cell: Json, floats: set[Net]) -> bool:
    if cell["type"] in _CHOICES:
        return not floats.isdisjoint(_data(cell))
    return bool(cell["type"] == "$tribuf")
