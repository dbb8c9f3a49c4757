"""Expressions as text in the language's own syntax, for diagrams, messages and comments.

Names are written as they are, so whoever puts the text into a file must escape it.
"""

from __future__ import annotations

from typing import TypeAlias

from . import expr
from .expr import Node
from .machine import Assign, MachineData

# How tightly Python binds each kind of operator.
_ANY, _COMPARE, _OR, _XOR, _AND, _SHIFT, _SUM, _PRODUCT, _FACTOR, _UNARY, _ATOM = range(11)
_INFIX = {
    "eq": ("==", _COMPARE), "ne": ("!=", _COMPARE), "lt": ("<", _COMPARE),
    "le": ("<=", _COMPARE), "gt": (">", _COMPARE), "ge": (">=", _COMPARE),
    "or": ("|", _OR), "xor": ("^", _XOR), "and": ("&", _AND),
    "shl": ("<<", _SHIFT), "shr": (">>", _SHIFT),
    "add": ("+", _SUM), "sub": ("-", _SUM), "mul": ("*", _PRODUCT),
}  # fmt: skip
_METHODS = {"any": ".any()", "all": ".all()", "parity": ".xor()"}

# Finished text, or an operand and how tightly it must bind to go without brackets.
_Piece: TypeAlias = str | tuple[Node, int]


def text(node: Node, machine: MachineData | None = None, limit: int = 120, scope: str = "") -> str:
    """`node` as a user would write it, cut to `limit` characters with "..." if it is longer.

    `machine` gives the names of states. `scope` is a prefix to leave off names: "instance.".
    """
    written: list[str] = []
    length = 0
    stack: list[_Piece] = [(node, _ANY)]
    while stack and length <= limit:
        piece = stack.pop()
        if isinstance(piece, str):
            written.append(piece)
            length += len(piece)
        else:
            pieces, binds = _pieces(*piece, machine, scope)
            stack += reversed(pieces if binds >= piece[1] else ["(", *pieces, ")"])
    return shortened("".join(written), limit)


def shortened(words: str, limit: int) -> str:
    return words if len(words) <= limit else words[: limit - 3].rstrip() + "..."


def number_text(value: int) -> str:
    """Decimal for what looks like a count, hexadecimal for what looks like a pattern."""
    is_count = abs(value) < 1024 or (value.bit_length() <= 40 and value % 50 == 0)
    return str(value) if is_count else f"{'-' * (value < 0)}0x{abs(value):X}"


def assigned_value(assign: Assign, machine: MachineData | None = None) -> Node:
    """The value as it was written, before it was cut or extended to fit its target."""
    if machine and assign.value.op == "const":
        target = machine.signals[assign.target]
        return expr.resize(
            assign.value, assign.width, target.signed and assign.width == target.width
        )
    return assign.value.args[0] if assign.value.op == "resize" else assign.value


def target_text(assign: Assign, machine: MachineData) -> str:
    whole = assign.width == machine.signals[assign.target].width
    return assign.target + ("" if whole else _subscript(assign.start, assign.width))


def _subscript(start: int, width: int) -> str:
    return f"[{start}]" if width == 1 else f"[{start}:{start + width}]"


def _listed(name: str, args: tuple[Node, ...], needed: int) -> list[_Piece]:
    pieces: list[_Piece] = [piece for arg in args for piece in (", ", (arg, needed))]
    return [f"{name}(", *pieces[1:], ")"]


def _constant(node: Node, shape_matters: bool) -> str:
    digits = number_text(node.param)
    if not shape_matters:
        return digits
    return f"Const({digits}, {node.width}{', signed=True' * (node.signed and node.param >= 0)})"


def _match(node: Node) -> tuple[list[_Piece], int]:
    (value,), (mask, bits) = node.args, node.param
    columns = value.args if value.op == "cat" else (value,)
    if len(columns) == value.width and not any(column.signed for column in columns):
        pieces: list[_Piece] = []
        for i in reversed(range(value.width)):
            if mask >> i & 1:
                pieces += [" & ", "" if bits >> i & 1 else "~", (columns[i], _UNARY)]
        return pieces[1:], _AND if mask.bit_count() > 1 else _UNARY
    given, wanted = (f"{n:0{value.width}b}" for n in (mask, bits))
    pattern = "".join(w if g == "1" else "-" for g, w in zip(given, wanted, strict=True))
    return [(value, _ATOM), f'.matches("{pattern}")'], _ATOM


def _pieces(
    node: Node, needed: int, machine: MachineData | None, scope: str
) -> tuple[list[_Piece], int]:
    """The parts of one operation, and how tightly it binds."""
    op, args = node.op, node.args
    if op in _INFIX:
        symbol, binds = _INFIX[op]
        # Few readers know how the bitwise operators and shifts rank, so mixtures get brackets.
        others = _SHIFT if binds == _COMPARE else binds + 1 if binds >= _SUM else _PRODUCT
        chained = binds != _COMPARE and _INFIX.get(args[0].op, ("", _ANY))[1] == binds
        pieces: list[_Piece] = [(args[0], binds if chained else others)]
        for arg in args[1:]:
            pieces += [f" {symbol} ", (arg, others)]
        return pieces, binds
    if op in _METHODS:
        return [(args[0], _ATOM), _METHODS[op]], _ATOM
    match op:
        case "const":
            return [_constant(node, needed >= _UNARY)], _ATOM
        case "signal" | "model":
            return [node.param.removeprefix(scope)], _ATOM
        case "not" | "neg":
            return ["~" if op == "not" else "-", (args[0], _UNARY)], _UNARY
        case "match":
            return _match(node)
        case "slice":
            return [(args[0], _ATOM), _subscript(node.param, node.width)], _ATOM
        case "cat":
            pieces = _listed("Cat", args, _ANY)
            return [
                _constant(p[0], p[0].width > 1)
                if isinstance(p, tuple) and p[0].op == "const"
                else p
                for p in pieces
            ], _ATOM
        case "mux":
            return _listed("Mux", args, _ANY), _ATOM
        case "resize":
            cut = _subscript(0, node.width) * (node.width < args[0].width)
            cast = ".as_signed()" if node.signed else ".as_unsigned()"
            keeps_sign = node.signed == (args[0].signed and not cut)
            return [(args[0], _ATOM), cut, "" if keeps_sign else cast], _ATOM
    state = machine.states[node.param].name if machine else f"state {node.param}"
    state = state.removeprefix(scope)
    if not args:  # active, elapsed
        return [f"{state}.{op}"], _ATOM
    return [f"{state}.after(", cycles_text(args[0], machine, scope), ")"], _ATOM


def cycles_text(cycles: Node, machine: MachineData | None = None, scope: str = "") -> str:
    """The operand of `after`."""
    if cycles.op == "const" and cycles.width <= 64:
        return str(cycles.param)
    nested = any(node.op == "after" for node in expr.postorder([cycles]))
    return "..." if nested else text(cycles, machine, scope=scope)
