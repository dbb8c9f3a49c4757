"""The traffic light, the SDRAM sequencer and the stepper motor's two machines."""

from __future__ import annotations

from typing import Any

from amaranth.hdl import Cat, Mux, Signal, signed

from .design import Design, Timer


def traffic_light(d: Design) -> None:
    m, second = d.m, 10
    button, red, amber = d.port("button"), d.port("red"), d.port("amber")
    green, walk, waiting = d.port("green", init=1), d.port("walk"), d.port("waiting")
    timer = Timer(d, 10 * second, first=10 * second)
    with m.If(button & ~walk):
        m.d.sync += waiting.eq(1)
    with m.FSM():
        with m.State("go"), m.If(timer.done(10 * second)):
            m.d.sync += timer.hold()
            with m.If(waiting):
                d.go("slow", timer.start(3 * second), green.eq(0), amber.eq(1))
        with m.State("slow"), m.If(timer.done(3 * second)):
            d.go("stop", timer.start(second), amber.eq(0), red.eq(1))
        with m.State("stop"), m.If(timer.done(second)):
            d.go("cross", timer.start(6 * second), walk.eq(1), waiting.eq(0))
        with m.State("cross"), m.If(timer.done(6 * second)):
            d.go("clear", timer.start(2 * second), walk.eq(0))
        with m.State("clear"), m.If(timer.done(2 * second)):
            d.go("go", timer.start(10 * second), red.eq(0), green.eq(1))


def sdram_sequencer(d: Design) -> None:
    m, power_up, period = d.m, 10_000, 748
    ready, request, grant = d.port("ready"), d.port("request"), d.port("grant")
    ras_n, cas_n, we_n = (d.port(name, init=1) for name in ("ras_n", "cas_n", "we_n"))
    command, a = Cat(we_n, cas_n, ras_n), d.port("a", 13)
    long, short = Timer(d, power_up, first=power_up), Timer(d, 7)
    m.d.sync += [command.eq(0b111), a.eq(0)]

    def issue(bits: int, cycles: int, address: int = 0) -> list[Any]:
        return [command.eq(bits), a.eq(address), short.start(cycles)]

    precharge, refresh, mode = issue(0b010, 2, 1 << 10), issue(0b001, 7), issue(0b000, 2, 2 << 4)
    with m.FSM():
        with m.State("power_up"), m.If(long.done(power_up)):
            d.go("first_precharge", *precharge)
        for state, cycles, then, statements in (
            ("first_precharge", 2, "refresh1", refresh),
            ("refresh1", 7, "refresh2", refresh),
            ("refresh2", 7, "mode", mode),
            ("mode", 2, "precharge", [*precharge, long.start(period)]),
            ("precharge", 2, "refresh", refresh),
            ("refresh", 7, "serve", []),
        ):
            with m.State(state), m.If(short.done(cycles)):
                d.go(then, *statements)
        with m.State("serve"):
            m.d.comb += ready.eq(1)
            with m.If(long.done(period)):
                d.go("due")
        with m.State("due"):
            m.d.comb += [ready.eq(1), request.eq(1)]
            m.d.sync += long.start(period)
            with m.If(grant):
                d.go("precharge", *precharge)


def handshake(d: Design) -> None:
    m, settle, pulse, rest = d.m, 2, 5, 12
    steps, valid, stall = d.port("steps", signed(8)), d.port("valid"), d.port("stall")
    ready, backward, step = d.port("ready"), d.port("backward"), d.port("step")
    request, ack, left, timer = Signal(), Signal(), Signal(8), Timer(d, rest)
    with m.FSM(name="plan"):
        with m.State("idle"):
            m.d.comb += ready.eq(1)
            m.d.sync += left.eq(steps)
            with m.If(valid & (steps != 0)):
                d.go("ask", backward.eq(steps[-1]))
        with m.State("ask"):
            m.d.comb += request.eq(1)
            with m.If(ack):
                d.go("release", left.eq(Mux(backward, left + 1, left - 1)))
        with m.State("release"), m.If(~ack):
            with m.If(left == 0):
                d.go("idle")
            with m.Else():
                d.go("ask")
    with m.FSM(name="motor"):
        with m.State("idle"):
            m.d.sync += timer.start(settle)
            with m.If(request & ~stall):
                d.go("settle")
        with m.State("settle"), m.If(timer.done(settle)):
            d.go("pulse", timer.start(pulse), step.eq(1))
        with m.State("pulse"), m.If(timer.done(pulse)):
            d.go("rest", timer.start(rest), step.eq(0))
        with m.State("rest"), m.If(timer.done(rest)):
            d.go("done")
        with m.State("done"):
            m.d.comb += ack.eq(1)
            with m.If(~request):
                d.go("idle")
