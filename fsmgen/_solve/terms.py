"""Expression nodes as z3 bit vectors. Every term is as wide as its node, one-bit ones too."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, TypeAlias

import z3

from .._model.expr import Node, postorder

Term: TypeAlias = Any  # z3 has no type annotations
Reader = Callable[[Node, list[Term]], Term]
"""Gives the term of a signal or of a question about a state, given those of its operands."""

_ARITHMETIC = {
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "add": operator.add, "sub": operator.sub, "mul": operator.mul,
}  # fmt: skip
_COMPARISONS = {
    "eq": operator.eq, "ne": operator.ne, "lt": operator.lt,
    "le": operator.le, "gt": operator.gt, "ge": operator.ge,
}  # fmt: skip
_PIECE = 4096  # numbers pass to and from z3 in decimal, which Python limits to 4,300 digits


def constant(value: int, width: int, context: z3.Context) -> Term:
    pieces = [(low, min(_PIECE, width - low)) for low in range(0, width, _PIECE)]
    return _concat([z3.BitVecVal(value >> low & ((1 << n) - 1), n, context) for low, n in pieces])


def value_in(model: z3.ModelRef, term: Term) -> int:
    """The unsigned value that a solution gives to `term`."""
    return int(model.eval(term, model_completion=True).as_binary_string(), 2)


def fit(term: Term, width: int, signed: bool = False) -> Term:
    """`term` truncated, or extended as a signed or unsigned number."""
    extra = width - term.size()
    if extra > 0:
        return (z3.SignExt if signed else z3.ZeroExt)(extra, term)
    return z3.Extract(width - 1, 0, term) if extra else term


def splice(term: Term, start: int, bits: Term) -> Term:
    """`term` with `bits` in place of its own from bit `start`."""
    end = start + bits.size()
    below = [z3.Extract(start - 1, 0, term)] if start else []
    above = [z3.Extract(term.size() - 1, end, term)] if end < term.size() else []
    return _concat([*below, bits, *above])


def as_bit(condition: Term) -> Term:
    return z3.If(condition, z3.BitVecVal(1, 1, condition.ctx), z3.BitVecVal(0, 1, condition.ctx))


def any_of(conditions: Iterable[Term], context: z3.Context) -> Term:
    return z3.Or(z3.BoolVal(False, context), *conditions)


def all_of(conditions: Iterable[Term], context: z3.Context) -> Term:
    return z3.And(z3.BoolVal(True, context), *conditions)


def _concat(lowest_first: list[Term]) -> Term:
    return z3.Concat(lowest_first[::-1]) if len(lowest_first) > 1 else lowest_first[0]


def _parity(term: Term) -> Term:
    while (width := term.size()) > 1:
        half = width // 2
        term = z3.Extract(width - 1, half, term) ^ fit(fit(term, half), width - half)
    return term


class Translator:
    """Translates nodes, each one once. `known` may be given the terms of signals beforehand."""

    def __init__(self, context: z3.Context, read: Reader | None = None) -> None:
        self.context = context
        self.known: dict[Node, Term] = {}
        self._read = read or self._variable

    def term(self, root: Node) -> Term:
        for node in postorder([root], self.known):
            self.known[node] = self._translate(node, [self.known[a] for a in node.args])
        return self.known[root]

    def holds(self, node: Node) -> Term:
        """The Boolean term that says that `node` is not zero."""
        return self.term(node) != 0

    def _variable(self, node: Node, operands: list[Term]) -> Term:
        if node.op != "signal":
            raise KeyError(node)
        return z3.FreshConst(z3.BitVecSort(node.width, self.context))

    def _translate(self, node: Node, terms: list[Term]) -> Term:
        def widened(width: int) -> list[Term]:
            return [fit(t, width, a.signed) for t, a in zip(terms, node.args, strict=True)]

        if node.op in _ARITHMETIC:
            return reduce(_ARITHMETIC[node.op], widened(node.width))
        if node.op in _COMPARISONS:  # z3's operators are signed; one more bit suits both kinds
            return as_bit(_COMPARISONS[node.op](*widened(max(a.width for a in node.args) + 1)))
        match node.op:
            case "const":
                return constant(node.param, node.width, self.context)
            case "not":
                return ~widened(node.width)[0]
            case "neg":
                return -widened(node.width)[0]
            case "shl" | "shr":
                value, amount = widened(max(node.width, *(a.width for a in node.args)) + 1)
                return fit(value << amount if node.op == "shl" else value >> amount, node.width)
            case "any":
                return as_bit(terms[0] != 0)
            case "all":
                return as_bit(~terms[0] == 0)
            case "parity":
                return _parity(terms[0])
            case "match":
                mask, bits = (constant(n, terms[0].size(), self.context) for n in node.param)
                return as_bit(terms[0] & mask == bits)
            case "slice":
                return z3.Extract(node.param + node.width - 1, node.param, terms[0])
            case "cat":
                return _concat(terms)
            case "mux":
                return z3.If(terms[0] != 0, *widened(node.width)[1:])
            case "resize":
                return widened(node.width)[0]
        return self._read(node, terms)
