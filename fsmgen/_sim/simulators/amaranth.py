"""Amaranth's own simulator, on the component. It is pure Python, and has no X."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from amaranth.hdl import ClockDomain, Module
from amaranth.lib.wiring import Component
from amaranth.sim import Simulator, SimulatorContext

from ..._errors import FsmgenWarning
from ..._hdl.amaranth import attribute_names
from ..._model.circuit import Circuit
from ..._model.expr import wrap
from ..vectors import Step, Stop, fields, response_ports, stimulus_ports
from . import MARGIN, PERIOD, Play


class _Bench:
    """A new component, in a clock domain with the circuit's kind of reset."""

    def __init__(self, component: Component, circuit: Circuit, timed: bool) -> None:
        self._circuit, self._timed = circuit, timed
        self.top = Module()
        self.top.submodules.dut = component
        names = attribute_names(circuit)
        self._signals: dict[str, Any] = {port: getattr(component, n) for port, n in names.items()}
        self._inverted = None
        if clocking := circuit.clocking:
            kind = clocking.reset_kind
            domain = ClockDomain("sync", async_reset=kind == "async", reset_less=kind == "none")
            self.top.domains.sync = domain
            self._clock = domain.clk
            if clocking.reset:
                self._signals[clocking.reset] = domain.rst
                self._inverted = clocking.reset if clocking.reset_active_low else None

    async def play(self, ctx: SimulatorContext, steps: Sequence[Step]) -> Stop | None:
        circuit, signals = self._circuit, self._signals
        inputs = list(fields(stimulus_ports(circuit)))
        outputs = [(signals[p.name], p.width, low) for p, low in fields(response_ports(circuit))]
        levels: dict[str, int] = {}
        cycle = 0
        for step in steps:
            for port, low in inputs:
                level = wrap(step.stimulus >> low, port.width, port.signed)
                if levels.get(port.name) != level:
                    levels[port.name] = level
                    ctx.set(signals[port.name], level ^ (port.name == self._inverted))
            for _ in range(step.repeat):
                response = sum(
                    wrap(ctx.get(signal), width) << low for signal, width, low in outputs
                )
                await self._edge(ctx, cycle)
                if response & step.care != step.expected:
                    return Stop(cycle, f"{response:0{sum(w for _, w, _ in outputs)}b}")
                cycle += 1
        return None

    async def _edge(self, ctx: SimulatorContext, cycle: int) -> None:
        """Time passes only for the sake of the waves."""
        half = PERIOD // 2
        for level, before in ((0, half - MARGIN if cycle else 0), (1, half)):
            if self._timed:
                await ctx.delay(before * 1e-9)
            if self._circuit.clocking:
                ctx.set(self._clock, level)
        if self._timed:
            await ctx.delay(MARGIN * 1e-9)


@contextlib.contextmanager
def _long_numbers() -> Iterator[None]:
    """The simulator writes its masks in decimal, which Python refuses past 14,284 bits."""
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(limit)


def build(component: Callable[[], Component], circuit: Circuit, waves: Path | None) -> Play:
    @_long_numbers()
    def play(steps: Sequence[Step]) -> Stop | None:
        with warnings.catch_warnings():  # this one is about synthesis
            warnings.filterwarnings("ignore", "some bits of .* are copies", FsmgenWarning)
            bench, stops = _Bench(component(), circuit, waves is not None), []

        async def testbench(ctx: SimulatorContext) -> None:
            stops.append(await bench.play(ctx, steps))

        simulator = Simulator(bench.top)
        simulator.add_testbench(testbench)
        with simulator.write_vcd(str(waves)) if waves else contextlib.nullcontext():
            simulator.run()
        return stops[0]

    return play
