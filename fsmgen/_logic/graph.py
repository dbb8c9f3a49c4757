"""The bit graph: logic as two-input AND and XOR gates, in which equal structure is one node.

This is an and-inverter graph with structural hashing (Kuehlmann and others, 2002), plus XOR.

A *literal* is twice a node's number, plus one if it is inverted: `a ^ 1` is "not a". Node 0 is
the constant, so the literals 0 and 1 are false and true. A gate comes after its operands.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence

from .limits import Deadline

Bits = list[int]  # literals, lowest first

VARIABLE, AND, XOR = range(3)
_LONGEST_SUM = 1024  # leaves of a tree of XORs


class Graph:
    """A growing set of gates. Past its deadline, adding to it raises `OutOfTime`."""

    def __init__(self, deadline: Deadline | None = None) -> None:
        self.deadline = deadline or Deadline()
        self.nodes: list[tuple[int, int, int]] = [(VARIABLE, 0, 0)]  # kind and two operands
        self._gates: dict[tuple[int, int, int], int] = {}
        # A tree of XORs is known by the set of its leaves. Otherwise two ways to write one CRC
        # would differ in structure, which is the worst case for a SAT solver.
        self._leaves: dict[int, frozenset[int]] = {}
        self._sums: dict[frozenset[int], int] = {frozenset(): 0}

    def _add(self, node: tuple[int, int, int]) -> int:
        self.nodes.append(node)
        if not len(self.nodes) & 0xFFF:
            self.deadline.left()
        return 2 * len(self.nodes) - 2

    def variable(self) -> int:
        """A new variable's literal."""
        return self._add((VARIABLE, 0, 0))

    def variables(self, count: int) -> Bits:
        return [self.variable() for _ in range(count)]

    def both(self, a: int, b: int) -> int:
        """`a` AND `b`."""
        if a > b:
            a, b = b, a
        if a < 2 or a ^ b < 2:  # a constant, or one node twice
            return b if a in (1, b) else 0
        key = (AND, a, b)
        found = self._gates.get(key)
        if found is None:
            found = self._gates[key] = self._add(key)
        return found

    def either(self, a: int, b: int) -> int:
        """`a` OR `b`."""
        return self.both(a ^ 1, b ^ 1) ^ 1

    def implies(self, a: int, b: int) -> int:
        return self.both(a, b ^ 1) ^ 1

    def leaves(self, literal: int) -> frozenset[int]:
        """The literals, none inverted, whose XOR is this one or its inverse."""
        return self._leaves.get(literal & ~1) or frozenset([literal & ~1])

    def xor(self, a: int, b: int) -> int:
        """`a` XOR `b`. The gate's own operands are never inverted."""
        if a > b:
            a, b = b, a
        if a < 2:
            return a ^ b
        key = (XOR, a & ~1, b & ~1)
        found = self._gates.get(key)
        if found is None:
            leaves = self.leaves(a) ^ self.leaves(b)
            found = next(iter(leaves)) if len(leaves) == 1 else self._sums.get(leaves)
            if found is None:
                found = self._add(key)
                if len(leaves) <= _LONGEST_SUM:
                    self._leaves[found] = leaves
                    self._sums[leaves] = found
            self._gates[key] = found
        is_inverted = (a ^ b) & 1
        return found ^ is_inverted

    def mux(self, select: int, if_set: int, if_clear: int) -> int:
        """A multiplexer of two bits."""
        if select < 2 or if_set == if_clear:
            return if_set if select else if_clear
        if if_set ^ if_clear == 1:
            return self.xor(select, if_clear)
        if if_set == 1:
            return self.either(select, if_clear)
        if if_clear == 1:
            return self.implies(select, if_set)
        return self.either(self.both(select, if_set), self.both(select ^ 1, if_clear))

    def all_of(self, literals: Iterable[int]) -> int:
        return _tree(self.both, list(literals) or [1])

    def any_of(self, literals: Iterable[int]) -> int:
        return _tree(self.either, list(literals) or [0])

    def parity(self, literals: Iterable[int]) -> int:
        return _tree(self.xor, list(literals) or [0])

    def cone(self, literals: Iterable[int], known: Container[int] = ()) -> list[int]:
        """The nodes that these literals depend on, in order, without entering the `known` ones."""
        nodes = self.nodes
        seen = {0}
        stack = [literal >> 1 for literal in literals]
        while stack:
            node = stack.pop()
            if node not in seen and node not in known:
                seen.add(node)
                _, a, b = nodes[node]
                stack += (a >> 1, b >> 1)
        return sorted(seen)[1:]

    def support(self, literals: Iterable[int]) -> Bits:
        """The variables that these literals depend on."""
        return [2 * node for node in self.cone(literals) if self.nodes[node][0] == VARIABLE]

    def conjuncts(self, literals: Iterable[int]) -> Bits:
        """Literals, none a plain AND, that all hold exactly when all of these do."""
        found = []
        seen = {1}
        stack = list(literals)[::-1]
        while stack:
            literal = stack.pop()
            if literal in seen:
                continue
            seen.add(literal)
            kind, a, b = self.nodes[literal >> 1]
            if kind == AND and not literal & 1:
                stack += (b, a)
            else:
                found.append(literal)
        return found


def _tree(join: Callable[[int, int], int], level: Bits) -> int:
    """Literals joined in pairs, and the pairs in pairs, until one is left."""
    while len(level) > 2:
        left_over = level[len(level) & ~1 :]
        level = [*map(join, level[::2], level[1::2]), *left_over]
    return join(level[0], level[1]) if len(level) == 2 else level[0]


class Copy:
    """Rebuilds logic in another graph with variables replaced; the other variables are renewed."""

    def __init__(self, source: Graph, target: Graph, replaced: Mapping[int, int]) -> None:
        self._source = source
        self._target = target
        self._done = {0: 0} | {variable >> 1: new for variable, new in replaced.items()}

    @classmethod
    def within(cls, graph: Graph, replaced: Mapping[int, int]) -> Copy:
        """One that rebuilds logic in its own graph, where the other variables stay as they are."""
        return cls(graph, graph, replaced)

    def replace(self, variable: int, literal: int) -> None:
        """Replaces one more variable, which nothing that has been copied so far may read."""
        self._done[variable >> 1] = literal

    def __call__(self, literals: Sequence[int]) -> Bits:
        """The copies of these literals."""
        done, target = self._done, self._target
        for node in self._source.cone(literals, done):
            kind, a, b = self._source.nodes[node]
            if kind == VARIABLE:
                done[node] = 2 * node if target is self._source else target.variable()
            else:
                gate = target.both if kind == AND else target.xor
                done[node] = gate(done[a >> 1] ^ a & 1, done[b >> 1] ^ b & 1)
        return [done[literal >> 1] ^ literal & 1 for literal in literals]
