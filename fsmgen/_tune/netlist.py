"""Netlists of LUTs and flip-flops, as the search takes and gives them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

PASS, INVERT = 0b10, 0b01  # the tables of one input


class Lut(NamedTuple):
    pins: tuple[int, ...]
    table: int  # the first pin is the lowest bit of the row number

    def inverted(self) -> Lut:
        return Lut(self.pins, ~self.table & (1 << (1 << len(self.pins))) - 1)

    def reading(self, sources: Sequence[tuple[int, bool]]) -> Lut:
        """With each pin moved to a signal, perhaps inverted; signal 0 is always low.

        Pins that are constant, repeated or of no effect are dropped.
        """
        pins = tuple(dict.fromkeys(signal for signal, _ in sources if signal))
        table = 0
        for row in range(1 << len(pins)):
            bits = ((s and row >> pins.index(s) & 1) ^ flip for s, flip in sources)
            table |= (self.table >> sum(bit << k for k, bit in enumerate(bits)) & 1) << row
        for k, pin in enumerate(pins):
            if all(table >> r & 1 == table >> (r ^ 1 << k) & 1 for r in range(1 << len(pins))):
                return Lut(pins, table).reading([(p * (p != pin), False) for p in pins])
        return Lut(pins, table)

    def reordered(self, pins: Sequence[int]) -> Lut:
        places = [self.pins.index(pin) for pin in pins]
        rows = (sum((r >> i & 1) << k for i, k in enumerate(places)) for r in range(1 << len(pins)))
        return Lut(tuple(pins), sum((self.table >> old & 1) << new for new, old in enumerate(rows)))


class Flop(NamedTuple):
    next: Lut
    high: int  # masks of states; in the others its value does not matter
    low: int
    level: int = 0  # how many levels of `next` are to be moved past it


@dataclass(frozen=True)
class Netlist:
    """Signals are numbered: 0 for low, the inputs, the flip-flops, then each LUT after its pins."""

    inputs: int
    flops: list[Flop]
    luts: list[Lut]
    outputs: list[Lut]

    @property
    def first_flop(self) -> int:
        return 1 + self.inputs

    @property
    def first_lut(self) -> int:
        return 1 + self.inputs + len(self.flops)
