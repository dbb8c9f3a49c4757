"""Searches for the fastest or smallest circuit of a machine; docs/tuning.md has the method.

`control` cuts the control logic out of a compiled circuit, and `explore` lists what it must do.
`search` anneals netlists from `starts` with the Numba `kernel`. `retime` puts their flip-flops
where they were priced, `splice` makes a circuit of one, and `tuner` proves and measures it.
`stored` is the tuning file, and needs none of the rest.
"""
