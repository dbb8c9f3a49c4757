"""The value of an expression: the definition of each operator, on Python's integers."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce

from .expr import Node, postorder, wrap

_FOLDS: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "add": operator.add, "sub": operator.sub, "mul": operator.mul,
    "shl": operator.lshift, "shr": operator.rshift,
    "eq": operator.eq, "ne": operator.ne, "lt": operator.lt,
    "le": operator.le, "gt": operator.gt, "ge": operator.ge,
}  # fmt: skip


def _cat(node: Node, values: list[int]) -> int:
    result = 0
    for arg, value in zip(reversed(node.args), reversed(values), strict=True):
        result = result << arg.width | wrap(value, arg.width)
    return result


_OTHERS: dict[str, Callable[[Node, list[int]], int]] = {
    "const": lambda n, v: int(n.param),
    "not": lambda n, v: ~v[0],
    "neg": lambda n, v: -v[0],
    "any": lambda n, v: v[0] != 0,
    "all": lambda n, v: wrap(~v[0], n.args[0].width) == 0,
    "parity": lambda n, v: wrap(v[0], n.args[0].width).bit_count(),
    "match": lambda n, v: bool(v[0] & n.param[0] == n.param[1]),
    "slice": lambda n, v: v[0] >> int(n.param),
    "cat": _cat,
    "mux": lambda n, v: v[1] if v[0] else v[2],
    "resize": lambda n, v: v[0],
}

Reader = Callable[[Node, list[int]], int]
"""Gives the value of a signal or of a question about a state, given that of its operands."""


def evaluate(root: Node, values: dict[Node, int], read: Reader | None = None) -> int:
    """The value of `root`. `values` holds what is known already, and gains each result."""
    if root not in values:
        ready = all(a in values for a in root.args)
        for node in [root] if ready else postorder([root], values):
            operands = [values[a] for a in node.args]
            if node.op in _FOLDS:
                value = reduce(_FOLDS[node.op], operands)
            elif rule := _OTHERS.get(node.op, read):
                value = rule(node, operands)
            else:
                raise KeyError(node)
            values[node] = wrap(value, node.width, node.signed)
    return values[root]
