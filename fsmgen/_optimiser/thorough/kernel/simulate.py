"""Three-valued simulation of all samples at once, and where a node's value matters."""

from __future__ import annotations

from .layout import LUT, NEXT, TRIAL, WANTED, ZERO, Bits, Nodes, State, compiled, lowest_bit, wide

_NEVER_DUE = 1000  # a level


@compiled
def _row(s: State, node: int, trial: bool) -> int:
    """The row of `bits` that holds a node's value."""
    return node + (TRIAL * s.capacity if trial and s.visited[node] == s.visit else 0)


@compiled
def _pick(table: int, words: tuple[int, int, int, int]) -> int:
    """The OR of those of four words that the table's lowest bits choose."""
    a, b, c, d = words
    return a & -(table & 1) | b & -(table >> 1 & 1) | c & -(table >> 2 & 1) | d & -(table >> 3 & 1)


@compiled
def simulate(s: State, nodes: Nodes, bits: Bits, n: int, trial: bool) -> None:
    """Works out a LUT's value. In a trial, the nodes of the cone use their trial rows.

    It may have a value in a sample if its pins may spell a row of the table that has that value.
    The pins are `a` to `f`. `a1` holds the samples in which `a` may be 1, and `a0` may be 0.
    """
    node = nodes[n]
    a, b = _row(s, node.pins[0], trial), _row(s, node.pins[1], trial)
    c, d = _row(s, node.pins[2], trial), _row(s, node.pins[3], trial)
    e, f = _row(s, node.pins[4], trial), _row(s, node.pins[5], trial)
    out = _row(s, n, trial)
    for quarter in range(1 << max(node.size - 4, 0)):  # 16 rows, for each value of `e` and `f`
        earlier_quarters = -1 if quarter else 0
        for value in range(2):
            table = (node.table if value else ~node.table) >> 16 * quarter
            for w in range(bits.shape[2]):
                a0, a1 = bits[a, 0, w], bits[a, 1, w]
                b0, b1 = bits[b, 0, w], bits[b, 1, w]
                c0, c1 = bits[c, 0, w], bits[c, 1, w]
                rows = (a0 & b0, a1 & b0, a0 & b1, a1 & b1)
                if_d0 = c0 & _pick(table, rows) | c1 & _pick(table >> 4, rows)
                if_d1 = c0 & _pick(table >> 8, rows) | c1 & _pick(table >> 12, rows)
                may = bits[d, 0, w] & if_d0 | bits[d, 1, w] & if_d1
                may &= bits[e, quarter & 1, w] & bits[f, quarter >> 1, w]
                bits[out, value, w] = bits[out, value, w] & earlier_quarters | may


@compiled
def simulate_cone(s: State, nodes: Nodes, bits: Bits) -> None:
    """Work out the value of each LUT of the cone."""
    for i in range(s.cone_size):
        if nodes[s.cone[i]].kind >= LUT:
            simulate(s, nodes, bits, wide(s.cone[i]), False)


@compiled
def find_cone(s: State, nodes: Nodes, n: int) -> None:
    """Lists `n` and all that it feeds in this cycle, earliest first, and finds when it is due."""
    _collect_readers(s, n)
    _sort_cone(s, nodes)
    for i in range(s.cone_size):
        node = nodes[s.cone[i]]
        s.needed_by[s.cone[i]] = node.due if node.kind >= NEXT else _NEVER_DUE
    for i in range(s.cone_size - 1, 0, -1):  # back from the end points
        node = nodes[s.cone[i]]
        due = s.needed_by[s.cone[i]] - 1
        for k in range(node.size):
            s.needed_by[node.pins[k]] = min(s.needed_by[node.pins[k]], due)
    s.required = s.needed_by[n]


@compiled
def _collect_readers(s: State, n: int) -> None:
    """Fills `s.cone` by a breadth-first search from `n`, and marks those nodes as visited."""
    s.visit += 1
    s.visited[n] = s.visit
    s.cone[0] = n
    words = s.capacity >> 6  # in one row of `s.read_by`
    size = 1
    done = 0
    while done < size:
        row = s.cone[done] * words
        done += 1
        for w in range(words):
            readers = s.read_by[row + w]
            while readers:
                reader = 64 * w + lowest_bit(readers)
                readers &= readers - 1
                if s.visited[reader] != s.visit:
                    s.visited[reader] = s.visit
                    s.cone[size] = reader
                    size += 1
    s.cone_size = size


@compiled
def _sort_cone(s: State, nodes: Nodes) -> None:
    """An insertion sort by level. The head stays first."""
    for i in range(s.cone_size):
        n = s.cone[i]
        place = i
        while place > 1 and nodes[s.cone[place - 1]].level > nodes[n].level:
            s.cone[place] = s.cone[place - 1]
            place -= 1
        s.cone[place] = n


@compiled
def want_as_it_is(s: State, bits: Bits, n: int) -> None:
    """Take an end point's present value for the one that it must have."""
    wanted = WANTED * s.capacity + n
    for w in range(bits.shape[2]):
        bits[wanted, 0, w], bits[wanted, 1, w] = bits[n, 0, w], bits[n, 1, w]


@compiled
def find_wanted(s: State, bits: Bits, n: int) -> None:
    """Set `on` and `off` to the samples in which an end point must be high and low."""
    wanted = WANTED * s.capacity + n
    for w in range(bits.shape[2]):
        s.on[w], s.off[w] = ~bits[wanted, 0, w], ~bits[wanted, 1, w]


@compiled
def find_care(s: State, nodes: Nodes, bits: Bits, ignored: int) -> None:
    """Sets `on` and `off` for the head of the cone.

    It must stay as it is where making it unknown would spoil an end point other than `ignored`.
    """
    n = s.cone[0]
    trial = TRIAL * s.capacity
    words = bits.shape[2]
    for w in range(words):
        bits[trial + n, 0, w] = bits[trial + n, 1, w] = bits[ZERO, 0, w]
        s.on[w] = 0
    for i in range(1, s.cone_size):
        c = wide(s.cone[i])
        simulate(s, nodes, bits, c, True)
        if nodes[c].kind >= NEXT and c != ignored:
            wanted = WANTED * s.capacity + c
            for w in range(words):
                unknown = bits[trial + c, 0, w] & bits[trial + c, 1, w]
                s.on[w] |= unknown & (bits[wanted, 0, w] ^ bits[wanted, 1, w])
    for w in range(words):
        s.off[w] = s.on[w] & bits[n, 0, w]
        s.on[w] &= bits[n, 1, w]
