"""The answer to a proof, and a counterexample as data, as a table and as a waveform."""

from __future__ import annotations

import io
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from .._model.circuit import Circuit

_ROWS = 16
_WIDEST_BINARY = 16
_PERIOD_NS = 10
_MOST_DRAWN = 100_000  # clock cycles in a waveform


@dataclass(frozen=True)
class Counterexample:
    """A run from power-up whose last cycle shows the fault. Each tuple has one item a step.

    `inputs` has every input port but the clock, unsigned, with reset at the level of its pin.
    `expected` and `actual` have the outputs as bits, highest first: `-` is not compared, and `x`
    is undefined. `states` names the machine's active states. `durations` has the cycles that
    each step lasts: 1, except in a long wait.
    """

    inputs: tuple[Mapping[str, int], ...]
    expected: tuple[Mapping[str, str], ...]
    actual: tuple[Mapping[str, str], ...]
    states: tuple[str, ...]
    durations: tuple[int, ...]
    _circuit: Circuit = field(repr=False)

    @property
    def cycles(self) -> int:
        return sum(self.durations)

    def _wrong(self, step: int) -> list[str]:
        return [
            name
            for name, bits in self.expected[step].items()
            if any(a not in ("-", b) for a, b in zip(bits, self.actual[step][name], strict=True))
        ]

    def table(self) -> str:
        """The last cycles, with those that repeat in one row, and the outputs that go wrong."""
        from tabulate import tabulate

        widths = {port.name: port.width for port in self._circuit.all_ports}
        outputs = self._wrong(-1)

        def cells(step: int) -> list[str]:
            row = [self.states[step]] if any(self.states) else []
            row += [_shown(f"{v:0{widths[name]}b}") for name, v in self.inputs[step].items()]
            return row + [
                _shown(s[step][name]) for name in outputs for s in (self.expected, self.actual)
            ]

        rows, first = [], 0
        for row, group in itertools.groupby(range(len(self.inputs)), cells):
            last = first + sum(self.durations[step] for step in group) - 1
            rows.append([f"{first}-{last}" if last > first else str(first), *row])
            first = last + 1
        if len(rows) > _ROWS:
            rows = [["..."] + [""] * (len(rows[0]) - 1), *rows[-_ROWS:]]
        headers = ["cycle", *["state"] * any(self.states), *self.inputs[0]]
        headers += [f"{side} {name}" for name in outputs for side in ("expected", "actual")]
        return tabulate(rows, headers, disable_numparse=True)

    def vcd(self) -> str:
        """A waveform of the ports, and under `expected`, of what they should be and the state."""
        from vcd.writer import VCDWriter

        from .._hdl.verilog_names import verilog_names

        names, text, clocking = verilog_names(self._circuit), io.StringIO(), self._circuit.clocking
        with VCDWriter(text, timescale="1 ns", date="") as writer:
            ports = {
                port.name: writer.register_var(
                    [names.module], names.signals[port.name], "wire", port.width
                )
                for port in self._circuit.all_ports
            }
            scope = [names.module, "expected"]
            expected = {
                name: writer.register_var(scope, names.signals[name], "wire", len(bits))
                for name, bits in self.expected[0].items()
            }
            state = (
                writer.register_var([*scope, "machine"], "state", "string")
                if any(self.states)
                else None
            )
            time, drawn = 0, _MOST_DRAWN if self.cycles <= _MOST_DRAWN else _ROWS
            for step, (inputs, lasts) in enumerate(zip(self.inputs, self.durations, strict=True)):
                values: dict[str, int | str] = {**inputs, **self.actual[step]}
                for name, value in values.items():
                    writer.change(ports[name], time, value)
                for name, bits in self.expected[step].items():
                    writer.change(expected[name], time, bits.replace("-", "x"))
                if state:
                    writer.change(state, time, "_".join(self.states[step].split()))
                if clocking:
                    for moment, level in _clock(time, lasts, drawn):
                        writer.change(ports[clocking.clock], moment, level)
                time += lasts * _PERIOD_NS
            writer.flush(time)
        return text.getvalue()


def _clock(start: int, cycles: int, drawn: int) -> Iterator[tuple[int, int | str]]:
    """Its changes in these cycles. It is X in the middle of a wait that is too long to draw."""
    for cycle in range(cycles) if cycles <= drawn else (*range(drawn), cycles - 1):
        time = start + cycle * _PERIOD_NS
        yield time, int(time > 0)
        yield time + _PERIOD_NS // 2, "x" if cycle == drawn - 1 < cycles - 2 else 0


def _shown(bits: str) -> str:
    return bits if len(bits) <= _WIDEST_BINARY or bits.strip("01") else f"{int(bits, 2):#x}"


@dataclass(frozen=True)
class Proof:
    """True only if proved. `reason` says what was proved, what went wrong, or why neither."""

    status: Literal["proved", "refuted", "unknown"]
    reason: str
    counterexample: Counterexample | None = None

    @property
    def proved(self) -> bool:
        return self.status == "proved"

    def __bool__(self) -> bool:
        return self.proved

    def __str__(self) -> str:
        if self.counterexample is None:
            return f"{self.status}: {self.reason}"
        return f"counterexample: {self.reason}\n\n{self.counterexample.table()}"
