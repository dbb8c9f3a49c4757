"""The optimiser's quick setting: each pass does its job, and the circuit stays the same."""

import re

import pytest

import fsmgen
from fsmgen import Machine
from fsmgen._measure.compare import subject_of
from fsmgen._measure.sweep import measure
from fsmgen._prove import prove_circuit


def proved_text(machine, **options):
    compiled = fsmgen.compile(machine, "auto", **options)
    proof = prove_circuit(compiled.design, compiled.data)
    assert proof and "induction" in proof.reason, proof
    return compiled.verilog()


def only(machine):
    machine.states("only")
    return machine


def countdown(width, step):
    machine = Machine("countdown")
    count = machine.register("count", width, init=5)
    idle, busy = machine.states("idle", "busy")
    idle.goto(busy, when=machine.input("go"), do=count.eq(machine.input("length", width)))
    busy.goto(idle, when=count == 3, do=machine.output("done").eq(1))
    busy.during(count.eq(count + step if step > 0 else count - 1))
    return machine


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("width", [12, 16, 33])
def test_a_long_count_has_flags_for_its_carries_and_its_test(width, step):
    text = proved_text(countdown(width, step), enable="en")
    assert re.search(r"reg +count_is_3;", text) and re.search(r"reg +count_7_to_0_is_\w+;", text)
    assert not re.search(r"count [-+] ", text)


def test_the_count_needs_no_carry_chain_and_no_enable():
    (result,) = measure([subject_of(fsmgen.compile(countdown(16, -1), "auto"))], seeds=0)
    assert not [cell for cell in result.cells if "CARRY" in cell or "DFFE" in cell]


@pytest.mark.parametrize(
    "test",
    [
        lambda a, b, c: a + b == c,
        lambda a, b, c: (a - b)[:8] != c,
        lambda a, b, c: c == a * b[:2],
        lambda a, b, c: (a + 1)[:7] == c,
        lambda a, b, c: a[:4] + b[:3] > c,
        lambda a, b, c: a[:5] - b[:5] < 3,
        lambda a, b, c: a <= 0x90,
        lambda a, b, c: a[:3] >= c,
        lambda a, b, c: a + b[0] == 256,
        lambda a, b, c: a.as_signed() + b == c,
    ],
)
def test_arithmetic_in_gates_is_exact(test):
    machine = Machine("sums")
    values = [machine.input(name, width) for name, width in (("a", 8), ("b", 8), ("c", 10))]
    only(machine).during(machine.output("holds").eq(test(*values)))
    proved_text(machine)


@pytest.mark.parametrize("limit", [1, 50_000_000, 2**32, 2**63 + 5, 2**64 - 2])
def test_a_wide_compare_with_a_constant_or_a_narrow_value_is_exact(limit):
    machine = Machine("compares")
    wide, narrow = machine.input("wide", 64), machine.input("narrow", 20)
    tests = {"under": wide < limit, "over": wide > limit, "fits": wide <= narrow}
    only(machine).during(*(machine.output(name).eq(test) for name, test in tests.items()))
    assert "wide_le_narrow_" in proved_text(machine)


def test_a_term_that_one_state_at_a_time_makes_needless_goes():
    machine = Machine("pruned")
    a, b, c = machine.states("a", "b", "c")
    for state, following in ((a, b), (b, c), (c, a)):
        state.goto(following, when=machine.input(f"leave_{state.name}"))
    in_a, in_b = machine.output("in_a"), machine.output("in_b")
    a.during(in_a.eq(1))
    b.during(in_b.eq(1))
    machine.during(machine.output("y").eq(in_a & ~in_b & machine.input("x")))
    assert "assign y = in_a & x;" in proved_text(machine)
    assert "~in_b" in fsmgen.compile(machine, "auto", safe="flag").verilog()


@pytest.mark.parametrize(("target", "has_enable"), [("ice40", False), ("ecp5", True)])
def test_a_tiny_memory_loses_its_enables_where_it_is_flip_flops(target, has_enable):
    machine = Machine("scratch")
    words = machine.memory("words", 3, 8)
    address = machine.input("address", 2)
    only(machine).during(words[address].eq(machine.input("data", 8)), when=machine.input("write"))
    machine.during(machine.output("word", 8).eq(words[machine.input("source", 2)]))
    assert ("words_write_2" not in proved_text(machine, target=target)) == has_enable
