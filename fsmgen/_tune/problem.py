"""The ways to cut a machine's circuit into control logic, which is searched, and the rest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .._model.circuit import Circuit
from .._model.machine import MachineData
from .control import Control
from .explore import Table, explore
from .limits import TooLarge
from .meaning import Meaning


@dataclass(frozen=True, eq=False)
class Problem:
    control: Control
    meaning: Meaning
    table: Table


def problems(machine: MachineData, base: Circuit, check: Callable[[], None]) -> list[Problem]:
    """One with the data path's multiplexers and one without, each with as much state as fits.

    The user's own registers are never recoded: two of them may be a synchroniser.
    """
    regions = [region.signal for region in base.regions]
    others = [r.signal for r in base.registers if r.signal not in regions]
    flags = [s for s in others if s.width == 1 and s.param not in machine.signals]
    largest = max(regions, key=lambda signal: signal.width)
    choices = dict.fromkeys([(*regions, *flags), tuple(regions), (largest,)])
    found: list[Problem] = []
    for words in (False, True)[: 1 + bool(others)]:
        for state in choices:
            control = Control(base, state, words)
            meaning = Meaning(control)
            try:
                found.append(Problem(control, meaning, explore(control, meaning.is_legal, check)))
                break
            except TooLarge as error:
                failure = error
        if not found:
            raise failure
    return found
