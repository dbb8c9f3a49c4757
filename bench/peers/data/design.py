"""A module with its ports, and the two usual ways to time a state."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from amaranth.back import verilog as back
from amaranth.hdl import Module, Signal, Value


class Design:
    def __init__(self, count_down: bool) -> None:
        self.m, self.count_down = Module(), count_down
        self.ports: list[Signal] = []

    def port(self, name: str, shape: Any = 1, init: int = 0) -> Signal:
        self.ports.append(Signal(shape, name=name, init=init))
        return self.ports[-1]

    def go(self, state: str, *statements: Any) -> None:
        self.m.next = state
        self.m.d.sync += statements


class Timer:
    """Loaded with a length and counting down to 0, or cleared and counting up to the length."""

    def __init__(self, design: Design, longest: int, first: int = 1) -> None:
        self._down = design.count_down
        self._count = Signal(range(longest), name="timer", init=first - 1 if self._down else 0)
        design.m.d.sync += self._count.eq(self._count - 1 if self._down else self._count + 1)

    def start(self, cycles: int) -> Any:
        return self._count.eq(cycles - 1 if self._down else 0)

    def hold(self) -> Any:
        return self._count.eq(self._count)

    def done(self, cycles: int) -> Value:
        return self._count == (0 if self._down else cycles - 1)


def verilog(build: Callable[[Design], None], count_down: bool) -> str:
    os.environ.setdefault("AMARANTH_USE_YOSYS", "builtin")  # not whichever is on PATH
    build(design := Design(count_down))
    return str(back.convert(design.m, name=build.__name__, ports=design.ports, emit_src=False))
