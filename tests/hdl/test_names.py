"""Any name and any comment give legal HDL, and ports keep their names where they can."""

import re
from dataclasses import replace

import pytest

import fsmgen
from fsmgen._hdl import emit
from fsmgen._hdl.amaranth_names import attribute_names
from fsmgen._hdl.verilog_names import KEYWORDS
from fsmgen._hdl.vhdl_names import RESERVED
from fsmgen._tools import run
from tests.hdl.rig import LANGUAGES, case, disagreements, lint

pytestmark = pytest.mark.filterwarnings("ignore::fsmgen.FsmgenWarning")

ODD = [
    "begin", "signal", "a__b", "a_b", "Idle", "IDLE", "idle", "état", "etat", "a*/b", "/*", "<b>",
    "状態", "01", "1", "_", "_x", "x_", "a b", "a\\", "\\a\\", '"q"', "it's", "`define", "$x", "a$",
    "%d", "{x}", "a//b", "--", "(*", "a[0]", "a,b", "a;", "#", "@", ".", "a\nb", "x" * 1500,
    "class", "None", "lambda", "this", "process", "int", "unsigned", "std_logic", "work", "ieee",
    "error", "false", "rtl", "m", "self", "Signal", "Cat", "Module", "In", "signed", "wiring",
    "elaborate", "signature", "metadata", "platform", "__init__", "__debug__", "src_loc",
]  # fmt: skip
GENERATED = [
    "clk", "rst", "state", "STATE", "state_next", "state_name", "unused", "unused_name", "timer",
    "timer_done", "timer_restart", "illegal", "in_a", "A", "B", "choose", "to_logic", "condition",
    "q_reg", "keep", "TABLE", "names", "names_0",
]  # fmt: skip
PRAGMAS = [
    "synthesis translate_off", "synopsys translate_off", "pragma translate_off",
    "verilator lint_off", "verilator nonsense", "Verilator", "synopsys full_case",
    "synthesis parallel_case", "psl assert never true", "rtl_synthesis off", "coding: nonsense",
    "`endif", "`timescale", "*/ endmodule /*", "ends in \\", '"""',
]  # fmt: skip


def named(role, names):
    """A ring in which the signals of one kind, or the states, have these names."""

    def pick(kind):
        return names if kind == role else [f"{kind}_{n}" for n in range(len(names))]

    machine = fsmgen.Machine("names")
    states = machine.states(*(names if role == "state" else ["a", "b"]))
    data = machine.input("d_in", 2)
    inputs = [machine.input(name, 1 + n % 2) for n, name in enumerate(pick("input"))]
    for n, state in enumerate(states):
        state.goto(states[(n + 1) % len(states)], when=data[0], after=2 if n == 0 else None)
    machine.during(machine.register("q", 2, output=True).eq(fsmgen.Mux(data[1], data, 1) + 1))
    kinds = zip(inputs, pick("wire"), pick("register"), pick("shown"), pick("output"), strict=True)
    for n, (source, *others) in enumerate(kinds):
        width = 1 + n % 2
        wire, register = machine.wire(others[0], width), machine.register(others[1], width)
        shown = machine.register(others[2], width, output=True)
        state = states[n % len(states)]
        state.during(wire.eq(source), machine.output(others[3], width).eq(wire + shown))
        machine.during(register.eq(wire), shown.eq(register))
    return machine


def all_named(names):
    roles = ["input", "wire", "register", "shown", "output", "state"]
    cases = [case(named(role, names), longest=30, safe="flag") for role in roles]
    return [*cases, case(named("state", names), longest=30, encoding="binary")]


def commented():
    base = case(named("state", ["a"]), longest=30)
    equations = base.circuit.equations
    return [
        base._replace(
            circuit=replace(
                base.circuit,
                notes=(text, "word " * 19 + text),
                equations=(equations[0]._replace(comment=text), *equations[1:]),
            )
        )
        for text in PRAGMAS
    ]


@pytest.fixture(scope="module")
def cases():
    with pytest.warns(fsmgen.FsmgenWarning, match="the design has its own 'clk'"):
        return [*all_named([*ODD, *GENERATED, *PRAGMAS]), *commented()]


@pytest.mark.parametrize("language", LANGUAGES)
def test_odd_names_agree(language, cases, tmp_path):
    assert disagreements(language, cases, tmp_path) == []


@pytest.mark.parametrize("language", ["verilog", "systemverilog"])
def test_odd_names_pass_lint(language, cases, tmp_path):
    """Ports keep their names, so a recent Verilator remarks on those that differ only in case."""
    circuits = [c.circuit for c in cases]
    alike = [c for c in circuits if any(port.name == "IDLE" for port in c.ports)]
    assert lint([c for c in circuits if c not in alike], tmp_path, language) == []
    remarks = lint(alike, tmp_path, language)
    assert [r for r in remarks if not r.startswith(("%Warning-SIMILARNAME", "%Error: Exit"))] == []


def test_yosys_reads_odd_names_and_takes_no_comment_for_an_instruction(cases, tmp_path):
    modules = [replace(c.circuit, name=f"m{n}") for n, c in enumerate(cases)]
    (tmp_path / "all.v").write_text("".join(emit("verilog", m, None) for m in modules))
    log = run("yosys", ["-p", "read_verilog all.v; ls"], cwd=tmp_path).output
    assert f"{len(modules)} modules:" in log and "Warning" not in log


@pytest.mark.sweep
@pytest.mark.parametrize("language", [*LANGUAGES, "lint"])
def test_every_keyword_as_a_name(language, tmp_path):
    cases = all_named(sorted(KEYWORDS | RESERVED))
    if language == "lint":
        assert lint([c.circuit for c in cases], tmp_path) == []
    else:
        assert disagreements(language, cases, tmp_path) == []


@pytest.mark.parametrize("name", ["begin", "signal", "état", "a*/b", "2nd", "q", "state", "Signal"])
def test_the_module_may_have_an_odd_name(name, tmp_path):
    odd = case(named("state", ["a"]), longest=10, name=name)
    assert lint([odd.circuit], tmp_path) == []
    for language in ("verilog", "vhdl", "amaranth"):
        assert disagreements(language, [odd], tmp_path) == []


def test_ports_keep_their_names_where_the_language_can_escape_them():
    names = ["begin", "signal", "a__b", "Idle", "IDLE", "état", "<b>", "a*/b", "in"]
    circuit = fsmgen.compile(named("input", names))
    verilog = re.findall(r"input +wire +(?:\[.*?\] )?(.*),", circuit.verilog())[3:]
    assert verilog == ["\\begin ", "signal", "a__b", "Idle", "IDLE", "etat", "\\<b> ", "a_b", "in"]
    vhdl = re.findall(r"(\S+) +: in ", circuit.emit("vhdl"))[3:]
    assert vhdl == [
        "\\begin\\", "\\signal\\", "\\a__b\\", "Idle", "\\IDLE\\", "etat", "\\<b>\\", "\\a*/b\\",
        "\\in\\",
    ]  # fmt: skip
    python = [attribute_names(circuit.data)[name] for name in names]
    assert python == ["begin", "signal", "a__b", "Idle", "IDLE", "etat", "b", "a_b", "in_"]


@pytest.mark.parametrize("language", ["verilog", "vhdl"])
def test_generated_names_yield_where_only_case_differs(language):
    text = fsmgen.compile(named("wire", ["STATE", "b"]), "binary").emit(language)
    assert re.search(r"(assign)? STATE <?= ", text) and re.search(r"(assign)? b <?= ", text)
    assert "state_2" in text


def test_a_renamed_entity_is_announced():
    machine = fsmgen.Machine("signal")
    machine.states("only")
    with pytest.warns(fsmgen.FsmgenWarning, match="the entity is called 'signal_top'"):
        assert "entity signal_top is" in fsmgen.compile(machine).emit("vhdl")
