"""The answer to a proof, and a counterexample as data, as a table and as a waveform."""

from __future__ import annotations

import io
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from .._model.circuit import Circuit

_ROWS = 16
_WIDEST_BINARY = 16
_PERIOD_NS = 10


@dataclass(frozen=True)
class Counterexample:
    """A run from power-up whose last cycle shows the fault. Each tuple has one item a cycle.

    `inputs` has every input port but the clock, unsigned, with reset at the level of its pin.
    `expected` and `actual` have the outputs as bits, highest first: `-` is not compared, and `x`
    is undefined. `states` names the machine's active states.
    """

    inputs: tuple[Mapping[str, int], ...]
    expected: tuple[Mapping[str, str], ...]
    actual: tuple[Mapping[str, str], ...]
    states: tuple[str, ...]
    _circuit: Circuit = field(repr=False)

    def __len__(self) -> int:
        return len(self.inputs)

    def _wrong(self, cycle: int) -> list[str]:
        return [
            name
            for name, bits in self.expected[cycle].items()
            if any(a not in ("-", b) for a, b in zip(bits, self.actual[cycle][name], strict=True))
        ]

    def table(self) -> str:
        """The last cycles, with those that repeat in one row, and the outputs that go wrong."""
        from tabulate import tabulate

        widths = {port.name: port.width for port in self._circuit.all_ports}
        outputs = self._wrong(-1)

        def cells(cycle: int) -> list[str]:
            row = [self.states[cycle]] if any(self.states) else []
            row += [_shown(f"{v:0{widths[name]}b}") for name, v in self.inputs[cycle].items()]
            return row + [
                _shown(s[cycle][name]) for name in outputs for s in (self.expected, self.actual)
            ]

        rows = []
        for row, group in itertools.groupby(range(len(self)), cells):
            first, *rest = group
            rows.append([f"{first}-{rest[-1]}" if rest else str(first), *row])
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
            for cycle, inputs in enumerate(self.inputs):
                time = cycle * _PERIOD_NS
                for name, value in (*inputs.items(), *self.actual[cycle].items()):
                    writer.change(ports[name], time, value)
                for name, bits in self.expected[cycle].items():
                    writer.change(expected[name], time, bits.replace("-", "x"))
                if state:
                    writer.change(state, time, "_".join(self.states[cycle].split()))
                if clocking:
                    writer.change(ports[clocking.clock], time, int(cycle > 0))
                    writer.change(ports[clocking.clock], time + _PERIOD_NS // 2, 0)
            writer.flush(len(self) * _PERIOD_NS)
        return text.getvalue()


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
