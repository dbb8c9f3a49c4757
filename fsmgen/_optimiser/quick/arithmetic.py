"""Arithmetic that is quicker in LUTs than in a carry chain, which is slow to enter and to leave.

Synthesis gives every `+`, `-` and `<` a carry chain, and cannot merge one with the logic around
it. Wide sums of two variables keep theirs. Counts, narrow sums and compares become gates.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping

from ..._model import expr
from ..._model.boolean import all_of, any_of, invert
from ..._model.builder import CircuitBuilder, Section
from ..._model.evaluate import evaluate
from ..._model.expr import FALSE, TRUE, Node
from ..._model.operators import Comparison
from ..._model.selection import masked
from ..scope import Scope
from ..wiring import within

_SUMS = ("add", "sub")
_WIDEST_COUNT = 16  # bits above the highest carry that has a flag
_BETWEEN_CARRIES = 8
_FEWEST_ABOVE_CARRY = 4
_WIDEST_SUM = 6
_WIDEST_TEST = 64
_NAMED_ORDER = 8  # bits of a compare that gets a wire of its own
_LUT_INPUTS = 4


def carry_tests(roots: Iterable[Node]) -> list[Node]:
    """For each long count in these expressions, the carry out of every eighth bit."""
    tests = []
    for node in expr.postorder(roots):
        if node.op in _SUMS and _narrowed(node.args[1]).width == 1:
            count = _narrowed(node.args[0])
            for low in range(
                _BETWEEN_CARRIES, count.width - _FEWEST_ABOVE_CARRY + 1, _BETWEEN_CARRIES
            ):
                tests.append(_carry(expr.part(count, 0, low), node.op == "add"))
    return list(dict.fromkeys(tests))


def avoid_carries(builder: CircuitBuilder, scope: Scope, flags: Mapping[Node, Node]) -> None:
    """Rewrites the arithmetic of all logic that may be reworked.

    `flags` gives the flip-flop of each of the `carry_tests` that has one.
    """
    rewriter = _Rewriter(builder, flags)
    for equations in builder.drivers.values():
        for index, equation in enumerate(equations):
            if equation.value.op in _SUMS and equation.target.width < equation.value.width:
                low_bits = expr.resize(equation.value, equation.target.width)
                equations[index] = equation._replace(value=low_bits)
    sensitive = builder.cone(scope.glitch_sensitive())
    steps: list[Callable[[Node], Node | None]] = [
        rewriter.product,
        rewriter.sum_test,
        rewriter.truncated_sum,
        rewriter.whole_sum,
        rewriter.order,
    ]
    for step in steps:
        change = functools.partial(_or_same, functools.cache(step))
        builder.substitute(change, done={node: node for node in sensitive})


def _or_same(step: Callable[[Node], Node | None], node: Node) -> Node:
    return step(node) or node


def flip_comment(up: bool) -> str:
    return f"a bit flips when all below it are {int(up)}; a carry chain would be slower"


def flips(count: Node, up: bool = True, flags: Mapping[Node, Node] | None = None) -> Node:
    """The bits that change when a count steps by one. `flags` has some of the carries ready."""
    bits = [TRUE]
    low, carry_in = 0, TRUE
    for bit in range(1, count.width):
        if flags and (flag := flags.get(_carry(expr.part(count, 0, bit), up))):
            low, carry_in = bit, flag
            bits.append(flag)
        else:
            bits.append(all_of([carry_in, _carry(expr.part(count, low, bit - low), up)]))
    return expr.cat(bits)


def _carry(bits: Node, up: bool) -> Node:
    """Whether a step carries, or borrows, out of these bits."""
    test = expr.apply("all" if up else "any", bits) if bits.width > 1 else bits
    return test if up else invert(test)


class _Rewriter:
    """Each public method gives a node's replacement, or None if it is not of that kind."""

    def __init__(self, builder: CircuitBuilder, flags: Mapping[Node, Node]) -> None:
        self._builder = builder
        self._flags = flags
        self._wires: dict[Node, Node] = {}

    def _wire(self, name: str, value: Node, comment: str = "") -> Node:
        if value not in self._wires:
            self._wires[value] = self._builder.wire(Section.WIRES, name, value, comment)
        return self._wires[value]

    def product(self, node: Node) -> Node | None:
        """A product with two bits, as the sum that it is."""
        if node.op != "mul" or node.signed:
            return None
        factor, value = sorted(map(_narrowed, node.args), key=lambda arg: arg.width)
        if factor.width != 2 or "const" in (factor.op, value.op):
            return None
        once, twice = (_masked(expr.part(factor, bit), value) for bit in range(2))
        total = expr.apply("add", once, expr.cat([FALSE, twice]))
        return expr.resize(total, node.width)

    def sum_test(self, node: Node) -> Node | None:
        """`a + b == k` with no carry to wait for: if the sum is k, each carry is known at once."""
        if node.op not in ("eq", "ne") or any(arg.signed for arg in node.args):
            return None
        for value, other in (node.args, node.args[::-1]):
            total, width = self._sum_behind(value)
            if total is None or not _WIDEST_SUM < width <= _WIDEST_TEST:
                continue
            if all(arg.op != "const" for arg in total.args) or other.op != "const":
                test = self._sum_matches(total, expr.resize(other, width))
                other = _narrowed(other)
                if other.width > width:
                    rest = expr.part(other, width, other.width - width)
                    test = all_of([test, invert(expr.apply("any", rest))])
                return test if node.op == "eq" else invert(test)
        return None

    def _sum_behind(self, node: Node) -> tuple[Node | None, int]:
        """The sum of which an unsigned value is the low bits, and how many."""
        width = node.width
        while not node.signed or node.width >= width:
            width = min(width, node.width)
            equations = self._builder.drivers.get(node, ())
            if node.op in _SUMS:
                return node, width
            if len(equations) == 1:
                node = equations[0].value
            elif node.op == "resize" or (node.op == "slice" and node.start == 0):
                node = node.args[0]
            else:
                break
        return None, 0

    def _sum_matches(self, total: Node, wanted: Node) -> Node:
        width = wanted.width
        a, b = (expr.resize(arg, width) for arg in total.args)
        if total.op == "sub":  # a - b == k is b + k == a
            a, b, wanted = b, wanted, a
        needed = expr.apply("xor", a, b)
        made = expr.apply("or", a, b)
        if wanted.op != "const" or wanted.value:
            needed = expr.apply("xor", a, b, wanted)
            passed_on = expr.apply("and", made, expr.apply("not", wanted))
            made = expr.apply("or", expr.apply("and", a, b), passed_on)
        test = expr.apply("eq", needed, expr.cat([FALSE, expr.part(made, 0, width - 1)]))
        comment = "tests a sum without adding: the carries that it needs are those that it makes"
        return self._wire("sum_matches", test, comment)

    def truncated_sum(self, node: Node) -> Node | None:
        """The low bits of a sum."""
        if node.op == "resize" or (node.op == "slice" and node.start == 0):
            total = node.args[0]
            if total.op in _SUMS and node.width <= total.width:
                return self._in_gates(total, node)
        return None

    def whole_sum(self, node: Node) -> Node | None:
        """A sum with its carry."""
        return self._in_gates(node, node) if node.op in _SUMS else None

    def _in_gates(self, total: Node, like: Node) -> Node | None:
        """As many bits of a sum as `like` has, in its shape."""
        width = like.width
        up = total.op == "add"
        count, amount = total.args[0], _narrowed(total.args[1])
        if up and count.op == "const":
            count, amount = amount, _narrowed(count)
        is_step = amount.width == 1 and not amount.signed
        count = _narrowed(count)
        lows = range(_BETWEEN_CARRIES, count.width, _BETWEEN_CARRIES)
        ready = [low for low in lows if _carry(expr.part(count, 0, low), up) in self._flags]
        if not 2 < width <= (_WIDEST_COUNT + max(ready, default=0) if is_step else _WIDEST_SUM):
            return None
        name = f"{_name_of(count)}_{'plus' if up else 'minus'}_{_name_of(amount)}"
        if is_step and count.width >= width:
            count = expr.part(count, 0, width)
        count = expr.resize(count, width)
        if is_step:
            changing = _masked(amount, flips(count, up, self._flags))
            value = self._wire(name, expr.apply("xor", count, changing), flip_comment(up))
        else:
            amount = expr.resize(amount, width)
            carries = _carries(count, amount, up)
            comment = "in gates; a carry chain would be slower"
            value = self._wire(name, expr.apply("xor", count, amount, carries), comment)
        return expr.resize(value, width, like.signed)

    def order(self, node: Node) -> Node | None:
        """`a < b` by halves, which is a tree of LUTs."""
        if node.op not in ("lt", "le", "gt", "ge") or any(arg.signed for arg in node.args):
            return None
        sides = [_narrowed(arg) for arg in node.args]
        width = max(side.width for side in sides)
        variables = sum(side.op != "const" for side in sides)
        if not width * variables > _LUT_INPUTS or width > _WIDEST_TEST:
            return None
        strictly: Comparison = "lt" if node.op in ("lt", "le") else "gt"

        def compare(op: Comparison, low: int, bits: int) -> Node:
            return expr.apply(op, *(_some_bits(side, low, bits) for side in sides))

        def halves(op: Comparison, low: int, bits: int) -> Node:
            if bits * variables <= _LUT_INPUTS:
                return _decided(compare(op, low, bits))
            split = 1 << (bits - 1).bit_length() - 1
            upper = low + split, bits - split
            tied = all_of([_decided(compare("eq", *upper)), halves(op, low, split)])
            value = any_of([halves(strictly, *upper), tied])
            if not _NAMED_ORDER <= bits < width or value.op == "const":
                return value
            left, right = map(_name_of, sides)
            return self._wire(f"{left}_{op}_{right}_{low + bits - 1}_to_{low}", value)

        return halves(node.op, 0, width)


def _narrowed(node: Node) -> Node:
    """An unsigned value without the zeros that were put above it."""
    if node.op == "const" and node.value >= 0:
        return expr.const(node.value)
    while node.op == "resize" and node.width > node.args[0].width and not node.args[0].signed:
        node = node.args[0]
    return node


def _masked(select: Node, value: Node) -> Node:
    return value if select is TRUE else masked(select, value)


def _carries(a: Node, b: Node, up: bool) -> Node:
    """The carry into each bit of `a + b`, or the borrow of `a - b`."""
    carries = [FALSE]
    for index in range(a.width - 1):
        x, y = _bit(a, index), _bit(b, index)
        x = x if up else invert(x)
        carries.append(any_of([all_of([x, y]), all_of([any_of([x, y]), carries[-1]])]))
    return expr.cat(carries)


def _bit(value: Node, index: int) -> Node:
    inner, position = within(value, index, 1)
    is_padding = inner.op == "resize" and not inner.args[0].signed
    return FALSE if is_padding else expr.part(inner, position)


def _some_bits(value: Node, low: int, bits: int) -> Node:
    return expr.part(value, low, min(bits, value.width - low)) if low < value.width else FALSE


def _decided(test: Node) -> Node:
    """A compare with a constant, or its result if that is always the same, as for `x < 0`."""
    constant = next((arg for arg in test.args if arg.op == "const"), None)
    if constant is None:
        return test
    variable = next((arg for arg in test.args if arg.op != "const"), FALSE)
    largest = (1 << variable.width) - 1
    results = set()
    # The result is the same all the way below the constant, and all the way above it.
    for number in (0, min(constant.value, largest), largest):
        results.add(evaluate(test, {} if variable is FALSE else {variable: number}))
    return test if len(results) > 1 else expr.const(results.pop())


def _name_of(node: Node) -> str:
    """A word for a value, to go into a wire's name."""
    if node.op == "const":
        return str(node.value) if 0 <= node.value < 1 << 32 else "constant"
    while node.op in ("slice", "resize"):
        node = node.args[0]
    return node.name if node.op == "signal" else "value"
