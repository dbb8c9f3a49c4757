"""A netlist as Verilog for a simulator."""

from __future__ import annotations

import copy
import json

from ... import _tools
from .netlist import (
    FLIP_FLOPS,
    INNER_PORT,
    LATCHES,
    NO_HARDWARE,
    STORED,
    Json,
    Net,
    NetlistEditor,
    first_address,
    number,
    port_nets,
)
from .yosys import module_argument


def simulator_verilog(netlist: Json, top: str, *, keep_x: bool = False) -> str:
    """The module `top`, with the netlist's own names and none of its assertions.

    Unless `keep_x`, whatever is undefined is 0: an `x`, a wire with no driver, a flip-flop or a
    memory with no first value, a division by zero, and a read out of range.
    """
    module = copy.deepcopy(netlist)
    module["cells"] = {n: c for n, c in module["cells"].items() if c["type"] not in NO_HARDWARE}
    for wire in module["netnames"].values():
        for mark in (STORED, INNER_PORT):
            wire["attributes"].pop(mark, None)
    _spread_power_up_values(module, "x" if keep_x else "0")
    commands = ["read_json netlist.json"]
    if not keep_x:
        _define_results(module)
        commands += ["setundef -zero -undriven", "setundef -zero -params t:$*"]
    commands += [
        f"rename -top {module_argument(top)}",
        "write_verilog -noattr -noparallelcase netlist.v",
    ]
    module["attributes"] = {"top": "1"}
    with _tools.scratch_folder() as folder:
        (folder / "netlist.json").write_text(json.dumps({"modules": {"top": module}}))
        (folder / "script.ys").write_text("\n".join(commands), "utf-8")
        _tools.run("yosys", ["-q", "-s", "script.ys"], cwd=folder)
        return (folder / "netlist.v").read_text("utf-8", "replace")


def _spread_power_up_values(module: Json, otherwise: str) -> None:
    """Puts each power-up value on every wire that has its net, as any may become the `reg`."""
    levels: dict[Net, str] = {}
    for cell in module["cells"].values():
        if cell["type"] in FLIP_FLOPS + LATCHES:
            levels.update(dict.fromkeys(cell["connections"]["Q"], otherwise))
    for wire in module["netnames"].values():
        given = zip(wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False)
        levels.update((net, level) for net, level in given if level in "01")
    for wire in module["netnames"].values():
        init = "".join(levels.get(net, "x") for net in reversed(wire["bits"]))
        if init.strip("x"):
            wire["attributes"]["init"] = init


def _define_results(module: Json) -> None:
    """Makes 0 of each result that a cell may leave undefined."""
    editor = NetlistEditor(module)
    for cell in list(module["cells"].values()):
        connections = cell["connections"]
        if cell["type"] == "$shiftx":
            cell["type"] = "$shift"
            cell["parameters"]["A_SIGNED"] = "0"
        elif cell["type"] in ("$div", "$mod", "$divfloor", "$modfloor"):
            defined = editor.gate("$reduce_or", cell, 1, A=connections["B"])
            connections["Y"] = _zero_unless(editor, cell, defined, connections["Y"])
        elif cell["type"] == "$mem_v2":
            if first_address(cell) < 0:
                _start_at_zero(editor, cell)
            _define_reads(editor, cell)


def _start_at_zero(editor: NetlistEditor, memory: Json) -> None:
    """Yosys writes addresses as unsigned, so they would miss the words below 0."""
    first = _bits(number(memory, "OFFSET"))
    for kind in ("RD", "WR"):
        moved: list[Net] = []
        for port in range(number(memory, f"{kind}_PORTS")):
            address = port_nets(memory, f"{kind}_ADDR", port)
            moved += editor.gate("$sub", memory, len(address), A=address, B=first)
        memory["connections"][f"{kind}_ADDR"] = moved
    memory["parameters"]["OFFSET"] = "0" * 32


def _define_reads(editor: NetlistEditor, memory: Json) -> None:
    data: list[Net] = []
    for port in range(number(memory, "RD_PORTS")):
        address = port_nets(memory, "RD_ADDR", port)
        index = editor.gate("$sub", memory, 33, A=address, B=_bits(number(memory, "OFFSET")))
        defined = editor.gate("$lt", memory, 1, A=index, B=_bits(number(memory, "SIZE")))
        data += _zero_unless(editor, memory, defined, port_nets(memory, "RD_DATA", port))
    memory["connections"]["RD_DATA"] = data


def _bits(value: int) -> list[Net]:
    return list(reversed(f"{value:032b}"))


def _zero_unless(
    editor: NetlistEditor, cell: Json, defined: list[Net], result: list[Net]
) -> list[Net]:
    """New nets for a cell to drive, which reach `result` only while `defined` is 1."""
    raw = editor.nets(len(result))
    editor.cell("$mux", cell, result, A=["0"] * len(result), B=raw, S=defined)
    return raw
