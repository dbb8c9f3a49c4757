"""SystemVerilog: the Verilog writer in another dialect."""

from __future__ import annotations

from .._model.circuit import Circuit
from .verilog import Dialect, Module

# Only one process may write what an `always_ff` does, which rules out an `initial` block. Lint
# remarks on a value in the declaration instead, and no waiver suits both old and new Verilator.
_SYSTEMVERILOG = Dialect("logic", "logic", "int ", "logic ", "always_ff")


def systemverilog(circuit: Circuit) -> str:
    return Module(circuit, _SYSTEMVERILOG).text()
