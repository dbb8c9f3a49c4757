"""Cuts a condition into look-up tables of four inputs, with as few in a row as it can find.

The operands of a wide AND or OR are packed into LUTs like items into bins, the earliest first
(Francis, Rose and Vranesic, "Technology mapping of lookup table-based FPGAs for performance",
1991). That is tried on a few ways to write the condition, and the best is kept.

The result is still an expression of ANDs and ORs. A placeholder in it marks each LUT's output.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from .._logic.bit_tests import as_gates
from .._model import expr
from .._model.boolean import all_of, any_of, invert
from .._model.expr import FALSE, TRUE, Node
from .depth import LUT_INPUTS

_MOST_PRODUCTS = 48  # in a condition that is multiplied out
_WIDEST_SPLIT = 6  # bits, of a condition that is split on each of them in turn
_FACTORS_AT_TOP = 4  # how many common factors are tried in a whole condition; in a part, one is
_MOST_WORK = 40_000  # parts packed, so that the result is the same on every computer
_JOIN = {"and": all_of, "or": any_of}
_DUAL = {"and": "or", "or": "and"}


@dataclass(frozen=True)
class _Output:
    """The meaning of a placeholder: the output of the LUT that works out its operand."""


class Lut(NamedTuple):
    """A value that one LUT can make from `inputs`, which are bits and the outputs of other LUTs."""

    value: Node
    inputs: frozenset[Node]
    depth: int  # the most LUTs in a row, with this one
    feeders: int  # how many LUTs feed it, directly or not

    def rank(self) -> tuple[int, int, int]:
        """The lower the better."""
        return self.depth, len(self.inputs), self.feeders


class CannotPack(Exception):
    """A condition has arithmetic in it or compares two vectors, or the work is too much."""


class Packer:
    """Packs conditions, and remembers the results."""

    def __init__(self) -> None:
        self.luts: dict[Node, Lut] = {}  # by their outputs
        self._parts: dict[Node, Lut] = {}
        self._conditions: dict[tuple[Node, int], Lut] = {}
        self._gates: dict[tuple[Node, bool], Node] = {}
        self._supports: dict[Node, frozenset[Node]] = {}

    @property
    def work(self) -> int:
        """A measure of the time spent so far."""
        return len(self._parts)

    def least_depth(self, conditions: Iterable[Node]) -> int:
        """The fewest LUTs in a row within which each of these fits."""
        depth = 1
        for condition in conditions:
            depth = max(depth, self.pack(condition, depth).depth)
        return depth

    def pack(self, condition: Node, enough: int) -> Lut:
        """The last LUT of a condition. The search ends once it is within `enough` in a row."""
        gates = self._as_gates(condition)
        if (gates, enough) not in self._conditions:
            found = []
            for lut in self._all_ways(gates):
                found.append(lut)
                if lut.depth <= enough:
                    break
            self._conditions[gates, enough] = min(found, key=Lut.rank)
        return self._conditions[gates, enough]

    def _all_ways(self, gates: Node) -> Iterator[Lut]:
        """Ways to pack a whole condition. The first are the nearest to how it is written."""
        yield from self._ways(gates)
        for op, inner in _DUAL.items():
            if terms := _multiplied_out(gates, inner):
                yield self._pack(_JOIN[inner](map(_JOIN[op], terms)))
        if gates.op in _JOIN:
            yield from map(self._pack, _factorings(gates, _FACTORS_AT_TOP))

    def _ways(self, gates: Node) -> Iterator[Lut]:
        """Ways to pack any part of a condition."""
        support = self._support(gates)
        if len(support) <= LUT_INPUTS:
            yield Lut(gates, support, 1, 0)
            return
        yield self._joined(gates.op, [self._pack(operand) for operand in gates.args])
        yield from map(self._pack, _factorings(gates, 1))
        if len(support) <= _WIDEST_SPLIT:
            for bit in bits_read(gates):
                yield self._split(gates, bit)

    def _pack(self, gates: Node) -> Lut:
        if gates not in self._parts:
            if self.work > _MOST_WORK:
                raise CannotPack
            self._parts[gates] = min(self._ways(gates), key=Lut.rank)
        return self._parts[gates]

    def _as_gates(self, node: Node, inverted: bool = False) -> Node:
        """A condition or its opposite as ANDs and ORs, with only single bits inverted."""
        if (node, inverted) not in self._gates:
            self._gates[node, inverted] = self._converted(node, inverted)
        return self._gates[node, inverted]

    def _converted(self, node: Node, inverted: bool) -> Node:
        if node.width != 1 or node.signed:
            raise CannotPack
        if node.op in _JOIN:
            join = _JOIN[_DUAL[node.op] if inverted else node.op]
            return join([self._as_gates(operand, inverted) for operand in node.args])
        if node.op == "not":
            return self._as_gates(node.args[0], not inverted)
        if node.op == "mux":
            select, if_set, if_clear = node.args
            either = any_of([all_of([select, if_set]), all_of([invert(select), if_clear])])
            return self._as_gates(either, inverted)
        whole = node.args[0] if node.op == "slice" else node
        if whole.op in ("const", "signal"):
            return invert(node) if inverted else node
        if test := as_gates(node):
            return self._as_gates(test, inverted)
        raise CannotPack

    def _support(self, gates: Node) -> frozenset[Node]:
        if gates not in self._supports:
            if gates.op in _JOIN:
                self._supports[gates] = frozenset().union(*map(self._support, gates.args))
            else:
                self._supports[gates] = frozenset(bits_read(gates))
        return self._supports[gates]

    def _split(self, gates: Node, bit: Node) -> Lut:
        """A choice, by one bit, between what is left when it is 1 and when it is 0."""
        sides = []
        for literal in (bit, invert(bit)):
            rest = self._pack(_given(gates, literal))
            sides.append(_merged("and", [self._pack(literal), self._closed(rest)]))
        return _merged("or", sides)

    def _joined(self, op: str, parts: list[Lut]) -> Lut:
        """The AND or the OR of the parts. The earliest share LUTs, whose outputs join the rest."""
        while True:
            earliest = min(part.depth for part in parts)
            later = [part for part in parts if part.depth > earliest]
            bins = _bins([part for part in parts if part.depth == earliest])
            luts = [_merged(op, members) for members in bins]
            if not later and len(luts) == 1:
                return luts[0]
            parts = later + [self._closed(lut) for lut in luts]

    def _closed(self, lut: Lut) -> Lut:
        """A LUT's value as one input of the next."""
        if len(lut.inputs) <= 1:
            return lut._replace(depth=lut.depth + 1)
        output = expr.placeholder(_Output(), (lut.value,))
        self.luts[output] = lut
        return Lut(output, frozenset([output]), lut.depth + 1, lut.feeders + 1)


def _merged(op: str, parts: Sequence[Lut]) -> Lut:
    """The AND or the OR of parts that fit one LUT together."""
    if len(parts) == 1:
        return parts[0]
    value = _JOIN[op]([part.value for part in parts])
    inputs = frozenset().union(*[part.inputs for part in parts])
    depth = max(part.depth for part in parts)
    return Lut(value, inputs, depth, sum(part.feeders for part in parts))


def _bins(parts: list[Lut]) -> list[list[Lut]]:
    """Groups that each fit one LUT. The widest part goes first, where it adds the fewest inputs."""
    bins: list[list[Lut]] = []
    inputs: list[frozenset[Node]] = []
    for part in sorted(parts, key=lambda part: -len(part.inputs)):
        fitting = []
        for index, used in enumerate(inputs):
            width = len(used | part.inputs)
            if width <= LUT_INPUTS:
                fitting.append((width - len(used), index))
        if fitting:
            _, index = min(fitting)
            bins[index].append(part)
            inputs[index] |= part.inputs
        else:
            bins.append([part])
            inputs.append(part.inputs)
    return bins


def _factorings(gates: Node, most: int) -> Iterator[Node]:
    """`a & b | a & c | d` as `a & (b | c) | d`, for the factors that most terms have."""
    join, inner = _JOIN[gates.op], _DUAL[gates.op]
    terms = [term.args if term.op == inner else (term,) for term in gates.args]
    counts = Counter(factor for term in terms for factor in term)
    for factor, count in counts.most_common(most):
        if count == 1:
            return
        sharing = [term for term in terms if factor in term]
        common = [each for each in sharing[0] if all(each in term for term in sharing)]
        rests = [_JOIN[inner](each for each in term if each not in common) for term in sharing]
        others = [_JOIN[inner](term) for term in terms if factor not in term]
        yield join([_JOIN[inner]([*common, join(rests)]), *others])


def _multiplied_out(gates: Node, op: str) -> list[tuple[Node, ...]] | None:
    """The terms, each of single bits, whose OR or AND is this. None if they are too many."""
    if gates.op not in _JOIN:
        return [(gates,)]
    parts = []
    for operand in gates.args:
        terms = _multiplied_out(operand, op)
        if terms is None:
            return None
        parts.append(terms)
    if (sum if gates.op == op else prod)(map(len, parts)) > _MOST_PRODUCTS:
        return None
    if gates.op == op:
        return [term for terms in parts for term in terms]
    return [sum(choice, ()) for choice in product(*parts)]


def bits_read(gates: Node) -> list[Node]:
    """The bits and the outputs of LUTs that some gates read, in the order written."""
    if gates.op in ("and", "or", "not"):
        return list(dict.fromkeys(bit for operand in gates.args for bit in bits_read(operand)))
    return [] if gates.op == "const" else [gates]


def _given(gates: Node, literal: Node) -> Node:
    """What is left of some gates when a bit, or an inverted one, is 1."""
    if gates.op in _JOIN:
        return _JOIN[gates.op]([_given(operand, literal) for operand in gates.args])
    if gates is literal:
        return TRUE
    return FALSE if gates is invert(literal) else gates
