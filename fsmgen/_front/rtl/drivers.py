"""Sees to it that each net of a netlist has one driver."""

from __future__ import annotations

from collections import Counter

from ..._errors import InputError, Location
from .netlist import Json, Net, NetlistEditor, first_levels, pin_nets, pins, place, wire_with

_CONSTANTS = {"0", "1"}


def has_second_driver(netlist: Json) -> bool:
    """Whether a cell drives a net that another cell or a constant drives too."""
    driven: set[Net] = set(_CONSTANTS)
    for cell in netlist["cells"].values():
        for net in pin_nets(cell, "output"):
            if net in driven:
                return True
            driven.add(net)
    return False


def check_drivers(netlist: Json, home: Location) -> None:
    """Refuses a net with two drivers, unless all of them are tristate buffers.

    Yosys joins the nets that an assignment connects, so a constant can stand where an output is.
    """
    drivers: Counter[Net] = Counter()
    for name, port in netlist["ports"].items():
        if port["direction"] == "input":
            drivers.update(port["bits"])
            if not _CONSTANTS.isdisjoint(port["bits"]):
                where = place(netlist["netnames"][name], home)
                raise InputError(f"the input {name} is assigned", where)
    floating = set()
    for cell in netlist["cells"].values():
        for _, nets in pins(cell, "output"):
            if not _CONSTANTS.isdisjoint(nets):
                raise InputError("what is assigned here has a second driver", place(cell, home))
            if cell["type"] == "$tribuf":
                floating.update(nets)
            else:
                drivers.update(net for net in nets if isinstance(net, int))
    for net, count in drivers.items():
        if count + (net in floating) > 1:
            name, wire = wire_with(netlist, net)
            raise InputError(f"{name} has more than one driver", place(wire, home))


def drive_constants(netlist: Json) -> None:
    """Has a variable that has a first value, and is never assigned, keep that value."""
    driven: set[Net] = set()
    for port in netlist["ports"].values():
        driven.update(() if port["direction"] == "output" else port["bits"])
    for cell in netlist["cells"].values():
        driven.update(pin_nets(cell, "output", "inout"))
    editor = NetlistEditor(netlist)
    for wire in netlist["netnames"].values():
        for net, level in first_levels(wire):
            if isinstance(net, int) and net not in driven:
                editor.cell("$pos", wire, [net], A=[level])
                driven.add(net)
