"""A solver for thousands of small questions about one large graph.

A SAT solver gives a value to every variable that it has ever met, so each answer takes longer than
the one before. Here the gates that a question depends on are copied into a small graph, which is
thrown away with its solver after a number of questions. Answers are remembered.

Most questions need no solver: every gate is also worked out for a few hundred sample values of the
variables, one in each bit of an integer, and one of those often shows that the answer is yes.
If none does, a guess often does.
"""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from .graph import AND, XOR, Bits, Copy, Graph
from .guess import can_guess
from .sat import Solver

_CONFLICTS = 3000  # for one question
_QUESTIONS = 64  # for one solver: that many answers cost about as much as teaching it the gates
_SAMPLES = 64  # of each of three kinds: mostly zeros, even, and mostly ones
_ALL = (1 << 3 * _SAMPLES) - 1


class RollingSolver:
    """Answers questions about a graph, each in a time that follows its own size."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._answers = {0: False, 1: True}
        self._random = Random(0)
        self._sampled = [0, _ALL]  # by literal
        self._renew()

    def _renew(self) -> None:
        self._small = Graph()
        self._copy = Copy(self._graph, self._small, {})
        self._solver = Solver(self._small)
        self._asked = 0

    def _copied(self, literals: Sequence[int]) -> Bits:
        """The literals in the small graph. Earlier copies may be void afterwards."""
        if self._asked == _QUESTIONS:
            self._renew()
        self._asked += 1
        return self._copy(literals)

    def may_hold(self, *literals: int) -> bool:
        """False if these are proved never to hold together. A question too hard gives True."""
        question = 1
        for literal in literals:
            question = self._graph.both(question, literal)
        if question not in self._answers:
            is_easy = self._holds_in_a_sample(question) or can_guess(self._graph, question)
            self._answers[question] = is_easy or self._solve(question)
        return self._answers[question]

    def _solve(self, question: int) -> bool:
        copies = self._copied([question])
        return self._solver.possible_within(_CONFLICTS, *copies) is not False

    def _holds_in_a_sample(self, literal: int) -> bool:
        sampled = self._sampled
        for kind, a, b in self._graph.nodes[len(sampled) // 2 :]:
            if kind == AND:
                value = sampled[a] & sampled[b]
            elif kind == XOR:
                value = sampled[a] ^ sampled[b]
            else:
                value = self._sample_of_a_variable()
            sampled += (value, value ^ _ALL)
        return sampled[literal] != 0

    def _sample_of_a_variable(self) -> int:
        even, *others = (self._random.getrandbits(_SAMPLES) for _ in range(4))
        mostly_zeros = even & others[0] & others[1] & others[2]
        mostly_ones = even | others[0] | others[1] | others[2]
        return mostly_zeros | even << _SAMPLES | mostly_ones << 2 * _SAMPLES

    def least_example(self, condition: int, words: Sequence[Bits]) -> list[int] | None:
        """Values of the words with which `condition` holds, each the least given those before."""
        copies = self._copied([condition, *(bit for word in words for bit in word)])
        fixed = copies[:1]
        if not self._solver.possible_within(_CONFLICTS, *fixed):
            return None
        values = []
        start = 1
        for word in words:
            bits = copies[start : start + len(word)]
            start += len(word)
            value = self._solver.least(bits, *fixed)
            assert value is not None
            fixed += [bit ^ (~value >> index & 1) for index, bit in enumerate(bits)]
            values.append(value)
        return values
