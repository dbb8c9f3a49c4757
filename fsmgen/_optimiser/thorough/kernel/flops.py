"""Moves that change what the flip-flops stand for.

Where the states are listed, a flip-flop is low in some, high in others and unknown in the rest,
where nothing depends on it. Its next-state LUT may do anything on the way into those. Otherwise it
has a *meaning*, a function of the flip-flops that the circuit began with.
"""

from __future__ import annotations

from ..limits import MAX_LUT_SIZE
from .edit import create, readable, refresh, refresh_cone, release, save
from .layout import (
    FLOP,
    HIGH,
    LOW,
    LUT,
    NEXT,
    TRIAL,
    UNKNOWN,
    WANTED,
    ZERO,
    Bits,
    Nodes,
    State,
    below,
    compiled,
    lowest_bit,
    wide,
)
from .rewire import rewire
from .simulate import find_care, find_cone, find_wanted, simulate, simulate_cone, want_as_it_is


@compiled
def _read_values(s: State, bits: Bits, n: int) -> int:
    """Puts a node's value in each state into `s.values`. Gives the number of unknown ones."""
    unknown = 0
    for state in range(s.states):
        word = s.first_sample[state] >> 6
        bit = s.first_sample[state] & 63
        s.values[state] = (bits[n, 0, word] >> bit & 1) | (bits[n, 1, word] >> bit & 1) << 1
        unknown += s.values[state] == UNKNOWN
    s.values[s.states] = UNKNOWN
    return unknown


@compiled
def _write_values(s: State, bits: Bits, row: int, state_of: Bits) -> None:
    """Fill a row of `bits` from `s.values`, by each sample's state or its next one."""
    for w in range(bits.shape[2]):
        low = high = 0
        for bit in range(64):
            value = wide(s.values[state_of[64 * w + bit]])
            low |= (value & 1) << bit
            high |= (value >> 1) << bit
        bits[row, 0, w], bits[row, 1, w] = low, high


@compiled
def _adopt_values(s: State, nodes: Nodes, bits: Bits, flop: int) -> None:
    """Make `s.values` what a flip-flop stands for."""
    _write_values(s, bits, flop, s.state_of)
    _write_values(s, bits, WANTED * s.capacity + nodes[flop].partner, s.next_of)
    simulate_cone(s, nodes, bits)


@compiled
def _mark_where_it_matters(s: State, bits: Bits, feed: int) -> None:
    """Marks in `s.reached` the states in which the head of the cone, a flip-flop, matters."""
    for state in range(s.states + 1):
        s.reached[state] = 0
    for w in range(bits.shape[2]):
        word = s.on[w] | s.off[w]
        while word:
            s.reached[s.state_of[64 * w + lowest_bit(word)]] = 1
            word &= word - 1

    # If it feeds itself, it also matters wherever it decides a next value that matters.
    trial = TRIAL * s.capacity + feed
    is_growing = s.visited[feed] == s.visit
    while is_growing:
        is_growing = False
        for w in range(bits.shape[2] - 1, -1, -1):
            decided_by_it = bits[trial, 0, w] & bits[trial, 1, w]
            while decided_by_it:
                sample = 64 * w + lowest_bit(decided_by_it)
                decided_by_it &= decided_by_it - 1
                if s.reached[s.next_of[sample]] and not s.reached[s.state_of[sample]]:
                    s.reached[s.state_of[sample]] = 1
                    is_growing = True


@compiled
def loosen(s: State, nodes: Nodes, bits: Bits, flop: int) -> bool:
    """Makes a flip-flop unknown in each state in which it does not matter. False if none is."""
    feed = wide(nodes[flop].partner)
    find_cone(s, nodes, flop)
    find_care(s, nodes, bits, feed)
    _mark_where_it_matters(s, bits, feed)
    unknown = _read_values(s, bits, flop)
    has_changed = False
    for state in range(s.states):
        if not s.reached[state] and s.values[state] != UNKNOWN:
            s.values[state] = UNKNOWN
            has_changed = True
    if has_changed:
        _adopt_values(s, nodes, bits, flop)
    return has_changed or unknown > 0


@compiled
def _arrivals(s: State, bits: Bits, feed: int) -> None:
    """Put into `s.reached` the values that a next-state LUT may have on the way into each state."""
    for state in range(s.states + 1):
        s.reached[state] = 0
    for w in range(bits.shape[2]):
        low, high = bits[feed, 0, w], bits[feed, 1, w]
        for bit in range(64):
            s.reached[s.next_of[64 * w + bit]] |= (low >> bit & 1) | (high >> bit & 1) << 1


@compiled
def tighten(s: State, nodes: Nodes, bits: Bits, flop: int) -> None:
    """Finds the states in which an unknown flip-flop has one value after all, for others to use."""
    feed = wide(nodes[flop].partner)
    find_cone(s, nodes, flop)
    _read_values(s, bits, flop)
    _arrivals(s, bits, feed)
    feeds_itself = s.visited[feed] == s.visit
    if s.values[0] == UNKNOWN:  # the reset value is free
        is_settled = s.reached[0] == LOW or s.reached[0] == HIGH
        s.values[0] = s.reached[0] if is_settled else LOW + below(s, 2)
        if not feeds_itself:
            s.values[0] |= s.reached[0]
    for state in range(1, s.states):
        if s.values[state] == UNKNOWN:
            is_in_doubt = feeds_itself and s.reached[state] == UNKNOWN
            s.values[state] = 0 if is_in_doubt else s.reached[state]
    if feeds_itself:
        _grow_values(s, nodes, bits, flop)
    _adopt_values(s, nodes, bits, flop)


@compiled
def _grow_values(s: State, nodes: Nodes, bits: Bits, flop: int) -> None:
    """Adds to `s.values` those that can arrive, until no more can: a least fixed point."""
    feed = wide(nodes[flop].partner)
    is_growing = True
    while is_growing:
        _write_values(s, bits, flop, s.state_of)
        for i in range(1, s.cone_size):
            if nodes[s.cone[i]].kind < NEXT or s.cone[i] == feed:
                simulate(s, nodes, bits, wide(s.cone[i]), False)
        _arrivals(s, bits, feed)
        is_growing = False
        for state in range(s.states):
            is_growing |= s.reached[state] & ~s.values[state] != 0
            s.values[state] |= s.reached[state]


@compiled
def retime(s: State, nodes: Nodes, flop: int, level: int) -> None:
    """Let the head of the cone arrive at another level, and its next value be due as much later."""
    feed = wide(nodes[flop].partner)
    save(s, nodes, flop)
    save(s, nodes, feed)
    nodes[flop].level = level
    nodes[feed].due = s.depth + level
    refresh_cone(s, nodes)
    refresh(s, nodes, feed)


@compiled
def can_group(s: State, nodes: Nodes, n: int) -> bool:
    """Whether a LUT reads only flip-flops, all of one timing. If so, it is given their meaning."""
    node = nodes[n]
    if node.kind != LUT or node.size == 0:
        return False
    size = 0
    for k in range(node.size):
        source = nodes[node.pins[k]]
        if source.kind != FLOP or source.timing != nodes[node.pins[0]].timing:
            return False
        for j in range(source.meaning_size):
            if _place(node, size, source.meaning_pins[j]) == size:
                if size == MAX_LUT_SIZE:
                    return False
                node.meaning_pins[size] = source.meaning_pins[j]
                size += 1
    node.meaning_size = size
    node.timing = nodes[node.pins[0]].timing
    node.pinned = False
    return True


@compiled
def _place(node: Nodes, size: int, variable: int) -> int:
    """Where a variable is among the first `size` pins of a node's meaning, or else `size`."""
    place = 0
    while place < size and node.meaning_pins[place] != variable:
        place += 1
    return place


@compiled
def _compose_meaning(nodes: Nodes, n: int) -> None:
    """Works out the table of a LUT over the variables that `can_group` has listed."""
    node = nodes[n]
    node.meaning_table = 0
    for row in range(1 << node.meaning_size):
        levels = 0
        for k in range(node.size):
            source = nodes[node.pins[k]]
            own_row = 0
            for j in range(source.meaning_size):
                place = _place(node, wide(node.meaning_size), source.meaning_pins[j])
                own_row |= (row >> place & 1) << j
            levels |= (source.meaning_table >> own_row & 1) << k
        node.meaning_table |= (node.table >> levels & 1) << row


@compiled
def group(s: State, nodes: Nodes, bits: Bits, n: int) -> None:
    """Makes a flip-flop of a LUT that `can_group`. The cone must cover its readers.

    Its next value is the same LUT over the next values of the flip-flops that it read.
    """
    node = nodes[n]
    size = wide(node.size)
    save(s, nodes, n)
    _compose_meaning(nodes, n)
    s.grouped_size = size
    s.grouped_table = node.table
    node.kind = FLOP
    node.size = 0
    node.level = min(below(s, 4) // 3, s.latest)  # one time in four, it is retimed too
    node.readers += 1  # so that it outlasts the edits below
    refresh(s, nodes, n)
    refresh_cone(s, nodes)

    feed = _new_feed(s, nodes, bits, n, size)
    _simplify_feed(s, nodes, bits, n, feed)

    # Its old inputs each lose a reader, and so does it.
    s.stack[size] = n
    for k in range(MAX_LUT_SIZE):
        if k < size:
            s.stack[k] = node.pins[k]
        node.pins[k] = ZERO
    release(s, nodes, size + 1)


@compiled
def _new_feed(s: State, nodes: Nodes, bits: Bits, n: int, size: int) -> int:
    """Makes the NEXT of a new flip-flop, which still has the `size` pins of the LUT that it was."""
    node = nodes[n]
    for k in range(size):
        source = nodes[node.pins[k]]
        old_feed = wide(source.partner)
        s.grouped_nexts[k] = old_feed
        has_time = nodes[old_feed].level < nodes[old_feed].due or not s.timed
        s.chosen[k] = readable(s, nodes, bits, old_feed, has_time or source.readers == 1)
    for k in range(size):
        s.pins[k] = s.chosen[k]
    feed = create(s, nodes, bits, size, node.table)
    nodes[feed].kind = NEXT
    nodes[feed].due = s.depth + node.level
    nodes[feed].partner = n
    node.partner = feed
    refresh(s, nodes, feed)
    return feed


@compiled
def _simplify_feed(s: State, nodes: Nodes, bits: Bits, n: int, feed: int) -> None:
    """Notes what a new NEXT must be, and tries to rewire it, as it starts a level late."""
    if s.listed:
        _read_values(s, bits, n)
        _write_values(s, bits, WANTED * s.capacity + feed, s.next_of)
    else:
        want_as_it_is(s, bits, feed)
    find_wanted(s, bits, feed)
    s.visit += 1  # it feeds no LUT, so no node is in its cone
    s.required = nodes[feed].due
    for _ in range(3):
        if rewire(s, nodes, bits, feed, 1 + below(s, 4), False):
            break
    simulate(s, nodes, bits, feed, False)
