"""Searches for the fastest or smallest circuit of a machine; docs/tuning.md has the method.

`problem` cuts the control logic out of a compiled circuit (`control`) and lists what it must do
(`explore`). `search` makes `attempt`s on it by various `recipes`: each anneals a netlist from
`starts` in the Numba `kernel`, and `retime` puts its flip-flops where they were priced. `splice`
makes a circuit of the best, and `tuner` proves and measures it. `stored` is the tuning file, and
needs none of the rest.
"""
