"""Registers as the clocked blocks that a person would write, and what they start with."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from .._errors import warn
from .._model import expr
from .._model.boolean import invert
from .._model.circuit import Circuit, Register
from .._model.expr import Node
from .netlist import branches, uncast


class Process(NamedTuple):
    """Registers that change under the same conditions, and agree in comment and flags."""

    registers: list[Register]
    # An if / else if chain, with each register's value in each arm. An `else` has no condition.
    arms: list[tuple[Node | None, list[Node]]]


def processes(circuit: Circuit) -> list[Process]:
    found: dict[Hashable, Process] = {}
    for register in circuit.registers:
        arms = _arms(register)
        conditions = tuple(condition for condition, _ in arms)
        alone = register.preserve and register.signal
        flags = (register.is_state, alone, register.ignores_enable)
        key = (conditions, register.comment, flags)
        process = found.setdefault(key, Process([], [(c, []) for c in conditions]))
        process.registers.append(register)
        for (_, values), (_, value) in zip(process.arms, arms, strict=True):
            values.append(value)
    return list(found.values())


def _arms(register: Register) -> list[tuple[Node | None, Node]]:
    """A register holds when no arm is taken, so a last arm that only holds is left out."""
    cases, rest = branches(register.next)
    if cases and uncast(rest) is register.signal:
        return [*cases]
    if cases and uncast(cases[-1][1]) is register.signal:
        return [*cases[:-1], (invert(cases[-1][0]), rest)]
    return [*cases, (None, rest)]


def lone_bit(register: Register) -> tuple[int, int] | None:
    """The position and level of the one bit that differs from the rest in a first value."""
    width = register.signal.width
    for level, bits in ((1, register.init), (0, ~register.init)):
        if (bits := expr.wrap(bits, width)).bit_count() == 1 < width:
            return bits.bit_length() - 1, level
    return None


def attributes(register: Register) -> list[dict[str, str]]:
    """What tells synthesis to leave a register as it is, in one group for each purpose."""
    groups = []
    if register.is_state:  # for Yosys and Vivado, then for Quartus
        groups.append({"fsm_encoding": "none", "syn_encoding": "user"})
    if register.preserve:
        # For Vivado, Quartus, then Synplify. Yosys ignores the capitals: `keep` here would not save
        # the flip-flops, and in 0.71 can leave an output that equals one of them undriven.
        groups.append({"KEEP": "true", "preserve": "true", "syn_preserve": "true"})
    return groups


def warn_of_copies(circuit: Circuit) -> None:
    """For Amaranth, which can mark a signal as kept but not the flip-flops behind it."""
    for register in (register for register in circuit.registers if register.preserve):
        following = branches(register.next)[1]
        bits = [e.value for e in circuit.equations if e.signal is following]
        if len(set(bits)) < len(bits):
            warn(
                f"some bits of {register.signal.param!r} are copies of each other, and Amaranth "
                "cannot stop Yosys from merging them; synthesise the Verilog to keep every bit"
            )
