"""Slips in the emitted Verilog are refuted, and Icarus agrees with each answer."""

import pytest

import fsmgen
from fsmgen import Machine, blocks
from tests.prove.batch import prove_module, read_all
from tests.prove.mutants import differs_in_icarus, mutants, random_run
from tests.support import EXAMPLES, corpus


def check(circuit, each, *, foreign):
    names, texts = zip(*mutants(circuit.verilog(), each), strict=True)
    proofs = [prove_module(circuit, module, foreign=foreign) for module in read_all(texts)]
    run = list(random_run(circuit, 3000))
    seen = differs_in_icarus(circuit, texts, [run] * len(texts))
    shown = {}
    for name, text, proof, differs in zip(names, texts, proofs, seen, strict=True):
        assert proof.status in (["refuted"] if differs else ["refuted", "proved"]), name
        if (found := proof.counterexample) and "but should be" in proof.reason:
            shown[text] = list(zip(found.inputs, found.durations, strict=True))
    assert all(differs_in_icarus(circuit, list(shown), list(shown.values())))
    assert sum(proof.status == "refuted" for proof in proofs) > len(proofs) / 2


def load(name):
    return fsmgen.load(str(EXAMPLES / name))


def sequencer(width):
    """Enough states to be proved case by case: by trying every input if it is narrow."""
    machine = Machine("sequencer")
    x, y = machine.input("x", width), machine.output("y", 5)
    states = machine.states(*(f"s{n}" for n in range(26)))
    for n, state in enumerate(states):
        state.during(y.eq(n))
        state.goto(states[(n + 1) % 26], when=x[n % width] | x[(n + 1) % width])
        state.goto(states[n // 2], when=x[(n + 2) % width])
    return machine


@pytest.mark.parametrize(
    ("design", "encoding", "each", "foreign"),
    [
        (lambda: load("vending.kiss2"), "one-hot", 8, True),
        (lambda: load("jtag_tap.py"), "auto", 5, False),
        (lambda: load("uart_tx.py"), "gray", 2, True),
        (lambda: sequencer(3), "binary", 2, False),
        (lambda: sequencer(26), "one-hot", 2, False),
        (lambda: blocks.round_robin_arbiter(5), None, 4, False),
    ],
    ids=["table", "auto", "timers", "narrow", "wide", "block"],
)
def test_mutants(design, encoding, each, foreign):
    check(fsmgen.compile(design(), encoding), each, foreign=foreign)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("source", "encoding"),
    [
        (EXAMPLES / "sdram_sequencer.py", "one-hot"),
        (EXAMPLES / "packet_parser.py", "auto"),
        *zip(corpus("bbsse", "dk16", "keyb"), ["one-cold", "johnson", "hamming3"], strict=False),
    ],
    ids=lambda value: getattr(value, "stem", value),
)
def test_mutants_of_larger_machines(source, encoding):
    check(fsmgen.compile(fsmgen.load(str(source)), encoding), 4, foreign=False)
