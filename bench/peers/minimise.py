"""Two-level minimisation for the textbook peer, on truth tables held as integers."""

from __future__ import annotations

Cube = tuple[tuple[int, bool], ...]  # (input bit, its value)
Cover = tuple[Cube, ...]


class Space:
    """The functions of those inputs that some of the given cubes read."""

    def __init__(self, cubes: list[str]) -> None:
        self.bits = sorted({n for c in cubes for n, x in enumerate(reversed(c)) if x != "-"})
        self.everything = (1 << (1 << len(self.bits))) - 1

    def cube(self, text: str) -> int:
        table = 1
        for level, bit in enumerate(self.bits):
            value = text[-1 - bit]
            table = (table if value != "1" else 0) | (table << (1 << level) if value != "0" else 0)
        return table

    def minimise(self, function: int) -> Cover:
        """An irredundant sum of prime products, by Minato and Morreale's method."""
        return tuple(self._between(function, function, len(self.bits))[0])

    def _between(self, lower: int, upper: int, levels: int) -> tuple[list[Cube], int]:
        """A cover of all of `lower` that stays inside `upper`, and its truth table."""
        if not lower:
            return [], 0
        if upper.bit_count() == 1 << levels:
            return [()], upper
        levels -= 1
        half, bit = 1 << levels, self.bits[levels]
        mask = (1 << half) - 1
        lower0, lower1, upper0, upper1 = lower & mask, lower >> half, upper & mask, upper >> half
        cubes0, table0 = self._between(lower0 & ~upper1, upper0, levels)
        cubes1, table1 = self._between(lower1 & ~upper0, upper1, levels)
        rest, table = self._between(lower0 & ~table0 | lower1 & ~table1, upper0 & upper1, levels)
        cubes = [(*c, (bit, False)) for c in cubes0] + [(*c, (bit, True)) for c in cubes1] + rest
        return cubes, table0 | table | (table1 | table) << half
