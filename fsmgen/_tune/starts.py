"""A plain netlist for any state codes, for the search to start from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from random import Random

from .explore import Table
from .netlist import Flop, Lut, Netlist
from .problem import Problem

# A literal is twice a signal's number, plus one if it is inverted. So 0 is low and 1 is high.
Product = tuple[int, ...]


def one_hot(table: Table, lut_size: int) -> Netlist:
    states = len(table.codes)
    return _Builder(table, [1 << state for state in range(states)], states, lut_size).netlist(True)


def _dense(problem: Problem, lut_size: int, rng: Random) -> Netlist:
    """Random codes of the fewest bits."""
    states = len(problem.table.codes)
    bits = (states - 1).bit_length()
    codes = [0, *rng.sample(range(1, 1 << bits), states - 1)]
    return _Builder(problem.table, codes, bits, lut_size).netlist(False)


def _as_compiled(problem: Problem, lut_size: int, _rng: Random) -> Netlist:
    codes = [alike[0] for alike in problem.table.codes]
    return _Builder(problem.table, codes, len(problem.control.state_bits), lut_size).netlist(False)


STARTS: dict[str, Callable[[Problem, int, Random], Netlist]] = {
    "one-hot": lambda problem, lut_size, _: one_hot(problem.table, lut_size),
    "dense": _dense,
    "compiled": _as_compiled,
}


def _mask(bits: Iterable[object]) -> int:
    return int("0" + "".join(["1" if bit else "0" for bit in bits])[::-1], 2)


class _Builder:
    def __init__(self, table: Table, codes: Sequence[int], bits: int, lut_size: int) -> None:
        self.table, self.codes, self.bits, self.lut_size = table, codes, bits, lut_size
        self.first_flop = 1 + len(table.arrivals)
        self.luts: dict[Lut, int] = {}
        self.everything = (1 << len(table.samples)) - 1
        self.sure = [0, self.everything]  # for each literal, the samples in which it is true
        for i in range(len(table.arrivals)):
            high = _mask(s.cube[1] >> i & 1 for s in table.samples)
            self.sure += [high, _mask(s.cube[0] >> i & 1 for s in table.samples) & ~high]
        self.entering = [0] * len(codes)
        inside = [0] * len(codes)
        for at, sample in enumerate(table.samples):
            inside[sample.state] |= 1 << at
            if sample.next is not None:
                self.entering[sample.next] |= 1 << at
        for bit in range(bits):
            high = sum(mask for mask, code in zip(inside, codes, strict=True) if code >> bit & 1)
            self.sure += [high, self.everything & ~high]

    def netlist(self, hot: bool) -> Netlist:
        samples, moving, flops = self.table.samples, sum(self.entering), []
        for bit in range(self.bits):
            high = _mask(code >> bit & 1 for code in self.codes)
            on = sum(mask for state, mask in enumerate(self.entering) if high >> state & 1)
            low = (1 << len(self.codes)) - 1 & ~high
            flops.append(Flop(self._end(on, moving & ~on, hot), high, low))
        outputs = [
            self._end(
                _mask(s.high >> i & 1 for s in samples), _mask(s.low >> i & 1 for s in samples), hot
            )
            for i in range(len(self.table.margins))
        ]
        return Netlist(len(self.table.arrivals), flops, list(self.luts), outputs)

    def _end(self, on: int, off: int, hot: bool) -> Lut:
        covers = [self._cover(on, off, hot)]
        if 8 * on.bit_count() > off.bit_count():
            covers.append(self._cover(off, on, hot))
        cover = min(covers, key=lambda products: sum(map(len, products)))
        by_guard: dict[Product, list[int]] = {}
        for product in cover:
            guard = tuple(x for x in product if x >> 1 < self.first_flop)
            by_guard.setdefault(guard, []).append(self._all(product[len(guard) :]))
        by_states: dict[int, list[int]] = {}
        for guard, states in by_guard.items():
            by_states.setdefault(self._any(states), []).append(self._all(guard))
        value = self._any(self._all([s, self._any(guards)]) for s, guards in by_states.items())
        return Lut((value >> 1,), 0b01 if value & 1 ^ (cover is not covers[0]) else 0b10)

    def _cover(self, on: int, off: int, hot: bool) -> list[Product]:
        """Products that are surely true in all of `on`, and surely false in all of `off`."""
        products, sure = [], self.sure
        while on:
            sample = self.table.samples[(on & -on).bit_length() - 1]
            (mask, value), code = sample.cube, self.codes[sample.state]
            literals = [
                2 * i + 3 - (value >> i & 1) for i in range(mask.bit_length()) if mask >> i & 1
            ]
            for bit in [sample.state] if hot else range(self.bits):
                literals.append(2 * (self.first_flop + bit) + 1 - (code >> bit & 1))
            after = [off]  # what the literals from each one on leave of `off`
            for literal in reversed(literals):
                after.append(after[-1] & ~sure[literal ^ 1])
            kept, allowed, covered = [], off, on
            for at, literal in enumerate(literals, 1):
                if allowed & after[len(literals) - at]:
                    kept.append(literal)
                    allowed &= ~sure[literal ^ 1]
                    covered &= sure[literal]
            products.append(tuple(kept))
            on &= ~covered
        return products

    def _all(self, literals: Iterable[int]) -> int:
        level = sorted(set(literals) - {1})
        if 0 in level:
            return 0
        while len(level) > 1:
            some, level = level[: self.lut_size], level[self.lut_size :]
            row = sum((~literal & 1) << k for k, literal in enumerate(some))
            lut = Lut(tuple(literal >> 1 for literal in some), 1 << row)
            level.append(
                2 * self.luts.setdefault(lut, self.first_flop + self.bits + len(self.luts))
            )
        return level[0] if level else 1

    def _any(self, literals: Iterable[int]) -> int:
        return self._all(literal ^ 1 for literal in literals) ^ 1
