"""Yosys's flip-flops, latches and memories.

One is added to the system when something first reads it. What it takes next is worked out later,
by `finish`, since that may depend on its own value.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..._logic.graph import Bits
from ..._logic.limits import Unsupported
from ..._logic.words import constant, joined
from ..._model.expr import wrap
from ..memory import MemoryModel, MemoryShape, WritePort
from ..system import System
from .nets import Json, Net, NetDriver, Nets, Surroundings, parameter

FLIP_FLOPS = ("$dff", "$adff", "$aldff", "$dffsr")
LATCHES = ("$dlatch", "$adlatch", "$dlatchsr", "$sr")


class _Force(NamedTuple):
    """While `control` is at `level`, a stored bit is `value`, with no clock."""

    control: Net
    level: int
    value: Net


def _forces(cell: Json, index: int) -> list[_Force]:
    """All that can force one bit of a flip-flop or a latch, the winner last."""
    pins = cell["connections"]

    def force(pin: str, value: Net, position: int = 0) -> _Force:
        return _Force(pins[pin][position], parameter(cell, f"{pin}_POLARITY"), value)

    forces = []
    if cell["type"] in LATCHES and "EN" in pins:
        forces.append(force("EN", pins["D"][index]))
    if "ARST" in pins:
        forces.append(force("ARST", cell["parameters"]["ARST_VALUE"][-1 - index]))
    if "ALOAD" in pins:
        forces.append(force("ALOAD", pins["AD"][index]))
    if "SET" in pins:
        forces += [force("SET", "1", index), force("CLR", "0", index)]
    return forces


def memory_name(cell: Json) -> str:
    """The name that the source gives a memory."""
    return str(cell["parameters"]["MEMID"]).removeprefix("\\")


class Storage:
    """All that remembers in one module."""

    def __init__(self, system: System, nets: Nets, around: Surroundings) -> None:
        self._system = system
        self._graph = system.graph
        self._nets = nets
        self._around = around
        self._inputs = {bit & ~1 for bit in joined(around.inputs.values())}
        self._unfinished: list[Callable[[], None]] = []
        self.flip_flops: dict[Net, int] = {}  # by the net that each drives
        self.latched: dict[int, Net] = {}  # variables that stand for what a closed latch holds
        self.memory_cells: dict[str, Json] = {}
        self.memories: dict[str, MemoryModel] = {}

    def add_bits(self, cell: Json) -> None:
        """Makes a flip-flop or a latch known, bit by bit."""
        build = self._latch if cell["type"] in LATCHES else self._flip_flop
        for index, net in enumerate(cell["connections"]["Q"]):
            forces = _forces(cell, index)
            reads = [read for force in forces for read in (force.control, force.value)]
            self._nets.add(NetDriver(reads, [net], partial(build, cell, index, forces)))

    def add_memory(self, cell: Json) -> None:
        """Makes a memory known, read port by read port."""
        name = memory_name(cell)
        self.memory_cells[name] = cell
        for port in range(parameter(cell, "RD_PORTS")):
            address, data = _pin(cell, "RD_ADDR", port), _pin(cell, "RD_DATA", port)
            self._nets.add(NetDriver(address, data, partial(self._read, name, address, len(data))))

    def finish(self) -> None:
        """Drives all that has been read so far, and all that this brings in."""
        while self._unfinished:
            self._unfinished.pop()()

    def _stored(self, net: Net) -> int:
        (self.flip_flops[net],) = self._system.flip_flops([self._nets.power_up(net)])
        return self.flip_flops[net]

    def _forced(self, bit: int, forces: list[_Force]) -> int:
        for force in forces:
            acts = self._nets.bit(force.control) ^ force.level ^ 1
            bit = self._graph.mux(acts, self._nets.bit(force.value), bit)
        return bit

    def _latch(self, cell: Json, index: int, forces: list[_Force]) -> Bits:
        net = cell["connections"]["Q"][index]
        if not self._around.as_hardware:  # what it holds depends on glitches
            held = self._graph.variable()
            self.latched[held] = net
            return [self._forced(held, forces)]
        stored = self._stored(net)
        value = self._forced(stored, forces)
        self._system.drive([stored], [value])
        return [value]

    def _flip_flop(self, cell: Json, index: int, forces: list[_Force]) -> Bits:
        pins = cell["connections"]
        name = self._nets.name(pins["Q"][index])
        if not self._around.as_hardware and not all(map(self._is_plain_reset, forces)):
            raise Unsupported(f"{name} is set or reset asynchronously by other logic")
        stored = self._stored(pins["Q"][index])

        def finish() -> None:
            clock = self._nets.bit(pins["CLK"][0]) ^ parameter(cell, "CLK_POLARITY") ^ 1
            tick = self._around.tick(clock, name)
            taken = self._graph.mux(tick, self._nets.bit(pins["D"][index]), stored)
            self._system.drive([stored], [self._forced(taken, forces)])

        self._unfinished.append(finish)
        return [self._forced(stored, forces)]

    def _is_plain_reset(self, force: _Force) -> bool:
        """Whether inputs alone force a constant, or nothing is ever forced."""
        acts = self._nets.bit(force.control) ^ force.level ^ 1
        from_inputs = self._inputs.issuperset(self._graph.support([acts]))
        return acts == 0 or (from_inputs and self._nets.bit(force.value) < 2)

    def memory(self, name: str) -> MemoryModel:
        """The model of one of `memory_cells`."""
        if name in self.memories:
            return self.memories[name]
        cell = self.memory_cells[name]
        kinds = ("RD_CLK_ENABLE", "RD_WIDE_CONTINUATION", "WR_WIDE_CONTINUATION")
        if any(parameter(cell, kind) for kind in kinds):
            raise Unsupported(f"{name} is a kind of memory of which there is no model")
        ports = parameter(cell, "WR_PORTS")
        is_ordered = parameter(cell, "WR_PRIORITY_MASK").bit_count() >= ports * (ports - 1) // 2
        if not is_ordered and not self._around.as_hardware:
            raise Unsupported(f"{name} is written in two places, of which neither is sure to win")
        width = parameter(cell, "WIDTH")
        size = parameter(cell, "SIZE") * width
        contents = cell["parameters"]["INIT"][::-1].replace("z", "x").ljust(size, "x")[:size]
        if self._around.as_hardware:
            contents = contents.replace("x", "0")
        known_as = self._around.memory_names.get(name, name)
        shape = MemoryShape(known_as, width, contents, ports > 0, max(_first_address(cell), 0))
        memory = self.memories[name] = self._around.memories.make(shape)
        self._nets.undefined += memory.undefined

        def finish() -> None:
            memory.write([self._write_port(cell, port) for port in range(ports)])

        self._unfinished.append(finish)
        return memory

    def _read(self, name: str, address: list[Net], width: int) -> Bits:
        outside = [self._nets.unknown() for _ in range(width)]
        return self.memory(name).read(self._address(self.memory_cells[name], address), outside)

    def _address(self, cell: Json, nets: list[Net]) -> Bits:
        """A model has no negative addresses, so a memory that has some is moved up to 0."""
        address = self._nets.bits(nets)
        first = _first_address(cell)
        return self._graph.subtract(address, constant(first, len(nets))) if first < 0 else address

    def _write_port(self, cell: Json, port: int) -> WritePort:
        if not parameter(cell, "WR_CLK_ENABLE") >> port & 1:
            raise Unsupported(f"{memory_name(cell)} is written with no clock")
        is_rising = parameter(cell, "WR_CLK_POLARITY") >> port & 1
        clock = self._nets.bit(cell["connections"]["WR_CLK"][port]) ^ is_rising ^ 1
        tick = self._around.tick(clock, memory_name(cell))
        address = self._address(cell, _pin(cell, "WR_ADDR", port))
        data = self._nets.bits(_pin(cell, "WR_DATA", port))
        enables = self._nets.bits(_pin(cell, "WR_EN", port))
        return WritePort(address, data, [self._graph.both(tick, enable) for enable in enables])


def _first_address(cell: Json) -> int:
    return wrap(parameter(cell, "OFFSET"), 32, signed=True)


def _pin(cell: Json, pin: str, port: int) -> list[Net]:
    """The nets of a memory's pin that belong to one port."""
    width = parameter(cell, "ABITS" if pin.endswith("ADDR") else "WIDTH")
    return list(cell["connections"][pin][port * width : (port + 1) * width])
