"""One choice of flip-flops, each of which stands for a set of classes, and how sums read them.

A function's *load* estimates the leaves of its tree of LUTs: a flip-flop for each set that it
reads, and the weights of its guards.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..._logic.bit_tests import set_bits
from ..._model import expr
from ..._model.boolean import all_of, any_of, invert
from ..._model.expr import Node
from .terms import Sum, Term


class Cover(NamedTuple):
    """A set as an OR of flip-flops, each given as its own set and whether it is read inverted."""

    load: int
    reads: tuple[tuple[int, bool], ...]
    inverted: bool


class _Group(NamedTuple):
    """One way to read the flip-flops of a set of several classes."""

    high_in: int
    classes: int
    inverted: bool
    parts: int


class FlipFlops:
    """One choice of flip-flops, and what each set of classes then costs to read.

    `parts[classes]` flip-flops stand for that set. A single class has one unless it is listed.
    """

    def __init__(self, everything: int, parts: dict[int, int]) -> None:
        self.everything = everything
        self.parts = parts
        self.work = 0
        self._groups: list[_Group] = []
        self._split: list[tuple[int, int]] = []  # single classes, each with its extra flip-flops
        for classes, count in parts.items():
            if classes.bit_count() > 1:
                self._groups.append(_Group(classes, classes, False, count))
                self._groups.append(_Group(everything & ~classes, classes, True, count))
            else:
                self._split.append((classes, count - 1))
        self._covers: dict[tuple[int, int], Cover] = {}

    def count(self, classes: int) -> int:
        """How many flip-flops stand for a set that has any."""
        return self.parts.get(classes, 1)

    def _singly(self, classes: int) -> int:
        """The load of reading each class from its own flip-flops."""
        return classes.bit_count() + sum(extra for c, extra in self._split if c & classes)

    def _union(self, lower: int, upper: int) -> tuple[int, list[tuple[int, bool]], int]:
        """The load, the groups read, and the classes left to their own flip-flops."""
        load, reads = 0, []
        usable = [group for group in self._groups if not group.high_in & ~upper]
        self.work += 1 + len(self._groups) // 8 + len(usable)
        while usable:
            gains = [self._singly(group.high_in & lower) - group.parts for group in usable]
            if (best := max(gains)) <= 0:
                break
            chosen = usable[gains.index(best)]
            load += chosen.parts
            lower &= ~chosen.high_in
            reads.append((chosen.classes, chosen.inverted))
        return load + self._singly(lower), reads, lower

    def cover(self, term: Term) -> Cover:
        """The lighter way to tell a term's classes: as they are, or as none of the others."""
        if (key := (term.lower, term.upper)) not in self._covers:
            direct = self._union(term.lower, term.upper)
            opposite = self._union(self.everything & ~term.upper, self.everything & ~term.lower)
            inverted = opposite[0] < direct[0]
            load, reads, rest = opposite if inverted else direct
            singles = [(1 << c, False) for c in set_bits(rest)]
            self._covers[key] = Cover(load, (*reads, *singles), inverted)
        return self._covers[key]

    def load(self, term: Term) -> int:
        """That of a term's flip-flops and of its guard."""
        return self.cover(term).load + term.weight

    def shares(self, sums: Sequence[Sum], count: int = 1) -> list[tuple[int, Sum]]:
        """The lighter way to write a function, dealt out to `count` flip-flops, with the loads."""
        if count == 1:
            ways = [(sum(map(self.load, way.terms)), way) for way in sums]
            return [min(ways, key=lambda way: way[0])]
        loads = [0] * count
        terms: list[list[Term]] = [[] for _ in range(count)]
        for term in sorted(sums[0].terms, key=self.load, reverse=True):
            lightest = loads.index(min(loads))
            loads[lightest] += self.load(term)
            terms[lightest].append(term)
        return [(load, Sum(tuple(share))) for load, share in zip(loads, terms, strict=True)]

    def read_by(self, share: Sum) -> list[int]:
        """The sets whose flip-flops a sum reads."""
        return [classes for term in share.terms for classes, _ in self.cover(term).reads]

    def gates(self, share: Sum, value_of: Callable[[int], Node]) -> Node:
        """A sum as gates, given the value of each set that has flip-flops."""
        products = []
        for term in share.terms:
            cover = self.cover(term)
            reads = []
            for classes, inverted in cover.reads:
                reads.append(invert(value_of(classes)) if inverted else value_of(classes))
            inside = invert(any_of(reads)) if cover.inverted else any_of(reads)
            products.append(all_of([inside, term.guard]))
        return invert(any_of(products)) if share.inverted else any_of(products)

    def outline(self, share: Sum) -> Node:
        """A sum as gates, with stand-ins for flip-flops that have not been made yet."""

        def stand_in(classes: int) -> Node:
            return any_of(expr.signal(f" {classes:x} {n}") for n in range(self.count(classes)))

        return self.gates(share, stand_in)
