"""Reasoning about one-bit conditions with BDDs: priority, overlap and minimisation.

A BDD variable is one bit of a signal, or a whole condition whose own BDD would be large, such as a
comparison of two vectors. Such a variable is taken to be independent of the others, which can only
miss a simplification, never give a wrong one. So every answer here comes quickly; exact ones come
from `questions`.
"""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterable, Sequence

from oxidd.bcdd import BCDDFunction, BCDDManager

from .._model import expr
from .._model.boolean import all_of, any_of, invert
from .._model.expr import FALSE, TRUE, Node
from .bit_tests import as_gates
from .covers import Covers, factored

_MAX_NODES = 600  # one operation on two such BDDs always fits the manager's spare room
_CAPACITY = 1 << 22
_MAX_VARIABLES = 1024  # beyond this the manager starts afresh, so that time stays linear
_NAMED_RIVALS = 12  # earlier guards that a later one excludes one by one, not all together
_GATES = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def is_gate(node: Node) -> bool:
    """Whether a node is a Boolean function of single bits."""
    if node.op not in ("and", "or", "xor", "not", "mux", "eq", "ne"):
        return False
    return all(operand.width == 1 and not operand.signed for operand in node.args)


class Logic:
    """Simplifies conditions. Products name their bits in the `order` given, then as met."""

    def __init__(self, order: Iterable[Node] = ()) -> None:
        self._order = list(order)[: _MAX_VARIABLES // 2]
        self._minimised: dict[tuple[Node, Node, bool], Node] = {}
        self._exclusive: dict[tuple[Node, ...], list[Node]] = {}
        self._implied: dict[tuple[Node, Node], bool] = {}
        self._sizes: dict[Node, int] = {}
        self._generation = 0
        self._start()

    def _start(self) -> None:
        """Begins again with an empty manager."""
        self._generation += 1
        self._manager = BCDDManager(_CAPACITY, 1 << 16, 1)
        self._bdds = {FALSE: self._manager.false(), TRUE: self._manager.true()}
        self._variables: list[Node] = []
        self._covers = Covers()
        self._results: dict[tuple[BCDDFunction, BCDDFunction], Node | None] = {}
        for bit in self._order:
            self._bdds[bit] = self._new_variable(bit)

    def _make_room(self) -> None:
        if len(self._variables) > _MAX_VARIABLES or self._crowded(4):
            self._start()

    def _crowded(self, share: int) -> bool:
        """Whether more than one part in `share` of the manager is in use."""
        return self._manager.approx_num_inner_nodes() > _CAPACITY // share

    def _new_variable(self, node: Node) -> BCDDFunction:
        self._variables.append(node)
        return self._manager.var(self._manager.add_vars(1)[0])

    def _bdd(self, root: Node) -> BCDDFunction:
        bdds = self._bdds
        pending = [root]
        while pending:
            node = pending[-1]
            if node in bdds:
                pending.pop()
            elif is_gate(node):
                if missing := [operand for operand in node.args if operand not in bdds]:
                    pending += reversed(missing)
                else:
                    result = self._gate(node.op, [bdds[operand] for operand in node.args])
                    bdds[node] = self._new_variable(node) if result is None else result
            elif (gates := _in_gates(node)) is None:
                bdds[node] = self._new_variable(node)
            elif gates in bdds:
                bdds[node] = bdds[gates]
            else:
                pending.append(gates)
        return bdds[root]

    def _gate(self, op: str, operands: list[BCDDFunction]) -> BCDDFunction | None:
        """A gate's BDD, or None if that is too large."""
        if op == "not":
            return ~operands[0]
        if op == "mux":
            select, if_set, if_clear = operands
            high = self._gate("and", [select, if_set])
            low = self._gate("and", [~select, if_clear])
            return None if high is None or low is None else self._gate("or", [high, low])
        combine = _GATES.get(op, operator.xor)  # `ne` is XOR, and `eq` its inverse
        result = operands[-1]
        for operand in reversed(operands[:-1]):
            result = combine(operand, result)
            if result.node_count() > _MAX_NODES:
                return None
        if self._crowded(2):
            return None
        return ~result if op == "eq" else result

    def _overlap(self, a: Node, b: Node) -> bool:
        """False if the two are known never to hold together."""
        return self._crowded(2) or (self._bdd(a) & self._bdd(b)).satisfiable()

    def implies(self, a: Node, b: Node) -> bool:
        """Whether `b` is known to hold wherever `a` does."""
        if (a, b) not in self._implied:
            self._make_room()
            self._implied[a, b] = not self._overlap(a, invert(b))
        return self._implied[a, b]

    def identity(self, guard: Node) -> Hashable:
        """A value to compare: equal only for equal conditions, and nearly always for those."""
        self._make_room()
        return self._generation, self._bdd(guard)

    def exclusive(self, guards: Sequence[Node]) -> list[Node]:
        """For each guard, when it is the first that holds, in the user's own terms."""
        key = tuple(guards)
        if key not in self._exclusive:
            self._make_room()
            firsts = []
            earlier = FALSE
            for i, guard in enumerate(guards):
                if not self._overlap(guard, invert(earlier)):
                    firsts.append(FALSE)
                    continue
                rivals = guards[:i] if i <= _NAMED_RIVALS else [earlier]
                unless = [self._given(r, guard) for r in rivals if self._overlap(r, guard)]
                firsts.append(all_of([guard, *map(invert, unless)]))
                earlier = any_of([earlier, guard])
            self._exclusive[key] = firsts
        return self._exclusive[key]

    def _given(self, rival: Node, guard: Node) -> Node:
        """`rival`, without the factors that `guard` implies."""
        if rival.op != "and":
            return rival
        return all_of(factor for factor in rival.args if self._overlap(guard, invert(factor)))

    def minimise(self, on: Node, free: Node = FALSE, *, keep_own: bool = True) -> Node:
        """A short condition that equals `on` wherever `free` does not hold.

        With `keep_own`, `on` itself is the answer unless another is shorter.
        """
        key = (on, free, keep_own)
        if key not in self._minimised:
            self._make_room()
            wanted = self._bdd(on)
            spare = self._bdd(free)
            best = self._shortest(wanted & ~spare, wanted | spare)
            if best is None or (keep_own and self.size(on) <= self.size(best)):
                best = on
            self._minimised[key] = best
        return self._minimised[key]

    def _shortest(self, lower: BCDDFunction, upper: BCDDFunction) -> Node | None:
        """The shorter of a sum of products, and the inverse of one, between these bounds."""
        if (lower, upper) not in self._results:
            ones = self._covers.between(lower, upper)
            forms = [] if ones is None else [factored(ones, self._variables)]
            improvable = ones is None or len(ones) > 1
            if improvable and (zeros := self._covers.between(~upper, ~lower)) is not None:
                forms.append(invert(factored(zeros, self._variables)))
            self._results[lower, upper] = min(forms, key=self.size, default=None)
        return self._results[lower, upper]

    def size(self, root: Node) -> int:
        """How many signals and comparisons a reader meets in a condition."""
        sizes = self._sizes
        for node in expr.postorder([root], sizes):
            if is_gate(node):
                sizes[node] = sum(sizes[arg] for arg in node.args)
            else:
                sizes[node] = node.op != "const"
        return sizes[root]


def _in_gates(test: Node) -> Node | None:
    """The same condition as gates, if it can be. Opposite comparisons come to share a variable."""
    gates = as_gates(test)
    if gates is None and test.op in ("ne", "ge", "gt"):
        return expr.make("not", (invert(test),), 1)
    return gates
