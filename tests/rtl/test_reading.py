"""Files as people save and name them, options, and what is said of bad input."""

import codecs

import pytest

import fsmgen
from fsmgen import RtlOptions
from fsmgen._model.interpreter import Interpreter
from tests.rtl.support import found
from tests.support import run_cli

HEAD = "module a(input x, output y);\n"
LOOP = HEAD + "wire p, q;\nassign p = q & x;\nassign q = p | x, y = q;\nendmodule"
TWO_TOPS = HEAD + "assign y = x; endmodule\nmodule b(input x, output y); assign y = x; endmodule"
ENTITY = "entity a is port (x : in bit; y : out bit); end;\narchitecture r of a is\n"
HALF_RESET = """library ieee; use ieee.std_logic_1164.all;
entity a is port (clk, rst : in std_logic; y : out std_logic_vector(5 downto 0)); end;
architecture r of a is signal q : std_logic_vector(5 downto 0); begin process (clk, rst) begin
if rst = '1' then q(0) <= '0'; elsif rising_edge(clk) then q <= not q; end if;
end process; y <= q; end;"""

READ_AFTER_TWO_BLOCKS = """reg t; assign y = t;
always @(posedge x) t = 0; always @(negedge x) t = 1; endmodule"""
HELD_BY_TWO_BLOCKS = """reg t, q; assign y = q;
always @(posedge x) begin t = !t; q <= t; end always @(negedge x) t = 1; endmodule"""
READ_BY_A_THIRD_BLOCK = """reg t, p, q; assign y = q; always @* begin t = 1; p = x; end
always @(posedge x) t = 0;
always @(posedge x) q <= t; endmodule"""
BAD = [
    ("d.v", HEAD + "assign y = x\nendmodule", "d.v:2: cannot read this as Verilog: expected ';'"),
    ("d.sv", HEAD + "assign y = x\nendmodule", "d.sv:2: cannot read this as SystemVerilog"),
    ("d.vhd", ENTITY + "begin y <= x\nend;", "d.vhd:3: GHDL cannot read this as VHDL"),
    ("d.v", ENTITY, "d.v:1: expected Verilog, and there is no module here"),
    ("d.vhd", LOOP, "d.vhd:1: expected VHDL, and there is no entity here"),
    ("d.v", HEAD + "\nb u(x, y);\nendmodule", "d.v:3: there is no module 'b'; give its file with"),
    ("d.sv", HEAD + "\nb u(x, y);\nendmodule", "d.sv:3: there is no module 'b'"),
    ("d.vhd", ENTITY + "begin u : entity work.b port map (x, y); end;", 'd.vhd:3: unit "b" not'),
    ("d.v", '\n`include "n.vh"\n' + LOOP, "d.v:2: cannot find the included file 'n.vh'"),
    ("d.sv", '\n`include "n.vh"\n' + LOOP, "d.sv:2: cannot find the included file 'n.vh'"),
    ("d.v", HEAD + "assign y = `N;\nendmodule", "d.v:2: the macro `N is not defined"),
    ("d.v", TWO_TOPS, "d.v:3: there are several tops; name one of d.v:a, d.v:b"),
    ("d.sv", TWO_TOPS, "d.sv:3: there are several tops; name one of d.sv:a, d.sv:b"),
    ("d.v", LOOP, "d.v:3: combinational loop: y -> p -> y"),
    ("d.v", HEAD + "assign y = !x, y = x & x;\nendmodule", "d.v:1: y has more than one driver"),
    ("d.v", HEAD + READ_AFTER_TWO_BLOCKS, "d.v:2: t has more than one driver"),
    ("d.v", HEAD + HELD_BY_TWO_BLOCKS, "d.v:2: t has more than one driver"),
    ("d.v", HEAD + READ_BY_A_THIRD_BLOCK, "d.v:3: what is assigned here has a second driver"),
    ("d.v", "m\0o\0d\0", "d.v:1: this file has NUL characters"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(("name", "text", "message"), BAD, ids=[case[2][:40] for case in BAD])
def test_bad_input_exits_2_at_its_line_and_overwrites_nothing(folder, name, text, message):
    (folder / name).write_text(text)
    (folder / "out.v").write_text("precious")
    result = run_cli("emit", name, "-o", "out.v")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"error: {message}")
    assert (folder / "out.v").read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["d.v:c"], "d.v: unknown module 'c'; choose from a, b"),
        (["d.v:a", "-p", "W=1"], "d.v:1: a has an unknown parameter 'W'"),
        (["d.v:a", "-D", "a b=1"], "-D 'a b': a macro's name is letters"),
        (["d.v:a", "-D", "N=1\n2"], "-D N: a macro's value must fit on one line"),
        (["d.v:a", "-I", "nowhere"], "nowhere: -I needs a folder"),
        (["d.v:a", "--with", "gone.v"], "gone.v: cannot read"),
        (["d.v:a", "--machine", "s"], "d.v:1: --machine: unknown register 's'"),
        (["ring_counter", "-p", "states=4", "--machine", "s"], "ring_counter: --machine and"),
    ],
)
def test_a_bad_option_exits_2(folder, arguments, message):
    (folder / "d.v").write_text(TWO_TOPS)
    result = run_cli("info", *arguments)
    assert (result.exit_code, result.stderr[: len(message) + 7]) == (2, f"error: {message}")


def test_a_clock_edge_that_ghdl_loses_is_never_imported(folder):
    (folder / "d.vhd").write_text(HALF_RESET)
    try:
        design = fsmgen.load("d.vhd")
    except fsmgen.InputError as error:
        assert "makes no flip-flop" in str(error)
    else:
        assert sum(register.width for register in design.registers) == 6


MACHINE = """// Copyright © Zoë
`include "co des.vh"
module top #(parameter W = 2, NAME = "", parameter real GAIN = 1.5)
    (input clk, input [1:0] at, output [W-1:0] y, output [3:0] word);
  reg [1:0] state = `FIRST;
  always @(posedge clk) case (state) `FIRST: state <= `LAST; `LAST: state <= `FIRST; endcase
  inner u(at, word);
  assign y = NAME == "a b;\\"c" ? `VALUE : state;
endmodule
"""
INNER = """module inner(input [1:0] at, output [3:0] word);
  reg [3:0] words [0:3];
  initial $readmemh("data/words.hex", words);
  assign word = words[at] ^ `FLIP;
endmodule
"""


@pytest.mark.parametrize("suffix", [".v", ".sv"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("latin-1"),
    ],
    ids=["as on Windows", "Latin-1"],
)
def test_names_macros_and_parameters_stay_text(folder, saved, suffix):
    home = folder / "my rtl; v2 #1"
    files = {
        f"-top $(x){suffix}": MACHINE,
        "inner.v": INNER,
        "flip.v": "`define FLIP 4'h1\n",
        "in c/co des.vh": "`define FIRST 2'd2\n`define LAST 2'd1\n",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(saved(text))
    (home / "data").mkdir()
    (home / "data/words.hex").write_text("1 2 3 a")
    top, *others = (home / name for name in list(files)[:3])
    options = RtlOptions(files=[*others, top], include=[home / "in c"], define={"VALUE": "3 + 4"})

    design = fsmgen.load(top, options, W=5, NAME='a b;"c', GAIN=2.5)

    assert found(design) == {"state": ["FIRST", "LAST"]}
    assert design.signals["y"].where == (str(top), 4)
    assert design.origin.header == ("Copyright © Zoë",)
    assert [name for name, _ in design.origin.parameters] == ["W", "NAME", "GAIN"]
    assert Interpreter(design).step({"clk": 0, "at": 3}).outputs == {"y": 7, "word": 11}


def test_a_v_file_may_hold_systemverilog_or_a_hierarchical_name(folder):
    (folder / "d.v").write_text("""
        module a(input logic clk, output logic [1:0] y); b u(.clk); assign y = u.s; endmodule
        module b(input logic clk); enum logic [1:0] {P, Q, R} s;
        always_ff @(posedge clk) case (s) P: s <= Q; Q: s <= R; R: s <= P; endcase endmodule""")
    design = fsmgen.load("d.v")
    assert found(design) == {"u.s": ["P", "Q", "R"]}
    interpreter = Interpreter(design)
    assert [interpreter.step({"clk": 0}).outputs["y"] for _ in range(4)] == [0, 1, 2, 0]


def test_a_wire_with_no_driver_is_warned_of(folder):
    (folder / "d.v").write_text(HEAD + "assign y = x & typo;\nendmodule")
    with pytest.warns(fsmgen.FsmgenWarning, match=r"d\.v:2: nothing drives typo, so it reads as 0"):
        fsmgen.load("d.v")


def test_vhdl_keeps_the_order_and_ranges_of_its_ports(folder):
    (folder / "d.vhd").write_text("""
        entity a is generic (N : natural := 2**2 - 1; On_Off : boolean := false);
        port (y : out bit_vector(N downto 2); x : in bit_vector(0 to 1)); end;
        architecture r of a is begin y <= x when On_Off else "00"; end;""")
    design = fsmgen.load("d.vhd", on_off=True)
    assert [(s.name, s.bounds) for s in design.signals.values()] == [("y", (3, 2)), ("x", (0, 1))]
    assert design.origin.parameters == (("N", 3), ("On_Off", 1))
    assert Interpreter(design).step({"x": 1}).outputs == {"y": 1}
