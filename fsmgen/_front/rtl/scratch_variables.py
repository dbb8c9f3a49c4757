"""Finds the variables that several blocks use for their own sums, such as one `integer i`.

Yosys has each block drive such a variable with what the block left in it, and so joins signals
that have nothing to do with each other. If nothing reads what was left, the variable can go: inside
a block, Yosys has already put the value of each assignment where it is read.
"""

from __future__ import annotations

from collections import defaultdict

from .netlist import Json, Net, is_instance, pin_nets, pins

# The steps of `proc`, with a buffer for each assignment before any step can look through one.
BUFFERED = """
proc_clean
proc_rmdead
proc_prune
proc_init
proc_arst
proc_mux
proc_dlatch
insbuf
proc_dff
proc_memwr
proc_clean
insbuf
"""

Drivers = dict[Net, list[Json]]  # the cells that drive each net


def scratch_variables(module: Json) -> list[str]:
    """The variables with several drivers and no reader, in a module that `BUFFERED` has made."""
    drivers: Drivers = defaultdict(list)
    for cell in module["cells"].values():
        for net in pin_nets(cell, "output"):
            drivers[net].append(cell)
    needed = _needed_nets(module, drivers)
    return [
        name
        for name, wire in module["netnames"].items()
        if not wire["hide_name"] and needed.isdisjoint(wire["bits"])
    ]


def _needed_nets(module: Json, drivers: Drivers) -> set[Net]:
    """The nets that reach a port, a cell with an effect, or a user's signal with one driver."""
    waiting: list[Net] = []
    for name, wire in module["netnames"].items():
        is_shared = any(len(drivers[net]) > 1 for net in wire["bits"])
        is_kept = name in module["ports"] or "keep" in wire["attributes"]
        if is_kept or not (is_shared or wire["hide_name"]):
            waiting += wire["bits"]
    for cell in module["cells"].values():
        if _has_effect(cell):
            waiting += pin_nets(cell, "input", "inout")
    needed: set[Net] = set()
    while waiting:
        net = waiting.pop()
        if net not in needed:
            needed.add(net)
            for cell in drivers[net]:
                waiting += pin_nets(cell, "input")
    return needed


def _has_effect(cell: Json) -> bool:
    """Whether a cell is there for more than its outputs: an instance, a memory or an assertion."""
    return is_instance(cell) or cell["type"].startswith("$mem") or not any(pins(cell, "output"))
