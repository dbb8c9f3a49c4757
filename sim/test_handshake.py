"""The two joined machines against a motor that counts its steps."""

import random

import cocotb

from sim.support import every_encoding, example, start


@every_encoding
def test_handshake(regression, encoding):
    regression(example("handshake.py", encoding))


class Motor:
    def __init__(self):
        self.position = self.pulses = self.step = self.backward = 0
        self.step_steady = self.direction_steady = 100

    def watch(self, step, backward):
        if backward != self.backward:
            assert not step and not self.step
            self.direction_steady = 0
        if step != self.step:
            assert self.step_steady >= 12 if step else self.step_steady == 5
            assert self.direction_steady >= 2
            self.position += step * (-1 if backward else 1)
            self.pulses += step
            self.step_steady = 0
        self.step, self.backward = step, backward
        self.step_steady += 1
        self.direction_steady += 1


@cocotb.test()
async def every_step_is_made_once(dut):
    driver, scoreboard = await start(dut)
    motor, moves = Motor(), [3, -1, 0, 1, -128, 7]
    for number, move in enumerate(moves, 1):
        assert (await driver.cycle(steps=move, valid=1))["ready"]
        for _ in range(40 * abs(move) + 1):
            outputs = await driver.cycle(steps=99, valid=0, stall=random.random() < 0.4)
            motor.watch(outputs["step"], outputs["backward"])
            if outputs["ready"]:
                break
        assert motor.position == sum(moves[:number])
    assert motor.pulses == sum(map(abs, moves))
    assert scoreboard.coverage.missed == ()


@cocotb.test()
async def a_stall_holds_the_motor(dut):
    driver, _ = await start(dut)
    await driver.cycle(steps=1, valid=1, stall=1)
    assert not any([(await driver.cycle(valid=0))["step"] for _ in range(50)])
    assert any([(await driver.cycle(stall=0))["step"] for _ in range(5)])
