"""Each block the obvious, slow way, for `prove` to compare with. Each fills a draft's outputs."""

from __future__ import annotations

from collections.abc import Sequence

from .._front.values import Cat, Const, Mux, Value
from .._model import expr
from ._draft import HIGH, LOW, Draft, fitted


def decoder(draft: Draft) -> None:
    index, enable = draft.inputs["index"], draft.inputs.get("enable", HIGH)
    for i in range(draft.width("select")):
        draft.drive("select", enable & (index == i), at=i)


def thermometer(draft: Draft) -> None:
    for i in range(draft.width("code")):
        draft.drive("code", draft.inputs["index"] > i, at=i)


def inverse_thermometer(draft: Draft) -> None:
    index = Const(0, draft.width("index"))
    for i, bit in enumerate(draft.inputs["code"]):
        index = draft.wire(f"index_{i}", Mux(bit, i + 1, index))
    draft.drive("index", index)


def address_decoder(regions: Sequence[range], draft: Draft) -> None:
    addr = draft.inputs["addr"]
    select = draft.vector("hit", [(addr >= r.start) & (addr < r.stop) for r in regions])
    draft.drive("select", select)
    draft.drive("miss", select == 0)


def _count(draft: Draft, bits: Value, codes: Sequence[Value]) -> tuple[Value, Value, Value]:
    """Whether one bit or more is set, whether two or more, and the OR of their codes."""
    one, two, union = LOW, LOW, Const(0, len(codes[0]))
    for i, (bit, code) in enumerate(zip(bits, codes, strict=True)):
        two = draft.wire(f"two_{i}", two | (one & bit))
        one = draft.wire(f"one_{i}", one | bit)
        union = draft.wire(f"union_{i}", Mux(bit, union | code, union))
    return one, two, union


def one_hot_encoder(draft: Draft) -> None:
    select = draft.inputs["select"]
    positions = [Const(i, draft.width("index")) for i in range(len(select))]
    one, two, index = _count(draft, select, positions)
    draft.drive("index", index)
    draft.drive("valid", one & ~two)


def priority_encoder(highest: bool, draft: Draft) -> None:
    request, index = draft.inputs["request"], Const(0, draft.width("index"))
    for i in range(len(request))[:: 1 if highest else -1]:
        index = draft.wire(f"index_{i}", Mux(request[i], i, index))
    draft.drive("index", index)
    draft.drive("valid", request != 0)
    for i in range(len(request)):
        draft.drive("grant", request[i] & (index == i), at=i)


def one_hot_mux(draft: Draft) -> None:
    select = draft.inputs["select"]
    sources = [draft.inputs[f"in{i}"] for i in range(len(select))]
    draft.drive("data", _count(draft, select, sources)[2])


def round_robin_arbiter(draft: Draft) -> None:
    """The turn ripples twice round the ring, which lets it wrap without a loop."""
    request = draft.inputs["request"]
    count, turn = len(request), LOW
    pointer, grants = draft.ahead("pointer", count), []
    for step in range(2 * count):
        i = step % count
        turn = draft.wire(f"turn_{step}", pointer[i] | (turn & ~request[i - 1]))
        grants.append(turn & request[i])
    winner = draft.vector("winner", grants[count:])
    draft.drive("grant", winner)
    moved = Cat(winner[i - 1] for i in range(count))
    draft.register("pointer", Mux(winner != 0, moved, pointer), init=1)


def category_encoder(codes: Sequence[int], dropped: int, draft: Draft) -> None:
    hit = draft.vector("hit", [draft.inputs["value"] == code for code in codes])
    draft.drive("select", hit[dropped:])
    draft.drive("unknown", hit == 0)


def category_decoder(codes: Sequence[int], dropped: int, draft: Draft) -> None:
    select = draft.inputs["select"]
    if dropped:
        select = draft.wire("every_column", Cat(select == 0, select))
    values = [fitted(Const(code), draft.width("value")) for code in codes]
    one, two, value = _count(draft, select, values)
    draft.drive("value", value)
    draft.drive("valid", one & ~two)


_EARLIER = "earlier_value_{}"


def earlier_values(value: Value, stages: int) -> list[Value]:
    """The registers of `scaler`, as an invariant of the real circuit names them."""
    shape = len(value), value.node.signed
    return [Value(expr.make("model", (), *shape, _EARLIER.format(i))) for i in range(stages)]


def scaler(
    factor: int, offset: int, shift: int, limits: tuple[int, int] | None, stages: int, draft: Draft
) -> None:
    value = draft.inputs["value"]
    for stage in range(stages):
        value = draft.register(_EARLIER.format(stage), value)
    total = Const(offset)
    for place in range(factor.bit_length()):  # a proof would take `*` for a product it cannot open
        if factor >> place & 1:
            total = total + (value << place)
    total = draft.wire("whole_sum", fitted(total, max(len(total), shift) + 1, signed=True))
    scaled = total[shift:].as_signed()
    if limits:
        scaled = Mux(scaled < limits[0], limits[0], Mux(scaled > limits[1], limits[1], scaled))
    draft.drive("scaled", scaled)
