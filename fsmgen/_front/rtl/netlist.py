"""A flat module in Yosys's JSON, and the small questions that every step asks of one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from ..._errors import Location
from ..._model.expr import wrap

Json: TypeAlias = dict[str, Any]
Net: TypeAlias = int | str
"""One bit: a number, or one of the constants "0", "1", "x" and "z"."""

FLIP_FLOPS = ("$dff", "$adff", "$aldff", "$dffsr")
LATCHES = ("$dlatch", "$adlatch", "$dlatchsr", "$sr")
NO_HARDWARE = ("$scopeinfo", "$print", "$check", "$assert", "$assume", "$cover", "$live", "$fair")

# Attributes that the reader puts on wires, before flattening makes all names of a net alike.
STORED = "fsmgen_stored"  # how many assignments lie between a flip-flop and this wire, from 1
INNER_PORT = "fsmgen_port"  # a port of the module that declares it


def number(cell: Json, parameter: str) -> int:
    """A cell's numeric parameter. An undefined bit counts as 0, and so does a missing parameter."""
    return bits_value(cell["parameters"].get(parameter, "0"))


def first_address(memory: Json) -> int:
    """The address of a memory's first word, which may be negative."""
    return wrap(number(memory, "OFFSET"), 32, signed=True)


def bits_value(bits: str) -> int:
    """The number that Yosys writes as a string of bits, with 0 for each undefined one."""
    return int(re.sub("[^1]", "0", bits) or "0", 2)


def place(item: Json, otherwise: Location) -> Location:
    """The line of the user's source that a cell or a wire comes from."""
    file, _, line = item["attributes"].get("src", "").rpartition(":")
    return Location(file, int(line)) if line.isdigit() else otherwise


def pins(cell: Json, *directions: str) -> Iterator[tuple[str, list[Net]]]:
    """A cell's pins of these directions, each with its nets."""
    for pin, nets in cell["connections"].items():
        if cell.get("port_directions", {}).get(pin, "input") in directions:
            yield pin, nets


def pin_nets(cell: Json, *directions: str) -> Iterator[Net]:
    """The nets on a cell's pins of these directions."""
    for _, nets in pins(cell, *directions):
        yield from nets


def port_nets(memory: Json, pin: str, port: int) -> list[Net]:
    """The nets of one pin, such as `RD_ADDR`, of one of a memory's ports."""
    width = number(memory, "ABITS" if pin.endswith("ADDR") else "WIDTH")
    return memory["connections"][pin][port * width : (port + 1) * width] or ["0"]


def first_levels(wire: Json) -> list[tuple[Net, str]]:
    """Those nets of a wire that the source gives a power-up value, each with that: "0" or "1"."""
    levels = zip(wire["bits"], reversed(wire["attributes"].get("init", "")), strict=False)
    return [(net, level) for net, level in levels if level in "01"]


def is_instance(cell: Json) -> bool:
    """Whether a cell stands for a module, such as a black box, and is not one of Yosys's own."""
    kind: str = cell["type"]
    return kind.startswith("$paramod") or not kind.startswith("$")


def wire_with(module: Json, net: Net) -> tuple[str, Json]:
    """The outermost wire that holds a net, with its name. This is slow, and meant for messages."""
    wires = [(name, wire) for name, wire in module["netnames"].items() if net in wire["bits"]]
    return min(wires, key=lambda pair: (pair[1]["hide_name"], pair[0].count(".")))


class NetlistEditor:
    """Adds nets and cells to a module."""

    def __init__(self, module: Json) -> None:
        self.module = module
        nets = [net for wire in module["netnames"].values() for net in wire["bits"]]
        self._last = max((net for net in nets if isinstance(net, int)), default=1)

    def nets(self, count: int) -> list[Net]:
        """A new wire with no name of the user's."""
        nets: list[Net] = list(range(self._last + 1, self._last + 1 + count))
        self._last += count
        wire = {"hide_name": 1, "bits": nets, "attributes": {}}
        self.module["netnames"][f"$fsmgen${self._last}"] = wire
        return nets

    def cell(self, kind: str, like: Json, output: Sequence[Net], **inputs: Sequence[Net]) -> None:
        """A new unsigned cell that drives `output`, at the source line of the cell `like`."""
        if kind in ("$mux", "$tribuf"):
            numbers = {"WIDTH": len(output)}
        else:
            numbers = {f"{pin}_WIDTH": len(nets) for pin, nets in inputs.items()}
            numbers |= {f"{pin}_SIGNED": 0 for pin in inputs} | {"Y_WIDTH": len(output)}
        self._last += 1
        self.module["cells"][f"{kind}$fsmgen${self._last}"] = {
            "hide_name": 1,
            "type": kind,
            "parameters": {name: f"{value:032b}" for name, value in numbers.items()},
            "attributes": {"src": like["attributes"].get("src", "")},
            "port_directions": dict.fromkeys(inputs, "input") | {"Y": "output"},
            "connections": {pin: list(nets) for pin, nets in (inputs | {"Y": output}).items()},
        }

    def gate(self, kind: str, like: Json, width: int, **inputs: Sequence[Net]) -> list[Net]:
        """The output of a new cell."""
        output = self.nets(width)
        self.cell(kind, like, output, **inputs)
        return output
