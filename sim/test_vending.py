"""The KISS2 vending machine against a customer who counts money."""

import random

import cocotb

from sim.support import every_encoding, example, start


@every_encoding
def test_vending(regression, encoding):
    regression(example("vending.kiss2", encoding))


@cocotb.test()
async def keeps_honest_accounts(dut):
    driver, scoreboard = await start(dut)
    credit = 0
    for _ in range(800):
        five, ten, refund = (int(random.random() < 0.3) for _ in range(3))
        jammed = five + ten + refund > 1
        credit += 0 if jammed else 5 * five + 10 * ten
        vend = credit >= 20
        credit -= 20 * vend
        change = credit > 0 and (vend or (refund and not jammed))
        credit -= 5 * change
        outputs = await driver.cycle(five=five, ten=ten, refund=refund)
        assert outputs == {"vend": vend, "change": change, "reject": jammed}
        assert scoreboard.state == f"has{credit}"
    assert scoreboard.coverage.missed == ()
