"""Lists what the control logic must do: its distinct states, and input cubes that cover each."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, TypeAlias

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import DDMemoryError

from .._model import expr
from .barriers import Barriers, barriers
from .control import Control
from .limits import MAX_INPUTS, MAX_SAMPLES, MAX_STATES, TooLarge

Function: TypeAlias = BCDDFunction  # of the atoms
Cube: TypeAlias = tuple[int, int]  # a mask of the atoms that it fixes, and their values

_JOINS = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_JOINT_CUBES = 256  # past this, a state's outputs get cubes of their own
_AMPLE_SAMPLES = 512  # smaller cubes allow more circuits, so they are split up to this many


class Sample(NamedTuple):
    state: int
    cube: Cube
    next: int | None  # None, like a sink that is neither high nor low: other samples give it
    high: int  # masks of sinks
    low: int


@dataclass(frozen=True)
class Table:
    """State 0 is the initial one. The samples are in order of state."""

    codes: list[list[int]]  # for each state, the values of the old register that it stands for
    samples: list[Sample]
    arrivals: list[int]  # for each input, the levels before it
    margins: list[int]  # for each output, the levels after it
    barriers: Barriers


class _Row(NamedTuple):
    arcs: dict[int, Function]  # by next state
    outputs: tuple[Function, ...]


def explore(control: Control, is_legal: Callable[[int], bool], check: Callable[[], None]) -> Table:
    """Atoms are free here, even those that exclude each other, so some arcs lead to illegal codes
    and are left open. `check` is called often, and may raise to end the work.
    """
    if len(control.atoms) > MAX_INPUTS:
        raise TooLarge(f"its control logic has over {MAX_INPUTS} inputs")
    try:
        codes, rows = _merged(_reachable(control, is_legal, check), check)
        samples = _samples(rows, len(control.atoms), check)
    except DDMemoryError:
        raise TooLarge("its guards are too intricate") from None
    arrivals, margins = [*map(control.arrival, control.atoms)], [*map(int, control.sinks.values())]
    return Table(codes, samples, arrivals, margins, barriers(control))


def _reachable(
    control: Control, is_legal: Callable[[int], bool], check: Callable[[], None]
) -> dict[int, _Row]:
    manager = BCDDManager(1 << 20, 1 << 16, 1)
    true, false = manager.true(), manager.false()
    variables = [manager.var(number) for number in manager.add_vars(len(control.atoms))]
    at_zero = {expr.TRUE: true, expr.FALSE: false} | dict.fromkeys(control.state_bits, false)
    at_zero |= dict(zip(control.atoms, variables, strict=True))
    reads = {bit: 1 << i for i, bit in enumerate(control.state_bits)}
    state_bits = set(reads)
    gates = expr.postorder([*control.next_bits, *control.sinks], at_zero)

    def gate(node: expr.Node, values: dict[expr.Node, Function]) -> Function:
        args = [values[arg] for arg in node.args]
        if node.op == "mux":
            return args[0].ite(args[1], args[2])
        return ~args[0] if node.op == "not" else functools.reduce(_JOINS[node.op], args)

    for node in gates:
        reads[node] = functools.reduce(operator.or_, (reads.get(arg, 0) for arg in node.args))
        at_zero[node] = gate(node, at_zero)
    rows: dict[int, _Row] = {}
    pending, seen = [control.initial], {control.initial}
    for code in pending:
        check()
        values = dict(at_zero)
        for node, mask in reads.items():
            if mask & code:
                values[node] = true if node in state_bits else gate(node, values)
        arcs = {0: true}
        for i, bit in enumerate(control.next_bits):
            if (high := values[bit]) != false:
                halves = ((0, ~high), (1 << i, high))
                split = ((c | b, guard & half) for c, guard in arcs.items() for b, half in halves)
                arcs = {c: guard for c, guard in split if guard != false}
                if len(arcs) > MAX_STATES:
                    raise TooLarge(f"it has over {MAX_STATES:,} states")
        arcs = {c: guard for c, guard in arcs.items() if c in seen or is_legal(c)}
        rows[code] = _Row(arcs, tuple(values[sink] for sink in control.sinks))
        pending += [target for target in arcs if target not in seen]
        seen.update(arcs)
        if len(pending) > MAX_STATES:
            raise TooLarge(f"it has over {MAX_STATES:,} states")
    return rows


def _merged(rows: dict[int, _Row], check: Callable[[], None]) -> tuple[list[list[int]], list[_Row]]:
    """States that behave alike, and a row for each such class."""
    group, count = dict.fromkeys(rows, 0), 1
    while True:
        check()
        classes: dict[object, tuple[list[int], _Row]] = {}
        for code, row in rows.items():
            arcs: dict[int, Function] = {}
            for target, guard in row.arcs.items():
                arcs[group[target]] = (
                    arcs[group[target]] | guard if group[target] in arcs else guard
                )
            key = group[code], row.outputs, frozenset(arcs.items())
            classes.setdefault(key, ([], _Row(arcs, row.outputs)))[0].append(code)
        if len(classes) == count:
            return [codes for codes, _ in classes.values()], [row for _, row in classes.values()]
        group = {code: i for i, (codes, _) in enumerate(classes.values()) for code in codes}
        count = len(classes)


def _cubes(functions: Sequence[Function], most: int) -> list[tuple[Cube, int]] | None:
    """Disjoint cubes in which every function is constant, each with a mask of the true ones."""
    found: list[tuple[Cube, int]] = []
    stack = [(0, 0, 0, list(enumerate(functions)))]
    while stack:
        mask, value, ones, open_ = stack.pop()
        tops = [(i, f, f.node_var()) for i, f in open_]
        ones |= sum(1 << i for i, f, top in tops if top is None and f.valid())
        var = min((top for _, _, top in tops if top is not None), default=None)
        if var is None:
            found.append(((mask, value), ones))
            if len(found) > most:
                return None
            continue
        both = [
            (i, (top == var and f.cofactors()) or (f, f)) for i, f, top in tops if top is not None
        ]
        for bit in (1, 0):
            halves = [(i, pair[1 - bit]) for i, pair in both]
            stack.append((mask | 1 << var, value | bit << var, ones, halves))
    return found


def _state_samples(state: int, row: _Row) -> Iterator[Sample]:
    targets, width = list(row.arcs), len(row.outputs)
    functions = [*row.outputs, *row.arcs.values()]
    fixed = [i for i in range(width) if functions[i].node_var() is None]
    groups = [[*fixed, *range(width, len(functions))]]
    if _cubes(functions, _JOINT_CUBES):
        groups = [list(range(len(functions)))]
    else:
        for i in (i for i in range(width) if i not in fixed):
            if _cubes([functions[j] for j in (*groups[-1], i)], _JOINT_CUBES // 4):
                groups[-1].append(i)
            else:
                groups.append([i])
    for members in groups:
        if (cubes := _cubes([functions[i] for i in members], MAX_SAMPLES)) is None:
            raise TooLarge("its guards are too intricate")
        given = sum(1 << i for i in members if i < width)
        for cube, ones in cubes:
            true = [i for at, i in enumerate(members) if ones >> at & 1]
            high = sum(1 << i for i in true if i < width)
            target = next((targets[i - width] for i in true if i >= width), None)
            yield Sample(state, cube, target, high, given & ~high)


def _samples(rows: Sequence[_Row], inputs: int, check: Callable[[], None]) -> list[Sample]:
    samples: list[Sample] = []
    for state, row in enumerate(rows):
        check()
        samples += _state_samples(state, row)
        if len(samples) > MAX_SAMPLES:
            raise TooLarge(f"its states and inputs make over {MAX_SAMPLES:,} cases")
    read = [0] * len(rows)
    for sample in samples:
        read[sample.state] |= sample.cube[0]
    rng, room = Random(0), max(_AMPLE_SAMPLES, -(-len(samples) // 256) * 256)
    whole = len(rows) << inputs <= room
    pending = sorted(samples, key=lambda sample: sample.cube[0].bit_count())
    samples = []
    for done, sample in enumerate(pending):
        mask, value = sample.cube
        free = [i for i in range(inputs) if (whole or read[sample.state] >> i & 1) > mask >> i & 1]
        if free and len(samples) + len(pending) - done < room:
            bit = 1 << rng.choice(free)
            pending += [sample._replace(cube=(mask | bit, value | v)) for v in (0, bit)]
        else:
            samples.append(sample)
    return sorted(samples, key=lambda sample: (sample.state, sample.cube[1]))
