"""Simulation with no testbench written.

`stimulus` turns a design into `Vectors`, which know no HDL. `simulators` plays them on a circuit.
`simulate` joins the two.
"""

SIMULATORS = ("icarus", "verilator", "amaranth")  # each a module in `simulators`
CYCLES = 2000
TOUR_LIMIT = 1_000_000
