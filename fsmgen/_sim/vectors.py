"""Stimulus and expected values as plain data, which any simulator of any language can play."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .._model.circuit import Circuit, Port


class Step(NamedTuple):
    """`repeat` equal cycles. In each: apply the stimulus, compare, then give a rising edge.

    The numbers are the levels of `stimulus_ports` and `response_ports`, the first port lowest.
    """

    stimulus: int
    expected: int
    care: int  # the bits to compare
    repeat: int
    state: str  # for messages


class Stop(NamedTuple):
    """Where a simulator gave up on a run."""

    cycle: int  # from 0 at power-up
    response: str = ""  # the wrong one, highest bit first, which may hold X and Z
    cause: str = ""  # instead, why the simulation did not go on
    unset: bool = False  # something in the circuit had, or may have had, no power-up value


@dataclass
class Vectors:
    circuit: Circuit
    # Each run starts at power-up. Only a circuit with no reset needs more than one.
    runs: list[list[Step]] = field(default_factory=lambda: [[]])


def stimulus_ports(circuit: Circuit) -> list[Port]:
    """Every input but the clock."""
    ports = [port for port in circuit.all_ports if port.direction == "in"]
    return ports[1:] if circuit.clocking else ports


def response_ports(circuit: Circuit) -> list[Port]:
    return [port for port in circuit.ports if port.direction == "out"]


def control_levels(circuit: Circuit, reset: bool, enable: bool) -> dict[str, int]:
    """The levels of the reset and enable ports, where the circuit has them."""
    levels = {}
    if (clocking := circuit.clocking) and clocking.reset:
        levels[clocking.reset] = int(reset != clocking.reset_active_low)
    if clocking and clocking.enable:
        levels[clocking.enable] = int(enable)
    return levels


def fields(ports: Iterable[Port]) -> Iterator[tuple[Port, int]]:
    """Each port with its lowest bit in the packed number."""
    low = 0
    for port in ports:
        yield port, low
        low += port.width


def pack(ports: Iterable[Port], values: Mapping[str, int]) -> int:
    packed = low = 0
    for port in ports:
        packed |= (values.get(port.name, 0) & ((1 << port.width) - 1)) << low
        low += port.width
    return packed


def unpack(ports: Iterable[Port], packed: int) -> dict[str, int]:
    return {port.name: packed >> low & ((1 << port.width) - 1) for port, low in fields(ports)}
