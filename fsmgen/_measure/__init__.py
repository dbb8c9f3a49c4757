"""Measures circuits: `sweep.measure` for any Verilog, `compare.compare` for designs."""
