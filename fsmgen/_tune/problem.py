"""The ways to cut a machine's circuit into control logic, which is searched, and the rest."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from .._model import expr
from .._model.circuit import Circuit, Equation
from .._model.expr import Node
from .._model.machine import MachineData
from .._model.names import Names
from .control import Control
from .explore import Table, explore
from .limits import MAX_STATES, TooLarge
from .meaning import Meaning
from .unspecified import loosened

_MOST_CUBES = (40, 2)


@dataclass(frozen=True, eq=False)
class Problem:
    control: Control
    meaning: Meaning
    table: Table


def problems(machine: MachineData, base: Circuit, check: Callable[[], None]) -> list[Problem]:
    """One with the data path's multiplexers and one without, each with as much state as fits.

    The user's own registers are never recoded: two of them may be a synchroniser.
    """
    if max(len(region.codes) for region in base.regions) > MAX_STATES:
        raise TooLarge(f"it has over {MAX_STATES:,} states")
    regions = [region.signal for region in base.regions]
    others = [r.signal for r in base.registers if r.signal not in regions]
    flags = [s for s in others if s.width == 1 and s.param not in machine.signals]
    largest = max(regions, key=lambda signal: signal.width)
    choices = dict.fromkeys([(*regions, *flags), tuple(regions), (largest,)])
    limits = [math.inf] if machine.table else []
    found: list[Problem] = []
    for words in (False, True)[: 1 + bool(others)]:
        circuit = _starting_low(base, [s for s in others if s not in flags]) if words else base
        for state, most_cubes in itertools.product(choices, [*limits, *_MOST_CUBES]):
            check()
            control = Control(circuit, state, words, most_cubes)
            meaning = Meaning(control)
            try:
                table = explore(control, meaning.is_legal, check)
                if base.dont_care:
                    table = loosened(table, machine, control, meaning)
                found.append(Problem(control, meaning, table))
                break
            except TooLarge as error:
                failure = error
        if not found:
            raise failure
    return found


def _starting_low(circuit: Circuit, signals: Collection[Node]) -> Circuit:
    """Bits that start high are stored inverted, as an iCE40 must, so that LUTs absorb that."""
    ports = {port.name for port in circuit.all_ports}
    names, registers, equations = Names(circuit.names), [], []
    for register in circuit.registers:
        signal = register.signal
        if register.init and signal in signals and signal.param not in ports:
            flipped = expr.signal(names.fresh(f"{signal.param}_flipped"), signal.width)
            mask, value = (
                expr.const(register.init, signal.width),
                expr.resize(register.next, signal.width),
            )
            equations.append(Equation(signal, expr.apply("xor", flipped, mask)))
            register = register._replace(
                signal=flipped, init=0, next=expr.apply("xor", value, mask)
            )
        registers.append(register)
    return replace(circuit, registers=tuple(registers), equations=(*equations, *circuit.equations))
