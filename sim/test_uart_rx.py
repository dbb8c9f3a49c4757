"""The UART receiver against a transmitter with a clock of its own."""

import random

import cocotb

from sim.support import every_encoding, example, start


@every_encoding
def test_uart_rx(regression, encoding):
    regression(example("uart_rx.py", encoding))


def frames(*message, stop=1):
    return [bit for byte in message for bit in (0, *(byte >> n & 1 for n in range(8)), stop)]


async def listen(driver, bits, divisor, rate=1.0):
    """What is reported when `bits` arrive at `rate` times the baud rate, between idle times."""
    bits, heard = [1, *bits, 1, 1], []
    for cycle in range(int(len(bits) * divisor / rate)):
        outputs = await driver.cycle(rx=bits[int(cycle * rate / divisor)], divisor=divisor)
        heard += [outputs["data"]] * outputs["valid"] + ["error"] * outputs["error"]
    return heard


@cocotb.test()
async def follows_the_divisor_without_a_reset(dut):
    driver, _ = await start(dut)
    for divisor in (4, 5, 13, 4):
        message = [0x00, 0xFF, random.getrandbits(8)]
        assert await listen(driver, frames(*message), divisor) == message
    assert await listen(driver, frames(0x69), 260) == [0x69]


@cocotb.test()
@cocotb.parametrize(rate=[0.96, 1.04])
async def bears_a_clock_that_is_four_percent_off(dut, rate):
    driver, _ = await start(dut)
    assert await listen(driver, frames(0x55, 0x00, 0x7F), 16, rate) == [0x55, 0x00, 0x7F]


@cocotb.test()
async def ignores_a_glitch_and_reports_a_break_once(dut):
    driver, scoreboard = await start(dut)
    assert await listen(driver, [0] + [1] * 40, 8, rate=4) == []
    assert await listen(driver, frames(0x12, stop=0), 8) == ["error"]
    assert await listen(driver, [0] * 30 + [1] + frames(0x34), 8) == ["error", 0x34]
    assert scoreboard.coverage.missed == ()
