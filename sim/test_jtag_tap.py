"""The TAP controller against the standard's state diagram, and a debugger's scans."""

import random

import cocotb

from sim.support import every_encoding, example, start

# Each state's successor for TMS low and high, and the outputs that are high in it.
DIAGRAM = {
    "Test-Logic-Reset": ("Run-Test/Idle", "Test-Logic-Reset", "test_logic_reset"),
    "Run-Test/Idle": ("Run-Test/Idle", "Select-DR", "run_test"),
    "Select-DR": ("Capture-DR", "Select-IR", ""),
    "Capture-DR": ("Shift-DR", "Exit1-DR", "capture_dr"),
    "Shift-DR": ("Shift-DR", "Exit1-DR", "shift_dr"),
    "Exit1-DR": ("Pause-DR", "Update-DR", ""),
    "Pause-DR": ("Pause-DR", "Exit2-DR", ""),
    "Exit2-DR": ("Shift-DR", "Update-DR", ""),
    "Update-DR": ("Run-Test/Idle", "Select-DR", "update_dr"),
    "Select-IR": ("Capture-IR", "Test-Logic-Reset", ""),
    "Capture-IR": ("Shift-IR", "Exit1-IR", "select_ir capture_ir"),
    "Shift-IR": ("Shift-IR", "Exit1-IR", "select_ir shift_ir"),
    "Exit1-IR": ("Pause-IR", "Update-IR", "select_ir"),
    "Pause-IR": ("Pause-IR", "Exit2-IR", "select_ir"),
    "Exit2-IR": ("Shift-IR", "Update-IR", "select_ir"),
    "Update-IR": ("Run-Test/Idle", "Select-DR", "select_ir update_ir"),
}


@every_encoding
def test_jtag_tap(regression, encoding):
    regression(example("jtag_tap.py", encoding))


async def high_outputs(driver, tms):
    return {name for name, level in (await driver.cycle(tms=tms)).items() if level}


@cocotb.test()
async def takes_all_32_arcs_of_the_diagram(dut):
    driver, scoreboard = await start(dut)
    state, arcs = "Test-Logic-Reset", set()
    for _ in range(1500):
        tms = random.getrandbits(1)
        assert await high_outputs(driver, tms) == set(DIAGRAM[state][2].split()), state
        arcs.add((state, tms))
        state = DIAGRAM[state][tms]
    assert len(arcs) == 32 and scoreboard.coverage.states == (16, 16)


@cocotb.test()
async def five_ones_reset_it_from_anywhere(dut):
    driver, _ = await start(dut)
    routes = {"Test-Logic-Reset": []}
    for _ in DIAGRAM:
        for state, route in list(routes.items()):
            for tms in (0, 1):
                routes.setdefault(DIAGRAM[state][tms], [*route, tms])
    assert len(routes) == 16
    for route in routes.values():
        for tms in [*route, 1, 1, 1, 1, 1]:
            await driver.cycle(tms=tms)
        assert await high_outputs(driver, 1) == {"test_logic_reset"}
