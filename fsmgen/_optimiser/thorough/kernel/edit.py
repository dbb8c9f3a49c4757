"""Changes to the netlist that can be priced, and then kept or undone."""

from __future__ import annotations

import math

from ..limits import MAX_LUT_SIZE
from .layout import (
    FLOP,
    FREE,
    JOURNAL,
    LUT,
    NEXT,
    OUTPUT,
    SLACKS,
    ZERO,
    Bits,
    Nodes,
    State,
    below,
    compiled,
    wide,
)
from .simulate import simulate

PASS = 0b10  # the table of a LUT that only passes its input on
_BARRED = 1e30  # more than any move gains


@compiled
def save(s: State, nodes: Nodes, n: int) -> None:
    """Call this before changing a node."""
    if nodes[n].saved_in != s.move:
        nodes[JOURNAL * s.capacity + s.saved] = nodes[n]
        nodes[n].saved_in = s.move
        s.journal[s.saved] = n
        s.saved_at[n] = s.saved
        s.saved += 1


@compiled
def refresh(s: State, nodes: Nodes, n: int) -> None:
    """Works out a node's timing and cost from those of its inputs."""
    node = nodes[n]
    if node.kind < FLOP:
        return
    save(s, nodes, n)
    node.taint = 0
    if node.kind == FLOP:
        node.paths = node.load = 1
        node.cost = s.flop_cost
        return

    latest = 0
    for k in range(node.size):
        node.taint |= nodes[node.pins[k]].taint
        latest = max(latest, nodes[node.pins[k]].level)
    paths = load = 0.0
    for k in range(node.size):
        source = nodes[node.pins[k]]
        paths += source.paths * (source.level == latest)
        load += source.load * s.power[max(SLACKS + source.level - latest, 0)]
    node.level = latest + 1
    node.paths = paths
    node.load = load

    cost = s.pin_cost * node.size
    inverts_an_output = node.kind == OUTPUT and node.size == 1 and node.table & 3 != PASS
    if node.size > 1 or inverts_an_output:
        cost += s.lut_cost
    if node.kind >= NEXT and s.timed:  # only end points pay for time
        cost = _with_time(s, node, cost, paths, load)
    has_barred_path = node.kind == OUTPUT and node.taint & node.barred != 0
    node.cost = cost + _BARRED * has_barred_path


@compiled
def _with_time(s: State, node: Nodes, cost: float, paths: float, load: float) -> float:
    """An end point's cost, with what it pays for its paths, for being late and for retiming."""
    late = node.level - node.due
    load *= s.power[min(max(SLACKS + late, 0), 2 * SLACKS)]
    cost += s.path_cost * load
    if late > 0:
        late_paths = paths * s.power[SLACKS + min(late - 1, SLACKS)]
        cost += node.urgency * (1 + math.sqrt(late_paths))
    if node.due > s.depth and node.kind == NEXT:  # each of its inputs needs a flip-flop
        cost += s.retimed_cost * node.size * (node.due - s.depth)
    return float(cost)


@compiled
def refresh_cone(s: State, nodes: Nodes) -> None:
    """Work out the timing and cost of each node of the cone."""
    for i in range(s.cone_size):
        refresh(s, nodes, wide(s.cone[i]))


@compiled
def _remove(s: State, nodes: Nodes, n: int, pending: int) -> int:
    """Free a node, and stack up its inputs to be released."""
    save(s, nodes, n)
    node = nodes[n]
    for k in range(node.size):
        s.stack[pending + k] = node.pins[k]
    pending += node.size
    node.kind = FREE
    node.size = 0
    node.cost = 0
    return wide(pending)


@compiled
def release(s: State, nodes: Nodes, pending: int) -> None:
    """Take a reader from each node on the stack, and free whatever is then of no use."""
    while pending:
        pending -= 1
        n = wide(s.stack[pending])
        node = nodes[n]
        save(s, nodes, n)
        node.readers -= 1
        if node.kind == LUT and node.readers == 0:
            pending = _remove(s, nodes, n, pending)
        elif node.kind == FLOP:
            feed = nodes[node.partner]
            own_reads = 0
            for k in range(feed.size):
                own_reads += feed.pins[k] == n
            if node.readers == own_reads:  # it feeds nothing but itself
                pending = _remove(s, nodes, n, pending)
                pending = _remove(s, nodes, wide(node.partner), pending)


@compiled
def discard(s: State, nodes: Nodes, n: int) -> None:
    """Free a node, and whatever only it reads."""
    release(s, nodes, _remove(s, nodes, n, 0))


@compiled
def connect(s: State, nodes: Nodes, n: int, size: int, table: int) -> None:
    """Make `n` a function of the first `size` of `s.pins`."""
    save(s, nodes, n)
    node = nodes[n]
    pending = wide(node.size)
    for k in range(MAX_LUT_SIZE):
        s.stack[k] = node.pins[k]
        node.pins[k] = s.pins[k] if k < size else ZERO
    for k in range(size):
        save(s, nodes, wide(s.pins[k]))
        nodes[s.pins[k]].readers += 1
    node.size = size
    node.table = table
    refresh(s, nodes, n)
    release(s, nodes, pending)


@compiled
def create(s: State, nodes: Nodes, bits: Bits, size: int, table: int) -> int:
    """A new LUT that reads the first `size` of `s.pins`."""
    n = wide(s.live[s.count + s.fresh])
    s.fresh += 1
    save(s, nodes, n)
    node = nodes[n]
    node.kind = LUT
    node.size = node.readers = 0
    node.urgency = 1
    connect(s, nodes, n, size, table)
    simulate(s, nodes, bits, n, False)
    return n


@compiled
def readable(s: State, nodes: Nodes, bits: Bits, n: int, shared: bool) -> int:
    """A LUT with an end point's value: a copy, or one that the end point then passes on."""
    node = nodes[n]
    if node.size == 1 and node.table & 3 == PASS:
        return wide(node.pins[0])
    for k in range(node.size):
        s.pins[k] = node.pins[k]
    copy = create(s, nodes, bits, wide(node.size), node.table)
    if shared:
        s.pins[0] = copy
        connect(s, nodes, n, 1, PASS)
    return copy


@compiled
def _through(table: int, size: int, k: int, before: int) -> int:
    """A table of `size` pins, whose pin `k` is fed through `before`, a LUT of one input."""
    result = 0
    for row in range(1 << size):
        level = before >> (row >> k & 1) & 1
        old_row = row & ~(1 << k) | level << k
        result |= (table >> old_row & 1) << row
    return result


@compiled
def bypass(s: State, nodes: Nodes, n: int) -> None:
    """Folds the head of the cone, a LUT of one input or none, into its readers."""
    source = nodes[n].pins[0]
    own_table = nodes[n].table
    for i in range(1, s.cone_size):
        reader = nodes[s.cone[i]]
        table = reader.table
        reads_it = False
        for k in range(reader.size):
            s.pins[k] = reader.pins[k]
            if reader.pins[k] == n:
                reads_it = True
                s.pins[k] = source
                table = _through(table, wide(reader.size), wide(k), own_table)
        if reads_it:
            connect(s, nodes, wide(s.cone[i]), wide(reader.size), table)


@compiled
def _record_reads(s: State, node: Nodes, n: int, reads: int) -> None:
    """Set or clear the bits of `s.read_by` that say what `n` reads."""
    for k in range(node.size):
        at = node.pins[k] * (s.capacity >> 6) + (n >> 6)
        s.read_by[at] = s.read_by[at] & ~(1 << (n & 63)) | reads << (n & 63)


@compiled
def _retire(s: State, n: int) -> None:
    """Swaps a free node with the last one in use, so that those in use stay together."""
    s.count -= 1
    last = s.live[s.count]
    place = s.position[n]
    s.live[place] = last
    s.position[last] = place
    s.live[s.count] = n
    s.position[n] = s.count


@compiled
def finish(s: State, nodes: Nodes, keep: bool) -> None:
    """Ends the move in hand, by keeping it or by undoing it."""
    s.count += s.fresh * keep
    for i in range(s.saved):
        n = wide(s.journal[i])
        old = JOURNAL * s.capacity + i
        if not keep:
            nodes[n] = nodes[old]
            continue
        _record_reads(s, nodes[old], n, 0)
        _record_reads(s, nodes[n], n, 1)
        if nodes[n].kind == FREE:
            _retire(s, n)
    s.saved = s.fresh = 0
    s.move += 1


@compiled
def acceptable(s: State, nodes: Nodes) -> bool:
    """Metropolis's rule for the move in hand."""
    for i in range(s.fresh):
        n = wide(s.live[s.count + i])
        if nodes[n].kind == LUT and nodes[n].readers == 0:
            discard(s, nodes, n)
    rise = 0.0
    for i in range(s.saved):
        rise += nodes[s.journal[i]].cost - nodes[JOURNAL * s.capacity + i].cost
    return rise <= 0 or below(s, 1 << 30) < math.exp(-rise / s.temperature) * (1 << 30)
