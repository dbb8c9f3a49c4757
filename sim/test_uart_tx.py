"""The UART transmitter against the frames that a receiver expects."""

import cocotb

from sim.support import every_encoding, example, start

BIT = 104


@every_encoding
def test_uart_tx(regression, encoding):
    regression(example("uart_tx.py", encoding))


def decode(line):
    """The bytes on a line that was sampled in every cycle. Each bit must last exactly BIT."""
    received = []
    while 0 in line:
        line = line[line.index(0) :]
        bits = line[: 10 * BIT : BIT]
        assert line[: 10 * BIT] == [bit for bit in bits for _ in range(BIT)]
        assert bits[9] == 1
        received.append(sum(bit << place for place, bit in enumerate(bits[1:9])))
        line = line[10 * BIT :]
    return received


@cocotb.test()
async def sends_bytes_back_to_back(dut):
    driver, scoreboard = await start(dut)
    message, line = [0x53, 0x00, 0xFF], []
    pending = list(message)
    for _ in range(len(message) * (10 * BIT + 1) + 20):
        outputs = await driver.cycle(valid=bool(pending), data=pending[0] if pending else 0xAA)
        if outputs["ready"] and pending:
            pending.pop(0)
        line.append(outputs["tx"])
    assert decode(line) == message
    assert scoreboard.coverage.missed == ()


@cocotb.test()
async def a_reset_abandons_the_frame(dut):
    driver, _ = await start(dut)
    await driver.cycle(valid=1, data=0)
    assert await driver.cycle(valid=0) == {"ready": 0, "tx": 0}
    await driver.reset()
    assert await driver.cycle() == {"ready": 1, "tx": 1}
