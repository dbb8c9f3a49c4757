"""The SPI master against a device that knows only the edges on its pins."""

import random

import cocotb
import pytest

from sim.support import every_encoding, example, setting, start

SETTINGS = [(0, 8, 2), (3, 5, 1), (1, 16, 3), (2, 2, 1)]


@every_encoding
@pytest.mark.parametrize(
    ("mode", "width", "half"),
    [*SETTINGS[:2], *(pytest.param(*row, marks=pytest.mark.sweep) for row in SETTINGS[2:])],
)
def test_spi_master(regression, encoding, mode, width, half):
    circuit = example("spi_master.py", encoding, mode=mode, width=width, half=half)
    regression(circuit, mode=mode, width=width, half=half)


class Device:
    """CPHA 0 samples on a leading edge and shifts on a trailing one; CPHA 1 does the reverse."""

    def __init__(self, mode, half):
        self.cpol, self.cpha, self.half = mode >> 1, mode & 1, half
        self.pins = {"cs_n": 1, "sclk": self.cpol, "mosi": 0}
        self.heard, self.said = [], []  # the bits of each transaction
        self.miso = 0
        self.since_edge = self.since_mosi = half

    def watch(self, pins):
        before, self.pins = self.pins, pins
        self.since_edge += 1
        self.since_mosi = self.since_mosi + 1 if pins["mosi"] == before["mosi"] else 0
        selects, clocks = (pins[name] != before[name] for name in ("cs_n", "sclk"))
        if selects or clocks:
            assert self.since_edge >= self.half and not (selects and clocks)
            self.since_edge = 0
        if pins["cs_n"] or selects:
            assert pins["sclk"] == self.cpol
        if selects and not pins["cs_n"]:
            self.heard.append("")
            self.said.append("")
            self.miso = random.getrandbits(1)
        if clocks and (pins["sclk"] != self.cpol) != self.cpha:
            assert self.since_mosi >= self.half
            self.heard[-1] += str(pins["mosi"])
            self.said[-1] += str(self.miso)
        elif clocks:
            self.miso = random.getrandbits(1)


@cocotb.test()
async def exchanges_words(dut):
    driver, scoreboard = await start(dut)
    width, device = setting("width"), Device(setting("mode"), setting("half"))
    transactions = [[random.getrandbits(width) for _ in range(n)] for n in (1, 3, 2, 1)]
    pending = [(w, n == len(words)) for words in transactions for n, w in enumerate(words, 1)]
    received = ""
    for _ in range(len(pending) * (2 * width + 12) * setting("half")):
        valid = bool(pending) and random.random() < 0.6
        data, last = pending[0] if valid else (random.getrandbits(width), random.getrandbits(1))
        # The device answers an edge within the same cycle, so it reads the pins themselves.
        device.watch({name: int(dut[name].value) for name in device.pins})
        outputs = await driver.cycle(valid=valid, data=data, last=last, miso=device.miso)
        if valid and outputs["ready"]:
            pending.pop(0)
        if outputs["done"]:
            received += f"{outputs['received']:0{width}b}"
    assert device.heard == ["".join(f"{w:0{width}b}" for w in words) for words in transactions]
    assert received == "".join(device.said)
    assert outputs["cs_n"] and scoreboard.coverage.missed == ()
