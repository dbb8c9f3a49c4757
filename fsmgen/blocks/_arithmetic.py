"""Products and remainders by constants, one adder deep a step, since an iCE40 has no multiplier."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from .._front.values import Cat, Const, Mux, Value
from ._draft import Draft, fitted, groups


class Steps:
    """Names the results of successive steps: registers in the steps of `clocked`, else wires."""

    def __init__(self, draft: Draft, clocked: Container[int] | None = None) -> None:
        self.draft, self._clocked = draft, clocked  # None for every step
        self.count = 0

    def advance(self) -> None:
        self.count += 1

    def result(self, name: str, value: Value, comment: str = "") -> Value:
        if self._clocked is None or self.count in self._clocked:
            return self.draft.register(name, value, comment)
        return self.draft.wire(name, value, comment)

    def step(self, name: str, value: Value, comment: str = "") -> Value:
        """A step with one result."""
        self.advance()
        return self.result(name, value, comment)


class Term(NamedTuple):
    """`multiple << shift`, where the multiple is odd."""

    multiple: int
    shift: int


def binary_digits(factor: int) -> list[Term]:
    return [Term(1, i) for i in range(factor.bit_length()) if factor >> i & 1]


def signed_digits(factor: int) -> list[Term]:
    """The fewest powers of two that give `factor` when some may be subtracted."""
    terms, shift = [], 0
    while factor:
        if factor & 1:
            terms.append(Term(2 - factor % 4, shift))
            factor -= terms[-1].multiple
        factor, shift = factor >> 1, shift + 1
    return terms


def depth(terms: list[Term]) -> int:
    """The steps that `product` takes."""
    return (len(terms) - 1).bit_length()


def shifted(value: Value, places: int) -> Value:
    return Cat(Const(0, places), value) if places else value


def product(steps: Steps, name: str, value: Value, terms: list[Term], width: int) -> Value:
    """The low `width` bits of the unsigned `value` times the sum of `terms`.

    Neighbouring terms are added in pairs, and pairs that give the same multiple share an adder.
    """
    largest, multiples = (1 << len(value)) - 1, {1: value}
    terms = [term for term in terms if term.shift < width] or [Term(0, 0)]
    for level in range(1, depth(terms) + 1):
        steps.advance()
        sums: dict[int, Value] = {}
        pairs, terms = [terms[i : i + 2] for i in range(0, len(terms), 2)], []
        for low, *rest in pairs:
            multiple = low.multiple + sum(t.multiple << t.shift - low.shift for t in rest)
            terms.append(Term(multiple, low.shift))
            if abs(multiple) in sums:  # by a lower term, which needs at least as many bits
                continue
            bits = min(width - low.shift, (abs(multiple) * largest).bit_length())
            total = fitted(multiples[abs(low.multiple)], bits)
            for high in rest:
                apart, upper = high.shift - low.shift, multiples[abs(high.multiple)]
                upper = shifted(fitted(upper, bits - apart), apart)
                total = upper + total if low.multiple * high.multiple > 0 else upper - total
            label = f"{name}_sum{level}_times_{abs(multiple)}"
            sums[abs(multiple)] = steps.result(label, fitted(total, bits))
        multiples = sums
    ((multiple, shift),) = terms
    result = multiples[abs(multiple)] if multiple else Const(0)
    return fitted(shifted(result if multiple >= 0 else -result, shift), width)


def _lookup(index: Value, table: list[int], width: int) -> Value:
    choices = [Const(entry, width) for entry in table]
    for bit in index:
        choices = [Mux(bit, b, a) for a, b in zip(choices[::2], choices[1::2], strict=True)]
    return choices[0]


def remainder(steps: Steps, value: Value, modulus: int) -> Value:
    """`value % modulus`: each four bits look up their own remainder, and these are summed."""
    kept, width = modulus.bit_length() - 1, (modulus - 1).bit_length()
    if kept == width:
        return value[:kept] if kept else Const(0)
    steps.advance()
    comment = f"The remainder by {modulus} of each group of bits"
    parts = [(steps.result("residue_0", value[:kept], comment), (1 << kept) - 1)]  # with its bound
    for group in groups(len(value) - kept):
        low = kept + group.start
        table = [(digit << low) % modulus for digit in range(1 << len(group))]
        residue = _lookup(value[low : low + len(group)], table, max(table).bit_length())
        parts.append((steps.result(f"residue_{low}", residue), max(table)))
    for level in range(1, (len(parts) - 1).bit_length() + 1):
        steps.advance()
        pairs, parts = [parts[i : i + 2] for i in range(0, len(parts), 2)], []
        for i, pair in enumerate(pairs):
            bound = sum(most for _, most in pair)
            total = pair[0][0] + pair[1][0] if pair[1:] else pair[0][0]
            name = f"residue_sum{level}_{i}"
            parts.append((steps.result(name, fitted(total, bound.bit_length())), bound))
    ((rest, bound),) = parts
    for shift in reversed(range((bound // modulus).bit_length())):
        amount = modulus << shift
        comment = f"Take off {amount} unless that goes below 0"
        less = steps.step(f"less_{amount}", fitted(rest - amount, len(rest) + 1), comment)
        bits = (amount - 1).bit_length()
        same = steps.result(f"not_less_{amount}", fitted(rest, bits))
        rest = steps.step(f"below_{amount}", Mux(less[-1], same, less[:bits]))
    return rest
