"""The traffic light, as a driver and a pedestrian see it."""

import itertools
import random

import cocotb

from sim.support import every_encoding, example, start

SECOND = 3
LAMPS = ("red", "amber", "green", "walk")


@every_encoding
def test_traffic_light(regression, encoding):
    regression(example("traffic_light.py", encoding, second=SECOND))


def phases(history):
    """Each stretch of the same lamps, with its length in seconds."""
    lit = ("+".join(lamp for lamp in LAMPS if outputs[lamp]) for outputs in history)
    return [(lamps, len(list(run)) / SECOND) for lamps, run in itertools.groupby(lit)]


@cocotb.test()
async def stays_green_until_the_button_is_pressed(dut):
    driver, _ = await start(dut)
    assert phases([await driver.cycle() for _ in range(40 * SECOND)]) == [("green", 40)]


@cocotb.test()
async def one_press_gives_one_crossing(dut):
    driver, scoreboard = await start(dut)
    history = [await driver.cycle(button=cycle == 1) for cycle in range(60 * SECOND)]
    assert phases(history) == [
        ("green", 10), ("amber", 3), ("red", 1), ("red+walk", 6), ("red", 2), ("green", 38)
    ]  # fmt: skip
    assert [outputs["waiting"] for outputs in history].count(1) == 14 * SECOND - 2
    assert scoreboard.coverage.missed == ()


@cocotb.test()
async def an_impatient_crowd_cannot_starve_the_cars(dut):
    driver, _ = await start(dut)
    history = [await driver.cycle(button=random.random() < 0.3) for _ in range(100 * SECOND)]
    greens = [seconds for lamps, seconds in phases(history)[:-1] if lamps == "green"]
    assert len(greens) >= 4 and min(greens) >= 10
    assert all(outputs["red"] for outputs in history if outputs["walk"])
