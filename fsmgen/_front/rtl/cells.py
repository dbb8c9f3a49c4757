"""What each of Yosys's combinational cells computes, as an expression.

Where Verilog gives `x` (a select out of range, a division by zero), the result is 0.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..._errors import InputError
from ..._model import expr
from ..._model.expr import Node
from ..._model.operators import Bitwise, Function
from .expressions import (
    bitwise,
    both,
    choose,
    either,
    equal_to,
    fitted,
    is_set,
    joined,
    negated,
    part,
    simplified,
    unpadded,
)
from .gates import Gate
from .netlist import Net, first_address

Word = Callable[[Sequence[Net]], Node]
"""Gives the value of some nets."""

_BITWISE: dict[str, Bitwise] = {"$and": "and", "$or": "or", "$xor": "xor", "$xnor": "xor"}
_ARITHMETIC: dict[str, Function] = {"$add": "add", "$sub": "sub", "$mul": "mul", "$neg": "neg"}
_COMPARISONS: dict[str, Function] = {
    "$eq": "eq",
    "$eqx": "eq",
    "$ne": "ne",
    "$nex": "ne",
    "$lt": "lt",
    "$le": "le",
    "$gt": "gt",
    "$ge": "ge",
}


def value_of(gate: Gate, word: Word) -> Node:
    """A gate's output. A read port's is its address, counted from the first word."""
    kind, width = gate.kind, len(gate.output)
    if kind in _ARITHMETIC:
        numbers = [_low_bits(nets, word) for nets in gate.operands]
        return fitted(_apply(_ARITHMETIC[kind], *numbers), width)
    if kind in _COMPARISONS:
        return fitted(_comparison(gate, word), width)
    if kind in ("$shl", "$sshl", "$shr", "$sshr", "$shift", "$shiftx", "$pow"):
        return _shift(gate, word)
    if kind in ("$div", "$mod", "$divfloor", "$modfloor"):
        return fitted(_division(gate, word), width)
    operands = [word(nets) for nets in gate.operands]
    if gate.selects:
        selects = [word([net]) for net in gate.selects]
        return choose(zip(selects, operands[1:], strict=True), operands[0])
    if kind in _BITWISE:
        result = bitwise(_BITWISE[kind], operands)
        return negated(result) if kind == "$xnor" else result
    if kind in ("$buf", "$pos", "$not"):
        return negated(operands[0]) if kind == "$not" else operands[0]
    return fitted(_reduction(gate, operands), width)


def word_index(address: Node, memory: dict[str, object]) -> Node:
    """An address as the model counts it, from 0 at the memory's first word."""
    offset = first_address(memory)
    if offset == 0:
        return unpadded(address)
    address = unpadded(address) if offset > 0 else address
    width = address.width + (offset > 0)  # what lies below the first word then lies past the last
    return fitted(_apply("sub", unpadded(address), expr.const(offset)), width)


def _apply(op: Function, *operands: Node) -> Node:
    return simplified(expr.apply(op, *operands))


def _as_signed(value: Node) -> Node:
    return expr.resize(value, value.width, signed=True)


def _number(nets: Sequence[Net], signed: bool, word: Word) -> Node:
    """The number on some nets, without the bits that only extend it."""
    if not signed or nets[-1] == "0":
        return unpadded(word(nets))
    width = len(nets)
    while width > 1 and nets[width - 1] == nets[width - 2]:
        width -= 1
    return _as_signed(word(nets[:width]))


def _low_bits(nets: Sequence[Net], word: Word) -> Node:
    """An operand whose sign does not matter, since the result is no wider than it is."""
    is_extended = len(nets) > 1 and nets[-1] == nets[-2] and isinstance(nets[-1], int)
    return _number(nets, is_extended, word)


def _numbers(gate: Gate, word: Word) -> list[Node]:
    signed = gate.is_signed("A") and gate.is_signed("B")
    return [_number(nets, signed, word) for nets in gate.operands]


def _comparison(gate: Gate, word: Word) -> Node:
    return _apply(_COMPARISONS[gate.kind], *_numbers(gate, word))


def _reduction(gate: Gate, operands: list[Node]) -> Node:
    value = operands[0]
    match gate.kind:
        case "$reduce_and":
            return equal_to(value, (1 << value.width) - 1)
        case "$reduce_or" | "$reduce_bool":
            return is_set(value)
        case "$logic_not":
            return equal_to(value, 0)
        case "$logic_and":
            return both(*map(is_set, operands))
        case "$logic_or":
            return either(*map(is_set, operands))
        case "$reduce_xor" | "$reduce_xnor":
            parity = value if value.width == 1 else _apply("parity", value)
            return parity if gate.kind == "$reduce_xor" else negated(parity)
    raise InputError(f"fsmgen has no such operator: Yosys calls it {gate.kind}", gate.where)


def _shift(gate: Gate, word: Word) -> Node:
    kind, width = gate.kind, len(gate.output)
    value_nets, amount_nets = gate.operands
    value = _number(value_nets, gate.is_signed("A") and kind != "$shiftx", word)
    goes_both_ways = kind in ("$shift", "$shiftx", "$pow") and gate.is_signed("B")
    amount = _number(amount_nets, goes_both_ways, word)
    amount = _narrowed(amount, reach=max(len(value_nets), width))
    if kind == "$pow":
        if value is not expr.const(2):
            raise InputError("only 2 can be raised to a power that is not constant", gate.where)
        return _shifted_left(expr.const(1), fitted(amount, len(amount_nets)), width)
    if kind in ("$shl", "$sshl"):
        return _shifted_left(value, amount, width)
    if value.signed and kind != "$sshr":
        value = fitted(value, max(len(value_nets), len(gate.cell["connections"]["Y"])))
    right = _shifted_right(value, fitted(amount, amount.width), width)
    if not amount.signed:
        return right
    distance = fitted(_apply("neg", amount), amount.width)
    is_negative = part(fitted(amount, amount.width), amount.width - 1)
    if width == 1:
        return choose([(is_negative, expr.FALSE)], right)
    return choose([(is_negative, _shifted_left(value, distance, width))], right)


def _narrowed(amount: Node, reach: int) -> Node:
    """A shift's amount without the copies of a sign that Verilog's 32-bit arithmetic adds.

    As an unsigned amount, a negative number need only stay past `reach`.
    """
    bits = amount.args[0] if amount.op == "resize" and amount.signed else amount
    if bits.op != "resize" or not bits.args[0].signed or bits.args[0].width >= bits.width:
        return amount
    inner = bits.args[0]
    if amount.signed:
        return inner
    return fitted(inner, min(max(inner.width, reach.bit_length() + 1), bits.width))


def _shifted_right(value: Node, amount: Node, width: int) -> Node:
    if amount.op != "const":
        return fitted(_apply("shr", value, amount), width)
    distance = min(amount.value, value.width)
    return part(fitted(value, max(distance + width, value.width)), distance, width)


def _shifted_left(value: Node, amount: Node, width: int) -> Node:
    """The model widens a value by its longest shift, so only the low bits of `amount` shift."""
    if amount.op == "const":
        distance = min(amount.value, width)
        zeros = [expr.const(0, distance)] if distance else []
        return part(joined([*zeros, fitted(value, width)]), 0, width)
    useful = min(max((width - 1).bit_length(), 1), amount.width)
    shifted = fitted(_apply("shl", value, part(amount, 0, useful)), width)
    if useful == amount.width:
        return shifted
    too_far = is_set(part(amount, useful, amount.width - useful))
    return choose([(too_far, expr.const(0, width))], shifted)


def _division(gate: Gate, word: Word) -> Node:
    dividend, divisor = _numbers(gate, word)
    if (dividend.signed or divisor.signed) and gate.kind.endswith("floor"):
        raise InputError("fsmgen has no signed division that rounds down", gate.where)
    quotient, rest = _long_division(_magnitude(dividend), _magnitude(divisor))
    if gate.kind.startswith("$div"):
        result = _with_sign(quotient, bitwise("xor", [_sign(dividend), _sign(divisor)]))
    else:
        result = _with_sign(rest, _sign(dividend))
    width = len(gate.output)
    by_zero = equal_to(fitted(divisor, divisor.width), 0)
    return choose([(by_zero, expr.const(0, width))], fitted(result, width))


def _sign(value: Node) -> Node:
    return part(fitted(value, value.width), value.width - 1) if value.signed else expr.FALSE


def _magnitude(value: Node) -> Node:
    opposite = fitted(_apply("neg", value), value.width)
    return choose([(_sign(value), opposite)], fitted(value, value.width))


def _with_sign(magnitude: Node, is_negative: Node) -> Node:
    if is_negative is expr.FALSE:
        return magnitude
    width = magnitude.width + 1
    opposite = fitted(_apply("neg", magnitude), width)
    return _as_signed(choose([(is_negative, opposite)], fitted(magnitude, width)))


def _long_division(dividend: Node, divisor: Node) -> tuple[Node, Node]:
    """The unsigned quotient and remainder, one bit of the quotient at a time."""
    if divisor.op == "const" and divisor.value.bit_count() == 1:
        places = divisor.value.bit_length() - 1
        rest = fitted(dividend, places) if places else expr.FALSE
        return _shifted_right(dividend, expr.const(places), dividend.width), rest
    quotient = []
    rest = expr.FALSE
    for bit in reversed(range(dividend.width)):
        rest = unpadded(joined([part(dividend, bit), rest]))
        fits = _apply("ge", rest, divisor)
        width = min(rest.width, divisor.width)
        smaller = fitted(_apply("sub", rest, divisor), width)
        rest = choose([(fits, smaller)], fitted(rest, width))
        quotient.append(fits)
    return joined(reversed(quotient)), rest
