"""The 16-state controller of a JTAG test access port (IEEE 1149.1).

    fsmgen emit examples/jtag_tap.py --clock-name tck --reset async --reset-active-low

The data and instruction columns of the standard's diagram are alike, so one loop builds both.
`select_ir` says which register TDO shows.
"""

from fsmgen import Machine

tap = Machine("jtag_tap")
tms = tap.input("tms")
reset, idle, select_dr, dr, select_ir, ir = tap.states(
    "reset", "idle", "select_dr", "dr", "select_ir", "ir"
)
reset.during(tap.output("test_logic_reset").eq(1))
idle.during(tap.output("run_test").eq(1))
ir.during(tap.output("select_ir").eq(1))

reset.goto(idle, when=~tms)
idle.goto(select_dr, when=tms)

for select, column, skip in ((select_dr, dr, select_ir), (select_ir, ir, reset)):
    capture, shift, exit1, pause, exit2, update = column.states(
        "capture", "shift", "exit1", "pause", "exit2", "update"
    )
    for name, state in (("capture", capture), ("shift", shift), ("update", update)):
        state.during(tap.output(f"{name}_{column.name}").eq(1))

    shift.goto(exit1, when=tms)
    pause.goto(exit2, when=tms)
    for state, if_high, if_low in (
        (select, skip, capture),
        (capture, exit1, shift),
        (exit1, update, pause),
        (exit2, update, shift),
        (update, select_dr, idle),
    ):
        state.goto(if_high, when=tms)
        state.goto(if_low, when=~tms)
