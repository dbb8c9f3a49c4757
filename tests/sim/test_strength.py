"""The stimulus shows up faults that only taking each transition once would miss."""

from random import Random

import fsmgen
from tests.sim.quick import mismatches


def test_one_wrong_row_far_from_any_output(tmp_path):
    """A combination lock: each slip leads to the start, and only the last state shows itself."""
    random, rows = Random(0), []
    for n in range(12):
        key = f"{random.getrandbits(4):04b}"
        rows.append([f"{key}----", f"s{n}", f"s{(n + 1) % 12}", str(int(n == 11))])
        rows.append([f"{1 - int(key[0])}-------", f"s{n}", "s0", "0"])

    def circuit(row=0, column=0, text=rows[0][0]):
        changed = [list(cells) for cells in rows]
        changed[row][column] = text
        (file := tmp_path / "t.kiss2").write_text(
            ".i 8\n.o 1\n" + "\n".join(map(" ".join, changed))
        )
        return fsmgen.compile(fsmgen.load(file))

    faults = [(row, 2, "s1") for row in range(1, 24, 2)]
    faults += [(row, 0, rows[row][0][:3] + "-----") for row in range(0, 24, 2)]
    faults += [(row, 0, rows[row][0][:-1] + "1") for row in range(3, 24, 2)]
    texts = [circuit().verilog(), *(circuit(*fault).verilog() for fault in faults)]
    sound, *found = mismatches(*[circuit()] * len(texts), texts=texts, cycles=600)
    assert sound is None
    assert [fault for fault, mismatch in zip(faults, found, strict=True) if not mismatch] == []


def test_a_reset_or_an_enable_that_one_state_ignores():
    m = fsmgen.Machine("m")
    go, where, states = m.input("go", 8), m.output("where", 5), m.states(*"abcdefghijklmnopqrst")
    for n, state in enumerate(states):
        state.during(where.eq(n))
        state.goto(states[(n + 1) % 20], when=go == n)
        state.goto(states[0])
    text = """module m(input clk, rst, en, input [7:0] go, output reg [4:0] where = 0);
        always @(posedge clk)
          if (rst && where != {}) where <= 0;
          else if (en || where == {}) where <= go == where && where != 19 ? where + 1 : 0;
        endmodule"""
    texts = [text.format(*deaf) for deaf in [(31, 31), (17, 31), (18, 31), (31, 17), (31, 19)]]
    circuit = fsmgen.compile(m, enable="en")
    sound, *found = mismatches(*[circuit] * len(texts), texts=texts, cycles=700)
    assert sound is None and all(found)


def test_a_comparison_that_opens_no_transition():
    def matcher(key):
        m = fsmgen.Machine("m")
        data, total = m.input("data", 32), m.register("total", 32, output=True)
        m.states("only")
        m.during(total.eq(total + data), m.output("hit").eq((total ^ data) == key))
        return fsmgen.compile(m)

    texts = [matcher(key).verilog() for key in (0xDEADBEEF, 0x12345678)]
    sound, wrong = mismatches(*[matcher(0xDEADBEEF)] * 2, texts=texts)
    assert sound is None and wrong.expected == {"hit": 1}
