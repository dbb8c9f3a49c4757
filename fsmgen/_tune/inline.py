"""Expressions with a circuit's wires and constants written out."""

from __future__ import annotations

from bisect import bisect_right

from .._model import expr
from .._model.circuit import Circuit
from .._model.expr import Node


class Inliner:
    """Rewrites expressions so that they read only inputs and registers."""

    def __init__(self, circuit: Circuit) -> None:
        self._pieces: dict[Node, list[tuple[int, Node]]] = {}
        self._done = {
            signal: expr.const(value, signal.width, signal.signed)
            for signal, value in circuit.constants
        }
        for equation in circuit.equations:
            target, value = equation.target, self(equation.value)
            if target.op == "slice":
                piece = target.param, expr.resize(value, target.width)
                self._pieces.setdefault(equation.signal, []).append(piece)
            else:
                self._done[target] = expr.resize(value, target.width, target.signed)

    def __call__(self, root: Node) -> Node:
        done = self._done
        for node in expr.postorder([root], done):
            if node.op == "slice" and node.args[0] in self._pieces:
                done[node] = self._part(node.args[0], node.param, node.width)
            elif node not in self._pieces:
                done[node] = expr.with_args(node, tuple(map(self._whole, node.args)))
        return self._whole(root)

    def _whole(self, node: Node) -> Node:
        if node not in self._done:
            self._done[node] = expr.resize(self._part(node, 0, node.width), node.width, node.signed)
        return self._done[node]

    def _part(self, signal: Node, low: int, width: int) -> Node:
        pieces, parts, end = self._pieces[signal], [], low + width
        pieces.sort(key=lambda piece: piece[0])
        while low < end:
            start, value = pieces[bisect_right(pieces, low, key=lambda piece: piece[0]) - 1]
            parts.append(expr.part(value, low - start, min(end, start + value.width) - low))
            low += parts[-1].width
        return expr.cat(parts)
