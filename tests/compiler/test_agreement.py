"""Circuits against the interpreter, on seeded random designs."""

from dataclasses import replace
from random import Random

import pytest

import fsmgen
from fsmgen._compiler.encodings import ENCODINGS
from fsmgen._model.boolean import invert
from tests.compiler.circuit_model import assert_agrees
from tests.support import EXAMPLES, random_machine, random_table

CHOSEN = [name for name in ENCODINGS if name != "custom"]


def random_options(seed, encoding):
    rng, options = Random(seed), {}
    if rng.random() < 0.3:
        options["enable"] = "en"
    if rng.random() < 0.3:
        options["safe"] = rng.choice(["flag", "reset", *["correct"] * (encoding == "hamming3")])
    return options


def check_machines(encoding, count):
    first = CHOSEN.index(encoding) * 1000
    for seed in range(first, first + count):
        options = random_options(seed, encoding)
        assert_agrees(fsmgen.compile(random_machine(seed), encoding, **options), cycles=60)


@pytest.mark.parametrize("encoding", CHOSEN)
def test_random_machines(encoding):
    check_machines(encoding, 12)


@pytest.mark.sweep
@pytest.mark.parametrize("encoding", CHOSEN)
def test_many_random_machines(encoding):
    check_machines(encoding, 100)


@pytest.mark.filterwarnings("ignore::fsmgen.FsmgenWarning")
@pytest.mark.parametrize("encoding", CHOSEN)
@pytest.mark.parametrize("dont_care", [False, True])
def test_random_tables(encoding, dont_care, tmp_path):
    for seed in range(10):
        (path := tmp_path / f"table{seed}.kiss2").write_text(random_table(seed))
        options = random_options(seed, encoding)
        assert_agrees(fsmgen.compile(fsmgen.load(path), encoding, dont_care=dont_care, **options))


def test_a_broken_circuit_is_noticed():
    good = fsmgen.compile(fsmgen.load(EXAMPLES / "sequence_detector.py"))
    for at, equation in enumerate(equations := good.data.equations):
        wrong = (*equations[:at], equation._replace(value=invert(equation.value)))
        broken = replace(good.data, equations=wrong + equations[at + 1 :])
        with pytest.raises(AssertionError):
            assert_agrees(replace(good, data=broken))
