"""Arithmetic that is quicker in LUTs than in a carry chain, which is slow to enter and to leave."""

from __future__ import annotations

from ..._model import expr
from ..._model.boolean import invert
from ..._model.expr import TRUE, Node
from ..draft import Draft, Section

WIDEST_IN_GATES = 8  # a step of this many bits takes two LUTs in a row
_WIDEST_SUM = 64


def avoid_carries(draft: Draft) -> None:
    def replace(node: Node) -> Node:
        return _step(draft, node) or _sum_test(draft, node) or node

    draft.substitute(replace)


def _truncated_sum(node: Node) -> Node | None:
    """The sum or difference of which `node` is the low bits."""
    if node.op == "resize" or (node.op == "slice" and node.param == 0):
        inner = node.args[0]
        if inner.op in ("add", "sub") and not node.signed and node.width <= inner.width:
            return inner
    return None


def _step(draft: Draft, node: Node) -> Node | None:
    """`count + 1` as `count ^ flips`."""
    if not (total := _truncated_sum(node)) or not 2 < node.width <= WIDEST_IN_GATES:
        return None
    count, amount = total.args
    if amount is not TRUE or count.width != node.width or count.signed:
        return None
    if (whole := count.args[0] if count.op == "slice" else count).op != "signal":
        return None
    up = total.op == "add"
    flips = [TRUE]
    for bit in range(1, count.width):
        below = expr.part(count, 0, bit)
        test = expr.apply("all" if up else "any", below) if bit > 1 else below
        flips.append(test if up else invert(test))
    name = f"{whole.param}_{'plus' if up else 'minus'}_1"
    comment = f"a bit flips when all below it are {int(up)}"
    return draft.wire(Section.WIRES, name, expr.apply("xor", count, expr.cat(flips)), comment)


def _sum_test(draft: Draft, node: Node) -> Node | None:
    """`a + b == k` with no carry to wait for: if the sum is k, each carry follows from one bit."""
    if node.op not in ("eq", "ne") or node.args[1].op != "const":
        return None
    value, wanted = node.args
    width, total = value.width, _truncated_sum(value)
    if not total or not 2 < width <= _WIDEST_SUM or not 0 <= wanted.param < 1 << width:
        return None
    if any(arg.op == "const" for arg in total.args):
        return None
    a, b = (expr.resize(arg, width) for arg in total.args)
    k = expr.const(wanted.param, width)
    if total.op == "sub":  # a - b == k is b + k == a
        a, b, k = b, k, a
    either, both = expr.apply("or", a, b), expr.apply("and", a, b)
    needed, made = expr.apply("xor", a, b), either
    if k.op != "const" or k.param:
        needed = expr.apply("xor", a, b, k)
        made = expr.apply("or", both, expr.apply("and", either, expr.apply("not", k)))
    test = expr.apply("eq", needed, expr.cat([expr.FALSE, expr.part(made, 0, width - 1)]))
    comment = "tests a sum without adding: the carries that it needs are those that it makes"
    matches = draft.wire(Section.WIRES, "sum_matches", test, comment)
    return matches if node.op == "eq" else invert(matches)
