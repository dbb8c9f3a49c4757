"""Whether some signals, `s.signals`, tell a LUT's ones from its zeros, and how.

A *pattern* is one value for each signal. A sample in which some are unknown shows several.
A *part* is the samples, within one word of 64, that show one pattern. A *conflict* is a pattern for
which the LUT must be high in one sample and low in another: the signals then do not suffice, and a
*helper* is sought, a further signal that tells those samples apart.
"""

from __future__ import annotations

from .layout import (
    FREE,
    HIGH,
    LOW,
    MAX_PARTS,
    NEXT,
    Bits,
    Nodes,
    State,
    below,
    compiled,
    count_bits,
    lowest_bit,
    wide,
)


@compiled
def classify(s: State, bits: Bits, known: int, size: int) -> bool:
    """Sorts the samples that matter by pattern, given that it is done for `known` signals.

    False if there is no room to.
    """
    parts = s.parts if known else _start_parts(s, bits)
    for j in range(known, size):
        if 2 * parts >= MAX_PARTS:
            return False
        parts = _split_parts(s, bits, parts, j)
    s.parts = parts
    _find_sides(s)
    _find_conflicts(s)
    return True


# The next four write each entry before they know whether it counts: that is faster than a branch.


@compiled
def _start_parts(s: State, bits: Bits) -> int:
    """Makes one part of each word in which some sample matters, and gives how many."""
    parts = 0
    for w in range(bits.shape[2]):
        care = s.on[w] | s.off[w]
        s.part_mask[parts] = care
        s.part_word[parts] = w
        s.part_pattern[parts] = 0
        parts += care != 0
    return parts


@compiled
def _split_parts(s: State, bits: Bits, parts: int, j: int) -> int:
    """Splits each part by the value of signal `j`, and gives how many there are then."""
    signal = s.signals[j]
    for p in range(parts):
        word = s.part_word[p]
        pattern = s.part_pattern[p]
        low = s.part_mask[p] & bits[signal, 0, word]
        high = s.part_mask[p] & bits[signal, 1, word]
        s.part_mask[parts] = high
        s.part_word[parts] = word
        s.part_pattern[parts] = pattern | 1 << j
        s.part_mask[p] = low if low else high
        s.part_pattern[p] = pattern | (low == 0) << j
        parts += (low != 0) & (high != 0)
    return parts


@compiled
def _find_sides(s: State) -> None:
    """Lists the patterns that occur, each with what the LUT must be and an example."""
    for i in range(s.pattern_count):
        s.side[s.patterns[i]] = 0
    count = 0
    for p in range(s.parts):
        mask = s.part_mask[p]
        word = s.part_word[p]
        pattern = s.part_pattern[p]
        s.patterns[count] = pattern
        count += s.side[pattern] == 0
        if mask & s.off[word]:
            s.side[pattern] |= LOW
            s.example[0, pattern] = p
        if mask & s.on[word]:
            s.side[pattern] |= HIGH
            s.example[1, pattern] = p
    s.pattern_count = count


@compiled
def _find_conflicts(s: State) -> None:
    count = 0
    for p in range(s.parts):
        s.conflicts[count] = p
        count += s.side[s.part_pattern[p]] == LOW | HIGH
    s.conflict_count = count


@compiled
def _any_bit(s: State, mask: int) -> int:
    """One of a mask's ones, at random."""
    upper = mask & -1 << below(s, 64)
    return 1 << lowest_bit(upper if upper else mask)


@compiled
def _misses(s: State, bits: Bits, signal: int, enough: int) -> int:
    """In how many samples a signal fails to settle the conflicts, counting up to `enough`."""
    misses = 0
    for i in range(s.conflict_count):
        p = s.conflicts[i]
        # The signal's value in one sample where the LUT is high must be its value in all such.
        example = s.example[1, s.part_pattern[p]]
        ones = s.part_mask[example] & s.on[s.part_word[example]]
        first_one = ones & -ones
        when_on = wide(bits[signal, 1, s.part_word[example]] & first_one != 0)
        w = s.part_word[p]
        wrong = s.on[w] & bits[signal, 1 - when_on, w] | s.off[w] & bits[signal, when_on, w]
        misses += count_bits(s.part_mask[p] & wrong)
        if misses >= enough:
            break
    return misses


@compiled
def _may_help(s: State, nodes: Nodes, n: int, latest: int) -> bool:
    """Whether a node is early enough, outside the cone, and not one that was just dropped."""
    node = nodes[n]
    if node.level > latest or node.kind == FREE or (node.kind >= NEXT and node.size < 2):
        return False
    return not (s.visited[n] == s.visit or n == s.dropped[0] or n == s.dropped[1])


@compiled
def find_helper(s: State, nodes: Nodes, bits: Bits, latest: int, exact: bool) -> int:
    """A node outside the cone that settles every conflict or, unless `exact`, many; else 0."""
    # Two samples in conflict, at random. They rule out most nodes at little cost.
    on_part = off_part = s.conflicts[below(s, s.conflict_count)]
    if s.part_mask[on_part] & s.on[s.part_word[on_part]]:
        off_part = s.example[0, s.part_pattern[on_part]]
    else:
        on_part = s.example[1, s.part_pattern[off_part]]
    on_word = s.part_word[on_part]
    off_word = s.part_word[off_part]
    on_bit = _any_bit(s, s.part_mask[on_part] & s.on[on_word])
    off_bit = _any_bit(s, s.part_mask[off_part] & s.off[off_word])

    best = 0
    fewest = wide(1 << 30)
    place = below(s, s.count)
    tries = 0 if exact else 1 + below(s, 12)  # after so many nodes, only a perfect one will do
    for _ in range(s.count):
        place = place + 1 if place + 1 < s.count else 0
        n = wide(s.live[place])
        both_low = (bits[n, 0, on_word] & on_bit != 0) & (bits[n, 0, off_word] & off_bit != 0)
        both_high = (bits[n, 1, on_word] & on_bit != 0) & (bits[n, 1, off_word] & off_bit != 0)
        if both_low | both_high or not _may_help(s, nodes, n, latest):
            continue
        enough = wide(fewest if tries > 0 else 1)
        tries -= 1
        misses = _misses(s, bits, n, enough)
        if misses < enough:
            best = n
            fewest = misses
            if misses == 0:
                break
    return best


@compiled
def suffices(s: State, kept: int) -> bool:
    """Whether the signals in the mask `kept` are enough."""
    s.probe += 4  # a mark is this plus a side, so older marks match none
    for i in range(s.pattern_count):
        pattern = s.patterns[i]
        mark = s.probe + s.side[pattern]
        if s.probed[pattern & kept] == mark ^ (LOW | HIGH):  # the other side has this pattern too
            return False
        s.probed[pattern & kept] = mark
    return True


@compiled
def _column(s: State, pattern: int, size: int) -> int:
    """The row that a pattern selects in a LUT over the signals at `s.chosen`."""
    column = 0
    for k in range(size):
        column |= (pattern >> s.chosen[k] & 1) << k
    return column


@compiled
def table_of(s: State, size: int) -> int:
    """The LUT over the signals at `s.chosen`, with its free rows filled one way or another."""
    ones = zeros = 0
    for i in range(s.pattern_count):
        row = 1 << _column(s, wide(s.patterns[i]), size)
        if s.side[s.patterns[i]] == HIGH:
            ones |= row
        else:
            zeros |= row
    return ones if below(s, 2) else ~zeros


@compiled
def inner_table(s: State, size: int, replaced: int) -> int:
    """A LUT over the signals at `s.chosen` that can stand in for those in `replaced`, or 0.

    Two of its rows must differ if, with the other signals equal, one gives a 1 and one a 0. So
    the table is a two-colouring.
    """
    # For each value of the other signals: the rows that give 0, and those that give 1.
    for i in range(s.pattern_count):
        rest = s.patterns[i] & ~replaced
        s.columns[rest, 0] = s.columns[rest, 1] = 0
    for i in range(s.pattern_count):
        pattern = wide(s.patterns[i])
        s.columns[pattern & ~replaced, s.side[pattern] >> 1] |= 1 << _column(s, pattern, size)

    groups = 0
    for i in range(s.pattern_count):
        rest = s.patterns[i] & ~replaced
        zeros = s.columns[rest, 0]
        ones = s.columns[rest, 1]
        if zeros and ones:
            s.columns[rest, 0] = 0  # so that it is taken only once
            groups = _set_apart(s, groups, zeros, ones)
            if groups < 0:
                return 0

    side = below(s, 2)
    is_mixed = below(s, 2)
    table = 0
    for g in range(groups):
        table |= s.colours[g, below(s, 2) if is_mixed else side]
    return table


@compiled
def _set_apart(s: State, groups: int, these: int, those: int) -> int:
    """Demands that two sets of rows differ. Gives the new number of groups, or -1 if they cannot.

    Each of the `groups` in `s.colours` is two sets of rows that must differ. Those that share a
    row with the new pair are merged into it.
    """
    untouched = 0
    for g in range(groups):
        first = s.colours[g, 0]
        second = s.colours[g, 1]
        if these & first or those & second:
            these |= first
            those |= second
        elif these & second or those & first:
            these |= second
            those |= first
        else:
            s.colours[untouched, 0] = first
            s.colours[untouched, 1] = second
            untouched += 1
    if these & those:
        return -1
    s.colours[untouched, 0] = these
    s.colours[untouched, 1] = those
    return untouched + 1
