"""Finds two rows of a KISS2 table that fit the same state and inputs, but disagree.

Comparing every pair would take too long for a state with thousands of rows. So its rows are split
by their input columns: a row with 0 in a column cannot overlap one with 1. Splitting stops when a
group is small, or when all its rows agree. Only the pairs within a group are compared.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .._errors import InputError
from .kiss2 import Kiss2, TableRow

_MASK = str.maketrans("01-", "110")
_BITS = str.maketrans("-", "0")
_SMALL_GROUP = 8
_COLUMNS_TRIED = 64


@lru_cache(maxsize=4096)
def cube(text: str) -> tuple[int, int]:
    """For text such as `1-0`, a mask of the columns that it gives, and their bits."""
    return int("0" + text.translate(_MASK), 2), int("0" + text.translate(_BITS), 2)


class _Entry(NamedTuple):
    """A row, with its inputs as a cube."""

    mask: int
    bits: int
    row: TableRow

    def overlaps(self, other: _Entry) -> bool:
        return not self.mask & other.mask & (self.bits ^ other.bits)


def check_conflicts(table: Kiss2) -> None:
    """Refuse a table in which two rows conflict."""
    by_state: dict[str | None, list[_Entry]] = {None: []}
    for row in table.rows:
        by_state.setdefault(row.source, []).append(_Entry(*cube(row.inputs), row))
    for state, own in by_state.items():
        entries = own if state is None else own + by_state[None]
        for group in _groups(entries) if len(entries) > _SMALL_GROUP else [entries]:
            _check_pairs(table, state, group)


def _check_pairs(table: Kiss2, state: str | None, group: list[_Entry]) -> None:
    for position, first in enumerate(group):
        if state is not None and first.row.source is None:
            return  # the rest are rows for every state, which were checked among themselves
        for second in group[position + 1 :]:
            if first.overlaps(second) and _disagree([first, second]):
                raise _conflict(table, state, first, second)


def _groups(entries: list[_Entry]) -> Iterator[list[_Entry]]:
    """Groups such that any two rows that conflict are together in one."""
    pending = [(entries, 0)]  # each with the columns that it has been split by
    while pending:
        group, used = pending.pop()
        if len(group) < 2 or not _disagree(group):
            continue
        zeros = ones = 0
        given_by_all = -1
        for entry in group:
            ones |= entry.bits
            zeros |= entry.mask & ~entry.bits
            given_by_all &= entry.mask
        useful = zeros & ones & ~used
        if len(group) <= _SMALL_GROUP or not useful:
            yield group
            continue
        columns = useful & given_by_all or _most_given(group, useful)
        parts = _split(group, columns) if columns & given_by_all else _halves(group, columns)
        if sum(len(part) ** 2 for part in parts) >= len(group) ** 2:
            yield group  # the parts share so many rows that they have no fewer pairs
        else:
            pending += [(part, used | columns) for part in reversed(parts)]


def _split(group: list[_Entry], columns: int) -> list[list[_Entry]]:
    """The rows by their bits in some columns that they all give."""
    parts: dict[int, list[_Entry]] = {}
    for entry in group:
        parts.setdefault(entry.bits & columns, []).append(entry)
    return list(parts.values())


def _halves(group: list[_Entry], column: int) -> list[list[_Entry]]:
    """The rows that fit 0 in a column, and those that fit 1. A row with `-` is in both."""
    fit_zero = [entry for entry in group if not entry.bits & column]
    fit_one = [entry for entry in group if entry.bits & column or not entry.mask & column]
    return [fit_zero, fit_one]


def _most_given(group: list[_Entry], columns: int) -> int:
    """Of some columns, the one in which the fewest rows have `-`."""
    each = [1 << i for i in range(columns.bit_length()) if columns >> i & 1]
    return max(each[:_COLUMNS_TRIED], key=lambda one: sum(bool(e.mask & one) for e in group))


def _disagree(group: list[_Entry]) -> bool:
    """Whether these rows give different targets, or different values for some output."""
    zeros = ones = 0
    for outputs in {entry.row.outputs for entry in group}:
        mask, bits = cube(outputs)
        ones |= bits
        zeros |= mask & ~bits
    targets = {entry.row.target for entry in group} - {None}
    return bool(zeros & ones) or len(targets) > 1


def _conflict(table: Kiss2, state: str | None, a: _Entry, b: _Entry) -> InputError:
    first, second = sorted((a.row, b.row), key=lambda row: row.line)
    if first.target and second.target and first.target != second.target:
        clash = f"go to {first.target!r} and to {second.target!r}"
    else:
        clash = f"give the outputs {first.outputs} and {second.outputs}"
    where = "every state" if state is None else f"state {state!r}"
    if first.inputs:
        where += f" on input {a.bits | b.bits:0{len(first.inputs)}b}"
    lines = f"line {first.line} and line {second.line}"
    return table.error(f"the rows on {lines} conflict: in {where} they {clash}", second.line)
