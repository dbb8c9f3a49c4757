"""The names by which written HDL refers to states."""

from __future__ import annotations

from collections.abc import Sequence

from .._model import expr
from .._model.circuit import Circuit
from .._model.expr import Node
from .sizing import sized
from .text import ascii_text

_LONGEST_LABEL = 64


def initial_constants(circuit: Circuit) -> dict[Node, Node]:
    """For each state register that has one, the constant that names the code it starts with."""
    first = {register.signal: register.init for register in circuit.registers}
    return {
        region.signal: constant
        for region, constants in zip(circuit.regions, _constants(circuit), strict=True)
        for leaf, constant in constants.items()
        if region.codes[leaf] == first.get(region.signal)
    }


def labels(circuit: Circuit) -> list[dict[Node, str]]:
    """For each region: each distinct test for a state, sized, with its first label, in ASCII."""
    found = []
    for region, constants in zip(circuit.regions, _constants(circuit), strict=True):
        tests = {leaf: region.tests[leaf] for leaf in region.labels if leaf in region.tests}
        if len(constants) == len(region.labels):
            tests = {leaf: expr.apply("eq", region.signal, c) for leaf, c in constants.items()}
        shown: dict[Node, str] = {}
        for leaf, test in zip(tests, sized([(test, 1) for test in tests.values()]), strict=True):
            if test is not expr.FALSE:
                shown.setdefault(test, ascii_text(region.labels[leaf])[:_LONGEST_LABEL] or " ")
        found.append(shown)
    return found


def _constants(circuit: Circuit) -> Sequence[dict[int, Node]]:
    """For each region, the constants that name its leaves' codes. They are in the same order."""
    waiting = list(reversed(circuit.constants))
    found: list[dict[int, Node]] = []
    for region in circuit.regions:
        found.append({})
        for leaf, code in () if region.bit_names else region.codes.items():
            if waiting and (waiting[-1].value, waiting[-1].signal.width) == (
                code,
                region.signal.width,
            ):
                found[-1][leaf] = waiting.pop().signal
    return found
