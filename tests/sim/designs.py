"""A small machine that random inputs cannot open, and the same one written by hand."""

import pytest

import fsmgen
from fsmgen._sim.simulators import verilator


def _unusable():
    try:
        verilator.require()
    except fsmgen.ToolError as error:
        return str(error)
    return ""


_REASON = _unusable()
# Each build takes several seconds of C++.
needs_verilator = [pytest.mark.sweep, pytest.mark.skipif(bool(_REASON), reason=_REASON)]


def lock():
    m = fsmgen.Machine("lock")
    code, enter = m.input("code", 32), m.input("enter")
    locked, tries = m.output("locked"), m.register("tries", 2, output=True)
    shut, free = m.states("shut", "free")
    shut.during(locked.eq(1))
    shut.goto(free, when=enter & (code == 0xDEADBEEF), do=tries.eq(0))
    shut.goto(shut, when=enter, do=tries.eq(tries + 1))
    free.goto(shut, after=100)
    return m


LOCK = """\
module lock(input clk, input rst, input [31:0] code, input enter,
            output locked, output reg [1:0] tries = 0);
  reg free = 0;
  reg [6:0] count = 0;
  assign locked = !free;
  always @(posedge clk)
    if (rst) begin
      free <= 0;
      tries <= 0;
    end else if (free) begin
      count <= count + 1;
      if (count == 99) free <= 0;
    end else if (enter) begin
      count <= 0;
      free <= code == 32'hDEADBEEF;
      tries <= code == 32'hDEADBEEF ? 0 : tries + 1;
    end
endmodule
"""
