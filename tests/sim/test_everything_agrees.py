"""Every example and corpus table against the interpreter, as Verilog and as Amaranth."""

import pytest

import fsmgen
from tests.sim.quick import assert_agrees
from tests.support import EXAMPLES, corpus

ENCODINGS = ("one-hot", "one-cold", "binary", "auto")
DESIGNS = sorted([*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.kiss2")])


def circuits(path, encodings=ENCODINGS):
    design = fsmgen.compile(fsmgen.load(path)).design
    return [fsmgen.compile(design, encoding) for encoding in encodings]


def test_the_examples_in_verilog():
    assert_agrees(*(c for path in DESIGNS for c in circuits(path, ENCODINGS[:3])), cycles=100)


@pytest.mark.sweep
@pytest.mark.parametrize("path", [*DESIGNS, *corpus()], ids=lambda path: path.stem)
def test_as_verilog_and_as_amaranth(path):
    assert_agrees(*(each := circuits(path)), cycles=1000)
    for circuit in each:
        result = fsmgen.simulate(circuit, simulator="amaranth", cycles=100)
        assert result, result
    missed = result.coverage.missed if result.coverage else ()
    unreachable = ("nothing leads to it from the initial state", "its state is unreachable")
    assert [line for line in missed if path in DESIGNS or not line.endswith(unreachable)] == []
