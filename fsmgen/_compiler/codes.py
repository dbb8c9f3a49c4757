"""The codes of the dense encodings, by leaf."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._errors import InputError, unknown
from .._model.limits import MAX_WIDTH
from .behaviour import Behaviour


class Codes(NamedTuple):
    width: int
    of: dict[int, int]
    checks: tuple[int, ...] = ()  # masks of even parity, which together locate one flipped bit


def index_width(count: int) -> int:
    return max((count - 1).bit_length(), 1)


def binary(leaves: Sequence[int]) -> Codes:
    return Codes(index_width(len(leaves)), {leaf: n for n, leaf in enumerate(leaves)})


def hamming2(leaves: Sequence[int]) -> Codes:
    """Binary, below a parity bit."""
    width, plain, _ = binary(leaves)
    return Codes(width + 1, {leaf: n | (n.bit_count() & 1) << width for leaf, n in plain.items()})


def hamming3(leaves: Sequence[int]) -> Codes:
    """Binary, below the check bits of a shortened Hamming code."""
    width, plain, _ = binary(leaves)
    extra = next(r for r in range(2, width + 3) if 1 << r > width + r)
    columns = sorted((c for c in range(1 << extra) if c.bit_count() > 1), key=int.bit_count)
    masks = [sum((columns[i] >> r & 1) << i for i in range(width)) for r in range(extra)]
    codes = {
        leaf: n | sum(((n & mask).bit_count() & 1) << (width + r) for r, mask in enumerate(masks))
        for leaf, n in plain.items()
    }
    return Codes(width + extra, codes, tuple(m | 1 << (width + r) for r, m in enumerate(masks)))


def along_paths(behaviour: Behaviour, leaves: Sequence[int]) -> dict[int, int | None]:
    """The leaves in depth-first order of their transitions, each with the one that led to it."""
    order: dict[int, int | None] = {}
    stack: list[tuple[int, int | None]] = [(leaf, None) for leaf in reversed(leaves)]
    expanded: set[int] = set()
    while stack:
        leaf, before = stack.pop()
        if leaf not in order:
            order[leaf] = before
            for source in behaviour.machine.path(leaf):
                if source not in expanded:
                    expanded.add(source)
                    stack += [(target, leaf) for target in reversed(behaviour.arcs[source])]
    return order


def gray(behaviour: Behaviour, leaves: Sequence[int]) -> Codes:
    """Of two ways to follow the paths, the one whose transitions flip fewer bits."""
    order, count, width = along_paths(behaviour, leaves), len(leaves), index_width(len(leaves))
    reflected = [n ^ n >> 1 for n in range(1 << width)]
    # Leaving out the middle of a reflected code keeps it a cycle, if the count is even.
    cycle = reflected[: (count + 1) // 2] + reflected[len(reflected) - count // 2 :]
    nearest: dict[int, int] = {}
    free, spare = set(reflected), iter(reflected)
    for leaf, before in order.items():
        beside = [] if before is None else [nearest[before] ^ 1 << i for i in range(width)]
        choices = [code for code in beside if code in free]
        nearest[leaf] = choices[0] if choices else next(code for code in spare if code in free)
        free.remove(nearest[leaf])

    def flips(codes: dict[int, int]) -> int:
        return sum((codes[a] ^ codes[b]).bit_count() for a in leaves for b in behaviour.arcs[a])

    return Codes(width, min(dict(zip(order, cycle, strict=True)), nearest, key=flips))


def custom(
    behaviour: Behaviour, leaves: Sequence[int], given: Mapping[str, object] | None
) -> Codes:
    """The codes given to `compile`, else those in the design."""
    machine = behaviour.machine
    written: dict[int, object] = {i: code.bits for i, code in machine.codes.items()}
    places = {i: code.where for i, code in machine.codes.items()}
    if given is not None:
        index = {s.name: i for i, s in enumerate(machine.states) if s.parent is not None}
        for name, code in given.items():
            if name not in index:
                raise InputError(f"in the codes: {unknown('state', name, index)}", machine.where)
            written[index[name]] = code
            places.pop(index[name], None)
    for state in (machine.states[i] for i in written if machine.states[i].children):
        raise InputError(f"{state.name!r} has states inside it, so it has no code", state.where)
    numbers = [code for leaf in leaves if isinstance(code := written.get(leaf), int)]
    width = max(numbers, default=0).bit_length() or 1
    owners: dict[str, str] = {}
    for leaf in leaves:
        name, bits = machine.states[leaf].name, written.get(leaf)
        where = places.get(leaf, machine.states[leaf].where)
        if bits is None:
            how = f".code {name} BITS" if machine.table else "codes()"
            raise InputError(f"the custom code of {name!r} is missing; give it with {how}", where)
        if isinstance(bits, int):
            bits = f"{bits:0{width}b}"
        if not isinstance(bits, str) or not bits or bits.strip("01"):
            raise InputError(f"the code of {name!r} must be 0s and 1s, not {bits!r}", where)
        if len(bits) > MAX_WIDTH:
            raise InputError(f"the code of {name!r} is past the limit of {MAX_WIDTH:,} bits", where)
        if owners and len(first := next(iter(owners))) != len(bits):
            raise InputError(
                f"codes of unequal width: {name!r} has {bits}, but {owners[first]!r} has {first}",
                where,
            )
        if bits in owners:
            raise InputError(f"duplicate code: {owners[bits]!r} and {name!r} have {bits}", where)
        owners[bits] = name
    codes = {leaf: int(bits, 2) for leaf, bits in zip(leaves, owners, strict=True)}
    return Codes(len(next(iter(owners))), codes)
