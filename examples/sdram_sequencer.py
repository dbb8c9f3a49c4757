"""Starts an SDR SDRAM and keeps it refreshed, around a controller that does the reads and writes.

    fsmgen sim examples/sdram_sequencer.py -p mhz=133

The other controller owns the memory's pins while `ready` is high. When `request` rises, it must
finish its access, with any write recovery, and raise `grant` within `patience` cycles.
Take the times below from your memory's data sheet.
"""

from math import ceil

from fsmgen import Cat, Machine

POWER_UP, PRECHARGE_TIME, REFRESH_TIME = 100_000, 20, 70  # in ns: the last two are tRP and tRFC
REFRESH_INTERVAL = 64_000_000 / 8192  # in ns: every row in 64 ms
LOAD_MODE, REFRESH, PRECHARGE = 0b000, 0b001, 0b010  # RAS#, CAS#, WE#; all high is a NOP
ALL_BANKS = 1 << 10


def sdram_sequencer(mhz: float = 100, cas_latency: int = 2, patience: int = 32) -> Machine:
    sdram = Machine("sdram_sequencer")
    ready, request, grant = sdram.output("ready"), sdram.output("request"), sdram.input("grant")
    ras_n, cas_n, we_n = (
        sdram.output(name, default=1, registered=True) for name in ("ras_n", "cas_n", "we_n")
    )
    a = sdram.output("a", 13, registered=True)

    def cycles(ns: float) -> int:
        return max(ceil(ns * mhz / 1000), 2)

    def issue(state, command: int, lasting: int, then, address: int = 0) -> None:
        """One cycle of a command, then NOPs. The outer state's timer covers both."""
        first, rest = state.states("command", "wait")
        first.during(Cat(we_n, cas_n, ras_n).eq(command), a.eq(address))
        first.goto(rest)
        state.goto(then, after=lasting)

    power_up, init, period, due = sdram.states("power_up", "init", "period", "due")

    power_up.goto(init, after=cycles(POWER_UP))
    close, refresh1, refresh2, mode = init.states("precharge", "refresh1", "refresh2", "mode")
    issue(close, PRECHARGE, cycles(PRECHARGE_TIME), then=refresh1, address=ALL_BANKS)
    issue(refresh1, REFRESH, cycles(REFRESH_TIME), then=refresh2)
    issue(refresh2, REFRESH, cycles(REFRESH_TIME), then=mode)
    issue(mode, LOAD_MODE, 2, then=period, address=cas_latency << 4)  # bursts of one word

    # Moving between the states inside `period` does not restart its timer.
    close, refresh, serve = period.states("precharge", "refresh", "serve")
    issue(close, PRECHARGE, cycles(PRECHARGE_TIME), then=refresh, address=ALL_BANKS)
    issue(refresh, REFRESH, cycles(REFRESH_TIME), then=serve)
    serve.during(ready.eq(1))
    period.goto(due, after=int(REFRESH_INTERVAL * mhz / 1000) - patience - 1)

    due.during(ready.eq(1), request.eq(1))
    due.goto(period, when=grant)
    return sdram
