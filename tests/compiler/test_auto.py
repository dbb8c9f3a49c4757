"""Each technique of `auto` is applied where it should be, and the result is proved."""

import re
from random import Random

import pytest

import fsmgen
from fsmgen import Cat, Machine, Mux
from fsmgen._compiler import compile_machine
from fsmgen._compiler.auto import TECHNIQUES
from fsmgen._compiler.options import Options
from fsmgen._prove import prove_circuit
from tests.compiler.circuit_model import assert_agrees
from tests.support import EXAMPLES, corpus, random_machine


def proved(machine, **options):
    compiled = fsmgen.compile(machine, "auto", **options)
    proof = prove_circuit(compiled.design, compiled.data, timeout=60)
    assert proof, f"{compiled.data.name}: {proof}"
    return compiled


def data_machine(seed):
    """Registers that are loaded, stepped, summed and compared, and matter only in some states."""
    rng, machine = Random(seed), Machine(f"data_{seed}")
    width = rng.choice([3, 6, 7, 9])
    x, flags = machine.input("x", width), machine.input("flags", 3)
    y, operand = machine.output("y", width), machine.wire("operand", width)
    registers = [machine.register(f"r{n}", width, rng.randrange(4)) for n in range(2)]
    states = list(machine.states(*(f"s{n}" for n in range(rng.randint(3, 6)))))
    if rng.random() < 0.3:
        states += rng.choice(states).states("inner0", "inner1")

    def flag():
        return rng.choice([flags[0], ~flags[1], flags[2], flags[0] & flags[1]])

    def guard():
        r, other, k = rng.choice(registers), rng.choice([x, *registers]), rng.randrange(8)
        tests = [r == k, r != 0, r < other, r[1:] >= other, r.all()]
        tests += [(r + other)[:width] == k, (r - other)[:width] != k]
        return rng.choice(tests) & flag() if rng.random() < 0.25 else flag()

    def write():
        r, other = rng.sample(registers, 2)
        values = [x, x, 0, 5, other, r + 1, r - 1, r >> 1, r + operand, Mux(flag(), r + 1, r - 1)]
        if rng.random() < 0.15:
            return r[1:].eq(Cat(flags[0], r)) if rng.random() < 0.5 else r[0].eq(1)
        return r.eq(rng.choice(values))

    for state in states:
        for _ in range(rng.randint(1, 2)):
            do = [write() for _ in range(rng.randrange(3))]
            after = rng.choice([None] * 6 + [3, 300])
            state.goto(rng.choice(states), when=guard(), after=after, do=do)
        if rng.random() < 0.3:
            state.during(write(), when=flag())
        if rng.random() < 0.7:
            state.during(operand.eq(rng.choice([x, x, 3, *registers])))
        state.during(y.eq(rng.choice([*registers, *range(8)])))
    return machine


@pytest.mark.parametrize(
    "seeds", [range(30), pytest.param(range(30, 400), marks=pytest.mark.sweep)], ids=str
)
def test_random_data_paths_are_proved(seeds):
    for seed in seeds:
        compiled = proved(data_machine(seed), enable="en" if seed % 5 == 0 else None)
        assert_agrees(compiled, cycles=30)


def test_random_machines_are_proved():
    for seed in range(15):
        proved(random_machine(seed))


@pytest.mark.parametrize("technique", sorted(TECHNIQUES.keys() - {"memories", "carries"}))
def test_each_technique_can_be_left_out_and_changes_something(technique):
    """No example needs the other two, which `test_quick.py` has."""
    designs = [*EXAMPLES.glob("*.py"), *corpus("bbara", "dk15", "lion", "tbk")]
    for path in sorted(designs):
        design = (usual := fsmgen.compile(fsmgen.load(path), "auto")).design
        circuit = compile_machine(design, Options("auto", without=frozenset([technique])))
        if (circuit.equations, circuit.registers) != (usual.data.equations, usual.data.registers):
            assert prove_circuit(design, circuit)
            return
    assert not corpus(), f"{technique} changes nothing"
    pytest.skip("needs the corpus")


def test_unreachable_states_are_dropped_and_equivalent_ones_merged():
    machine = Machine("twins")
    go, q = machine.input("go"), machine.output("q")
    idle, left, right, lost = machine.states("idle", "left", "right", "lost")
    idle.goto(left, when=go)
    idle.goto(right)
    for state in (left, right, lost):
        state.during(q.eq(1))
        state.goto(idle)
    compiled = proved(machine)
    assert "Dropped as unreachable: lost." in compiled.data.notes
    assert "Merged as equivalent: left, right." in compiled.data.notes
    assert compiled.data.state_bits <= 2


def test_a_set_that_many_outputs_read_gets_a_named_flip_flop():
    machine = Machine("walk")
    busy = machine.output("busy")
    states = machine.states(*(f"s{n}" for n in range(40)))
    for n, state in enumerate(states):
        state.goto(states[(n + 1) % 40])
        state.during(busy.eq(0 < n < 21))
    text = proved(machine).verilog()
    assert re.search(r"// high in s\d+, s\d+, [^;]*state_next\[S\d+_OR_\w+\]", text)


@pytest.mark.parametrize("cycles", [2, 3, 257, 258, 259, 65_538, 120_000_000])
def test_a_timer_of_any_length_ends_in_a_flip_flop(cycles):
    machine = Machine("blink")
    dark, lit = machine.states("dark", "lit")
    dark.goto(lit, after=cycles)
    lit.goto(dark, after=cycles, when=machine.input("go"))
    lit.during(machine.output("led").eq(1))
    compiled = proved(machine)
    assert "timer_done" in [r.signal.param for r in compiled.data.registers]
    assert_agrees(compiled, cycles=min(3 * cycles, 600))


def test_the_uart_loads_freely_when_idle():
    text = proved(fsmgen.load(EXAMPLES / "uart_tx.py")).verilog()
    assert "{8{state[IDLE]}} & data" in text


def test_with_safe_a_register_holds_even_where_its_value_does_not_matter():
    text = proved(fsmgen.load(EXAMPLES / "uart_tx.py"), safe="reset").verilog()
    assert "shift_load = state[IDLE] & valid" in text


def test_a_compared_register_may_take_a_choice_of_any_depth():
    machine = Machine("lookup")
    key, value = machine.input("key", 11), machine.register("value", 4)
    found = value
    for n in range(1_200):
        found = Mux(key != n, found, n % 16)
    (only,) = machine.states("only")
    only.during(value.eq(found), machine.output("hit").eq(value == 3))
    assert_agrees(fsmgen.compile(machine, "auto"), cycles=20)


def test_an_early_compare_with_the_widest_constant_has_a_short_name():
    machine = Machine("lock")
    key = machine.register("key", 16_384)
    (only,) = machine.states("only")
    only.during(key.eq(machine.input("x", 16_384)), machine.output("open").eq(key == 3**10_000))
    assert "key_is_constant" in fsmgen.compile(machine, "auto").verilog()


def test_a_sum_test_and_its_opposite_share_a_wire():
    machine = Machine("checker")
    a, b = machine.input("a", 8), machine.input("b", 8)
    good, bad = machine.output("good"), machine.output("bad")
    (only,) = machine.states("only")
    only.during(good.eq((a + b)[:8] == 7), bad.eq((a + b)[:8] != 7))
    circuit = fsmgen.compile(machine, "auto")
    assert circuit.verilog().count("assign sum_matches") == 1
    assert prove_circuit(circuit.design, circuit.data)
