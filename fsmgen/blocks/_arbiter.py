"""The round-robin arbiter. The turn passes idle inputs as a carry does in a look-ahead adder."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from .._front.values import Cat, Value
from .._model.block import Block
from . import _models as models
from . import _plain as plain
from . import _stimulus as stimulus
from ._catalog import block
from ._draft import Draft, all_of, any_of, gated, groups, inverted
from ._finish import finish
from ._parameters import flag, whole


@block("clk, rst, request[inputs] -> grant[inputs]")
def round_robin_arbiter(inputs: int, *, active_low: bool = False) -> Block:
    """Grants the first request from a one-hot pointer, which then moves past it.

    The grant comes in the same cycle, and a waiting request gets one within `inputs` grants. The
    pointer starts at bit 0. With `active_low`, `grant` is one-cold.
    """
    count = whole("inputs", inputs)
    draft = Draft(
        "round_robin_arbiter",
        f"Grants one of {count} requests each cycle: the first at or after the pointer.",
        active_low=flag("active_low", active_low),
    )
    request = draft.input("request", count)
    draft.output("grant", count, one_hot=True)
    pointer = draft.ahead("pointer", count)
    idle = [inverted(bit) for bit in request]
    passed = _passed(draft, [all_of(pair) for pair in zip(pointer, idle, strict=True)], idle, 1)
    winner = draft.wire("winner", request & (pointer | passed), "The request whose turn it is")
    draft.drive("grant", winner)
    moved = Cat(winner[-1], winner[:-1]) if count > 1 else winner
    comment = "One-hot: the input after the last one granted"
    # With no request `moved` is 0. A multiplexer would become an enable pin, which is slower.
    draft.register("pointer", moved | gated(inverted(request.any()), pointer), comment, init=1)
    draft.registers[0] = draft.registers[0]._replace(is_state=True)
    return finish(
        draft,
        partial(models.RoundRobin, count),
        plain.round_robin_arbiter,
        partial(stimulus.patterns, "request", count),
    )


def _passed(draft: Draft, leaves: Sequence[Value], idle: Sequence[Value], span: int) -> Value:
    """For each run of `span` inputs, whether the turn comes in from the run before.

    `leaves`: the pointer is in a run and the turn leaves it. `idle`: the run has no request.
    """

    def comes_through(runs: Sequence[int]) -> Value:
        return any_of(
            all_of([leaves[run], *(idle[later] for later in runs[i + 1 :])])
            for i, run in enumerate(runs)
        )

    count = len(leaves)
    if count <= 4:
        bits = [comes_through([(i + step) % count for step in range(count)]) for i in range(count)]
    else:
        quads, wider = groups(count), 4 * span
        quad_leaves = draft.vector(
            f"leaves_{wider}",
            [comes_through(quad) for quad in quads],
            f"For each {wider} inputs: the pointer is here, with no request at or after it",
        )
        quad_idle = draft.vector(
            f"idle_{wider}",
            [all_of(idle[i] for i in quad) for quad in quads],
            f"For each {wider} inputs: none has a request",
        )
        entered = _passed(draft, list(quad_leaves), list(quad_idle), wider)
        bits = [
            any_of([comes_through(quad[:i]), all_of([entered[q], *(idle[j] for j in quad[:i])])])
            for q, quad in enumerate(quads)
            for i in range(len(quad))
        ]
    if span == 1:
        return draft.vector("passed", bits, "For each input: the one before passes the turn on")
    return draft.vector(f"passed_{span}", bits, f"For each {span} inputs: the turn comes in")
