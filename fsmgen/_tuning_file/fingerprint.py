"""A hash of all that decides a machine's behaviour, which ties a tuning file to its design.

The machine's name, its file, its line numbers and its properties do not count. A machine that
version 1 of the format could describe keeps the hash that it had then.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from .._model.expr import TRUE
from .._model.machine import Assign, MachineData, StateData
from .._model.timing import SHARED
from .serial import NodeTable


def digest(value: object) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def fingerprint(machine: MachineData) -> str:
    signals = [
        [s.name, s.kind, s.width, s.signed, hex(s.default), s.port, s.registered]
        for s in machine.signals.values()
    ]
    states = [[state.name if i else "", state.parent] for i, state in enumerate(machine.states)]
    if machine.statements:
        return digest([signals, states, sorted(map(json.dumps, machine.statements))])
    table = NodeTable()
    behaviour = [_behaviour(state, table) for state in machine.states]
    return digest([signals, states, behaviour, table.rows, *_since_version_2(machine, table)])


def _behaviour(state: StateData, table: NodeTable) -> list[Any]:
    def assigned(assigns: Iterable[Assign]) -> list[Any]:
        rows = []
        for assign in assigns:
            rows.append([assign.target, assign.start, assign.width, table.number(assign.value)])
            if assign.when is not TRUE:
                rows[-1].append(table.number(assign.when))
        return rows

    return [
        state.children,
        [[t.target, table.number(t.when), assigned(t.do)] for t in state.transitions],
        [[table.number(action.when), assigned(action.assigns)] for action in state.during],
        assigned(state.on_entry),
        assigned(state.on_exit),
    ]


def _since_version_2(machine: MachineData, table: NodeTable) -> list[Any]:
    """An item for each own timing, memory and part, so none for a machine that has none."""
    items: list[Any] = []
    for signal in machine.signals.values():
        if signal.timing != SHARED or signal.synchroniser or signal.inout or signal.bounds:
            timing = table.timing(signal.timing)
            items.append([signal.name, timing, signal.synchroniser, signal.inout, signal.bounds])
    for root in machine.roots:
        if machine.states[root].timing != SHARED:
            items.append([root, table.timing(machine.states[root].timing)])
    for memory in machine.memories:
        words = None if memory.init is None else [hex(word) for word in memory.init]
        items.append([memory.name, memory.width, memory.depth, words, table.writes(memory)])
    for part in machine.parts:
        ports = [connection[:2] for connection in part.connections]
        items.append([part.kind, part.module, part.parameters, ports, table.connections(part)])
    return items
