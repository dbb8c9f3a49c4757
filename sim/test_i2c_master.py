"""The I2C master against a small memory that stretches the clock."""

import random

import cocotb

from sim.support import every_encoding, example, start

START, STOP, WRITE, READ = range(4)
QUARTER, ADDRESS = 2, 0x50


@every_encoding
def test_i2c_master(regression, encoding):
    regression(example("i2c_master.py", encoding, quarter=QUARTER))


class Memory:
    """The first byte written sets a pointer; the others are stored there, and reads follow it."""

    def __init__(self, stretch):
        self.stretch, self.holding = stretch, 0
        self.bytes, self.pointer, self.log = {}, 0, []
        self.scl = self.sda = self.released = 1
        self.steady = self.sda_steady = 100
        self.script = None

    def _receive(self):
        byte = 0
        for _ in range(8):
            byte = byte << 1 | (yield 1)
        return byte

    def _transaction(self):
        """Yields the level it lets SDA have for each clock pulse, and is sent the level seen."""
        address, reading = divmod((yield from self._receive()), 2)
        if address == ADDRESS:
            yield 0
            while reading:
                for place in reversed(range(8)):
                    yield self.bytes[self.pointer] >> place & 1
                self.pointer += 1
                if (yield 1):
                    break
            else:
                self.pointer = yield from self._receive()
                while True:
                    yield 0
                    self.bytes[self.pointer] = yield from self._receive()
                    self.pointer += 1
        while True:
            yield 1

    def watch(self, scl, sda):
        self.holding = max(self.holding - 1, 0)
        if scl != self.scl:
            assert self.steady >= 2 * QUARTER, "a clock phase is too short"
            assert sda == self.sda and (not scl or self.sda_steady >= QUARTER), "SDA moves late"
            self.steady = 0
            if not scl:
                self.released = self.script.send(self.sampled)
                self.holding = random.randrange(self.stretch + 1)
            self.sampled = sda
        elif scl and sda != self.sda:
            assert self.steady >= 2 * QUARTER, "a start or stop comes too soon"
            self.log.append("stop" if sda else "start")
            self.script, self.sampled, self.steady = None if sda else self._transaction(), None, 0
        self.steady += 1
        self.sda_steady = self.sda_steady + 1 if sda == self.sda else 1
        self.scl, self.sda = scl, sda


class Host:
    def __init__(self, driver, memory):
        self.driver, self.memory = driver, memory

    async def _cycle(self, **inputs):
        memory = self.memory
        outputs = await self.driver.cycle(scl_i=memory.scl, sda_i=memory.sda, **inputs)
        scl = not outputs["scl_oe"] and not memory.holding
        memory.watch(int(scl), int(memory.released and not outputs["sda_oe"]))
        return outputs

    async def do(self, command, data=0, last=0):
        assert (await self._cycle(valid=1, command=command, data=data, last=last))["ready"]
        for _ in range(1000):
            outputs = await self._cycle(valid=0, command=random.randrange(4), data=~data & 0xFF)
            if outputs["ready"]:
                return outputs
        raise AssertionError("the command never ends")

    async def write(self, *message):
        await self.do(START)
        return [(await self.do(WRITE, byte))["acked"] for byte in message]


@cocotb.test()
@cocotb.parametrize(stretch=[0, 16])
async def writes_then_reads_back_after_a_repeated_start(dut, stretch):
    driver, scoreboard = await start(dut)
    host = Host(driver, memory := Memory(stretch))
    message = [0x00, 0xFF, random.getrandbits(8)]
    assert await host.write(ADDRESS << 1, 7, *message) == [1] * 5
    await host.do(STOP)
    assert memory.bytes == dict(enumerate(message, 7))

    assert await host.write(ADDRESS << 1, 7) + await host.write(ADDRESS << 1 | 1) == [1] * 3
    assert [(await host.do(READ, last=n == 2))["received"] for n in range(3)] == message
    await host.do(STOP)
    assert memory.log == ["start", "stop", "start", "start", "stop"]
    assert scoreboard.coverage.missed == ()


@cocotb.test()
async def reports_that_nobody_answers(dut):
    driver, _ = await start(dut)
    host = Host(driver, memory := Memory(0))
    await host.do(WRITE, 0x12)
    assert await host.write(0x23 << 1) == [0]
    await host.do(STOP)
    assert (memory.log, memory.scl, memory.sda) == (["start", "stop"], 1, 1)
