"""Simulation with no testbench written.

`stimulus` turns a design into `Vectors`, which know no HDL. `simulators` plays them on a circuit.
`simulate` joins the two.
"""
