"""Examples, corpus tables and random designs against the interpreter, in Verilog and Amaranth."""

from random import Random

import pytest

import fsmgen
from tests.sim.quick import assert_agrees
from tests.support import EXAMPLES, corpus, random_machine, random_table, with_short_waits

ENCODINGS = ("one-hot", "one-cold", "binary", "auto")
DESIGNS = sorted([*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.kiss2")])


def circuits(path, encodings=ENCODINGS):
    design = fsmgen.compile(with_short_waits(path)).design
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
    if (
        path.stem == "sd_start"
    ):  # some of its transitions cannot be taken, and some are hard to find
        missed = [line for line in missed if ": transition " not in line]
    unreachable = ("nothing leads to it from the initial state", "its state is unreachable")
    assert [line for line in missed if path in DESIGNS or not line.endswith(unreachable)] == []


@pytest.mark.filterwarnings("ignore::fsmgen.FsmgenWarning")
@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.sweep) for n in range(2, 24))]
)
def test_random_designs_with_random_options(seed, tmp_path):
    pick = Random(seed).choice
    options = {"reset": pick(["sync", "async", "none"]), "enable": pick([None, "ce"])}
    if options["reset"] != "none":
        options |= {"no_init": pick([False, True]), "reset_active_low": pick([False, True])}
    if seed % 3:
        design = random_machine(seed)
    else:
        (table := tmp_path / "t.kiss2").write_text(random_table(seed))
        design, options["dont_care"] = fsmgen.load(table), pick([False, True])
    encoding, safe = pick(
        [("one-hot", "flag"), ("hamming3", "correct"), ("gray", "reset"), ("auto", None)]
    )
    circuit = fsmgen.compile(design, encoding, safe=safe, **options)
    assert_agrees(circuit, cycles=150, tour_limit=3000)
    result = fsmgen.simulate(circuit, simulator="amaranth", cycles=150, tour_limit=3000)
    assert result, result
