"""An I2C master that lets a device stretch the clock. It must be the only master on its bus.

    fsmgen sim examples/i2c_master.py

A `command` is taken in a cycle in which `valid` and `ready` are both high. WRITE sends `data`;
READ acknowledges its byte unless `last` is high. When `ready` is high again, `received` has the
byte that was on the bus and `acked` says whether it was acknowledged. START on a bus that is
already held is a repeated start; on a free bus, the other commands are dropped.

The pins are open drain: `assign scl = scl_oe ? 1'b0 : 1'bz;`, with `scl` fed back to `scl_i`.
"""

from fsmgen import Cat, Const, Machine, Mux

START, STOP, WRITE, READ = range(4)


def i2c_master(quarter: int = 30) -> Machine:
    """`quarter` is the clock cycles in a quarter of a bit, from 2: 30 is 100 kHz at 12 MHz."""
    i2c = Machine("i2c_master")
    command, data, last = i2c.input("command", 2), i2c.input("data", 8), i2c.input("last")
    valid, ready = i2c.input("valid"), i2c.output("ready")
    received, acked = i2c.output("received", 8), i2c.output("acked")
    scl_i, scl_oe = i2c.input("scl_i"), i2c.output("scl_oe", registered=True)
    sda_i, sda_oe = i2c.input("sda_i"), i2c.register("sda_oe", output=True)
    doing, left = i2c.register("doing", 2), i2c.register("left", 4)
    shift = i2c.register("shift", 9)  # a byte and its acknowledge: out at the top, in at the bottom

    caught, scl, sda = i2c.register("caught", 2), i2c.register("scl"), i2c.register("sda")
    i2c.during(caught.eq(Cat(scl_i, sda_i)), Cat(scl, sda).eq(caught))  # two flip-flops a pin
    i2c.during(received.eq(shift[1:]), acked.eq(~shift[0]))

    # Commands are made of clock pulses. START and STOP are one each, with SDA moved at its top.
    free, start, low, rise, high, stop = i2c.states("free", "start", "low", "rise", "high", "stop")
    hold, wait, setup = low.states("hold", "wait", "setup")
    low.during(scl_oe.eq(1))

    free.during(ready.eq(1))
    free.goto(start, when=valid & (command == START))
    start.on_entry(sda_oe.eq(1), left.eq(0))
    start.goto(hold, after=2 * quarter)

    hold.goto(wait, after=quarter, when=left == 0)
    hold.goto(setup, after=quarter, do=sda_oe.eq(~shift[8]))
    bits = Mux(command == WRITE, Cat(1, data), Cat(last, Const(0xFF, 8)))  # a 1 lets SDA go
    wait.during(ready.eq(1))
    wait.goto(setup, when=valid, do=[doing.eq(command), shift.eq(bits), left.eq(9)])
    wait.on_exit(sda_oe.eq((command == STOP) | ~bits[8]))
    setup.goto(rise, after=quarter)

    rise.goto(high, when=scl)  # clock stretching: the high time counts only once SCL is high
    high.goto(start, after=2 * quarter, when=doing == START)
    high.goto(stop, after=2 * quarter, when=doing == STOP)
    high.goto(hold, after=2 * quarter, do=[shift.eq(Cat(sda, shift[:8])), left.eq(left - 1)])

    stop.on_entry(sda_oe.eq(0))
    stop.goto(free, after=2 * quarter)
    return i2c
