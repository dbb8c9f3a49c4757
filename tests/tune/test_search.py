"""Whatever the search finds must be the machine still, and should be small and shallow."""

import threading
from dataclasses import replace
from graphlib import CycleError

import pytest

import fsmgen
from fsmgen._model import expr
from fsmgen._prove import prove_circuit
from fsmgen._tune.attempt import attempt
from fsmgen._tune.inline import Inliner
from fsmgen._tune.netlist import PASS, Flop, Lut, Netlist
from fsmgen._tune.problem import problems
from fsmgen._tune.recipes import Recipe
from fsmgen._tune.retime import retimed
from fsmgen._tune.search import Search
from tests.support import EXAMPLES, corpus, random_machine
from tests.tune.quick import attempts, circuit, table


def example(name, **options):
    return fsmgen.compile(fsmgen.load(EXAMPLES / f"{name}.py"), "auto", **options)


def assert_proved(base, found):
    proof = prove_circuit(base.design, circuit(base, found).data)
    assert proof and "induction" in proof.reason, proof


@pytest.mark.parametrize("seed", range(12))
def test_every_recipe_keeps_a_table_as_it_is(tmp_path, seed):
    base = fsmgen.compile(table(tmp_path, seed), dont_care=seed % 3 == 0)
    for found in attempts(base, lut_size=(4, 4, 4, 6)[seed % 4]):
        assert_proved(base, found)


def check_machine(seed):
    base = fsmgen.compile(random_machine(seed), "auto", enable=("en", None)[seed % 2])
    for found in attempts(base, 1000, ["fmax"]):
        try:
            assert_proved(base, found)
        except CycleError:
            assert any(found.recipe.problem.table.arrivals)


@pytest.mark.parametrize("seed", [2, 4, 7, 9])
def test_every_recipe_keeps_a_machine_with_data_as_it_is(seed):
    check_machine(seed)


@pytest.mark.sweep
@pytest.mark.parametrize("seed", range(11, 25))
def test_more_machines_with_data(seed):
    check_machine(seed)


@pytest.mark.sweep
@pytest.mark.parametrize("path", [*corpus(), *sorted(EXAMPLES.glob("*.py"))], ids=lambda p: p.stem)
def test_the_corpus_and_the_examples(path):
    base = fsmgen.compile(fsmgen.load(path), "auto" if path.suffix == ".py" else "one-hot")
    assert_proved(base, next(attempts(base, 20_000)))


def test_one_wrong_bit_of_a_lut_is_refuted():
    base = example("jtag_tap")
    found = next(attempts(base))
    first, *rest = found.netlist.flops
    broken = replace(found.netlist, flops=[first._replace(table=first.table ^ 1), *rest])
    proof = prove_circuit(base.design, circuit(base, found._replace(netlist=broken)).data)
    assert proof.status == "refuted"


def test_a_shift_register_is_found_in_its_table(tmp_path):
    rows = [f"{i} s{s} s{s >> 1 | i << 2} {s & 1}" for s in range(8) for i in (0, 1)]
    (path := tmp_path / "shift.kiss2").write_text("\n".join([".i 1", ".o 1", *rows]))
    base, search = fsmgen.compile(fsmgen.load(path)), Search(4, "area", 2, lambda text: None)
    search.run(base.design, [base.data], 1000)
    (best,) = search.finalists()
    assert (best.estimate.luts, best.estimate.flip_flops) == (0, 3)


def test_the_uart_takes_two_levels_with_its_data_path():
    base = example("uart_tx")
    whole = problems(base.design, base.data, lambda: None)[-1]
    found = attempt(Recipe(whole, "compiled", 2), None, 4, 100_000, 1, 1e9, threading.Event())
    assert found.estimate.levels == 2
    assert_proved(base, found)


@pytest.mark.parametrize(("width", "atoms"), [(8, 1), (15, 2), (16, 2)])
def test_a_wide_equality_is_halved_if_that_saves_a_level(width, atoms):
    machine = fsmgen.Machine("lock")
    given, key = machine.input("given", width), machine.input("key", width)
    shut, ajar = machine.states("shut", "ajar")
    shut.goto(ajar, when=given == key)
    ajar.goto(shut, when=given != key, do=machine.output("alarm").eq(1))
    base = fsmgen.compile(machine, "auto")
    found = next(attempts(base))
    assert found.recipe.problem.table.arrivals == [2] * atoms
    assert_proved(base, found)


def test_open_entries_save_luts(tmp_path):
    """Where it is specified the output is the first input; with zeros elsewhere it is not."""
    rows = ["1-1- a b 1", "0--1 a a 0", "11-- b a 1", "0-0- b b 0"]
    (path := tmp_path / "open.kiss2").write_text("\n".join([".i 4", ".o 1", *rows]))
    sizes = []
    for dont_care in (False, True):
        base = fsmgen.compile(fsmgen.load(path), dont_care=dont_care)
        best = min(attempts(base, goals=["area"]), key=lambda found: found.estimate.luts)
        assert_proved(base, best)
        sizes.append(best.estimate.luts)
    assert sizes[0] > sizes[1] == 0


def paths(data):
    inline, inputs = Inliner(data), {p.name for p in data.ports if p.direction == "in"}
    return {
        (node.param, port.name)
        for port in data.ports
        if port.direction == "out"
        for node in expr.postorder([inline(expr.signal(port.name, port.width, port.signed))])
        if node.op == "signal" and node.param in inputs
    }


def test_no_output_gains_a_path_from_an_input():
    base = example("packet_parser")
    problem = problems(base.design, base.data, lambda: None)[-1]
    free = problem.table.barriers._replace(atoms=[0] * len(problem.table.arrivals))

    def new_paths(problem):
        recipe, stop = Recipe(problem, "one-hot", None), threading.Event()
        found = (attempt(recipe, None, 4, 10_000, seed, 1e9, stop) for seed in range(16))
        return set().union(*(paths(circuit(base, f).data) for f in found)) - paths(base.data)

    assert new_paths(replace(problem, table=replace(problem.table, barriers=free)))
    assert not new_paths(problem)


def test_a_synchroniser_stays_two_bare_flip_flops():
    machine = fsmgen.Machine("listener")
    pin, heard = machine.input("pin"), machine.output("heard")
    first, second = machine.register("first"), machine.register("second")
    machine.during(first.eq(pin), second.eq(first))
    low, high = machine.states("low", "high")
    low.goto(high, when=second, do=heard.eq(1))
    high.goto(low, when=~second)
    base = fsmgen.compile(machine, "auto")
    for found in attempts(base, 500):
        nexts = {r.signal.param: r.next.param for r in circuit(base, found).data.registers}
        assert (nexts["first"], nexts["second"]) == ("pin", "first")


def test_a_flip_flop_stays_put_if_no_reset_values_can_stand_for_it():
    """Both take `x & y`, yet one starts high and the other low."""
    both, feed = Lut((1, 2), 0b1000), Lut((5,), PASS)
    outputs = [Lut((3,), PASS), Lut((4,), PASS)]

    def held(second):
        return len(
            retimed(Netlist(2, [Flop(feed, 1, 0, 1), second], [both], outputs), 1, [0, 0]).flops
        )

    assert held(Flop(feed, 1, 0, 1)) == 1
    assert held(Flop(feed, 0, 1, 1)) == 2


def test_a_search_that_converges_can_be_repeated():
    base, results = example("sequence_detector"), []
    for jobs in (1, 2):
        search = Search(4, "fmax", jobs, lambda text: None)
        search.run(base.design, [base.data], 1000)
        results.append([found.netlist for found in search.finalists()])
    assert results[0] and results[0] == results[1]
