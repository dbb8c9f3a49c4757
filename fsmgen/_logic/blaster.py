"""The bit-blaster: expression nodes as gates of a bit graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import assert_never, cast

from .._model.expr import Node, postorder
from .._model.operators import OPERATORS, Operator
from .graph import Bits
from .words import Words, constant, fit, inverted, joined

Reader = Callable[[Node, list[Bits]], Bits]
"""Gives the bits of a reference, such as a signal, from those of its operands."""

_OPERATORS = frozenset(OPERATORS)


class Translator:
    """Translates each node once. `known` may be given the bits of signals beforehand."""

    def __init__(self, graph: Words, read: Reader) -> None:
        self.graph = graph
        self.known: dict[Node, Bits] = {}
        self._read = read

    def bits(self, root: Node, width: int | None = None) -> Bits:
        """The value of `root`, truncated or extended to `width` if that is given."""
        known = self.known
        if root not in known:
            for node in postorder([root], known):
                self.add(node)
        return known[root] if width is None else fit(known[root], width, root.signed)

    def add(self, node: Node) -> None:
        """Translates a node whose operands are known."""
        operands = [self.known[operand] for operand in node.args]
        if node.op in _OPERATORS:
            self.known[node] = _operate(self.graph, node, operands)
        else:
            self.known[node] = self._read(node, operands)

    def holds(self, node: Node) -> int:
        """Whether the value of `node` is other than 0."""
        return self.graph.any_of(self.bits(node))


def _operate(graph: Words, node: Node, operands: list[Bits]) -> Bits:
    """The bits of an operator's result."""

    def widened(width: int = node.width) -> list[Bits]:
        pairs = zip(operands, node.args, strict=True)
        return [fit(bits, width, operand.signed) for bits, operand in pairs]

    match op := cast(Operator, node.op):
        case "const":
            return constant(node.value, node.width)
        case "and" | "or" | "xor":
            join = {"and": graph.all_of, "or": graph.any_of, "xor": graph.parity}[op]
            return [join(column) for column in zip(*widened(), strict=True)]
        case "not":
            return inverted(widened()[0])
        case "neg":
            return graph.negate(widened()[0])
        case "add":
            a, b = widened()
            return graph.add(a, b)
        case "sub":
            return graph.subtract(*widened())
        case "mul":
            return graph.multiply(*widened())
        case "eq" | "ne" | "lt" | "le" | "gt" | "ge":
            signed = any(operand.signed for operand in node.args)
            widths = [operand.width + (signed and not operand.signed) for operand in node.args]
            a, b = widened(max(widths))
            return [graph.compare(op, a, b, signed)]
        case "shl":
            return graph.shift_left(widened()[0], operands[1])
        case "shr":
            value = widened(max(node.width, node.args[0].width))[0]
            fill = value[-1] if node.args[0].signed else 0
            return graph.shift_right(value, operands[1], fill)[: node.width]
        case "any":
            return [graph.any_of(operands[0])]
        case "all":
            return [graph.all_of(operands[0])]
        case "parity":
            return [graph.parity(operands[0])]
        case "match":
            mask, expected = node.pattern
            positions = [i for i in range(len(operands[0])) if mask >> i & 1]
            return [graph.all_of(operands[0][i] ^ (~expected >> i & 1) for i in positions)]
        case "slice":
            return operands[0][node.start : node.start + node.width]
        case "cat":
            return joined(operands)
        case "mux":
            _, if_set, if_clear = widened()
            return graph.choose(graph.any_of(operands[0]), if_set, if_clear)
        case "resize":
            return widened()[0]
        case _:
            assert_never(op)
