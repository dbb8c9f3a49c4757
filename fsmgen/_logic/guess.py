"""A quick try at making a literal hold, with no solver.

It works from the literal down to the variables. What must hold is noted first. Where there is a
choice, the first way that is still open is taken, and never taken back. That is enough for most
guards, such as `count == 500`, which random values would not meet.
"""

from __future__ import annotations

from .graph import AND, XOR, Graph

_MOST_ROUNDS = 200  # each looks at every open choice

_Choice = tuple[int, int]  # two literals, of which at least one must hold


def can_guess(graph: Graph, literal: int) -> bool:
    """True if values were found with which `literal` holds. False says nothing."""
    holding = {1}
    needed = [literal]
    choices: list[_Choice] = []
    for _ in range(_MOST_ROUNDS):
        while needed:
            literal = needed.pop()
            if literal ^ 1 in holding:
                return False
            if literal in holding:
                continue
            holding.add(literal)
            kind, a, b = graph.nodes[literal >> 1]
            is_inverted = literal & 1
            if kind == XOR:
                choices += [(a, b ^ is_inverted), (a ^ 1, b ^ is_inverted ^ 1)]
            elif kind == AND and is_inverted:
                choices.append((a ^ 1, b ^ 1))
            elif kind == AND:
                needed += (a, b)

        still_open = []
        for a, b in choices:
            if a in holding or b in holding:
                continue
            if a ^ 1 in holding:
                needed.append(b)
            elif b ^ 1 in holding:
                needed.append(a)
            else:
                still_open.append((a, b))
        choices = still_open
        if not needed and not choices:
            return True
        if not needed:
            needed.append(choices.pop()[0])
    return False
