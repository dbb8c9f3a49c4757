"""Arithmetic on words, which are lists of literals with the lowest bit first.

Both sides of a proof are built with it, so that the same operation gives the same gates.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from .graph import Bits, Graph
from .limits import Deadline

Values: TypeAlias = frozenset[int] | range
"""A set of numbers. A range is not empty, and its step is a power of two."""

_SMALL_PRODUCT = 5  # up to this many partial products, a multiplier is no trouble to a solver


def constant(value: int, width: int) -> Bits:
    """The lowest `width` bits of an integer."""
    return [value >> i & 1 for i in range(width)]


def number(bits: Bits, value: Callable[[int], int]) -> int:
    """The unsigned number that `bits` stand for, given the value of each literal."""
    return sum(value(bit) << i for i, bit in enumerate(bits))


def fit(bits: Bits, width: int, signed: bool = False) -> Bits:
    """A word truncated or extended to `width`."""
    fill = bits[-1] if signed and bits else 0
    return bits[:width] + [fill] * (width - len(bits))


def inverted(bits: Bits) -> Bits:
    return [bit ^ 1 for bit in bits]


def split(bits: Bits, width: int) -> list[Bits]:
    """A long word cut into words of `width` bits."""
    return [bits[start : start + width] for start in range(0, len(bits), width)]


def joined(words: Iterable[Bits]) -> Bits:
    """Words end to end, the first lowest."""
    return [bit for word in words for bit in word]


class Words(Graph):
    """A bit graph that can do arithmetic.

    Operands are equally wide, and so is the result, unless a method says otherwise.

    With `opaque_products`, a wide product is new variables, about which only `lemmas` are known:
    equal operands give equal products. What is proved of those is true of real multipliers too.
    """

    def __init__(self, deadline: Deadline | None = None, opaque_products: bool = False) -> None:
        super().__init__(deadline)
        self._opaque = opaque_products
        self.products: dict[tuple[tuple[int, ...], tuple[int, ...]], Bits] = {}
        self.lemmas: Bits = []

    def choose(self, select: int, if_set: Bits, if_clear: Bits) -> Bits:
        """A multiplexer of two words."""
        return [self.mux(select, a, b) for a, b in zip(if_set, if_clear, strict=True)]

    def add(self, a: Bits, b: Bits, carry: int = 0) -> Bits:
        """`a + b + carry`, by a ripple-carry adder."""
        total = []
        for x, y in zip(a, b, strict=True):
            half = self.xor(x, y)
            total.append(self.xor(half, carry))
            carry = self.either(self.both(x, y), self.both(half, carry))
        return total

    def subtract(self, a: Bits, b: Bits) -> Bits:
        return self.add(a, inverted(b), 1)

    def negate(self, a: Bits) -> Bits:
        return self.subtract([0] * len(a), a)

    def equal(self, a: Bits, b: Bits) -> int:
        differences = [x ^ y if y < 2 else self.xor(x, y) for x, y in zip(a, b, strict=True)]
        return self.all_of(inverted(differences))

    def less(self, a: Bits, b: Bits, signed: bool = False) -> int:
        """Whether `a < b`."""
        if signed:  # swapping the sign bits puts negative numbers first
            a, b = [*a[:-1], b[-1]], [*b[:-1], a[-1]]
        result = 0
        for x, y in zip(a, b, strict=True):
            if y < 2:  # against a constant, each bit takes one gate
                result = self.either(x ^ 1, result) if y else self.both(x ^ 1, result)
            elif x < 2:
                result = self.both(y, result) if x else self.either(y, result)
            else:
                result = self.either(self.both(x ^ 1, y), self.both(self.implies(x, y), result))
        return result

    def at_most(self, a: Bits, bound: int) -> int:
        """Whether the unsigned `a` is no more than an integer of any size."""
        if bound < 0 or bound >> len(a):
            return int(bound >= 0)
        result = 1
        for position, bit in enumerate(a):
            if bound >> position & 1:
                result = self.both(bit, result ^ 1) ^ 1
            else:
                result = self.both(bit ^ 1, result)
        return result

    def among(self, a: Bits, values: Values, signed: bool = False) -> int:
        """Whether `a` is one of some values that fit it."""
        if not isinstance(values, range):
            mask = (1 << len(a)) - 1
            return self.any_of(self.decode(a, sorted(value & mask for value in values)))
        too_low = self.less(a, constant(values[0], len(a)), signed)
        too_high = self.less(constant(values[-1], len(a)), a, signed)
        fixed = values.step.bit_length() - 1  # the low bits that all the values share
        in_step = self.equal(a[:fixed], constant(values[0], fixed))
        return self.all_of([too_low ^ 1, too_high ^ 1, in_step])

    def compare(self, op: str, a: Bits, b: Bits, signed: bool) -> int:
        """One of the model's six comparisons."""
        if op in ("eq", "ne"):
            return self.equal(a, b) ^ (op == "ne")
        left, right = (a, b) if op in ("lt", "ge") else (b, a)
        return self.less(left, right, signed) ^ (op in ("le", "ge"))

    def shift_right(self, a: Bits, amount: Bits, fill: int = 0) -> Bits:
        """A barrel shifter. `amount` is unsigned, of any width."""
        stages = (len(a) - 1).bit_length()
        for stage, select in enumerate(amount[:stages]):
            distance = 1 << stage
            a = self.choose(select, a[distance:] + [fill] * distance, a)
        past_the_end = self.any_of(amount[stages:])
        return self.choose(past_the_end, [fill] * len(a), a)

    def shift_left(self, a: Bits, amount: Bits, fill: int = 0) -> Bits:
        return self.shift_right(a[::-1], amount, fill)[::-1]

    def multiply(self, a: Bits, b: Bits) -> Bits:
        """The low half of the product, by shifting and adding. The operands' order is ignored."""
        a, b = sorted((a, b), key=lambda bits: (-_partial_products(bits), bits))
        is_constant = all(bit < 2 for bit in a)
        if self._opaque and _partial_products(b) > _SMALL_PRODUCT and not is_constant:
            return self._opaque_product(tuple(a), tuple(b))
        total = [0] * len(a)
        for i, bit in enumerate(b):
            if bit:
                partial = [self.both(bit, x) for x in a[: len(a) - i]]
                total[i:] = self.add(total[i:], partial)
        return total

    def _opaque_product(self, a: tuple[int, ...], b: tuple[int, ...]) -> Bits:
        """New variables, with lemmas that tie them to each earlier product."""
        if (a, b) not in self.products:
            product = self.variables(len(a))
            for (c, d), other in self.products.items():
                for operands in ((a, b, c, d), (a, b, d, c)):
                    same = 1  # the low bits of a product depend only on those of its operands
                    for w, x, y, z, p, q in zip(*operands, product, other, strict=False):
                        same = self.both(same, self.equal([w, x], [y, z]))
                        self.lemmas.append(self.implies(same, self.xor(p, q) ^ 1))
            self.products[a, b] = product
        return list(self.products[a, b])

    def divide(self, a: Bits, b: Bits) -> tuple[Bits, Bits]:
        """The unsigned quotient and remainder, by long division, unless `b` is zero."""
        quotient = []
        rest = [0] * len(a)
        divisor = [*b, 0]
        for bit in reversed(a):
            rest = [bit, *rest]
            fits = self.less(rest, divisor) ^ 1
            quotient.append(fits)
            rest = self.choose(fits, self.subtract(rest, divisor), rest)[:-1]
        return quotient[::-1], rest

    def decode(self, bits: Bits, values: Iterable[int]) -> Bits:
        """For each value, whether `bits` has it. One-hot values take N log N gates, not N²."""
        known: dict[tuple[int, int, int], int] = {}

        def has(start: int, width: int, value: int) -> int:
            """Whether the `width` bits from `start` have this value."""
            if width <= 1:
                return bits[start] ^ value ^ 1 if width and value < 2 else int(not value)
            key = (start, width, value)
            if key not in known:
                half = width // 2
                low = has(start, half, value & (1 << half) - 1)
                high = has(start + half, width - half, value >> half)
                known[key] = self.both(low, high)
            return known[key]

        return [has(0, len(bits), value) for value in values]

    def read(self, words: Sequence[Bits], address: Bits, outside: Bits, first: int = 0) -> Bits:
        """The word at `address`, or `outside` if there is none. The lowest address is `first`."""
        if all(bit < 2 for bit in address):
            index = number(address, int) - first
            return list(words[index]) if 0 <= index < len(words) else outside
        selects = self.decode(address, range(first, first + len(words)))
        inside = []
        for column in zip(*words, strict=True):
            inside.append(self.any_of(map(self.both, selects, column)))
        if first == 0 and len(words) >> len(address):  # every address has a word
            return inside
        return self.choose(self.any_of(selects), inside, outside)

    def written(
        self, words: Sequence[Bits], address: Bits, data: Bits, enables: Bits, first: int = 0
    ) -> list[Bits]:
        """`words` after a write with one enable for each bit. The lowest address is `first`."""
        selects = self.decode(address, range(first, first + len(words)))
        result = []
        for select, word in zip(selects, words, strict=True):
            if select:
                writes = [self.both(select, enable) for enable in enables]
                word = list(map(self.mux, writes, data, word))
            result.append(word)
        return result


def _partial_products(bits: Bits) -> int:
    """How many partial products an operand gives, apart from its sign extension."""
    return len(set(bits) - {0, 1}) + bits.count(1)
