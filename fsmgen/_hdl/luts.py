"""The truth tables of equations that synthesis must leave in one piece."""

from __future__ import annotations

from .._model import expr
from .._model.evaluate import evaluate
from .._model.expr import Node


def truth_table(value: Node) -> tuple[list[Node], int]:
    """The bits that a one-bit function reads, and its table, with the first bit lowest."""
    order = expr.postorder([value])
    leaves = {n for n in order if (n.args[0] if n.op == "slice" else n).op == "signal"}
    read = {value, *(arg for n in order if n not in leaves for arg in n.args)}
    sources = [n for n in order if n in leaves and n in read]
    bits = list(dict.fromkeys(expr.part(n, i) for n in sources for i in range(n.width)))
    table = 0
    for row in range(1 << len(bits)):
        level = {bit: row >> index & 1 for index, bit in enumerate(bits)}
        values = {
            n: expr.wrap(
                sum(level[expr.part(n, i)] << i for i in range(n.width)), n.width, n.signed
            )
            for n in sources
        }
        table |= evaluate(value, values) << row
    return bits, table


def table_digits(table: int, inputs: int) -> str:
    """A truth table in hexadecimal, with its leading zeros."""
    return f"{table:0{(1 << inputs) // 4}X}"
