"""Designs in many styles: their machines are found, and everything else survives."""

import json
from functools import cache

import pytest

import fsmgen
from fsmgen import RtlOptions, _tools
from tests.rtl.support import DESIGNS, assert_drop_in, difference_from_text, found, ports_of

STYLES = {
    "one_hot_case": {"state": ["IDLE", "RUN", "DRAIN", "DONE"]},
    "equations": {"s": ["S1", "S2", "S4"]},
    "power_up": {"state": ["A", "B", "C"]},
    "on_a_port": {"phase": ["OFF", "WARM", "ON"]},
    "plus_one": {"step": ["S0", "S1", "S2", "S3", "S4"]},
    "wildcard": {"state": ["WAIT", "SEEN", "BOTH"]},
    "macros": {"st": ["M_IDLE", "M_WORK", "M_DONE"]},
    "by_function": {"light": ["RED", "GREEN", "AMBER"]},
    "no_default": {"state": ["A", "B", "C"]},
    "reads_next": {"state": ["IDLE", "RUN", "HOLD"]},
    "with_return": {"state": ["IDLE", "FIRST", "SECOND", "PAUSE"]},
    "one_bit": {"state": ["IDLE", "BUSY"]},
    "blocking": {"state": ["S_A", "S_B", "S_C"]},
    "words": {"state": ["IDLE", "RUN", "FETCH"]},
    "jump": {"state": ["S1", "S2", "S4", "S5", "S6", "S7"]},
    "generated": {f"lane[{i}].unit.state": ["IDLE", "ONE", "TWO"] for i in range(2)},
    "two_resets": {"state": ["OFF", "ARMED", "FIRED"]},
    "timed_steps": {"state": ["S0", "S1", "S2"]},
    "steered": {"state": ["OFF", "SLOW", "FAST"]},
    "in_a_vector": {"control[7:5]": ["S0", "S3", "S5"]},
    "by_ranges": {"state": ["IDLE", "FIRST", "S1", "S2", "S3", "S4", "STOP", "WAIT"]},
    "counts_by_case": {},
    "no_machines": {},
}
SURVIVORS = (
    "operators odd_ports two_clocks memories wrapping_addresses scratch_variables "
    "tristates latches set_and_clear"
)


@cache
def loaded(source):
    return fsmgen.load(f"{DESIGNS / source}")


def verilog_of(source):
    return fsmgen.compile(loaded(source)).verilog()


@pytest.mark.parametrize("top", STYLES)
def test_machines_are_found_however_they_are_spelt(top, tmp_path):
    design = loaded(f"styles.v:{top}")
    assert found(design) == STYLES[top]
    assert difference_from_text(fsmgen.compile(design), tmp_path) is None


@pytest.mark.parametrize("top", SURVIVORS.split())
def test_all_else_survives(top, tmp_path):
    assert_drop_in(loaded(f"survivors.v:{top}"), tmp_path)


@pytest.mark.sweep
@pytest.mark.parametrize("encoding", ["one-hot", "binary", "gray", "auto"])
@pytest.mark.parametrize(
    "source",
    [*(f"styles.v:{top}" for top in STYLES), *(f"survivors.v:{top}" for top in SURVIVORS.split())],
)
def test_each_is_proved_in_several_encodings(source, encoding, tmp_path):
    assert_drop_in(loaded(source), tmp_path, encoding)


def test_the_simulation_sees_a_wrong_drop_in(tmp_path):
    circuit = fsmgen.compile(loaded("styles.v:power_up"))
    wrong = circuit.verilog().replace("~go", "go", 1)
    assert difference_from_text(circuit, tmp_path, text=wrong).startswith("step ")


def test_registers_that_are_passed_over_have_a_reason():
    assert loaded("styles.v:no_machines").origin.passed_over == {
        "saturating": "it is a counter",
        "bits": "it is a counter",
    }
    assert "another clock" in loaded("survivors.v:two_clocks").origin.passed_over["crossing"]


def test_the_search_can_be_overruled(tmp_path):
    options = RtlOptions(machines=["decade", "johnson", "setting"])
    design = fsmgen.load(f"{DESIGNS}/styles.v:no_machines", options)
    counts = {register: len(states) for register, states in found(design).items()}
    assert counts == {"decade": 10, "johnson": 8, "setting": 3}
    assert_drop_in(design, tmp_path)

    options = RtlOptions(not_machines=["lane[0].unit.state"])
    design = fsmgen.load(f"{DESIGNS}/styles.v:generated", options)
    assert list(found(design)) == ["lane[1].unit.state"]


def test_a_latch_that_is_open_in_every_state_goes_and_others_stay():
    assert loaded("styles.v:no_default").parts == ()
    assert [part.kind for part in loaded("survivors.v:latches").parts] == ["latch", "latch"]


def test_a_register_that_a_reset_loads():
    assert fsmgen.prove(fsmgen.compile(loaded("survivors.v:loaded_at_reset"))).proved


def test_ports_keep_their_names_order_and_ranges():
    header = verilog_of("survivors.v:odd_ports").partition("module ")[2].partition(");")[0]
    words = [word for word in header.split() if word not in ("wire", "reg")]
    assert " ".join(words) == (
        "odd_ports ( input clk, input \\in[0] , input [0:3] up, input signed [9:6] shifted, "
        "input [0:0] one, output [-1:2] \\wire , output signed [7:0] out, output state_next, "
        "input [1:0] unused"
    )


def test_black_boxes_and_attributes_pass_through():
    design = loaded("survivors.v:boxes")
    text = " ".join(verilog_of("survivors.v:boxes").split())
    assert '(* dont_touch = "yes" *) secret #(' in text
    assert '.BIAS(-3), .DEPTH(4), .GAIN(2.5), .NAME("a \\"b\\"") ) core (' in text
    assert ".PACKAGE_PIN(pin)" in text
    assert "(* keep = 1 *) wire probe;" in text
    assert fsmgen.prove(fsmgen.compile(design)).proved
    assert '(* ASYNC_REG = "TRUE" *)' in verilog_of("survivors.v:two_clocks")


def test_a_memory_is_still_block_ram(tmp_path):
    (tmp_path / "d.v").write_text(verilog_of("survivors.v:memories"))
    script = "read_verilog d.v; synth_ice40 -run :map_ffram; select memories"
    _tools.run("yosys", ["-p", f"{script}; write_json -selected d.json"], cwd=tmp_path)
    cells = json.loads((tmp_path / "d.json").read_text())["modules"]["memories"]["cells"]
    assert [cell["type"] for cell in cells.values()].count("SB_RAM40_4K") == 1


def test_systemverilog_with_packages_interfaces_and_structs():
    design = loaded("structured.sv")
    assert found(design) == {
        "lane[0].mode": ["OFF", "ON", "COOL"],
        "lane[1].mode": ["OFF", "ON", "COOL"],
        "rx.r.phase": ["Idle", "Header", "Body", "Tail"],
    }
    assert design.origin.parameters == (("Lanes", 2), ("Mode", "fast"))
    assert design.signals["rx.r.header.length"].width == 4
    assert design.signals["biased"].signed
    assert (
        " ".join(port.name for port in ports_of(design))
        == "clk rst_n valid data bias ready sums busy biased"
    )
    assert fsmgen.prove(fsmgen.compile(design)).proved


def test_vhdl_runs_as_ghdl_simulates_it(tmp_path):
    design = loaded("records.vhd")
    assert found(design) == {
        "r_Mode": ["C_OFF", "C_ARM", "C_HOT"],
        "r.Phase": ["Run", "Idle", "Cool", "Done"],
    }
    assert design.origin.parameters == (("Width", 8), ("Fast", 1))
    assert design.signals["reg"].synchroniser
    assert_drop_in(design, tmp_path)


def test_an_amaranth_component():
    design = fsmgen.load(f"{DESIGNS}/component.py:Recorder", width=6)
    assert found(design) == {
        "fsm_state": ["Wait", "Take", "Rest"],
        "trigger.r.mode": ["OFF", "ARMED", "FIRED"],
    }
    assert design.signals["i__payload"].width == 6
    assert design.origin.header == ("Copyright the fsmgen authors.",)
    assert fsmgen.prove(fsmgen.compile(design)).proved


@pytest.mark.parametrize(
    "source", ["styles.v:reads_next", "survivors.v:memories", "styles.v:generated"]
)
def test_verilator_has_nothing_to_say(source, tmp_path):
    (path := tmp_path / f"{loaded(source).name}.v").write_text(verilog_of(source))
    assert _tools.run("verilator", ["--lint-only", "-Wall", path], cwd=tmp_path).output == ""
