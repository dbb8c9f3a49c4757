"""The UART, SPI and I2C examples."""

from __future__ import annotations

from amaranth.hdl import Cat, Const, Mux, Signal

from .design import Design, Timer


def uart_tx(d: Design) -> None:
    m, bit = d.m, 104
    data, valid, ready = d.port("data", 8), d.port("valid"), d.port("ready")
    tx, shift, sent, timer = d.port("tx", init=1), Signal(8), Signal(3), Timer(d, bit)
    with m.FSM():
        with m.State("idle"):
            m.d.comb += ready.eq(1)
            m.d.sync += [timer.start(bit), shift.eq(data), sent.eq(0)]
            with m.If(valid):
                d.go("start")
        with m.State("start"):
            m.d.comb += tx.eq(0)
            with m.If(timer.done(bit)):
                d.go("bits", timer.start(bit))
        with m.State("bits"):
            m.d.comb += tx.eq(shift[0])
            with m.If(timer.done(bit)):
                m.d.sync += [timer.start(bit), shift.eq(shift >> 1), sent.eq(sent + 1)]
                with m.If(sent == 7):
                    d.go("stop")
        with m.State("stop"), m.If(timer.done(bit)):
            d.go("idle")


def uart_rx(d: Design) -> None:
    """The example reads `divisor` in every cycle, so this timer can only count up."""
    m = d.m
    rx, divisor, data = d.port("rx"), d.port("divisor", 16), d.port("data", 8)
    valid, error = d.port("valid"), d.port("error")
    caught, line, count, timer = Signal(init=1), Signal(init=1), Signal(3), Signal(16, init=1)
    m.d.sync += [caught.eq(rx), line.eq(caught), timer.eq(timer + 1)]
    with m.FSM():
        with m.State("idle"):
            m.d.sync += timer.eq(1)
            with m.If(~line):
                d.go("start")
        with m.State("start"):
            with m.If(line):
                d.go("idle")
            with m.Elif(timer >= divisor[1:]):
                d.go("bits", timer.eq(1))
        with m.State("bits"), m.If(timer >= divisor):
            m.d.sync += [timer.eq(1), data.eq(Cat(data[1:], line)), count.eq(count + 1)]
            with m.If(count == 7):
                d.go("stop")
        with m.State("stop"), m.If(timer >= divisor):
            m.d.comb += [valid.eq(line), error.eq(~line)]
            with m.If(line):
                d.go("idle")
            with m.Else():
                d.go("broken")
        with m.State("broken"), m.If(line):
            d.go("idle")


def spi_master(d: Design) -> None:
    m, half = d.m, 2
    data, last, valid = d.port("data", 8), d.port("last"), d.port("valid")
    ready, done, received = d.port("ready"), d.port("done"), d.port("received", 8)
    cs_n, sclk, mosi, miso = d.port("cs_n", init=1), d.port("sclk"), d.port("mosi"), d.port("miso")
    shift, final, left, timer = Signal(8), Signal(), Signal(3), Timer(d, 2 * half)
    m.d.comb += mosi.eq(shift[-1])
    with m.FSM():
        with m.State("idle"):  # with cs_n low, between the words of a transfer
            m.d.comb += ready.eq(1)
            m.d.sync += [timer.start(half), final.eq(last), left.eq(7)]
            with m.If(valid):
                d.go("lead", shift.eq(data), cs_n.eq(0))
        with m.State("lead"), m.If(timer.done(half)):
            d.go("setup", timer.start(half))
        with m.State("setup"), m.If(timer.done(half)):
            d.go("hold", timer.start(half), sclk.eq(1), received.eq(Cat(miso, received[:-1])))
        with m.State("hold"), m.If(timer.done(half)):
            m.d.sync += [timer.start(half), sclk.eq(0), left.eq(left - 1)]
            m.d.comb += done.eq(left == 0)
            with m.If(left != 0):
                d.go("setup", shift[1:].eq(shift[:-1]))
            with m.Elif(final):
                d.go("lag")
            with m.Else():
                d.go("idle")
        with m.State("lag"), m.If(timer.done(half)):
            d.go("gap", timer.start(2 * half), cs_n.eq(1))
        with m.State("gap"), m.If(timer.done(2 * half)):
            d.go("idle")


def i2c_master(d: Design) -> None:
    m, quarter, half = d.m, 30, 60
    start, stop, write = range(3)
    command, data, last = d.port("command", 2), d.port("data", 8), d.port("last")
    valid, ready = d.port("valid"), d.port("ready")
    received, acked = d.port("received", 8), d.port("acked")
    scl_i, scl_oe, sda_i, sda_oe = map(d.port, ("scl_i", "scl_oe", "sda_i", "sda_oe"))
    doing, left, shift, timer = Signal(2), Signal(4), Signal(9), Timer(d, half)
    caught, scl, sda = Signal(2), Signal(), Signal()
    m.d.sync += [caught.eq(Cat(scl_i, sda_i)), Cat(scl, sda).eq(caught)]
    m.d.comb += [received.eq(shift[1:]), acked.eq(~shift[0])]
    bits = Mux(command == write, Cat(1, data), Cat(last, Const(0xFF, 8)))
    with m.FSM():
        with m.State("free"):
            m.d.comb += ready.eq(1)
            m.d.sync += timer.start(half)
            with m.If(valid & (command == start)):
                d.go("start", sda_oe.eq(1))
        with m.State("start"):
            m.d.sync += left.eq(0)
            with m.If(timer.done(half)):
                d.go("hold", timer.start(quarter), scl_oe.eq(1))
        with m.State("hold"), m.If(timer.done(quarter)):
            m.d.sync += timer.start(quarter)
            with m.If(left == 0):
                d.go("wait")
            with m.Else():
                d.go("setup", sda_oe.eq(~shift[8]))
        with m.State("wait"):
            m.d.comb += ready.eq(1)
            m.d.sync += [timer.start(quarter), doing.eq(command), left.eq(9)]
            with m.If(valid):
                d.go("setup", shift.eq(bits), sda_oe.eq((command == stop) | ~bits[8]))
        with m.State("setup"), m.If(timer.done(quarter)):
            d.go("rise", scl_oe.eq(0))
        with m.State("rise"):
            m.d.sync += timer.start(half)
            with m.If(scl):
                d.go("high")
        with m.State("high"), m.If(timer.done(half)):
            with m.If(doing == start):
                d.go("start", timer.start(half), sda_oe.eq(1))
            with m.Elif(doing == stop):
                d.go("stop", timer.start(half), sda_oe.eq(0))
            with m.Else():
                d.go("hold", timer.start(quarter), scl_oe.eq(1))
                m.d.sync += [shift.eq(Cat(sda, shift[:8])), left.eq(left - 1)]
        with m.State("stop"), m.If(timer.done(half)):
            d.go("free")
