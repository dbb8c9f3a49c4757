"""The packet parser and the framer's controller."""

from __future__ import annotations

from amaranth.hdl import Signal

from .design import Design, Timer

SYNC, ADDRESS = 0xA5, 0x42


def packet_parser(d: Design) -> None:
    m = d.m
    in_data, in_valid = d.port("in_data", 8), d.port("in_valid")
    in_ready, out_data = d.port("in_ready", init=1), d.port("out_data", 8)
    out_last, out_valid, out_ready = map(d.port, ("out_last", "out_valid", "out_ready"))
    good, bad = d.port("good"), d.port("bad")
    left, total, ours = Signal(8), Signal(8), Signal()
    m.d.comb += out_data.eq(in_data)
    with m.If(in_valid & in_ready):
        m.d.sync += total.eq(total + in_data)
    with m.FSM():
        with m.State("hunt"):
            m.d.sync += total.eq(0)
            with m.If(in_valid & (in_data == SYNC)):
                d.go("target")
        with m.State("target"):
            m.d.sync += ours.eq(in_data == ADDRESS)
            with m.If(in_valid):
                d.go("length")
        with m.State("length"):
            m.d.sync += left.eq(in_data)
            with m.If(in_valid & (in_data == 0)):
                d.go("checksum")
            with m.Elif(in_valid):
                d.go("payload")
        with m.State("payload"):
            with m.If(ours):
                m.d.comb += [out_valid.eq(in_valid), in_ready.eq(out_ready), out_last.eq(left == 1)]
            with m.If(in_valid & in_ready):
                m.d.sync += left.eq(left - 1)
                with m.If(left == 1):
                    d.go("checksum")
        with m.State("checksum"), m.If(in_valid):
            sound = (total + in_data)[:8] == 0
            m.d.comb += [good.eq(ours & sound), bad.eq(ours & ~sound)]
            d.go("hunt")


def packet_framer(d: Design) -> None:
    m, depth, linger = d.m, 16, 50
    level, head, pop = d.port("level", 5), d.port("head", 8), d.port("pop")
    data, valid, ready = d.port("data", 8), d.port("valid"), d.port("ready")
    left, check, timer = Signal(5), Signal(8), Timer(d, linger)
    with m.FSM():
        with m.State("empty"):
            m.d.sync += timer.start(linger)
            with m.If(level != 0):
                d.go("gather")
        with m.State("gather"):
            m.d.sync += [left.eq(level), check.eq(0)]
            with m.If((level == depth) | timer.done(linger)):
                d.go("sync")
        with m.State("sync"):
            m.d.comb += [data.eq(SYNC), valid.eq(1)]
            with m.If(ready):
                d.go("target")
        for state, byte, then in (("target", ADDRESS, "length"), ("length", left, "payload")):
            with m.State(state):
                m.d.comb += [data.eq(byte), valid.eq(1)]
                with m.If(ready):
                    d.go(then, check.eq(check - data))
        with m.State("payload"):
            m.d.comb += [data.eq(head), valid.eq(1), pop.eq(ready)]
            with m.If(ready):
                m.d.sync += [check.eq(check - data), left.eq(left - 1)]
                with m.If(left == 1):
                    d.go("checksum")
        with m.State("checksum"):
            m.d.comb += [data.eq(check), valid.eq(1)]
            with m.If(ready):
                d.go("empty")
