"""What each encoding's codes are, and which options are refused."""

from itertools import combinations

import pytest

import fsmgen
from fsmgen import InputError, Machine
from tests.compiler.circuit_model import CircuitModel, assert_agrees
from tests.support import EXAMPLES, run_cli


def cycle(count, order=None):
    """A ring of states s0, s1, ..., visited in `order`."""
    machine = Machine("cycle")
    go, where = machine.input("go"), machine.output("where", 8)
    states = machine.states(*(f"s{n}" for n in range(count)))
    order = order or list(range(count))
    for here, there in zip(order, order[1:] + order[:1], strict=True):
        states[here].during(where.eq(here))
        states[here].goto(states[there], when=go)
    return machine


def codes(machine, encoding, **options):
    (region,) = fsmgen.compile(machine, encoding, **options).data.regions
    return [f"{code:0{region.signal.width}b}" for _, code in sorted(region.codes.items())]


def distance(a, b):
    return sum(x != y for x, y in zip(a, b, strict=True))


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ("one-hot", "0001 0010 0100 1000"),
        ("one-cold", "1110 1101 1011 0111"),
        ("one-hot-zero", "000 001 010 100"),
        ("binary", "00 01 10 11"),
        ("gray", "00 01 11 10"),
        ("johnson", "00 01 11 10"),
        ("hamming2", "000 101 110 011"),
    ],
)
def test_the_codes_of_four_states(encoding, expected):
    assert codes(cycle(4), encoding) == expected.split()


@pytest.mark.parametrize("count", [2, 3, 5, 16, 17, 40])
@pytest.mark.parametrize(("encoding", "least"), [("hamming2", 2), ("hamming3", 3)])
def test_hamming_codes_keep_their_distance(encoding, least, count):
    assert min(distance(*pair) for pair in combinations(codes(cycle(count), encoding), 2)) == least


@pytest.mark.parametrize("encoding", ["gray", "johnson"])
@pytest.mark.parametrize("order", [[0, 3, 1, 5, 2, 4], [0, 7, 6, 1, 2, 5, 4, 3, 9, 8]])
def test_codes_follow_the_path_and_not_the_declarations(encoding, order):
    found = codes(cycle(len(order), order), encoding)
    steps = zip(order, order[1:] + order[:1], strict=True)
    assert {distance(found[a], found[b]) for a, b in steps} == {1}


def test_one_hot_reads_one_bit_for_a_state():
    text = fsmgen.compile(cycle(5)).verilog()
    assert "assign state_next[S1] = (state[S0] & go) | (state[S1] & ~go);" in text


def test_a_wide_johnson_register_still_agrees():
    assert_agrees(fsmgen.compile(cycle(61), "johnson"), cycles=300)


def test_custom_codes_are_used_as_given():
    given = {"s0": "0110", "s1": "1000", "s2": "0001"}
    assert codes(cycle(3), "custom", codes=given) == list(given.values())
    assert_agrees(fsmgen.compile(cycle(3), "custom", codes=given))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"s0": "00", "s1": "01", "s2": "01"}, "duplicate code: 's1' and 's2' have 01"),
        ({"s0": "00", "s1": "01"}, "the custom code of 's2' is missing"),
        ({"s0": "00", "s1": "01", "s2": "100"}, "unequal width: 's2' has 100, but 's0' has 00"),
        ({"s0": "00", "s1": "01", "s2": "1x"}, "must be 0s and 1s, not '1x'"),
        ({"s0": "00", "s1": "01", "s3": "10"}, "state 's3'"),
    ],
)
def test_bad_custom_codes(given, message):
    with pytest.raises(InputError, match=message):
        fsmgen.compile(cycle(3), "custom", codes=given)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-e onehot", "one-hot"),
        ("--reset none --no-init", "leaves nothing to put the machine in its first state"),
        ("--safe correct", "needs -e hamming3"),
        ("--enable valid", "already has a signal of that name"),
        ("--clock-name c --reset-name c", "give two ports the same name"),
        ("-e custom", "code of 'idle' is missing"),
    ],
)
def test_bad_options_exit_2_and_leave_the_file(options, message, tmp_path):
    (file := tmp_path / "out.v").write_text("before")
    result = run_cli("emit", EXAMPLES / "uart_tx.py", "-o", file, *options.split())
    assert (result.exit_code, file.read_text()) == (2, "before")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("options", "ports"),
    [
        ({}, "clk rst go where"),
        ({"reset_active_low": True, "enable": "en"}, "clk rst_n en go where"),
        ({"reset": "none", "clock_name": "tck", "safe": "flag"}, "tck go where illegal"),
    ],
)
def test_the_order_of_ports(options, ports):
    assert [p.name for p in fsmgen.compile(cycle(3), **options).data.all_ports] == ports.split()


def test_a_generated_port_yields_to_the_users_with_a_warning():
    machine = cycle(2)
    machine.input("rst")
    with pytest.warns(fsmgen.FsmgenWarning, match="the reset port is named 'rst_2'"):
        assert fsmgen.compile(machine).data.clocking.reset == "rst_2"


@pytest.mark.parametrize("encoding", ["one-hot", "binary", "auto"])
def test_recovery_goes_to_the_chosen_state(encoding):
    model = CircuitModel(fsmgen.compile(cycle(3), encoding, safe="reset", recovery="s2").data)
    model.registers[model.circuit.regions[0].signal] = 0b11
    assert model.step({"go": 1}) == {"where": 0, "illegal": 1}
    assert model.step({"go": 1}) == {"where": 2, "illegal": 0}


def test_a_registered_output_is_a_register_and_needs_the_state_alone():
    machine = cycle(2)
    lamp = machine.output("lamp", registered=True)
    (extra,) = machine.states("extra")
    extra.during(lamp.eq(1))
    assert "lamp" in [r.signal.param for r in fsmgen.compile(machine).data.registers]
    extra.during(lamp.eq(0), when=machine.input("dim"))
    with pytest.raises(InputError, match=r"test_encodings.py:\d+: .* depends on the input 'dim'"):
        fsmgen.compile(machine)


def test_a_multiplier_in_a_guard_stays_as_written():
    machine = Machine("wide")
    a, b, c = (machine.input(name, 32) for name in "abc")
    low, high = machine.states("low", "high")
    low.goto(high, when=(a * b)[:32] == c)
    high.goto(low, when=a < b)
    high.during(machine.output("q").eq(1))
    text = fsmgen.compile(machine).verilog()
    assert "a * b" in text
    assert "a < b" in text
