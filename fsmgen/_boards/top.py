"""What stands between a circuit and the pins: synchronisers, debouncers, reset and step rate.

The circuit itself is an instance of fsmgen's own Verilog, the text that `prove` checks. Nothing
here has a reset; it all starts from power-up values.
"""

from __future__ import annotations

import re
from typing import Any

from amaranth.build.res import PortMetadata
from amaranth.hdl import (
    Cat,
    ClockSignal,
    Const,
    Elaboratable,
    Instance,
    IOPort,
    Module,
    ResetSignal,
    Signal,
)
from amaranth.lib import cdc, io

from .._hdl.verilog_names import verilog_names
from .._model.circuit import Circuit
from .._model.evaluate import evaluate
from .._model.expr import Node, signal, wrap
from .._model.names import Names
from .pins import Pin
from .wiring import Bit, Wire, Wiring

# The design is held in reset while a pin's level crosses the synchroniser and the debouncer.
SETTLING_CYCLES = 4
# A debounced level must last this many ticks of a timer that all inputs of one delay share.
DEBOUNCE_TICKS = 8


class Top(Elaboratable):  # type: ignore[misc]
    def __init__(self, circuit: Circuit, wiring: Wiring) -> None:
        self.circuit, self.wiring = circuit, wiring

    def elaborate(self, platform: Any) -> Module:
        return _Builder(self.circuit, self.wiring).m


class _Builder:
    def __init__(self, circuit: Circuit, wiring: Wiring) -> None:
        self.m = m = Module()
        self.names = Names()
        self.debounce_ticks: dict[int, Any] = {}
        clocking = circuit.clocking

        settled = self.register("settled", SETTLING_CYCLES)
        powering_up = ResetSignal(allow_reset_less=True)
        m.d.sync += settled.eq(Cat(~powering_up, settled))
        self.ready = settled[-1]
        reset = self.register("reset", init=1)
        m.d.sync += reset.eq(~self.ready | self.input(wiring.reset or 0))
        step = self.ticker("step", wiring.step_cycles, restart=reset)

        seen = step | reset if wiring.step_cycles > 1 else None
        driven = {
            name: Cat(self.input(bit, seen) for bit in bits) for name, bits in wiring.inputs.items()
        }
        if clocking:
            driven[clocking.clock] = ClockSignal()
            if clocking.reset:
                driven[clocking.reset] = ~reset if clocking.reset_active_low else reset
            if clocking.enable:
                driven[clocking.enable] = step & driven.get(clocking.enable, 1)
        read = {
            port.name: Signal(port.width, name=self.name(port.name))
            for port in circuit.ports
            if port.direction == "out"
        }
        spelled = verilog_names(circuit)
        m.submodules[self.name("design")] = Instance(
            spelled.module,
            *(("i", spelled.signals[name], value) for name, value in driven.items()),
            *(("o", spelled.signals[name], value) for name, value in read.items()),
        )
        first = _first_outputs(circuit, wiring)
        for name, bits in wiring.outputs.items():
            for index, bit in enumerate(bits):
                if isinstance(bit, Wire):
                    self.output(bit.pin, read[name][index], first[name] >> index & 1)

    def name(self, wish: str) -> str:
        return self.names.fresh(re.sub(r"\W+", "_", wish, flags=re.ASCII).strip("_") or "pin")

    def register(self, wish: str, width: int = 1, init: int = 0) -> Any:
        return Signal(width, name=self.name(wish), init=init, reset_less=True)

    def ticker(self, wish: str, period: int, restart: Any = 0) -> Any:
        """High for one cycle in each `period`. It is the borrow of a count, so needs no compare."""
        if period == 1:
            return Const(1)
        count = self.register(f"{wish}_count", (period - 2).bit_length() + 1, period - 2)
        self.m.d.sync += count.eq(count - 1)
        with self.m.If(count[-1] | restart):
            self.m.d.sync += count.eq(period - 2)
        return count[-1]

    def buffer(self, direction: str, pin: Pin) -> Any:
        name = self.name(pin.name)
        ends = [
            IOPort(1, name=f"{name}__{end}", metadata=[PortMetadata(site, pin.attributes)])
            for site, end in zip(pin.sites, ["io"] if len(pin.sites) == 1 else "pn", strict=True)
        ]
        kind: Any = io.SingleEndedPort if len(ends) == 1 else io.DifferentialPort
        buffer = io.Buffer(direction, kind(*ends, invert=pin.active_low, direction=direction))
        self.m.submodules[name] = buffer
        return buffer

    def input(self, bit: Bit, step: Any = None) -> Any:
        if not isinstance(bit, Wire):
            return Const(bit, 1)
        level = Signal(name=self.name(f"{bit.pin.name}_level"))
        self.m.submodules[self.name(f"{bit.pin.name}_synchroniser")] = cdc.FFSynchronizer(
            self.buffer("i", bit.pin).i, level
        )
        return self.debounced(bit, level, step) if bit.debounce_cycles else level

    def debounced(self, wire: Wire, level: Any, step: Any) -> Any:
        """Follows `level` once it has held for the delay, and holds until a `step` has seen it."""
        m, name = self.m, wire.pin.name
        period = -(-wire.debounce_cycles // (DEBOUNCE_TICKS - 1))
        if period not in self.debounce_ticks:
            self.debounce_ticks[period] = self.ticker("debounce", period)
        steady = self.register(f"{name}_steady")
        ticks = self.register(f"{name}_ticks", DEBOUNCE_TICKS.bit_length())
        with m.If(~self.ready):
            m.d.sync += [steady.eq(level), ticks.eq(0)]
        with m.Elif(ticks[-1]):
            m.d.sync += [steady.eq(~steady), ticks.eq(0)]
        with m.Elif(level == steady):
            m.d.sync += ticks.eq(0)
        with m.Elif(self.debounce_ticks[period]):
            m.d.sync += ticks.eq(ticks + 1)
        if step is None:
            return steady
        held, unseen = self.register(f"{name}_held"), self.register(f"{name}_unseen")
        with m.If(step | ~unseen | ~self.ready):
            m.d.sync += [held.eq(steady), unseen.eq((held != steady) & self.ready)]
        return held

    def output(self, pin: Pin, value: Any, first: int) -> None:
        """Through a flip-flop, so that no glitch reaches the pin and its logic is timed."""
        shown = self.register(f"{pin.name}_shown", init=first)
        self.m.d.sync += shown.eq(value)
        self.m.d.comb += self.buffer("o", pin).o.eq(shown)


def _first_outputs(circuit: Circuit, wiring: Wiring) -> dict[str, int]:
    """The outputs at power-up, so that a serial line, say, is idle from the first moment."""
    values = {register.signal: register.init for register in circuit.registers}
    values |= {constant.signal: constant.value for constant in circuit.constants}
    nodes = {port.name: signal(port.name, port.width, port.signed) for port in circuit.ports}
    for name in wiring.inputs.keys() & nodes:
        tied = sum((bit == 1) << index for index, bit in enumerate(wiring.inputs[name]))
        values[nodes[name]] = wrap(tied, nodes[name].width, nodes[name].signed)
    driven: dict[Node, int] = {}
    for equation in circuit.equations:
        target, whole = equation.target, equation.signal
        value = wrap(evaluate(equation.value, values, lambda node, _: 0), target.width)
        driven[whole] = driven.get(whole, 0) | value << (0 if target is whole else target.param)
        values[whole] = wrap(driven[whole], whole.width, whole.signed)
    return {name: values.get(nodes[name], 0) for name in wiring.outputs}
