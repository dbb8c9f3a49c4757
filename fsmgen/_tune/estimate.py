"""Ranks netlists without running any tool."""

from __future__ import annotations

import math
from typing import NamedTuple

from .explore import Table
from .retime import Retimed, live_luts

_PATHS_A_LEVEL = 100.0  # so many longest paths cost as much time as a single one a level longer
_SIZE_WEIGHT = 0.3  # levels that e times the size is worth, in longer wires


class Estimate(NamedTuple):
    delay: float  # in LUT levels, with allowances for many long paths and for size
    levels: int
    luts: int
    flip_flops: int

    def __str__(self) -> str:
        levels = f"{self.levels} level{'s' * (self.levels != 1)}"
        return f"{levels}, {self.luts} LUTs, {self.flip_flops} flip-flops"


def estimate(netlist: Retimed, table: Table) -> Estimate:
    live = live_luts(netlist)
    levels = dict(enumerate([0, *table.arrivals, *[0] * len(netlist.flops)]))
    weights = {n: _PATHS_A_LEVEL ** min(level, 50) for n, level in levels.items()}
    inner = [netlist.luts[n - netlist.first_lut] for n in live]
    for n, lut in zip(live, inner, strict=True):
        levels[n] = 1 + max(levels[pin] for pin in lut.pins)
        weights[n] = min(_PATHS_A_LEVEL * sum(weights[pin] for pin in lut.pins), 1e200)
    ends = [*netlist.flops, *netlist.outputs]
    deepest, paths = 1, _PATHS_A_LEVEL
    for lut, margin in zip(ends, [*[0] * len(netlist.flops), *table.margins], strict=True):
        after = margin + (len(lut.pins) > 1 or not margin)
        deepest = max([deepest, *(levels[pin] + after for pin in lut.pins)])
        paths += _PATHS_A_LEVEL**after * sum(weights[pin] for pin in lut.pins)
    luts = len(live) + sum(len(lut.pins) > 1 or lut.table == 1 == len(lut.pins) for lut in ends)
    size = 1 + luts + len(netlist.flops) / 4
    delay = math.log(paths, _PATHS_A_LEVEL) + _SIZE_WEIGHT * math.log(size)
    return Estimate(delay, deepest, luts, len(netlist.flops))
