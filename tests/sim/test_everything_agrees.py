"""Every example and corpus table against the interpreter, as Verilog and as Amaranth."""

import pytest

import fsmgen
from tests.sim.quick import assert_agrees
from tests.support import EXAMPLES, corpus

ENCODINGS = ("one-hot", "one-cold", "binary")
DESIGNS = sorted([*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.kiss2")])


def circuits(path):
    design = fsmgen.compile(fsmgen.load(path)).design
    return [fsmgen.compile(design, encoding) for encoding in ENCODINGS]


def test_the_examples_in_verilog():
    assert_agrees(*(circuit for path in DESIGNS for circuit in circuits(path)), cycles=100)


@pytest.mark.sweep
@pytest.mark.parametrize("path", [*DESIGNS, *corpus()], ids=lambda path: path.stem)
def test_in_both_simulators(path):
    for circuit in circuits(path):
        for simulator in ("icarus", "amaranth"):
            result = fsmgen.simulate(circuit, simulator=simulator, cycles=1000)
            assert result, result
    missed = result.coverage.missed if result.coverage else ()
    unreachable = ("nothing leads to it from the initial state", "its state is unreachable")
    assert [line for line in missed if path in DESIGNS or not line.endswith(unreachable)] == []
