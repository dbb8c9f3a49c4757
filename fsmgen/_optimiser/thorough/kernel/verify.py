"""Checks a move with the solver, where the samples are only some of the cases.

A move is found from the samples, and so is right in those. Before it is kept, the solver looks
for values of the *variables*, the cut's inputs and own flip-flops, that meet the facts and make an
end point differ between the old netlist and the new. If there are any, they become a sample, and
no later move makes that mistake (Lee and others, "A simulation-guided paradigm for logic synthesis
and verification", 2022).

A *version* of a node is twice its number for the old netlist, and one more for the new.
"""

from __future__ import annotations

from .layout import (
    FLOP,
    FREE,
    INPUT,
    JOURNAL,
    NEXT,
    WANTED,
    ZERO,
    Bits,
    Nodes,
    State,
    compiled,
    lowest_bit,
    wide,
)
from .solver import IMPOSSIBLE, POSSIBLE, add_clause, backtrack, clear, is_true, new_variable, solve

_MOST_CONFLICTS = 200
_XOR = 0b0110


@compiled
def same_behaviour(s: State, nodes: Nodes) -> bool:
    """Whether the change to the head of the cone surely leaves every end point as it was."""
    _begin(s)
    head = wide(s.cone[0])
    if nodes[head].kind != FREE:
        s.clause[0] = _difference(s, nodes, head)
        add_clause(s, 1)
        if nodes[head].kind >= NEXT:
            return _is_impossible(s)
        _add_facts(s)
        if solve(s, _MOST_CONFLICTS) != POSSIBLE:
            return bool(s.verdict == IMPOSSIBLE)
        backtrack(s, 0)  # the head does change, but perhaps only where that has no effect
    ends = 0
    for i in range(1, s.cone_size):
        if nodes[s.cone[i]].kind >= NEXT:
            s.differences[ends] = _difference(s, nodes, wide(s.cone[i]))
            ends += 1
    for i in range(ends):
        s.clause[i] = s.differences[i]
    add_clause(s, ends)
    return _is_impossible(s)


@compiled
def right_next_value(s: State, nodes: Nodes, flop: int) -> bool:
    """Whether a flip-flop just made by `group` gets its LUT of the old next values."""
    if nodes[flop].kind == FREE:
        return True
    _begin(s)
    for k in range(s.grouped_size):
        s.differences[k] = _literal(s, nodes, wide(2 * s.grouped_nexts[k]))
    for k in range(s.grouped_size):
        s.operands[k] = s.differences[k]
    wanted = _gate(s, wide(s.grouped_size), wide(s.grouped_table))
    s.clause[0] = _xor(s, wanted, _literal(s, nodes, wide(2 * nodes[flop].partner + 1)))
    add_clause(s, 1)
    return _is_impossible(s)


@compiled
def _begin(s: State) -> None:
    """Starts a question. Only the cone and the new nodes have a new version of their own."""
    clear(s)
    s.question += 1
    s.met_count = s.facts_added = 0
    for i in range(s.cone_size):
        s.changed_in[s.cone[i]] = s.question
    for i in range(s.fresh):
        s.changed_in[s.live[s.count + i]] = s.question


@compiled
def _is_impossible(s: State) -> bool:
    """Whether the clauses surely cannot hold together with the facts."""
    _add_facts(s)
    verdict = solve(s, _MOST_CONFLICTS)
    s.has_counterexample = verdict == POSSIBLE
    return verdict == IMPOSSIBLE


@compiled
def _difference(s: State, nodes: Nodes, n: int) -> int:
    """The literal that says that a node's two versions differ."""
    return _xor(s, _literal(s, nodes, 2 * n), _literal(s, nodes, 2 * n + 1))


@compiled
def _xor(s: State, a: int, b: int) -> int:
    s.operands[0], s.operands[1] = a, b
    return _gate(s, wide(2), wide(_XOR))


@compiled
def _literal(s: State, nodes: Nodes, root: int) -> int:
    """The solver's literal for a version of a node. Its clauses are added when first needed."""
    s.pending[0] = root
    waiting = 1
    while waiting:
        version = s.pending[waiting - 1]
        n, is_new = version >> 1, version & 1
        if s.encoded_in[version] == s.question:
            waiting -= 1
            continue
        in_journal = not is_new and nodes[n].saved_in == s.move
        node = nodes[JOURNAL * s.capacity + s.saved_at[n] if in_journal else wide(n)]
        if node.kind == INPUT:
            literal = _variable(s, wide(n))
        elif node.kind == FLOP:
            for k in range(node.meaning_size):
                s.operands[k] = _variable(s, wide(node.meaning_pins[k]))
            literal = _gate(s, wide(node.meaning_size), node.meaning_table)
        else:
            before = waiting
            for k in range(node.size):
                has_changed = s.changed_in[node.pins[k]] == s.question
                pin = 2 * node.pins[k] + (is_new and has_changed)
                s.operands[k] = s.literal_of[pin]
                s.pending[waiting] = pin
                waiting += s.encoded_in[pin] != s.question
            if waiting > before:  # come back when the pins have their literals
                continue
            literal = _gate(s, wide(node.size), node.table)
        s.encoded_in[version] = s.question
        s.literal_of[version] = literal
    return wide(s.literal_of[root])


@compiled
def _variable(s: State, number: int) -> int:
    """The literal of a variable. Its first guess is its value in the sample to be replaced."""
    if number == ZERO:
        return 0
    if s.met_in[number] != s.question:
        guess = s.variable_bits[number, s.oldest >> 6] >> (s.oldest & 63) & 1
        s.variable_literal[number] = new_variable(s, wide(guess))
        s.met_in[number] = s.question
        s.met[s.met_count] = number
        s.met_count += 1
    return wide(s.variable_literal[number])


@compiled
def _add_facts(s: State) -> None:
    """Adds each fact about a variable that has been met, which may meet more."""
    while s.facts_added < s.met_count:
        number = s.met[s.facts_added]
        s.facts_added += 1
        for i in range(s.first_use[number], s.first_use[number + 1]):
            fact = s.uses[i]
            if s.added_in[fact] != s.question:
                s.added_in[fact] = s.question
                first = s.first_literal[fact]
                size = s.first_literal[fact + 1] - first
                for k in range(size):
                    literal = s.fact_literals[first + k]
                    s.clause[k] = _variable(s, wide(literal >> 1)) ^ literal & 1
                add_clause(s, wide(size))


@compiled
def _gate(s: State, size: int, table: int) -> int:
    """The literal of a LUT over `s.operands`, with a clause for each cube of equal rows."""
    if size == 0:
        return table & 1
    if size == 1 and (table ^ table >> 1) & 1:
        return wide(s.operands[0] ^ table & 1)
    result = new_variable(s, wide(0))
    uncovered = -1 if size == 6 else (1 << (1 << size)) - 1
    while uncovered:
        row = lowest_bit(uncovered)
        is_high = table >> row & 1
        others = ~table if is_high else table
        cube = 1 << row  # a mask of rows
        s.clause[0] = result ^ is_high ^ 1
        literals = 1
        for k in range(size):  # leave out each pin whose other value gives the same result
            mirrored = cube >> (1 << k) if row >> k & 1 else cube << (1 << k)
            if mirrored & others or cube < 0:  # a shift would smear the top bit
                s.clause[literals] = s.operands[k] ^ row >> k & 1
                literals += 1
            else:
                cube |= mirrored
        add_clause(s, literals)
        uncovered &= ~cube
    return result


@compiled
def add_counterexample(s: State, nodes: Nodes, bits: Bits) -> None:
    """Puts the solver's solution in place of the oldest sample. The move must have been undone."""
    word, bit = s.oldest >> 6, s.oldest & 63
    s.oldest = (s.oldest + 1) % (64 * bits.shape[2])
    s.has_counterexample = False
    for i in range(s.met_count):
        number = s.met[i]
        value = wide(is_true(s, wide(s.variable_literal[number])))
        s.variable_bits[number, word] = s.variable_bits[number, word] & ~(1 << bit) | value << bit

    _sort_by_level(s, nodes)
    for i in range(s.count):
        n = s.pending[i]
        node = nodes[n]
        row = 0
        if node.kind == INPUT:
            value = s.variable_bits[n, word] >> bit & 1
        elif node.kind == FLOP:
            for k in range(node.meaning_size):
                row |= (s.variable_bits[node.meaning_pins[k], word] >> bit & 1) << k
            value = node.meaning_table >> row & 1
        else:
            for k in range(node.size):
                row |= (bits[node.pins[k], 1, word] >> bit & 1) << k
            value = node.table >> row & 1
        high = bits[n, 1, word] & ~(1 << bit) | value << bit
        bits[n, 0, word], bits[n, 1, word] = ~high, high
        if node.kind >= NEXT:
            wanted = WANTED * s.capacity + n
            bits[wanted, 0, word], bits[wanted, 1, word] = ~high, high


@compiled
def _sort_by_level(s: State, nodes: Nodes) -> None:
    """Lists the live nodes in `s.pending`, each after those that it reads.

    It is a counting sort, which borrows `s.differences` for the place at which each level starts.
    """
    deepest = 0
    for i in range(s.count):
        deepest = max(deepest, nodes[s.live[i]].level)
    for level in range(deepest + 2):
        s.differences[level] = 0
    for i in range(s.count):
        s.differences[nodes[s.live[i]].level + 1] += 1
    for level in range(deepest):
        s.differences[level + 1] += s.differences[level]
    for i in range(s.count):
        level = nodes[s.live[i]].level
        s.pending[s.differences[level]] = s.live[i]
        s.differences[level] += 1
