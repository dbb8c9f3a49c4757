"""Sized expressions as Verilog text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import assert_never

from .._model import expr
from .._model.expr import Node
from .._model.operators import BITWISE, COMPARISONS
from .._model.parts import Setting
from .layout import Text, around, flat, joined
from .netlist import branches, declared_index, is_cast, is_pattern, uncast

_INFIX = {
    "and": "&", "or": "|", "xor": "^", "add": "+", "sub": "-", "mul": "*", "shl": "<<", "shr": ">>",
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}  # fmt: skip
_PREFIX = {"not": "~", "neg": "-", "any": "|", "all": "&", "parity": "^"}
_ORDERINGS = ("lt", "le", "gt", "ge")
_LONGEST_REPEAT = 256  # Icarus takes quadratic time for one, and Verilator warns above 8,192
_LONGEST_LITERAL = 256  # in bits


def literal(value: int, width: int, binary: bool = False) -> Text:
    """An unsigned constant, in the base that suits it."""
    if width == 1 or (binary and width <= 16):
        return f"{width}'b{value:0{width}b}"
    if value < 10 or (not binary and not is_pattern(value)):
        return f"{width}'d{value}"
    if value.bit_length() <= _LONGEST_LITERAL:
        return f"{width}'h{value:X}"
    pieces = [
        literal(expr.wrap(value >> low, bits := min(_LONGEST_LITERAL, width - low)), bits, True)
        for low in range(0, width, _LONGEST_LITERAL)
    ]
    return joined(",", pieces[::-1], "{", "}")


def string_literal(text: str) -> str:
    """A string of the UTF-8 bytes of `text`."""
    characters = []
    for byte in text.encode():
        plain = 32 <= byte < 127 and chr(byte) != "`"  # some preprocessors see macros in strings
        characters.append("\\" * (chr(byte) in '"\\') + chr(byte) if plain else f"\\{byte:03o}")
    return '"' + "".join(characters) + '"'


def setting(value: Setting) -> str:
    """The value of a parameter or of an attribute."""
    if isinstance(value, str):
        return string_literal(value)
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, int):
        if abs(value) < 1 << 31:
            return str(int(value))
        value = expr.const(value)
    return flat(_constant(value))


class VerilogExpressions:
    """Writes expressions.

    `names` spells each signal, `indices` the bits of those that have named ones, and `bounds` has
    the ranges that were declared in some other way than down to 0.
    """

    def __init__(
        self,
        names: Mapping[str, str],
        indices: Mapping[Node, Sequence[str]],
        bounds: Mapping[str, tuple[int, int]],
    ) -> None:
        self._names = names
        self._indices = indices
        self._bounds = bounds
        self._operands: dict[Node, Text] = {}

    def text(self, node: Node) -> Text:
        """The expression, with no brackets around it."""
        op, args = node.op, node.args
        match op:
            case "signal":
                if node.width == 1 and self._indices.get(node):
                    return self._slice(node, 0, 1)
                return self._names[node.name]
            case "slice":
                return self._slice(args[0], node.start, node.width)
            case "and" | "or" | "xor" | "add" | "sub" | "mul" | "shl" | "shr":
                return self._infix(node)
            case "not" | "neg" | "any" | "all" | "parity":
                if uncast(args[0]).op == "not":  # `~~a` is not in the grammar
                    return around(_PREFIX[op] + "(", self.operand(args[0]), ")")
                return around(_PREFIX[op], self.operand(args[0]))
            case "eq" | "ne" | "lt" | "le" | "gt" | "ge":
                return self._infix(node)
            case "const":
                return _constant(node)
            case "mux":
                cases, rest = branches(node)
                arms = [joined("?", [self.operand(s), self.operand(v)]) for s, v in cases]
                return joined(":", [*arms, self.operand(rest)])
            case "cat":
                return self._concatenation(args)
            case "resize":
                return self._resize(node)
            case "read":
                return around(f"{self._names[node.name]}[", self._address(args[0]), "]")
            case "match" | "active" | "after" | "elapsed" | "model" | "placeholder":
                raise AssertionError(f"a sized expression holds no {op}")
            case _:
                assert_never(op)

    def value(self, node: Node) -> Text:
        """The right side of an assignment, where a bare `==` or `<=` would be hard to see."""
        return self.operand(node) if node.op in COMPARISONS else self.text(node)

    def operand(self, node: Node) -> Text:
        """The text, in brackets unless it binds tighter than any operator."""
        text = self._operands.get(node)
        if text is None:
            text, inner = self.text(node), uncast(node)
            loose = inner.op in _INFIX or inner.op in _PREFIX or inner.op == "mux"
            if loose and inner.op != "not" and not _is_arithmetic_shift(inner):
                text = around("(", text, ")")
            self._operands[node] = text
        return text

    def _address(self, node: Node) -> Text:
        """A memory's index. In braces it is unsigned, and Icarus too lets a sum wrap round."""
        text = self.text(node)
        is_plain = uncast(node).op in ("signal", "slice", "const", "cat", "resize", "read")
        if is_plain and not uncast(node).signed:
            return text
        return around("{", text, "}")

    def _slice(self, whole: Node, low: int, width: int) -> str:
        """Bits of a signal or, as the target of a write, of a memory's word."""
        name = self._names[whole.name] if whole.op == "signal" else flat(self.text(whole))
        named = self._indices.get(whole, ())
        if whole.width == 1 and not named:
            return name
        bounds = self._bounds.get(whole.name)
        if width > 1:
            left, right = declared_index(bounds, low + width - 1), declared_index(bounds, low)
            return f"{name}[{left}:{right}]"
        if low < len(named) and not bounds:
            return f"{name}[{named[low]}]"
        return f"{name}[{declared_index(bounds, low)}]"

    def _infix(self, node: Node) -> Text:
        op, args = node.op, node.args
        chained = op in ("add", "sub") and args[0].op in ("add", "sub")
        items = [(self.text if chained else self.operand)(args[0]), *map(self.operand, args[1:])]
        last = args[-1]
        if op in ("shl", "shr") and last.op == "const":
            items[1] = str(last.value)
        elif last.op == "const" and (op in BITWISE or (op in ("eq", "ne") and args[0].op == "and")):
            items[-1] = literal(last.value, last.width, binary=True)
        if _is_arithmetic_shift(node):  # in an unsigned expression, a bare `>>>` shifts zeros in
            return joined(">>>", items, "$unsigned(", ")")
        if op in _ORDERINGS and not last.signed and all(map(_reads_signed, args)):
            items = [around("$unsigned(", self.text(arg), ")") for arg in args]
        return joined(_INFIX[op], items)

    def _concatenation(self, parts: Sequence[Node]) -> Text:
        runs: list[tuple[Node, int]] = []
        for part in reversed(parts):
            if runs and runs[-1][0] is part:
                runs[-1] = (part, runs[-1][1] + 1)
            else:
                runs.append((part, 1))
        items = [_repeated(self._part(part), part.width, count) for part, count in runs]
        return items[0] if len(items) == 1 else joined(",", items, "{", "}")

    def _part(self, node: Node) -> Text:
        return literal(node.value, node.width, True) if node.op == "const" else self.operand(node)

    def _resize(self, node: Node) -> Text:
        value = node.args[0]
        extra = node.width - value.width
        if not extra:
            return around("$signed(", self.text(value), ")") if node.signed else self.text(value)
        if not value.signed:
            return joined(",", [literal(0, extra), self.text(value)], "{", "}")
        bits = value.args[0] if is_cast(value) else value
        if bits.width == 1:
            return _repeated(self.operand(bits), 1, node.width)
        sign = self._slice(bits, bits.width - 1, 1)
        return joined(",", [_repeated(sign, 1, extra), self.text(bits)], "{", "}")


def _constant(node: Node) -> Text:
    if not node.signed:
        return literal(node.value, node.width)
    if node.width <= 64:
        return f"{'-' * (node.value < 0)}{node.width}'sd{abs(node.value)}"
    return around("$signed(", literal(expr.wrap(node.value, node.width), node.width), ")")


def _repeated(text: Text, width: int, count: int) -> Text:
    """`count` copies of a value of `width` bits, side by side."""
    if count > _LONGEST_REPEAT:
        zeros = f"{width * count}'d0"
        if width == 1:
            return around("(", text, f" ? ~{zeros} : {zeros})")
        rest = [_repeated(text, width, count % 2)] * (count % 2)
        return joined(
            ",", [_repeated(around("{2{", text, "}}"), 2 * width, count // 2), *rest], "{", "}"
        )
    return text if count == 1 else around(f"{{{count}{{", text, "}}")


def _is_arithmetic_shift(node: Node) -> bool:
    return node.op == "shr" and node.args[0].signed


def _reads_signed(node: Node) -> bool:
    """Whether Verilog takes an unsigned expression as signed, as all that it reads is."""
    if node.op in ("signal", "slice"):
        return node.signed
    if node.op in ("shl", "shr"):
        return not _is_arithmetic_shift(node) and _reads_signed(node.args[0])
    if node.op == "mux":
        return all(map(_reads_signed, node.args[1:]))
    passes = node.op in (*BITWISE, "not", "neg", "add", "sub", "mul") or is_cast(node)
    return passes and all(map(_reads_signed, node.args))
