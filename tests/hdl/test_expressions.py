"""Each language computes what `evaluate` does, whatever the widths, signs, depth and sharing."""

import re
from dataclasses import replace

import pytest

from fsmgen._hdl.sizing import sized
from fsmgen._hdl.verilog import verilog
from fsmgen._model import expr
from fsmgen._model.circuit import Equation
from fsmgen._model.evaluate import evaluate
from fsmgen._sim.vectors import stimulus_ports, unpack
from fsmgen._tools import run
from tests.hdl.circuits import combinational, random_expressions
from tests.hdl.rig import LANGUAGES, disagreements, lint

a, b, wide = expr.signal("a", 8), expr.signal("b", 8), expr.signal("wide", 600)


def bit(n):
    return expr.part(wide, n % wide.width)


def chains(length):
    """Long chains of one operator and of several, a long sum of products, a long priority."""
    flat = mixed = choice = total = a
    for n in range(length):
        flat = expr.apply("xor", flat, bit(n))
        mixed = expr.apply(("add", "xor", "sub")[n % 3], mixed, expr.cat([bit(n), bit(n + 1)]))
        choice = expr.mux(
            expr.apply("and", bit(n), bit(7 * n + 1), bit(11 * n + 2)),
            expr.const(n % 256, 8),
            choice,
        )
        total = expr.apply("add", total, bit(n))
    # Icarus takes minutes over tens of thousands of selects from one vector.
    products = range(min(length, 500))
    terms = [expr.apply("and", *(bit(n * k + k) for k in range(1, 12))) for n in products]
    values = [flat, mixed, choice, total, expr.apply("or", *terms), expr.cat(terms)]
    outputs = [
        (expr.signal(f"y{n}", min(v.width, 8) if n < 5 else v.width), v)
        for n, v in enumerate(values)
    ]
    return combinational([a, wide], outputs, cycles=3, name="chains")


def doubling():
    """Written out in full, this would have 2 ** 60 operands."""
    value = a
    for n in range(60):
        value = expr.resize(
            expr.apply("add", expr.apply("shr", value, expr.const(1 + n % 3)), value), 8
        )
    return combinational([a], [(expr.signal("y", 8), value)], name="doubling")


def huge():
    sign = expr.signal("sign", 3, True)
    outputs = [
        (expr.signal("extended", 16384), sign),
        (expr.signal("masked", 16384), expr.apply("xor", wide, expr.const(3**10000))),
        (expr.signal("tiled", 1803), expr.cat([sign] * 601)),
        (expr.signal("filled", 300), expr.cat([expr.apply("eq", a, sign)] * 300)),
        (expr.signal("moved", 8), expr.apply("shr", a, wide)),
        (expr.signal("gone", 8), expr.apply("shr", a, expr.const(1 << 40))),
    ]
    return combinational([a, sign, wide], outputs, cycles=6, name="huge")


def test_sizing_keeps_every_value():
    for seed in range(20):
        circuit, cycles = random_expressions(seed)
        pairs = [(e.value, e.target.width) for e in circuit.equations]
        exact = sized(pairs)
        assert [(node.width, node.signed) for node in exact] == [
            (width, False) for _, width in pairs
        ]
        inputs = [expr.signal(p.name, p.width, p.signed) for p in stimulus_ports(circuit)]
        for stimulus, _, _ in cycles[:4]:
            levels = unpack(stimulus_ports(circuit), stimulus)
            values = {s: expr.wrap(levels[s.param], s.width, s.signed) for s in inputs}
            wanted = [expr.wrap(evaluate(value, values), width) for value, width in pairs]
            assert [evaluate(node, values) for node in exact] == wanted


@pytest.mark.parametrize("language", LANGUAGES)
def test_expressions_agree(language, tmp_path):
    cases = [*map(random_expressions, range(8)), chains(100), doubling(), huge()]
    assert disagreements(language, cases, tmp_path) == []


def test_expressions_pass_lint(tmp_path):
    cases = [*map(random_expressions, range(8)), chains(100), doubling(), huge()]
    assert lint([case.circuit for case in cases], tmp_path) == []


@pytest.mark.sweep
@pytest.mark.parametrize("language", LANGUAGES)
def test_many_expressions_agree(language, tmp_path):
    assert disagreements(language, [*map(random_expressions, range(8, 108))], tmp_path) == []


@pytest.mark.sweep
@pytest.mark.parametrize("language", LANGUAGES)
def test_chains_of_5000_operators_agree(language, tmp_path):
    assert disagreements(language, [chains(5000)], tmp_path) == []


@pytest.mark.sweep
def test_yosys_and_verilator_read_chains_of_5000_operators(tmp_path):
    assert lint([chains(5000).circuit], tmp_path) == []
    assert "$xor" in run("yosys", ["-p", "read_verilog chains.v; stat"], cwd=tmp_path).output


def test_a_chain_of_5000_operators_is_written_in_short_lines():
    value = a
    for n in range(5000):
        value = expr.apply(("add", "xor")[n % 2], value, b)
    text = verilog(combinational([a, b], [(expr.signal("y", 8), value)], cycles=0).circuit)
    assert text.count(" b") > 5000 and max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_rig_notices_a_wrong_operator(language, tmp_path):
    y = expr.signal("y", 8)
    right = combinational([a, b], [(y, expr.apply("add", a, b))])
    wrong = combinational([a, b], [(y, expr.apply("sub", a, b))])
    (message,) = disagreements(language, [right, right._replace(circuit=wrong.circuit)], tmp_path)
    assert message.startswith("logic_1, cycle ")


def test_arithmetic_is_no_wider_than_its_target():
    count = expr.signal("count", 3)
    outputs = [
        (expr.signal("up", 3), expr.apply("add", count, expr.const(1))),
        (expr.signal("down", 3), expr.apply("add", count, expr.const(-1))),
        (expr.signal("mean", 8), expr.apply("shr", expr.apply("add", a, b), expr.const(1))),
    ]
    text = verilog(combinational([count, a, b], outputs).circuit)
    assert re.findall(r"assign (.*);", text) == [
        "up = count + 3'd1",
        "down = count - 3'd1",
        "mean_sum = {1'b0, a} + {1'b0, b}",
        "mean = mean_sum[8:1]",
    ]
    assert "wire unused = &{1'b0, mean_sum[0]};" in text
    assert "lint_off" not in text


def test_a_constant_comparison_alone_gets_a_waiver(tmp_path):
    y = expr.signal("y")
    sensible = combinational([a], [(y, expr.apply("ge", a, expr.const(1)))]).circuit
    constant = combinational([a], [(y, expr.apply("ge", a, expr.const(0)))]).circuit
    assert "lint_off" not in verilog(sensible)
    assert lint([constant], tmp_path) == []
    assert (
        "UNSIGNED" in lint([constant], tmp_path, edit=lambda t: t.replace("lint_off", "lint_on"))[0]
    )


@pytest.mark.parametrize("language", [*LANGUAGES, "lint"])
def test_bits_of_a_vector_may_feed_each_other(language, tmp_path):
    y, running, equations = expr.signal("y", 8), [expr.part(a, 0)], []
    for n in range(1, 8):
        running.append(expr.apply("xor", running[-1], expr.part(a, n)))
        below = (
            expr.part(expr.part(y, 0, n), n - 1)
            if n % 2
            else expr.apply("parity", expr.part(a, 0, n))
        )
        equations.append(Equation(expr.part(y, n), expr.apply("xor", below, expr.part(a, n))))
    case = combinational([a], [(y, expr.cat(running))])
    circuit = replace(case.circuit, equations=(Equation(expr.part(y, 0), running[0]), *equations))
    if language == "lint":
        assert lint([circuit], tmp_path) == []
    else:
        assert disagreements(language, [case._replace(circuit=circuit)], tmp_path) == []
