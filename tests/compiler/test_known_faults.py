"""Faults that users of other generators report, each looked for in real tools."""

import pytest

import fsmgen
from fsmgen import Machine
from fsmgen._measure.compare import subject_of
from fsmgen._measure.sweep import measure
from fsmgen._tools import run
from tests.sim.quick import assert_agrees

ENCODINGS = ["one-hot", "one-cold", "binary", "auto"]

BENCH = """
module bench;
  reg clk = 0, rst = 0;
  wire [2:0] step;
  steps dut(.clk(clk), .rst(rst), .step(step));
  task cycle; begin #1 $write("%0d", step); clk = 1; #1 clk = 0; end endtask
  initial begin
    repeat (7) cycle;
    rst = 1; cycle; rst = 0;
    repeat (3) cycle;
  end
endmodule
"""


def steps():
    machine = Machine("steps")
    step, states = machine.output("step", 3), machine.states(*"abcde")
    for n, state in enumerate(states):
        state.during(step.eq(n + 1))
        state.goto(states[(n + 1) % 5])
    return machine


def trace(verilog, standard, folder):
    (folder / "all.v").write_text(verilog + BENCH)
    run("iverilog", [standard, "-o", "all.vvp", "all.v"], cwd=folder)
    return run("vvp", ["-n", "all.vvp"], cwd=folder).output.strip()


@pytest.mark.parametrize("standard", ["-g2005", "-g2012"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_it_runs_with_no_reset_pulse_no_x_and_no_wasted_cycle(encoding, standard, tmp_path):
    assert trace(fsmgen.compile(steps(), encoding).verilog(), standard, tmp_path) == "12345123123"


def test_without_power_up_values_the_bench_sees_x_until_the_reset(tmp_path):
    found = trace(fsmgen.compile(steps(), no_init=True).verilog(), "-g2005", tmp_path)
    assert found == "xxxxxxxx123"


def test_synthesis_keeps_the_encoding_even_with_no_power_up_values():
    circuits = [fsmgen.compile(steps(), e, no_init=True) for e in ("binary", "one-hot", "hamming3")]
    assert [m.flip_flops for m in measure(list(map(subject_of, circuits)), seeds=0)] == [3, 5, 6]


def one_state():
    machine = Machine("one_state")
    (only,) = machine.states("only")
    only.during(machine.output("q").eq(machine.input("d")))
    return machine


def keywords_and_an_empty_state():
    machine = Machine("module")
    begin, end, wire = machine.states("begin", "end", "wire")
    begin.goto(end, when=machine.input("input"))
    end.goto(wire)
    begin.during(machine.output("reg").eq(1))
    return machine


@pytest.mark.parametrize("build", [one_state, keywords_and_an_empty_state, steps])
def test_machines_with_little_in_them(build):
    assert_agrees(*(fsmgen.compile(build(), encoding) for encoding in ENCODINGS), cycles=30)


def test_a_state_that_is_never_entered_again_gets_no_slow_enable_pin():
    machine = Machine("once")
    boot, running = machine.states("boot", "running")
    boot.goto(running, when=machine.input("go"))
    boot.during(machine.output("booting").eq(1))
    (measured,) = measure([subject_of(fsmgen.compile(machine))], seeds=0)
    assert [cell for cell in measured.cells if cell.startswith("SB_DFF")] == ["SB_DFFSR"]
