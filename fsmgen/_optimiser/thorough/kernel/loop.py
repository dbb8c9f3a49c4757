"""Chooses moves, and remembers the best netlist seen."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

from .edit import acceptable, bypass, discard, finish, refresh, refresh_cone
from .flops import can_group, group, loosen, retime, tighten
from .layout import (
    BEST,
    BEST_BITS,
    FLOP,
    LUT,
    NEXT,
    OPTIONS,
    SPARE_NODES,
    Bits,
    Nodes,
    State,
    below,
    chance,
    compiled,
    one_in,
    wide,
)
from .rewire import rewire
from .simulate import find_care, find_cone, find_wanted, simulate, simulate_cone, want_as_it_is
from .verify import add_counterexample, right_next_value, same_behaviour

_MOVES_WHILE_LOOSE = 6
_PATHS_A_LEVEL = 1000.0  # so many longest paths cost as much time as a single one a level longer


@compiled
def _review(s: State, nodes: Nodes, bits: Bits) -> None:
    """Raises the urgency of late end points, and keeps the netlist if it is the best so far."""
    s.late_count = 0
    size = 1.0  # in LUTs
    paths = 1e-3  # that are just in time, or as many as would cost the same
    for i in range(s.count):
        n = wide(s.live[i])
        node = nodes[n]
        size += 0.25 * (node.kind == FLOP) + (node.kind >= LUT and node.size > 1)
        if node.kind >= NEXT and s.timed:
            late = node.level - node.due
            paths += node.paths * _PATHS_A_LEVEL**late
            deserved = s.most_urgency if late > 0 else 0.5
            node.urgency += s.urgency_rate * (deserved - node.urgency)
            if late > 0:
                s.late[s.late_count] = n
                s.late_count += 1
                refresh(s, nodes, n)
    finish(s, nodes, True)
    s.until_review = s.count

    score = s.size_weight * math.log(size)
    if s.timed:
        score += s.depth + math.log(paths) / math.log(_PATHS_A_LEVEL)
    if score < s.best_score:
        s.best_score = score
        _keep_as_best(s, nodes, bits)


@compiled
def _keep_as_best(s: State, nodes: Nodes, bits: Bits) -> None:
    """Copies the netlist, and the values of its flip-flops."""
    for n in range(s.capacity):
        nodes[BEST * s.capacity + n] = nodes[n]
        if nodes[n].kind == FLOP:
            for w in range(bits.shape[2]):
                bits[BEST_BITS * s.capacity + n, 0, w] = bits[n, 0, w]
                bits[BEST_BITS * s.capacity + n, 1, w] = bits[n, 1, w]


@compiled
def _choose(s: State, nodes: Nodes) -> int:
    """Any node, but often one behind a loosened flip-flop or on a late path."""
    if s.focus_moves and nodes[s.focus].kind == FLOP:
        n = wide(nodes[s.focus].partner)
    elif s.late_count and chance(s, s.late_rate):
        n = wide(s.late[below(s, s.late_count)])
        if nodes[n].kind == NEXT and one_in(s, 8):
            return wide(nodes[n].partner)
    else:
        return wide(s.live[below(s, s.count)])
    while nodes[n].size and below(s, 2):  # go back a few levels, mostly along late pins
        a = nodes[n].pins[below(s, nodes[n].size)]
        b = nodes[n].pins[below(s, nodes[n].size)]
        source = wide(a if nodes[a].level > nodes[b].level else b)
        if s.focus_moves and nodes[source].kind != LUT:
            break
        n = source
    return n


@compiled
def _move(s: State, nodes: Nodes, bits: Bits, n: int) -> None:
    """Try one kind of move on a node."""
    node = nodes[n]
    if node.kind == FLOP and node.pinned:
        return
    may_loosen = node.kind == FLOP and s.listed and not s.focus_moves
    if may_loosen and chance(s, s.loosen_rate):
        if loosen(s, nodes, bits, n):
            s.focus = n
            s.focus_moves = _MOVES_WHILE_LOOSE
        return
    find_cone(s, nodes, n)
    if node.kind == FLOP and below(s, 4):
        level = node.level + 2 * below(s, 2) - 1  # one earlier or one later
        if 0 <= level <= s.latest:
            retime(s, nodes, n, level)
            finish(s, nodes, acceptable(s, nodes))
    elif chance(s, 3 * s.group_rate) and can_group(s, nodes, n):
        _try_group(s, nodes, bits, n, False)
    else:
        _try_rewire(s, nodes, bits, n)


@compiled
def _try_rewire(s: State, nodes: Nodes, bits: Bits, n: int) -> None:
    """Rewire the head of the cone. A flip-flop becomes a LUT, and part of a LUT may become one."""
    node = nodes[n]
    was_flop = node.kind == FLOP
    feed = wide(node.partner)
    if node.kind >= NEXT:
        find_wanted(s, bits, n)
    else:
        find_care(s, nodes, bits, feed if was_flop else 0)
    then_group = not was_flop and chance(s, s.group_rate)
    part = rewire(s, nodes, bits, n, below(s, 4), then_group)
    if not part:
        finish(s, nodes, False)
        return
    if was_flop:
        discard(s, nodes, feed)
    if node.kind == LUT and node.size < 2:
        bypass(s, nodes, n)
    refresh_cone(s, nodes)
    if then_group and nodes[part].readers and can_group(s, nodes, part):
        _try_group(s, nodes, bits, part, True)
        return
    keep = acceptable(s, nodes) and (s.listed != 0 or same_behaviour(s, nodes))
    finish(s, nodes, keep)
    if keep:
        simulate_cone(s, nodes, bits)


@compiled
def _try_group(s: State, nodes: Nodes, bits: Bits, n: int, after_rewiring: bool) -> None:
    """Make a flip-flop of a LUT, and keep or undo that together with any rewiring before it."""
    if after_rewiring:
        simulate_cone(s, nodes, bits)
    group(s, nodes, bits, n)
    keep = acceptable(s, nodes)
    if keep and not s.listed:
        keep = right_next_value(s, nodes, n) and (not after_rewiring or same_behaviour(s, nodes))
    finish(s, nodes, keep)
    if after_rewiring and not keep:
        simulate_cone(s, nodes, bits)


@compiled
def _begin(s: State, nodes: Nodes, bits: Bits) -> None:
    """Works out the timing and the values of a netlist just loaded, which has its inputs first."""
    for n in range(1, s.count + 1):
        refresh(s, nodes, n)
        if nodes[n].kind >= LUT:
            simulate(s, nodes, bits, n, False)
        if nodes[n].kind >= NEXT and not s.listed:
            want_as_it_is(s, bits, n)
    _review(s, nodes, bits)


def _entry(sources: str) -> Callable[[State, Nodes, Bits, int], None]:
    """The kernel's one entry point, which makes some moves.

    Numba's cache watches only this file and the closure. So `sources` is a hash of the others.
    """

    def run(state: State, nodes: Nodes, bits: Bits, moves: int) -> None:
        s = state[0]
        if s.move == 1 and len(sources):  # reading `sources` puts it in the closure
            _begin(s, nodes, bits)
        for _ in range(moves):
            n = _choose(s, nodes)
            if nodes[n].kind >= FLOP and s.count + SPARE_NODES < s.capacity:
                _move(s, nodes, bits, n)
            if s.has_counterexample:
                add_counterexample(s, nodes, bits)
            if s.focus_moves:
                s.focus_moves -= 1
                if s.focus_moves == 0 and nodes[s.focus].kind == FLOP:
                    tighten(s, nodes, bits, s.focus)
            s.until_review -= 1
            if s.until_review <= 0:
                _review(s, nodes, bits)

    return cast(Any, numba.njit)(cache=True, nogil=True, **OPTIONS)(run)  # type: ignore[no-any-return]


_HERE = Path(__file__).parent
_SOURCES = [*sorted(_HERE.glob("*.py")), _HERE.parent / "limits.py"]
run = _entry(hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest())
