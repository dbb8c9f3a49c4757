"""The table as the peers read it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from fsmgen._model.machine import MachineData, Row


class StateTable(NamedTuple):
    inputs: int
    outputs: int
    rows: dict[str, list[Row]]  # by state, the initial one first; `*` rows are in every list

    @classmethod
    def of(cls, machine: MachineData) -> StateTable:
        assert machine.table is not None
        rows: dict[str, list[Row]] = {state.name: [] for state in machine.states[1:]}
        for row in machine.table.rows:
            for state in rows if row.source is None else [row.source]:
                rows[state].append(row)
        return cls(machine.table.inputs, machine.table.outputs, rows)

    def verilog_header(self, output_kind: str) -> str:
        return (
            f"module top(input clk, input rst, input [{max(self.inputs, 1) - 1}:0] i, "
            f"output {output_kind} [{self.outputs - 1}:0] o);"
        )


def specified(outputs: str) -> Iterator[tuple[int, str]]:
    """Each run of given output bits: its lowest index, and its bits, highest first."""
    for run in re.finditer("[01]+", outputs):
        yield len(outputs) - run.end(), run[0]
