"""The main move: give a node other inputs, and new LUTs below it if they are too many.

It starts from the node's inputs, replaces some by their own inputs, and drops one or two. Then it
adds helpers until the signals tell where the node must be high from where it must be low. While
more are needed than a LUT has pins, some early ones go into a new LUT. This is resubstitution with
don't-cares, followed by Ashenhurst's decomposition.
"""

from __future__ import annotations

from .edit import connect, create, readable, save
from .layout import (
    FLOP,
    LUT,
    MAX_SIGNALS,
    NEXT,
    ZERO,
    Bits,
    Nodes,
    State,
    below,
    compiled,
    one_in,
    wide,
)
from .patterns import classify, find_helper, inner_table, suffices, table_of

_NEVER = 1 << 20  # in `s.order`, for a signal that may not be chosen
_TRIES_TO_PULL_OUT = 10


@compiled
def _include(s: State, node: Nodes, size: int) -> int:
    """Adds a node's inputs to the `size` signals, and gives how many there are then."""
    for k in range(node.size):
        is_new = node.pins[k] != ZERO
        for j in range(size):
            is_new &= s.signals[j] != node.pins[k]
        s.signals[size] = node.pins[k]
        size += is_new
    return size


@compiled
def _lut_to_open(s: State, nodes: Nodes, size: int) -> int:
    """The place of a LUT among the signals, or -1. Late ones and unshared ones are likelier."""
    place = -1
    best = -1
    for j in range(size):
        source = nodes[s.signals[j]]
        if source.kind == LUT:
            appeal = below(s, 8) + 2 * source.level + 2 * (source.readers == 1)
            if appeal > best:
                place = j
                best = appeal
    return place


@compiled
def _open_up(s: State, nodes: Nodes, size: int, times: int) -> int:
    """Replaces some of the signals by their own inputs, and gives how many there are then."""
    most = min(s.lut_size + 5, MAX_SIGNALS - 2)  # leaves room for helpers
    for _ in range(times):
        place = _lut_to_open(s, nodes, size)
        if place < 0:
            break
        wider = _include(s, nodes[s.signals[place]], size) - 1
        if wider > most:
            break
        s.signals[place] = s.signals[wider]
        size = wider
    return size


@compiled
def _drop(s: State, size: int, count: int) -> int:
    """Moves some signals, at random, to `s.dropped`. Gives how many are left."""
    s.dropped[0] = s.dropped[1] = ZERO
    for i in range(count):
        place = below(s, size)
        size -= 1
        s.dropped[i] = s.signals[place]
        s.signals[place] = s.signals[size]
    return size


@compiled
def _add_helpers(s: State, nodes: Nodes, bits: Bits, n: int, size: int) -> int:
    """Adds signals until they suffice for `n`. Gives how many there are then, or -1."""
    node = nodes[n]
    latest = max(s.required, node.level) - 1 + one_in(s, 16)  # now and then, one that is late
    helpers_left = s.lut_size if node.kind == FLOP else 2 + one_in(s, 4)
    classified = 0
    while classify(s, bits, classified, size):
        if s.conflict_count == 0:
            return size
        if helpers_left == 0 or size == MAX_SIGNALS:
            break
        helpers_left -= 1
        s.signals[size] = find_helper(s, nodes, bits, latest, helpers_left == 0)
        if s.signals[size] == ZERO:
            break
        classified = size
        size += 1
    return -1


@compiled
def _needed(s: State, size: int) -> int:
    """A mask of signals that are enough, with none to spare."""
    kept = (1 << size) - 1
    start = below(s, size)
    for i in range(size):
        without = kept & ~(1 << (start + i) % size)
        if suffices(s, without):
            kept = without
    return kept


@compiled
def _choose_all(s: State, nodes: Nodes, bits: Bits, size: int, kept: int) -> int:
    """Lists the kept signals in `s.chosen`, as far as they fit a LUT, and counts them all."""
    count = 0
    for j in range(size):
        if kept >> j & 1:
            if nodes[s.signals[j]].kind >= NEXT:  # nothing may read an end point itself
                s.signals[j] = readable(s, nodes, bits, wide(s.signals[j]), True)
            s.chosen[min(count, s.lut_size - 1)] = j
            count += 1
    return count


@compiled
def _choose_early(s: State, nodes: Nodes, size: int, kept: int, flops: bool) -> int:
    """Lists a few of the kept signals in `s.chosen`, mostly early ones, and gives how many."""
    wish = 2 + max(below(s, s.lut_size - 1), below(s, s.lut_size - 1))  # more are likelier
    for j in range(size):
        source = nodes[s.signals[j]]
        is_usable = kept >> j & 1 and (source.kind == FLOP or not flops)
        s.order[j] = 16 * source.level + below(s, 20) if is_usable else _NEVER
    count = 0
    while count < wish:
        first = 0
        for j in range(size):
            if s.order[j] < s.order[first]:
                first = j
        if s.order[first] == _NEVER:
            break
        s.order[first] = _NEVER
        s.chosen[count] = first
        count += 1
    return count


@compiled
def _chosen_as_pins(s: State, count: int) -> None:
    for k in range(count):
        s.pins[k] = s.signals[s.chosen[k]]


@compiled
def _pull_out(s: State, nodes: Nodes, bits: Bits, size: int, kept: int, flops: bool) -> int:
    """Moves some early signals into a new LUT, which becomes the last signal.

    Gives how many signals there are then, or 0 if no such LUT is found.
    """
    spare = (1 << size) - 1 & ~kept
    for _ in range(_TRIES_TO_PULL_OUT):
        count = _choose_early(s, nodes, size, kept, flops)
        if count < 2:
            return 0
        replaced = 0
        for k in range(count):
            replaced |= 1 << s.chosen[k]
        table = inner_table(s, count, replaced | spare)
        if table == 0 and count > 2:  # one signal may go both into the new LUT and past it
            replaced &= ~(1 << s.chosen[below(s, count)])
            table = inner_table(s, count, replaced | spare)
        if table:
            _chosen_as_pins(s, count)
            new = create(s, nodes, bits, count, table)
            left = 0
            for j in range(size):
                s.signals[left] = s.signals[j]
                left += (kept & ~replaced) >> j & 1
            s.signals[left] = new
            return left + 1
    return 0


@compiled
def rewire(s: State, nodes: Nodes, bits: Bits, n: int, opened: int, flops: bool) -> int:
    """Rebuilds `n` so that it meets `on` and `off`, first opening up `opened` of its inputs.

    Gives 0 if that fails. With `flops` it gives a new LUT that reads only flip-flops, else `n`.
    """
    node = nodes[n]
    size = _open_up(s, nodes, _include(s, node, 0), opened)
    drops = below(s, 3) if opened else 1 + below(s, 4) // 3  # something must change
    if flops and below(s, 2):
        drops = 0
    size = _drop(s, size, min(drops, size))
    size = _add_helpers(s, nodes, bits, n, size)
    if size < 0:
        return 0

    result = n
    while True:
        kept = _needed(s, size)
        count = _choose_all(s, nodes, bits, size, kept)
        if count <= s.lut_size and not flops:
            break
        size = _pull_out(s, nodes, bits, size, kept, flops)
        if size == 0 or not classify(s, bits, 0, size) or s.conflict_count:
            return 0
        if flops:
            result = wide(s.signals[size - 1])
            flops = False

    _chosen_as_pins(s, count)
    save(s, nodes, n)
    node.kind = max(node.kind, LUT)  # a flip-flop becomes a LUT; an end point stays one
    connect(s, nodes, n, count, table_of(s, count))
    return result
