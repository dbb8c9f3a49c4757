"""An SPI master in any of the four modes, highest bit first.

    fsmgen sim examples/spi_master.py -p mode=3 -p width=16

A word is taken in a cycle in which `valid` and `ready` are both high. `done` is high for one cycle
when `received` holds the word that came back. `cs_n` stays low until a word marked `last` is sent.
"""

from fsmgen import Cat, Machine


def spi_master(mode: int = 0, width: int = 8, half: int = 2) -> Machine:
    """`half` is the number of clock cycles in half a period of `sclk`."""
    polarity, phase = divmod(mode, 2)
    spi = Machine("spi_master")
    data, last, valid = spi.input("data", width), spi.input("last"), spi.input("valid")
    ready, done = spi.output("ready"), spi.output("done")
    received = spi.register("received", width, output=True)
    cs_n = spi.output("cs_n", default=1, registered=True)
    sclk = spi.output("sclk", default=polarity, registered=True)
    mosi, miso = spi.output("mosi"), spi.input("miso")
    shift, final = spi.register("shift", width), spi.register("final")
    left = spi.register("left", (width - 1).bit_length())

    idle, selected, gap = spi.states("idle", "selected", "gap")
    # Both sides change their bit as `setup` begins, and sample as `hold` does.
    lead, setup, hold, between, lag = selected.states("lead", "setup", "hold", "between", "lag")

    spi.during(mosi.eq(shift[-1]))
    selected.during(cs_n.eq(0))
    (setup if phase else hold).during(sclk.eq(1 - polarity))

    for waiting in (idle, between):
        waiting.during(ready.eq(1))
        waiting.goto(lead, when=valid, do=[shift.eq(data), final.eq(last), left.eq(width - 1)])
    lead.goto(setup, after=half)
    setup.goto(hold, after=half, do=received.eq(Cat(miso, received[:-1])))
    hold.goto(setup, after=half, when=left != 0, do=[shift[1:].eq(shift[:-1]), left.eq(left - 1)])
    hold.goto(lag, after=half, when=(left == 0) & final, do=done.eq(1))
    hold.goto(between, after=half, do=done.eq(1))
    lag.goto(gap, after=half)
    gap.goto(idle, after=2 * half)
    return spi
