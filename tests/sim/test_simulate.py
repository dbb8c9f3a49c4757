"""`simulate` and `fsmgen sim` on sound circuits, in each simulator and with each option."""

import re
import shlex
from dataclasses import replace

import pytest

import fsmgen
from fsmgen._model import expr
from tests.sim.designs import lock, needs_verilator
from tests.sim.quick import assert_agrees
from tests.support import EXAMPLES, run_cli

OPTIONS = [
    {},
    {"reset": "async"},
    {"reset": "none"},
    {"reset": "async", "reset_active_low": True, "no_init": True, "enable": "ce"},
    {"reset_active_low": True, "clock_name": "wire", "reset_name": "n rst", "name": "module"},
    {"safe": "flag", "enable": "en"},
]


def stuck(compiled, register):
    """The same circuit, with a register that never changes."""
    registers = tuple(
        r._replace(next=r.signal) if r.signal.param == register else r
        for r in compiled.data.registers
    )
    return replace(compiled, data=replace(compiled.data, registers=registers))


def test_the_command_reports_coverage():
    result = run_cli("sim", EXAMPLES / "uart_tx.py", "--cycles", 50)
    assert result.exit_code == 0
    assert re.fullmatch(
        r"PASS uart_tx \(one-hot, icarus, seed 0\): [\d,]+ cycles agree\n"
        r"  states 4/4, transitions 5/5\n",
        result.stdout,
    )


def test_what_was_not_reached_is_named_but_is_no_failure(tmp_path):
    (table := tmp_path / "t.kiss2").write_text(".i 1\n.o 1\n- a a 0\n1 b a 1\n")
    result = run_cli("sim", table, "--simulator", "amaranth", "--cycles", 5)
    assert result.exit_code == 0
    assert "states 1/2, transitions 1/2" in result.stdout
    assert f"{table}:4: transition b -> a: its state is unreachable" in result.stdout


def test_every_option_in_verilog():
    assert_agrees(*(fsmgen.compile(lock(), **options) for options in OPTIONS))


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_every_option_in_amaranth(options):
    result = fsmgen.simulate(fsmgen.compile(lock(), **options), simulator="amaranth", cycles=200)
    assert result.passed and result.coverage.missed == (), result


@pytest.mark.parametrize("simulator", ["icarus", pytest.param("verilator", marks=needs_verilator)])
@pytest.mark.parametrize("options", OPTIONS[3:5], ids=["async", "keywords"])
def test_options_through_cocotb(options, simulator, tmp_path):
    waves = tmp_path / "a folder" / "waves.vcd"
    circuit = fsmgen.compile(lock(), "binary", **options)
    result = fsmgen.simulate(circuit, simulator=simulator, cycles=200, waves=waves)
    assert result, result
    assert re.search(r"\$var \w+ +32 \S+ code ", waves.read_text())


@pytest.mark.parametrize(
    "simulator", ["icarus", "amaranth", pytest.param("verilator", marks=needs_verilator)]
)
def test_a_broken_circuit_fails(simulator):
    result = fsmgen.simulate(stuck(fsmgen.compile(lock()), "tries"), simulator=simulator)
    assert not result and result.coverage is None
    assert result.mismatch.state == "shut"
    assert (result.mismatch.expected, result.mismatch.actual) == ({"tries": 1}, {"tries": 0})
    assert result.cycles == result.mismatch.cycle + 1


@pytest.mark.parametrize("simulator", ["icarus", "amaranth"])
def test_a_circuit_that_is_dead_at_power_up_fails(simulator):
    sound = fsmgen.compile(lock())
    registers = tuple(r._replace(init=0) for r in sound.data.registers)
    dead = replace(sound, data=replace(sound.data, registers=registers))
    assert fsmgen.simulate(dead, simulator=simulator, cycles=0).mismatch.cycle == 0


def test_several_encodings_each_get_their_waves(tmp_path):
    words = ["-e", "gray", "-e", "one-cold", "--waves", tmp_path / "w.vcd", "--cycles", 20]
    result = run_cli("sim", EXAMPLES / "vending.kiss2", "--simulator", "amaranth", *words)
    assert re.findall(r"PASS vending \(([\w-]+)", result.stdout) == ["gray", "one-cold"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["w-gray.vcd", "w-one-cold.vcd"]
    assert " refund " in (tmp_path / "w-gray.vcd").read_text()


def test_waves_as_fst(tmp_path):
    circuit = fsmgen.compile(fsmgen.load(EXAMPLES / "vending.kiss2"))
    assert fsmgen.simulate(circuit, cycles=10, waves=tmp_path / "w.fst")
    assert (tmp_path / "w.fst").read_bytes()[:9] == (329).to_bytes(9)  # the header's type and size


def test_a_block_is_compared_past_its_warm_up():
    block = fsmgen.load("feature_counter", buckets=64)
    result = fsmgen.simulate(fsmgen.compile(block), simulator="amaranth", cycles=0)
    plain = fsmgen.simulate(
        fsmgen.compile(replace(block, warm_up=0)), simulator="amaranth", cycles=0
    )
    assert result and result.cycles >= plain.cycles + 64


def test_a_signal_too_wide_to_print_in_decimal():
    m = fsmgen.Machine("wide")
    m.states("only")
    m.during(m.output("q", 16384).eq(~m.input("d", 16384)))
    assert fsmgen.simulate(fsmgen.compile(m), simulator="amaranth", cycles=5)


def test_the_command_that_a_mismatch_gives_repeats_it(tmp_path):
    source, copy = EXAMPLES / "sequence_detector.py", tmp_path / "my detector.v"
    run_cli("emit", source, "-p", "pattern=1010", "-o", copy)
    first = run_cli("sim", source, "-p", "pattern='1011'", "--against", copy)
    assert first.exit_code == 1
    for part in ("mismatch in cycle", "state got_101", "inputs:", "expected: found=", "actual:"):
        assert part in first.stdout
    report, command = first.stdout.split("repeat with: ")
    assert shlex.split(command)[0] == "fsmgen" and "--seed 0" in command
    assert run_cli(*shlex.split(command)[1:]).stdout.startswith(report)


def test_dont_care_is_free_only_where_the_table_is_silent(tmp_path):
    (table := tmp_path / "t.kiss2").write_text(".i 2\n.o 2\n00 a b 1-\n01 a a 01\n1- b a -0\n")
    free = fsmgen.compile(fsmgen.load(table), "binary", dont_care=True)
    assert fsmgen.simulate(free, simulator="amaranth", cycles=200)
    equations = tuple(
        e._replace(value=expr.const(0, e.target.width)) if e.signal.param == "o" else e
        for e in free.data.equations
    )
    wrong = replace(free, data=replace(free.data, equations=equations))
    mismatch = fsmgen.simulate(wrong, simulator="amaranth", cycles=0).mismatch
    assert mismatch.expected["o"] in ("1-", 1) and mismatch.actual == {"o": 0}


def test_machines_with_no_inputs_no_outputs_or_one_state():
    lonely = fsmgen.Machine("lonely")
    lonely.states("only")
    for simulator in ("icarus", "amaranth"):
        result = fsmgen.simulate(fsmgen.compile(lonely, reset="none"), simulator=simulator)
        assert result.cycles >= 2000 and result.coverage.states == (1, 1)


def test_a_missing_icarus_gives_the_install_command(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run_cli("sim", EXAMPLES / "vending.kiss2")
    assert result.exit_code == 3
    assert "apt install iverilog" in result.stderr and "--simulator amaranth" in result.stderr
    assert run_cli("sim", EXAMPLES / "vending.kiss2", "--simulator", "amaranth").exit_code == 0


def test_a_users_own_cocotb_settings_do_not_leak_in(monkeypatch):
    monkeypatch.setenv("COCOTB_TEST_FILTER", "something_else")
    monkeypatch.setenv("COCOTB_RESOLVE_X", "ZEROS")
    monkeypatch.setenv("COCOTB_RANDOM_SEED", "7")
    monkeypatch.setenv("COCOTB_TRUST_INERTIAL_WRITES", "1")
    assert not fsmgen.simulate(stuck(fsmgen.compile(lock()), "tries"), cycles=0).mismatch.cause


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"simulator": "ikarus"}, "did you mean 'icarus'"),
        ({"cycles": -1}, "cycles must be a whole number from 0"),
        ({"waves": "w.ghw"}, "w.ghw: waves go to a .vcd file"),
        ({"against": "nowhere.v"}, "nowhere.v: cannot read"),
        ({"against": "x.v", "simulator": "amaranth"}, "cannot run Verilog"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(fsmgen.InputError, match=message):
        fsmgen.simulate(fsmgen.compile(lock()), **arguments)


def test_a_machine_must_be_compiled_first():
    with pytest.raises(fsmgen.InputError, match=r"takes the result of fsmgen\.compile"):
        fsmgen.simulate(lock())
