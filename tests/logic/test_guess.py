"""A guess may give up, but it never claims what cannot hold."""

import random

from fsmgen._logic.guess import can_guess
from fsmgen._logic.sat import Solver
from fsmgen._logic.words import Words, constant


def test_it_finds_the_one_value_between_two_bounds():
    graph = Words()
    count = graph.variables(32)
    over = graph.less(constant(123_456_788, 32), count)
    assert can_guess(graph, graph.both(over, graph.at_most(count, 123_456_789)))
    assert not can_guess(graph, graph.both(over, graph.at_most(count, 123_456_788)))


def test_what_it_finds_the_solver_confirms():
    rng = random.Random(1)
    graph = Words()
    literals = graph.variables(5)
    for _ in range(2000):
        gate = rng.choice([graph.both, graph.both, graph.xor])
        a, b = (literal ^ rng.getrandbits(1) for literal in rng.sample(literals[-12:], 2))
        literal = gate(a, b)
        literals += [literal, rng.choice(literals[:5])] if literal > 1 else []
    solver = Solver(graph)
    questions = {literal ^ inverted for literal in literals for inverted in (0, 1)}
    possible = set(filter(solver.possible, questions))
    guessed = {question for question in questions if can_guess(graph, question)}
    assert guessed <= possible
    assert len(guessed) > 100
    assert len(questions - possible) > 10
