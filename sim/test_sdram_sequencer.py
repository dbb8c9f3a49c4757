"""The SDRAM sequencer against a memory that enforces its data sheet, in nanoseconds."""

import cocotb
import pytest

from sim.support import every_encoding, example, setting, start

PATIENCE = 32
COMMANDS = {(1, 1, 1): None, (0, 1, 0): "precharge", (0, 0, 1): "refresh", (0, 0, 0): "mode"}


@every_encoding
@pytest.mark.parametrize("mhz", [33, pytest.param(133, marks=pytest.mark.sweep)])
def test_sdram_sequencer(regression, encoding, mhz):
    regression(example("sdram_sequencer.py", encoding, mhz=mhz, cas_latency=3), mhz=mhz)


class Sdram:
    def __init__(self, period):
        self.period, self.now = period, 0
        self.busy_until, self.open_rows = 100_000, True
        self.mode = self.refreshed = None
        self.log = []

    def edge(self, pins):
        command = COMMANDS[pins["ras_n"], pins["cas_n"], pins["we_n"]]
        if command or pins["ready"]:
            assert self.now >= self.busy_until - 1e-6, f"{command or 'an access'} comes too soon"
        if pins["ready"]:  # the other controller may do anything
            assert not command and self.mode is not None and self.log.count("refresh") >= 2
            self.open_rows = True
        if command == "precharge":
            assert pins["a"] >> 10 & 1, "only one bank is closed"
            self.open_rows, self.busy_until = False, self.now + 20
        elif command:
            assert not self.open_rows
            if command == "refresh":
                self.refreshed, self.busy_until = self.now, self.now + 70
            else:
                self.mode, self.busy_until = pins["a"], self.now + 2 * self.period
        assert self.refreshed is None or self.now - self.refreshed <= 7812.5, "a row has faded"
        self.log += [command] * bool(command)
        self.now += self.period


@cocotb.test()
async def starts_up_and_refreshes_in_time(dut):
    driver, scoreboard = await start(dut)
    sdram = Sdram(1000 / setting("mhz"))
    delays, asked, served = [0, PATIENCE, PATIENCE, 5, 0, 0], 0, []
    while sdram.now < 140_000:
        pins = await driver.cycle(grant=asked >= delays[0])
        sdram.edge(pins)
        if asked and not pins["request"]:
            delays.pop(0)
        asked = asked + 1 if pins["request"] else 0
        served += [pins["ready"]] * (sdram.now > 101_000)
    assert sdram.log == ["precharge", "refresh", "refresh", "mode"] + ["precharge", "refresh"] * 6
    assert sdram.mode == 0b011_0_000
    assert sum(served) > 0.97 * len(served)
    assert scoreboard.coverage.missed == ()
