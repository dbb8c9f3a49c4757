"""The sequence detector against a search in a string."""

import random

import cocotb
import pytest

from sim.support import every_encoding, example, setting, start


@every_encoding
@pytest.mark.parametrize("pattern", ["1011", pytest.param("01111110", marks=pytest.mark.sweep)])
def test_sequence_detector(regression, encoding, pattern):
    regression(example("sequence_detector.py", encoding, pattern=pattern), pattern=pattern)


@cocotb.test()
async def finds_every_match_overlapping_ones_too(dut):
    driver, scoreboard = await start(dut)
    pattern = setting("pattern")
    pieces = ["0", "1", pattern, pattern[1:], *(pattern[:n] for n in range(len(pattern)))]
    text = "".join(random.choices(pieces, k=200))
    found = [end for end, bit in enumerate(text, 1) if (await driver.cycle(din=int(bit)))["found"]]
    assert found == [end for end in range(len(text) + 1) if text[:end].endswith(pattern)]
    assert len(found) > 10 and scoreboard.coverage.missed == ()
