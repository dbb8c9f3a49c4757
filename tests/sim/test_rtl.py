"""`sim` on a design from RTL, which is held against the original and not against its import."""

import csv
import os
from dataclasses import replace
from pathlib import Path

import pytest

import fsmgen
from tests.sim.designs import needs_verilator
from tests.support import ROOT

BRIDGE = """\
(* blackbox *) module scramble #(parameter SEED = 0) (input [3:0] plain, output [3:0] mixed);
endmodule

module bridge(input fast, input slow, input rst_n, input clear, input [7:0] word,
              inout pin, output reg [3:0] count, output reg late, output done);
  localparam IDLE = 2, DRIVE = 1, LISTEN = 3;
  reg [1:0] state;
  wire [3:0] mixed;
  reg [3:0] notes [0:3];
  scramble #(.SEED(5)) box(.plain(notes[word[1:0]]), .mixed(mixed));
  assign pin = state == DRIVE ? word[0] : 1'bz;
  assign done = state == LISTEN && pin;
  always @(posedge fast or negedge rst_n)
    if (!rst_n) state <= IDLE;
    else case (state)
      IDLE: if (word == 8'hA5) state <= DRIVE;
      DRIVE: if (mixed == 9) state <= LISTEN;
      default: if (pin) state <= IDLE;
    endcase
  always @(posedge fast) if (state == DRIVE) notes[word[3:2]] <= word[7:4];
  always @(posedge slow) count <= clear ? 0 : count + 1;
  always @(negedge fast) late <= state == DRIVE;
endmodule
"""
MUTANTS = {
    "clock": ("posedge slow", "posedge fast"),
    "edge": ("negedge fast", "posedge fast"),
    "reset": (" or negedge rst_n", ""),
    "tristate": ("word[0] : 1'bz", "word[0] : 1'b1"),
    "box": (".plain(notes[word[1:0]])", ".plain(notes[word[2:1]])"),
    "guard": ("8'hA5", "8'hA4"),
}


@pytest.fixture(scope="module")
def bridge(tmp_path_factory):
    (source := tmp_path_factory.mktemp("rtl") / "bridge.v").write_text(BRIDGE)
    return fsmgen.compile(fsmgen.load(f"{source}:bridge")).design


@pytest.mark.parametrize("simulator", ["icarus", pytest.param("verilator", marks=needs_verilator)])
def test_clocks_resets_tristates_and_black_boxes(bridge, simulator):
    for encoding in ("one-hot", "binary"):
        result = fsmgen.simulate(fsmgen.compile(bridge, encoding), simulator=simulator, cycles=400)
        assert "agree with the original" in str(result), result
        assert (result.coverage.states, result.coverage.transitions) == ((3, 3), (3, 3))


@pytest.mark.sweep
def test_a_hardened_machine(bridge):
    assert fsmgen.simulate(fsmgen.compile(bridge, safe="flag"), cycles=400)


def mutants():
    for name, change in MUTANTS.items():
        marks = () if name == "clock" else pytest.mark.sweep
        yield pytest.param(*change, id=name, marks=marks)


@pytest.mark.parametrize(("old", "new"), list(mutants()))
def test_a_wrong_import_fails(bridge, tmp_path, old, new):
    """The import of a mutant stands in for a faulty import of the original."""
    (source := tmp_path / "mutant.v").write_text(BRIDGE.replace(old, new))
    wrong = fsmgen.compile(fsmgen.load(f"{source}:bridge"))
    circuit = replace(wrong, data=replace(wrong.data, origin=bridge.origin), design=bridge)
    result = fsmgen.simulate(circuit, cycles=400)
    assert result.mismatch and result.mismatch.expected


@pytest.mark.sweep
def test_against_itself_and_against_a_mutant(bridge, tmp_path):
    (same := tmp_path / "same.v").write_text(BRIDGE)
    (other := tmp_path / "other.v").write_text(BRIDGE.replace(*MUTANTS["edge"]))
    circuit = fsmgen.compile(bridge)
    assert fsmgen.simulate(circuit, against=same, cycles=400)
    assert "late" in fsmgen.simulate(circuit, against=other, cycles=400).mismatch.expected


@pytest.mark.parametrize("top", ["memories", "wrapping_addresses"])
def test_memories_with_negative_and_wrapping_addresses(top):
    design = fsmgen.load(f"{ROOT / 'tests/rtl/designs/survivors.v'}:{top}")
    result = fsmgen.simulate(fsmgen.compile(design), cycles=200)
    assert "agree with the original" in str(result), result


def test_amaranths_simulator_is_refused(bridge):
    with pytest.raises(fsmgen.InputError, match="cannot run the original RTL; use icarus"):
        fsmgen.simulate(fsmgen.compile(bridge), simulator="amaranth")


def controllers():
    folder = Path(os.environ.get("FSMGEN_RTL") or ROOT.parent / "shared" / "rtl")
    if not (folder / "controllers.tsv").exists():
        yield pytest.param("", [], marks=pytest.mark.skip(reason="FSMGEN_RTL is not set"))
        return
    with open(folder / "controllers.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            files = [folder / row["top"] / name for name in row["files"].split()]
            yield pytest.param(row["top"], files, id=row["top"])


@pytest.mark.sweep
@pytest.mark.parametrize(("top", "files"), list(controllers()))
def test_real_controllers(top, files):
    design = fsmgen.load(f"{files[0]}:{top}", fsmgen.RtlOptions(files=files[1:]))
    frozen = fsmgen.compile(design).design
    for encoding in ("one-hot", "binary"):
        result = fsmgen.simulate(fsmgen.compile(frozen, encoding))
        assert result, result
    reached, total = result.coverage.states
    assert reached > total / 2 or top == "usbf_utmi_ls"  # that waits 100 ms in its second state
