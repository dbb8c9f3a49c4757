"""Expression trees, with Amaranth's rules for widths and signs.

Nodes are interned: two nodes are the same object exactly when they are the same expression, so
they compare and hash in constant time. A tree may be thousands of levels deep and share subtrees,
so walk it with `postorder` or `rewrite`, never by recursion.

A node stands for an integer that fits its `width` and `signed`:

| op | args | param | value |
| --- | --- | --- | --- |
| const | | the value | |
| signal | | its name | |
| not, neg | a | | `~a`, `-a` |
| and, or, xor | two or more | | bitwise |
| add, sub, mul, shl, shr | a, b | | `shr` of a signed value is arithmetic |
| eq, ne, lt, le, gt, ge | a, b | | one bit |
| any, all, parity | a | | one bit, over the bits of `a` |
| match | a | (mask, bits) | `a & mask == bits` |
| slice | a | lowest bit | `width` bits of `a`, unsigned |
| cat | lowest first | | unsigned |
| mux | one bit, if 1, if 0 | | |
| resize | a | | `a` wrapped or extended to this node's shape |
| active | | state index | one bit; machines and invariants only |
| after | cycles | state index | active, and for at least that many cycles; machines only |
| elapsed | | state index | see `MachineData.timer_limits`; invariants only |
| model | | register name | the machine's own value of that register; invariants only |
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any
from weakref import WeakValueDictionary

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
BITWISE = ("and", "or", "xor")


class Node:
    """One operation. Build it with the functions of this module."""

    __slots__ = ("__weakref__", "args", "op", "param", "signed", "width")
    op: str
    args: tuple[Node, ...]
    width: int
    signed: bool
    param: Any

    def __repr__(self) -> str:
        return f"<{self.op} {self.param!r} {'s' if self.signed else 'u'}{self.width}>"

    def __reduce__(self) -> tuple[Any, ...]:
        nodes = postorder([self])
        at = {node: i for i, node in enumerate(nodes)}
        return _unpickle, (
            [(n.op, [at[a] for a in n.args], n.width, n.signed, n.param) for n in nodes],
        )


_interned: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def make(
    op: str, args: tuple[Node, ...], width: int, signed: bool = False, param: Any = None
) -> Node:
    """The node with exactly these fields."""
    key = (op, args, width, signed, param)
    node = _interned.get(key)
    if node is None:
        node = Node()
        node.op, node.args, node.width, node.signed, node.param = key
        _interned[key] = node
    return node


def _unpickle(rows: list[tuple[str, list[int], int, bool, Any]]) -> Node:
    nodes: list[Node] = []
    for op, args, width, signed, param in rows:
        nodes.append(make(op, tuple(nodes[i] for i in args), width, signed, param))
    return nodes[-1]


def postorder(roots: Iterable[Node], known: Container[Node] = ()) -> list[Node]:
    """Every node under `roots` once, operands first, without entering those in `known`."""
    order: list[Node] = []
    seen: set[Node] = set()
    stack = [(None, iter(roots))]  # type: list[tuple[Node | None, Any]]
    while stack:
        for node in stack[-1][1]:
            if node not in seen and node not in known:
                seen.add(node)
                if node.args:
                    stack.append((node, iter(node.args)))
                    break
                order.append(node)
        else:
            if (parent := stack.pop()[0]) is not None:
                order.append(parent)
    return order


def rewrite(root: Node, change: Callable[[Node], Node], done: dict[Node, Node]) -> Node:
    """Rebuild `root` bottom-up through `change`, which must keep each node's shape.

    `done` holds the results so far: share it between calls, or seed it with substitutions.
    """
    if root not in done:
        for node in postorder([root], done):
            done[node] = change(with_args(node, tuple([done[a] for a in node.args])))
    return done[root]


def with_args(node: Node, args: tuple[Node, ...]) -> Node:
    return node if args == node.args else make(node.op, args, node.width, node.signed, node.param)


def wrap(value: int, width: int, signed: bool = False) -> int:
    """`value` truncated to a shape."""
    value &= (1 << width) - 1
    return value - (1 << width) if signed and value >> (width - 1) else value


def shape_of_range(low: int, high: int) -> tuple[int, bool]:
    """The narrowest (width, signed) that holds both ends."""
    if low < 0:
        return max((~low).bit_length(), max(high, 0).bit_length()) + 1, True
    return max(high.bit_length(), 1), False


def range_of_shape(width: int, signed: bool) -> tuple[int, int]:
    return (-(1 << (width - 1)), (1 << (width - 1)) - 1) if signed else (0, (1 << width) - 1)


def _common_shape(args: Sequence[Node]) -> tuple[int, bool]:
    signed = any(a.signed for a in args)
    return max(a.width + (signed and not a.signed) for a in args), signed


def const(value: int, width: int | None = None, signed: bool = False) -> Node:
    if width is None:
        width, signed = shape_of_range(value, value)
    return make("const", (), width, signed, wrap(value, width, signed))


FALSE, TRUE = const(0), const(1)


def signal(name: str, width: int = 1, signed: bool = False) -> Node:
    return make("signal", (), width, signed, name)


def active(state: int) -> Node:
    return make("active", (), 1, False, state)


def after(state: int, cycles: Node) -> Node:
    return make("after", (cycles,), 1, False, state)


def apply(op: str, *args: Node) -> Node:
    """An operator on its operands, with the shape that Amaranth gives it."""
    first = args[0]
    if op in BITWISE:
        return make(op, args, *_common_shape(args))
    if op in COMPARISONS or op in ("any", "all", "parity"):
        return make(op, args, 1)
    if op in ("not", "shr"):
        return make(op, args, first.width, first.signed)
    if op == "neg":
        return make(op, args, first.width + 1, True)
    if op in ("add", "sub"):
        width, signed = _common_shape(args)
        return make(op, args, width + 1, signed or op == "sub")
    if op == "mul":
        return make(op, args, first.width + args[1].width, first.signed or args[1].signed)
    if op == "shl":
        return make(op, args, first.width + (1 << args[1].width) - 1, first.signed)
    raise ValueError(op)


def match(value: Node, mask: int, bits: int) -> Node:
    return make("match", (value,), 1, False, (mask, bits)) if mask else TRUE


def part(value: Node, start: int, width: int = 1) -> Node:
    """Bits `start` to `start + width - 1`, which must exist."""
    if value.op == "slice":
        value, start = value.args[0], start + value.param
    if value.op == "const":
        return const(value.param >> start, width)
    if width == value.width and not value.signed:
        return value
    return make("slice", (value,), width, False, start)


def cat(parts: Iterable[Node]) -> Node:
    args = tuple(parts)
    if len(args) == 1:
        return part(args[0], 0, args[0].width)
    return make("cat", args, sum(a.width for a in args))


def mux(select: Node, if_set: Node, if_clear: Node) -> Node:
    if select.width > 1 or select.signed:
        select = apply("any", select)
    return make("mux", (select, if_set, if_clear), *_common_shape((if_set, if_clear)))


def resize(value: Node, width: int, signed: bool = False) -> Node:
    if (value.width, value.signed) == (width, signed):
        return value
    if value.op == "const":
        return const(value.param, width, signed)
    return make("resize", (value,), width, signed)
