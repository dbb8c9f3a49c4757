"""What a state diagram shows, as plain text that each format escapes in its own way."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from .._model.machine import MachineData
from .labels import Labels
from .table_labels import TableLabels

_COLUMNS = 34
_BOX_LINES, _ARROW_LINES = 12, 8


class Box(NamedTuple):
    """A state, a machine or an instance; its index is that of its state in the machine."""

    name: str  # without those of the boxes around it
    notes: list[str]
    children: tuple[int, ...]  # the initial one first


class Arrow(NamedTuple):
    """All the transitions from one box to another."""

    source: int
    target: int
    label: list[str]


class Diagram(NamedTuple):
    machine: MachineData
    boxes: list[Box]
    arrows: list[Arrow]

    def contains(self, outer: int, inner: int) -> bool:
        """Whether `outer` is a box with others inside, and is or holds `inner`."""
        return bool(self.boxes[outer].children) and outer in self.machine.path(inner)


def diagram_of(machine: MachineData) -> Diagram:
    labels = TableLabels(machine) if machine.table else Labels(machine)
    boxes, arrows = [], []
    for index, state in enumerate(machine.states):
        name = state.name
        if state.parent:
            name = name.removeprefix(machine.states[state.parent].name + ".")
        notes = _fitted(labels.notes(index), _BOX_LINES)
        boxes.append(Box(_visible(name), notes, state.children))
        for target, label in labels.arrows(index).items():
            arrows.append(Arrow(index, target, _fitted(label, _ARROW_LINES)))
    return Diagram(machine, boxes, arrows)


def _visible(words: str) -> str:
    """Control characters as escapes: no format here can hold them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in words)


def _fitted(items: Iterable[str], most: int) -> list[str]:
    """The items wrapped into lines, as many as fit, then a count of the rest."""
    lines: list[str] = []
    remaining = list(items)
    for shown, item in enumerate(remaining):
        if len(lines) >= most - 1 and shown < len(remaining) - 1:
            return [*lines, f"... {len(remaining) - shown} more"]
        lines += textwrap.wrap(
            _visible(item), _COLUMNS, break_long_words=False, break_on_hyphens=False
        )
    return lines
