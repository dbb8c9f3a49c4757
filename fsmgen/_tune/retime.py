"""Puts a netlist's flip-flops where the search priced them, each one low after reset.

An iCE40's flip-flops can only power up low, and synthesis cannot fold an inverter into a kept LUT.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pysat.solvers import Solver  # type: ignore[import-untyped]

from .netlist import PASS, Lut, Netlist

Source = tuple[int, bool]  # a signal, and whether it is inverted


class Witness(NamedTuple):
    """A function of the flip-flops, with the states in which it is surely high and surely low."""

    value: Lut
    high: int
    low: int


@dataclass(frozen=True)
class Retimed:
    """Signals are numbered as in a `Netlist`. The witnesses together fix the state."""

    inputs: int
    flops: list[Lut]  # the next value of each
    luts: list[Lut]
    outputs: list[Lut]
    witnesses: list[Witness]

    @property
    def first_lut(self) -> int:
        return 1 + self.inputs + len(self.flops)


def retimed(netlist: Netlist, depth: int, arrivals: Sequence[int]) -> Retimed:
    """Where no reset values give the initial state, some flip-flops stay where they are."""
    while True:
        move = _Move(netlist, depth, arrivals)
        values, stuck = move.reset_values()
        if stuck is None:
            return move.result(values)
        flops = list(netlist.flops)
        flops[stuck] = flops[stuck]._replace(level=flops[stuck].level - 1)
        netlist = Netlist(netlist.inputs, flops, netlist.luts, netlist.outputs)


class _Move:
    """An old flip-flop holds the last cycle's value of its next-state LUT. That value can also be
    had by applying the LUT, a cycle later, to the last cycle's values of its pins.
    """

    def __init__(self, netlist: Netlist, depth: int, arrivals: Sequence[int]) -> None:
        self.netlist = netlist
        logic = [*netlist.luts, *(flop.next for flop in netlist.flops)]
        self.logic = dict(enumerate(logic, netlist.first_lut))
        self.feeds = list(self.logic)[len(netlist.luts) :]
        levels = [0, *(min(a, depth - 1) for a in arrivals), *(f.level for f in netlist.flops)]
        for lut in logic:
            levels.append(1 + max((levels[pin] for pin in lut.pins), default=0))
        room = {n: flop.level for n, flop in zip(self.feeds, netlist.flops, strict=True)}
        self.moved: list[int] = []
        for n in reversed(self.logic):
            if room.get(n, 0) > 0 and levels[n] > depth:
                self.moved.insert(0, n)
                for pin in self.logic[n].pins:
                    room[pin] = min(room.get(pin, room[n]), room[n] - 1)
        self.held = sorted(room.keys() - {0, *self.moved})

    def reset_values(self) -> tuple[set[int], int | None]:
        """The held signals that start high, or else a moved flip-flop that prevents any choice."""
        clauses = [[-1]]  # a variable is one more than a signal's number
        for n in self.moved:
            pins, table = self.logic[n]
            for row in range(1 << len(pins)):
                others = [-(p + 1) if row >> k & 1 else p + 1 for k, p in enumerate(pins)]
                clauses.append([*others, n + 1 if table >> row & 1 else -(n + 1)])
        wanted = [
            n + 1 if flop.high & 1 else -(n + 1)
            for n, flop in zip(self.feeds, self.netlist.flops, strict=True)
            if (flop.high | flop.low) & 1
        ]
        with Solver(name="glucose4", bootstrap_with=clauses) as solver:
            if solver.solve(wanted):
                return {v - 1 for v in solver.get_model() if v > 0}, None
            return set(), self.feeds.index(abs(solver.get_core()[0]) - 1)

    def result(self, start_high: set[int]) -> Retimed:
        netlist, luts = self.netlist, dict[Lut, int]()
        first_lut = netlist.first_flop + len(self.held)

        def over(lut: Lut, sources: dict[int, Source]) -> Lut:
            return lut.reading([sources[pin] for pin in lut.pins])

        def add(lut: Lut) -> Source:
            if len(lut.pins) < 2:
                return (*lut.pins, 0)[0], bool(lut.table & 1)
            return luts.setdefault(lut, first_lut + len(luts)), False

        past = {n: (at, n in start_high) for at, n in enumerate(self.held, netlist.first_flop)}
        past[0] = 0, False
        for n in self.moved:
            past[n] = add(over(self.logic[n], past))
        now = {n: (n, False) for n in range(netlist.first_flop)}
        now |= {at: past[n] for at, n in enumerate(self.feeds, netlist.first_flop)}
        for n, lut in enumerate(netlist.luts, netlist.first_lut):
            now[n] = add(over(lut, now))
        flops = [over(self.logic.get(n, Lut((n,), PASS)), now) for n in self.held]
        return Retimed(
            netlist.inputs,
            [f.inverted() if n in start_high else f for n, f in zip(self.held, flops, strict=True)],
            list(luts),
            [over(lut, now) for lut in netlist.outputs],
            [
                Witness(over(Lut((at,), PASS), now), flop.high, flop.low)
                for at, flop in enumerate(netlist.flops, netlist.first_flop)
            ],
        )


def live_luts(netlist: Retimed, ends: Iterable[Lut] | None = None) -> list[int]:
    """The LUTs that `ends` read, by default those that the flip-flops and outputs do."""
    read = {
        p
        for lut in ([*netlist.flops, *netlist.outputs] if ends is None else ends)
        for p in lut.pins
    }
    numbers = range(netlist.first_lut, netlist.first_lut + len(netlist.luts))
    for n in reversed(numbers):
        if n in read:
            read.update(netlist.luts[n - netlist.first_lut].pins)
    return [n for n in numbers if n in read]
