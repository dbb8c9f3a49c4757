"""A condition as a sum of terms, each a set of classes and a guard, and what a guard costs."""

from __future__ import annotations

from collections.abc import Container
from functools import cache
from typing import NamedTuple

from ..._logic.guards import is_gate
from ..._model import expr
from ..._model.boolean import any_of, invert
from ..._model.expr import FALSE, TRUE, Node
from ..._model.operators import COMPARISONS
from ..._optimiser.depth import LUT_INPUTS
from ..behaviour import Behaviour
from .reduce import Function

_MOST_COMPARED = 48  # guards in one sum; relating them takes the square of this
_TESTS = (*COMPARISONS, "any", "all", "match")
_WIRING = ("signal", "const", "slice", "cat", "resize")
_FEWEST_BITS = 3


def _is_register_test(node: Node, registers: Container[Node]) -> bool:
    """Whether this compares several bits of registers and nothing else, as a flag may do."""
    if node.op not in _TESTS or sum(a.width for a in node.args if a.op != "const") < _FEWEST_BITS:
        return False
    nodes = expr.postorder(node.args)
    read = [n for n in nodes if n.op == "signal"]
    return bool(read) and all(n.op in _WIRING for n in nodes) and all(s in registers for s in read)


class Term(NamedTuple):
    """`guard`, in a set of classes that must hold `lower` and may hold `upper`."""

    lower: int
    upper: int
    guard: Node
    weight: int


class Sum(NamedTuple):
    """A condition, or with `inverted` its opposite, as an OR of terms."""

    terms: tuple[Term, ...]
    inverted: bool = False


class Terms:
    """Writes one region's conditions as sums.

    With `overlaps`, a term may spread over the classes in which the condition holds anyway.
    """

    def __init__(self, behaviour: Behaviour, everything: int, overlaps: bool) -> None:
        self._most_compared = _MOST_COMPARED if overlaps else 0
        self._behaviour, self._everything = behaviour, everything
        self._registers = {register.node for register in behaviour.machine.registers}
        self._implies = cache(behaviour.logic.implies)
        self._shapes: dict[Node, tuple[frozenset[Node], int]] = {}
        self._sums: dict[tuple[tuple[int, Node], ...], tuple[Sum, ...]] = {}

    def support(self, guard: Node) -> frozenset[Node]:
        """The bits that a guard reads, as long as they are few."""
        return self._shape(guard)[0]

    def weight(self, guard: Node) -> int:
        """The leaves of a tree of LUTs that is as deep as this guard."""
        bits, literals = self._shape(guard)
        if len(bits) <= LUT_INPUTS:
            return len(bits)
        return min(literals, 9 << (len(bits) - LUT_INPUTS - 1))

    def _shape(self, guard: Node) -> tuple[frozenset[Node], int]:
        """The bits that a guard reads, and how often it reads one."""
        shapes = self._shapes
        for node in expr.postorder([guard], shapes):
            if node.op == "const":
                shapes[node] = frozenset(), 0
            elif node.op in ("signal", "slice", "placeholder", "active"):
                bits = [expr.part(node, i) for i in range(min(node.width, 16))]
                shapes[node] = frozenset(bits), node.width
            elif _is_register_test(node, self._registers):
                shapes[node] = frozenset([node]), 1
            else:
                read = frozenset().union(*(shapes[arg][0] for arg in node.args))
                literals = sum(shapes[arg][1] for arg in node.args)
                if not is_gate(node) and node.op in ("add", "sub", "mul", "shl", "shr"):
                    literals *= 2
                shapes[node] = (
                    read if len(read) <= 16 else shapes[node.args[0]][0] | _MANY,
                    literals,
                )
        return shapes[guard]

    def sums(self, function: Function) -> tuple[Sum, ...]:
        """The function itself and, if it holds in most classes, its complement too."""
        key = tuple(function.items())
        if key not in self._sums:
            sharing: dict[Node, int] = {}
            for number, guard in function.items():
                sharing[guard] = sharing.get(guard, 0) | 1 << number
            sums = [Sum(self._terms(sharing))]
            if 2 * len(function) > self._everything.bit_length():
                opposite = {TRUE: self._everything & ~sum(sharing.values())}
                for guard, classes in sharing.items():
                    other = self._behaviour.minimise(invert(guard))
                    opposite[other] = opposite.get(other, 0) | classes
                sums.append(Sum(self._terms(opposite), inverted=True))
            self._sums[key] = tuple(sums)
        return self._sums[key]

    def _terms(self, sharing: dict[Node, int]) -> tuple[Term, ...]:
        """The terms of a condition, given the classes in which it has each guard."""
        lower = {
            guard: classes for guard, classes in sharing.items() if classes and guard is not FALSE
        }
        upper = {guard: classes | lower.get(TRUE, 0) for guard, classes in lower.items()}
        if len(lower) <= self._most_compared:
            within = {g: [h for h in lower if h is not g and self._implies(h, g)] for g in lower}
            for guard, narrower in within.items():
                for other in narrower:
                    upper[other] |= sharing[guard]
            for guard in sorted(lower, key=self.weight, reverse=True):
                parts = self._made_of(guard, [h for h in within[guard] if h in lower])
                if parts and lower[guard].bit_count() * (len(parts) - 1) <= self.weight(guard):
                    for part in parts:
                        lower[part] |= lower[guard]
                    del lower[guard]
        return tuple(Term(c, upper[g], g, self.weight(g)) for g, c in lower.items())

    def _made_of(self, guard: Node, parts: list[Node]) -> list[Node]:
        """Those of the narrower guards that are needed to make up `guard`, if they do."""
        if not parts or not self._implies(guard, any_of(parts)):
            return []
        for part in sorted(parts, key=self.weight, reverse=True):
            if self._implies(guard, any_of(rest := [p for p in parts if p is not part])):
                parts = rest
        return parts


_MANY = frozenset(expr.part(expr.signal("", 16), i) for i in range(16))
