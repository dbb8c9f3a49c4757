"""From a design to a running board.

`board_file` is read, its `platforms` entry found and its `pins` given to ports (`wiring`); `top`
wraps the circuit, `plan` lists the files and commands, `build` runs them and `flash` runs the
`programmer`. Everything that a user can get wrong is found before the first tool starts.
"""
