"""Expressions as users write them: Python operators over the expression tree, checked at once."""

from __future__ import annotations

import builtins
import enum
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeAlias

from .._errors import InputError, Location
from .._model import boolean, expr, selection
from .._model.expr import Node
from .._model.limits import MAX_WIDTH
from .._model.operators import Function
from . import shapes, targets
from .mistakes import check_fits, checked_width, here, refuse, whole_number


class Castable(Protocol):
    """What stands for a value, such as a struct or a constant of Amaranth's."""

    def as_value(self) -> Any: ...


Operand: TypeAlias = "Value | int | enum.Enum | Castable"

_MAX_EXPRESSION = 2 * MAX_WIDTH  # so that the widest signals can be added, shifted and multiplied


class _NoSuchBit(InputError, IndexError):
    """An index past the end of a value. As an IndexError, it also ends a loop over the bits."""


@dataclass(frozen=True, eq=False, repr=False)
class Assignment:
    """What `signal.eq(value)` gives: pass it to `during`, `do=`, `on_entry` or `on_exit`."""

    pieces: tuple[targets.TargetPiece, ...]
    owner: Any
    where: Location

    def __repr__(self) -> str:
        return f"an assignment to {self.pieces[0].place.name!r}" if self.pieces else "an assignment"

    def __bool__(self) -> NoReturn:
        refuse("an assignment is not a condition; compare with ==, and list assignments in [...]")


def cast(value: object) -> Value:
    """`value` as an expression, or an error that says what was probably meant."""
    if isinstance(value, Value):
        return value
    if type(value) is int and value.bit_length() < MAX_WIDTH:  # most constants, so they go first
        return Value(expr.const(value))
    if isinstance(value, Assignment):
        refuse(f"{value!r} is not an expression; to compare, write == in place of .eq()")
    if constant := shapes.amaranth_constant(value):
        return Value(constant)
    if hasattr(value, "__index__") or isinstance(value, enum.Enum):
        return Const(whole_number(value, "a constant"))
    if hasattr(value, "as_value"):
        return cast(value.as_value())
    hint = ""
    if hasattr(value, "goto"):
        hint = "; to ask whether the machine is in a state, use its .active"
    elif isinstance(value, str):
        hint = "; for a pattern of bits, use .matches()"
    elif isinstance(value, list | tuple):
        hint = "; join conditions with & or |, and bits with Cat()"
    elif hasattr(value, "__getitem__"):
        hint = "; pick one of its parts with [...]"
    refuse(f"expected an expression or an integer, not {value!r}{hint}")


def common_owner(*values: Value | Assignment) -> Any:
    """The one machine whose signals these read, or None if they are all constant."""
    owners = list(dict.fromkeys(value.owner for value in values if value.owner is not None))
    if len(owners) > 1:
        refuse(
            f"this mixes signals of two machines, {owners[0].name!r} and {owners[1].name!r}; "
            "connect machines with instance()"
        )
    return owners[0] if owners else None


def _result(node: Node, *operands: Value, target: Node | None = None) -> Value:
    """The value of an operator that was applied to `operands`."""
    if node.width > _MAX_EXPRESSION:
        refuse(
            f"this expression is {node.width:,} bits wide, past the limit of {MAX_WIDTH:,} bits a "
            "signal and twice that an expression; slice it"
        )
    return Value(node, common_owner(*operands), target)


def _bitwise(op: Function, symbol: str, a: object, b: object) -> Value:
    """`&` or `|`. One bit against a vector is nearly always a comparison without brackets."""
    left, right = cast(a), cast(b)
    for written, narrow, wide in ((a, left, right), (b, right, left)):
        if isinstance(written, Value) and len(narrow) == 1 and len(wide) > 1:
            refuse(
                f"{symbol} between one bit and a vector of {len(wide)} bits; put each comparison "
                f"in brackets, as in a {symbol} (b == 3), or use .any() on the vector, or Mux()"
            )
    return _binary(op, left, right)


def _binary(op: Function, a: object, b: object) -> Value:
    left, right = cast(a), cast(b)
    if op in ("shl", "shr") and right.node.signed:
        refuse("a shift amount must be unsigned and not negative")
    if op == "shl" and len(right) > MAX_WIDTH.bit_length():
        refuse(
            f"shifting left by a {len(right)}-bit amount goes past the limit of {MAX_WIDTH:,} "
            "bits; slice the amount"
        )
    return _result(expr.apply(op, left.node, right.node), left, right)


class Value:
    """A signal or an expression. Widths and signs follow Amaranth's rules.

    A loop over a value gives its bits, through `__getitem__`. There is no `__iter__`, because
    Amaranth's `Cat` would then take a bit apart for ever, where it should refuse it.
    """

    __slots__ = ("declared", "node", "owner", "target")
    __array_ufunc__ = None  # a NumPy integer on the left must not take this for an array of bits

    def __init__(self, node: Node, owner: Any = None, target: Node | None = None) -> None:
        self.node = node
        self.owner = owner  # the machine whose signals it reads, if any
        self.target = target or node  # what assigning to it means
        self.declared: type | None = None  # the enum that it was declared with

    def __repr__(self) -> str:
        if self.node.op == "signal":
            return f"the signal {self.node.name!r}"
        return f"a {len(self)}-bit expression"

    def __len__(self) -> int:
        return self.node.width

    def __bool__(self) -> NoReturn:
        refuse(
            "Python cannot take the truth of a hardware expression: for 'and' use &, for 'or' use "
            "|, for 'not' use ~, for 'if' use when= or Mux(), for 'in' use .matches(), and put "
            "each comparison in brackets, as in (a == 1) & (b < 2)"
        )

    def __hash__(self) -> int:
        return id(self)

    if TYPE_CHECKING:

        def __iter__(self) -> Iterator[Value]: ...

    def __getitem__(self, key: int | slice) -> Value:
        if isinstance(key, Value):
            refuse(
                "an index must be an integer; for a variable one write value.bit_select(index, 1) "
                "or (value >> index)[0]"
            )
        if isinstance(key, slice):
            return self._slice(key)
        index = whole_number(key, "an index")
        if not -len(self) <= index < len(self):
            message = f"bit {index} is out of range: {self!r} has bits 0 to {len(self) - 1}"
            raise _NoSuchBit(message, here())
        return self._part(index % len(self), 1)

    def _slice(self, key: slice) -> Value:
        ends = (key.start, key.stop, key.step)
        start, stop, step = (None if end is None else whole_number(end, "a slice") for end in ends)
        bits = range(len(self))[start:stop:step] if step != 0 else range(0)
        if not bits:
            refuse(f"this slice of {self!r} is empty; slices are Python's, [low:high + 1]")
        if bits.step == 1:
            return self._part(bits.start, len(bits))
        return Cat(self[i] for i in bits)

    def _part(self, start: int, width: int) -> Value:
        target = expr.part(self.target, start, width)
        return _result(expr.part(self.node, start, width), self, target=target)

    def bit_select(self, offset: Operand, width: int) -> Value:
        """`width` bits from bit `offset`. Past the end they read as an extension of the value."""
        return self._select(offset, checked_width(width, "a bit_select"), stride=1)

    def word_select(self, offset: Operand, width: int) -> Value:
        """Word number `offset`, where each is `width` bits and the lowest is number 0."""
        bits = checked_width(width, "a word_select")
        return self._select(offset, bits, stride=bits)

    def _select(self, offset: Operand, width: int, stride: int) -> Value:
        index = cast(offset)
        if index.node.signed:
            refuse("an offset must be unsigned and not negative; slice it, or use .as_unsigned()")
        if index.node.op == "const" and index.node.value * stride + width <= len(self):
            return self._part(index.node.value * stride, width)
        node = selection.select(self.node, index.node, width, stride)
        target = targets.selected(self.target, index.node, width, stride)
        return _result(node, self, index, target=target)

    def eq(self, value: Operand) -> Assignment:
        """Assign `value` to this signal, slice or `Cat` of them, truncating it to fit."""
        source = fitted(value, self)
        pieces = targets.pieces_of(self.target, source.node)
        return Assignment(tuple(pieces), common_owner(self, source), here())

    def as_value(self) -> Value:
        """This value, as with Amaranth's enums and structs."""
        return self

    def bool(self) -> Value:
        """One bit: whether the value is not zero."""
        return self.any()

    def any(self) -> Value:
        """One bit: whether some bit is set."""
        return self[0] if len(self) == 1 else _result(expr.apply("any", self.node), self)

    def all(self) -> Value:
        """One bit: whether every bit is set."""
        return self[0] if len(self) == 1 else _result(expr.apply("all", self.node), self)

    def xor(self) -> Value:
        """One bit: whether an odd number of bits is set."""
        return _result(expr.apply("parity", self.node), self)

    def as_signed(self) -> Value:
        """The same bits, as a two's complement number."""
        return self._with_sign(True)

    def as_unsigned(self) -> Value:
        """The same bits, as a number from 0."""
        return self._with_sign(False)

    def _with_sign(self, signed: builtins.bool) -> Value:
        target = expr.resize(self.target, len(self), signed)
        return _result(expr.resize(self.node, len(self), signed), self, target=target)

    def matches(self, *patterns: str | int | enum.Enum) -> Value:
        """One bit: whether the value fits any pattern, an integer or text such as "1-0"."""
        return _result(boolean.any_of(self._match(pattern) for pattern in patterns), self)

    def _match(self, pattern: object) -> Node:
        if not isinstance(pattern, str):
            shape = shapes.Shape(len(self), self.node.signed, self.declared)
            if pattern is None:
                refuse("a pattern must be an integer or text, not None")
            return (self == shapes.constant_of(pattern, shape, "a pattern", repr(self))).node
        bits = "".join(pattern.replace("_", "").split())
        if len(bits) != len(self) or set(bits) - set("01-"):
            refuse(f"the pattern {pattern!r} must be {len(self)} of 0, 1 and -, for {self!r}")
        mask = int(bits.replace("0", "1").replace("-", "0"), 2)
        return expr.match(self.node, mask, int(bits.replace("-", "0"), 2))

    def __invert__(self) -> Value:
        return _result(expr.apply("not", self.node), self)

    def __neg__(self) -> Value:
        return _result(expr.apply("neg", self.node), self)

    def __and__(self, other: Operand) -> Value:
        return _bitwise("and", "&", self, other)

    def __rand__(self, other: int) -> Value:
        return _bitwise("and", "&", other, self)

    def __or__(self, other: Operand) -> Value:
        return _bitwise("or", "|", self, other)

    def __ror__(self, other: int) -> Value:
        return _bitwise("or", "|", other, self)

    def __xor__(self, other: Operand) -> Value:
        return _binary("xor", self, other)

    def __rxor__(self, other: int) -> Value:
        return _binary("xor", other, self)

    def __add__(self, other: Operand) -> Value:
        return _binary("add", self, other)

    def __radd__(self, other: int) -> Value:
        return _binary("add", other, self)

    def __sub__(self, other: Operand) -> Value:
        return _binary("sub", self, other)

    def __rsub__(self, other: int) -> Value:
        return _binary("sub", other, self)

    def __mul__(self, other: Operand) -> Value:
        return _binary("mul", self, other)

    def __rmul__(self, other: int) -> Value:
        return _binary("mul", other, self)

    def __lshift__(self, other: Operand) -> Value:
        return _binary("shl", self, other)

    def __rlshift__(self, other: int) -> Value:
        return _binary("shl", other, self)

    def __rshift__(self, other: Operand) -> Value:
        return _binary("shr", self, other)

    def __rrshift__(self, other: int) -> Value:
        return _binary("shr", other, self)

    def __eq__(self, other: Operand) -> Value:  # type: ignore[override]
        shapes.check_member(other, self.declared, repr(self))
        return _binary("eq", self, other)

    def __ne__(self, other: Operand) -> Value:  # type: ignore[override]
        shapes.check_member(other, self.declared, repr(self))
        return _binary("ne", self, other)

    def __lt__(self, other: Operand) -> Value:
        return _binary("lt", self, other)

    def __le__(self, other: Operand) -> Value:
        return _binary("le", self, other)

    def __gt__(self, other: Operand) -> Value:
        return _binary("gt", self, other)

    def __ge__(self, other: Operand) -> Value:
        return _binary("ge", self, other)

    def __floordiv__(self, other: object) -> NoReturn:
        refuse("there is no division or remainder; for a power of two use >> or a slice")

    __truediv__ = __mod__ = __rfloordiv__ = __rtruediv__ = __rmod__ = __floordiv__


def fitted(value: object, target: Value) -> Value:
    """`value` cut or extended to the bits of `target`. A constant must fit as it is."""
    described = repr(target)
    if target.node.op == "slice" and target.node.args[0].op == "signal":
        described = f"a slice of {target.node.args[0].name!r}"
    shapes.check_member(value, target.declared, described)
    source = cast(value)
    if source.node.op == "const":
        check_fits(source.node.value, len(target), target.node.signed, described)
    return Value(expr.resize(source.node, len(target)), source.owner)


def flatten(items: object) -> Iterator[object]:
    """The items of nested lists, tuples and generators."""
    is_one_thing = isinstance(items, str | bytes | enum.Enum) or hasattr(items, "as_value")
    if isinstance(items, Iterable) and not is_one_thing:
        for item in items:
            yield from flatten(item)
    else:
        yield items


def Const(value: Any, width: shapes.Width = None, *, signed: bool | None = None) -> Value:
    """A constant, as narrow as holds it unless `width` is given; signed if it is negative.

    A member of an Amaranth enum has the shape of its enum. `width` may be any shape.
    """
    own = shapes.amaranth_constant(value)
    if width is not None and not hasattr(width, "__index__"):
        shape = shapes.shape_of(width, bool(signed), "this constant")
        number = shapes.constant_of(value, shape, "a constant", "this Const")
        return Value(expr.const(number, shape.width, shape.signed))
    number = whole_number(value, "a constant") if own is None else own.value
    if signed is None:
        signed = number < 0 if own is None or width is not None else own.signed
    if width is None and own is not None:
        width = own.width
    if width is None:
        lowest = min(number, -1) if signed else number
        width, _ = expr.shape_of_range(lowest, number)
    bits = checked_width(width, "this constant")
    check_fits(number, bits, signed, "this Const")
    return Value(expr.const(number, bits, signed))


def Cat(*parts: Operand | Iterable[Operand]) -> Value:
    """The parts side by side, the first in the lowest bits."""
    values = [cast(part) for part in flatten(parts)]
    if not values:
        refuse("Cat() needs at least one part")
    node = expr.cat(value.node for value in values)
    target = expr.cat(value.target for value in values)
    return _result(node, *values, target=target)


def Mux(select: Operand, if_set: Operand, if_clear: Operand) -> Value:
    """`if_set` when `select` is not zero, else `if_clear`."""
    values = [cast(select), cast(if_set), cast(if_clear)]
    return _result(expr.mux(*(value.node for value in values)), *values)
