"""Amaranth's shapes and constants, as the Python language takes them.

Amaranth is slow to import, so it is imported only for an object that may be one of its own.
"""

from __future__ import annotations

import enum
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._model import expr
from .._model.expr import Node
from .mistakes import check_fits, checked_width, refuse, whole_number

Width: TypeAlias = Any
"""A number of bits or an Amaranth shape: `signed(8)`, a `range`, an enum or a layout."""


class Shape(NamedTuple):
    """What a declared width comes to."""

    width: int
    signed: bool = False
    declared: Any = None  # the enum or the layout, if it was one


def is_amaranths(value: object) -> bool:
    """Whether the class of `value` is Amaranth's, or derives from one that is."""
    if "amaranth" not in sys.modules:
        return False
    return any(base.__module__.partition(".")[0] == "amaranth" for base in type(value).__mro__)


def is_enum(declared: object) -> bool:
    """Whether a declared shape is an enum, Python's or Amaranth's."""
    return isinstance(declared, type) and issubclass(declared, enum.Enum)


def shape_of(width: Width, signed: bool, what: str) -> Shape:
    """The shape of a declaration with this `width` and `signed`."""
    is_shape = isinstance(width, range) or is_enum(width) or is_amaranths(width)
    if not is_shape or isinstance(width, enum.Enum):
        return Shape(checked_width(width, what), bool(signed))
    if isinstance(width, range):
        if not width:
            refuse(f"the shape of {what} is {width!r}, which is empty")
        low, high = sorted((width[0], width[-1]))
        shape = Shape(*expr.shape_of_range(low, high))
    else:
        shape = _amaranth_shape(width, what)
    if signed and not shape.signed:
        refuse(f"signed=True goes with a number of bits, but {what} has the shape {width!r}")
    checked_width(shape.width, what)
    return shape


def _amaranth_shape(width: object, what: str) -> Shape:
    import amaranth.hdl

    try:
        plain = amaranth.hdl.Shape.cast(width)
    except TypeError:
        is_signature = hasattr(width, "members") or hasattr(width, "flow")
        hint = "; for a signature, use port(name, signature)" if is_signature else ""
        refuse(f"the width of {what} must be a number of bits or a shape, not {width!r}{hint}")
    declared = None if isinstance(width, amaranth.hdl.Shape) else width
    return Shape(plain.width, plain.signed, declared)


def amaranth_constant(value: object) -> Node | None:
    """A member of an Amaranth enum or an Amaranth constant, in its own shape; else None.

    Any other value of Amaranth's belongs to another design, and is refused.
    """
    if not is_amaranths(value) and not is_amaranths(type(value)):
        return None
    import amaranth.hdl

    try:
        constant = amaranth.hdl.Const.cast(value)
    except TypeError:
        refuse(
            f"{value!r} is Amaranth's, and a machine can use only Amaranth's constants and "
            "shapes; declare an input() for it, and connect that to compile(machine).amaranth()"
        )
    shape = constant.shape()
    width = checked_width(max(shape.width, 1), "this constant")
    return expr.const(constant.value, width, shape.signed)


def check_member(value: object, declared: object, what: str) -> None:
    """Refuse a member of one enum where another was declared."""
    if isinstance(value, enum.Enum) and is_enum(declared) and type(value) is not declared:
        assert isinstance(declared, type)
        refuse(f"{what} holds a {declared.__name__}, not {type(value).__name__}.{value.name}")


def constant_of(value: object, shape: Shape, role: str, target: str) -> int:
    """The number that `value` stands for in `target`, which has this shape.

    A layout also takes its fields as a dict or a list. None is the shape's own default.
    """
    has_fields = shape.declared is not None and not is_enum(shape.declared)
    if has_fields and (value is None or isinstance(value, Mapping | Sequence)):
        try:
            value = shape.declared.const(value)
        except (TypeError, ValueError, KeyError, IndexError) as error:
            refuse(f"{role} does not fit the layout of {target}: {error}")
    if value is None:
        return 0
    check_member(value, shape.declared, target)
    constant = amaranth_constant(value)
    number = whole_number(value, role) if constant is None else constant.value
    check_fits(number, shape.width, shape.signed, target)
    return number
