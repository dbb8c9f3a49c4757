"""Timing without any tool: it ranks netlists, and gives each LUT's latest input its fastest pin.

The delays are an iCE40's, in ns. Other families are much the same in proportion. Wires vary with
placement, so paths are combined by a soft maximum: many nearly longest paths count as a longer one.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from .explore import Table
from .netlist import INVERT, Lut
from .retime import Retimed, live_luts

_CLOCK = 0.56
_PINS = (0.32, 0.38, 0.40, 0.45, 0.45, 0.45)  # Yosys gives the first input the fastest pin
_WIRE, _FAN_OUT = 0.59, 0.05  # the second for each doubling of the readers
_LEVEL = 1.1  # of the data path
_SOFTNESS = 0.12
_SIZE = 0.05  # every wire grows with the square root of the number of cells, by this share of 100


class Estimate(NamedTuple):
    delay: float
    levels: int
    luts: int
    flip_flops: int

    def __str__(self) -> str:
        levels = f"{self.levels} LUT level{'s' * (self.levels != 1)}"
        return f"{levels}, {self.luts} LUTs, {self.flip_flops} flip-flops"


def _latest(times: list[float]) -> float:
    top = max(times, default=0.0)
    return top + _SOFTNESS * math.log(sum(math.exp((t - top) / _SOFTNESS) for t in times) or 1)


def timed(netlist: Retimed, table: Table) -> tuple[Retimed, Estimate]:
    """The netlist with its pins in the best order, and its figures."""
    live, luts, first = live_luts(netlist), list(netlist.luts), netlist.first_lut
    every = [*(luts[n - first] for n in live), *netlist.flops, *netlist.outputs]
    readers = Counter(pin for lut in every for pin in lut.pins)
    wire = _WIRE + _SIZE * math.sqrt(len(every) / 100)
    levels = dict(enumerate([0, *table.arrivals, *[0] * len(netlist.flops)]))
    times = {n: _CLOCK + _LEVEL * level for n, level in levels.items()}

    def reaching(pin: int) -> float:
        return times[pin] + wire + _FAN_OUT * math.log2(readers[pin])

    def arranged(lut: Lut) -> tuple[Lut, float, int]:
        lut = lut.reordered(sorted(lut.pins, key=reaching, reverse=True))
        time = _latest([reaching(pin) + delay for pin, delay in zip(lut.pins, _PINS, strict=False)])
        return lut, time, 1 + max((levels[pin] for pin in lut.pins), default=0)

    for n in live:
        luts[n - first], times[n], levels[n] = arranged(luts[n - first])
    ends, finishes, deepest = [], [], 1
    margins = [*[0] * len(netlist.flops), *table.margins]
    for old, margin in zip(every[len(live) :], margins, strict=True):
        lut, time, level = arranged(old)
        after = margin - (margin and len(lut.pins) < 2)
        ends.append(lut)
        finishes.append(time + _LEVEL * after)
        deepest = max(deepest, level + after)
    size = sum(len(lut.pins) > 1 or (len(lut.pins), lut.table) == (1, INVERT) for lut in every)
    flops = len(netlist.flops)
    netlist = replace(netlist, luts=luts, flops=ends[:flops], outputs=ends[flops:])
    return netlist, Estimate(_latest(finishes), deepest, size, flops)
