"""Long counts that cannot be leapt over, since another register moves in no straight line.

A checksum that grows beside a counter is such a register. If no guard in the present leaves depends
on it, a leap that leaves it out says how long the count is. The cycles are then run one by one.
"""

from __future__ import annotations

from collections.abc import Hashable

from ..._formal.control import cone
from ..dependence import assigned_in, conditions_in
from .graph import SnapshotGraph, Way

_LENGTHS = range(100, 1 << 16)  # a search gets through a shorter count, and a longer costs too much


class LongCounts:
    """Tries each kind of count once."""

    def __init__(self, graph: SnapshotGraph) -> None:
        self._graph = graph
        self._read: dict[tuple[int, ...], set[str]] = {}
        self._tried: set[Hashable] = set()

    def run(self, first: Way, most: float) -> list[Way]:
        """The cycles of a count that `first` begins, and the ways on from its end.

        There are none if it begins no such count, or if that would take over `most` cycles.
        """
        graph, leaves = self._graph, first.source.leaves
        if first.cycles > 1 or not first.strides:
            return []
        read = self._read_in(leaves)
        names = [register.name for register in graph.machine.registers]
        moving = {name: stride for name, stride in zip(names, first.strides, strict=True) if stride}
        counters = tuple(item for item in moving.items() if item[0] in read)
        if not 0 < len(counters) < len(moving) or (leaves, counters) in self._tried:
            return []
        self._tried.add((leaves, counters))

        cycles = graph.wait_from(first, ignored=set(names) - read).cycles
        if cycles is None or cycles not in _LENGTHS or cycles > most:
            return []
        ways = [first]
        while end := ways[-1].target:
            if len(ways) == cycles:
                return ways + graph.ways_from(end)
            way = graph.way(end, first.inputs, 1)
            if way is None:
                break
            ways.append(way)
        return []

    def _read_in(self, leaves: tuple[int, ...]) -> set[str]:
        """The signals that a guard can depend on while the machine stays in these leaves."""
        if leaves not in self._read:
            plans = self._graph.plans(leaves)
            nodes = cone(conditions_in(plans), assigned_in(plans))
            self._read[leaves] = {node.name for node in nodes if node.op == "signal"}
        return self._read[leaves]
