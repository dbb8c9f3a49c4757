"""The scaler's fit and its error bound. The regressions check the same bound in Verilog."""

import math
import random
from fractions import Fraction

import numpy
import pytest

import fsmgen
from fsmgen import blocks
from tests.blocks.cases import SAMPLES


def scaled(block, value):
    return block.model().outputs({"value": value})["scaled"]


def test_the_worked_example():
    z_score = blocks.scaler(SAMPLES, "z-score", 12, 12)
    assert "(value - 440) / 448.949" in fsmgen.compile(z_score).verilog()
    assert round(scaled(z_score, 1700) / 2**12, 2) == 2.81
    assert scaled(z_score, 440) == 0
    min_max = blocks.scaler(SAMPLES, "min-max", 12, 12)
    assert (scaled(min_max, 200), scaled(min_max, 1700)) == (0, 2**12)


def test_constants_stand_for_samples():
    fitted = blocks.scaler(SAMPLES, "min-max", 12, 8)
    for same in (
        blocks.scaler(minimum=200, maximum=1700, width=12, fraction=8),
        blocks.scaler(numpy.array(SAMPLES, dtype=float).reshape(-1, 1), "MinMax", 12, 8),
        blocks.scaler(iter(SAMPLES), "min_max", 12, 8),
    ):
        assert fsmgen.compile(same).verilog() == fsmgen.compile(fitted).verilog()


@pytest.mark.parametrize(
    ("clip", "ends"), [(True, (-3, 3)), (1, (-1, 1)), (2.5, (-2.5, 2.5)), ((0, 0.75), (0, 0.75))]
)
def test_clipping(clip, ends):
    block = blocks.scaler(mean=100, deviation=10, width=8, fraction=4, clip=clip)
    assert (scaled(block, 0) / 16, scaled(block, 255) / 16) == ends
    assert scaled(block, 105) == 8


def test_samples_that_the_input_cannot_hold_draw_a_warning():
    with pytest.warns(fsmgen.FsmgenWarning, match="200 to 1700, but value holds only 0 to 255"):
        blocks.scaler(SAMPLES, "min-max", 8, 8)


def random_scaler(rng):
    """A block, and the exact result of an input in last places."""
    width, fraction = rng.choice((1, 2, 5, 12, 33, 64)), rng.choice((0, 1, 8, 20, 64))
    centre = Fraction(rng.randint(-(2**width), 2**width), rng.choice((1, 3, 1000)))
    spread = Fraction(rng.randint(1, 1000), 1000) * Fraction(2) ** rng.randint(-8, width + 8)
    options = {"signed": rng.random() < 0.5, "clip": rng.choice((False, False, 2, (1, 5)))}
    block = blocks.scaler(mean=centre, deviation=spread, width=width, fraction=fraction, **options)
    low, high = {False: (-math.inf, math.inf), 2: (-2, 2), (1, 5): (1, 5)}[options["clip"]]
    return block, lambda value: min(max((value - centre) / spread, low), high) * 2**fraction


def test_any_scaler_is_within_one_last_place_and_no_wider_than_it_needs():
    rng = random.Random(1)
    for _ in range(150):
        block, exact = random_scaler(rng)
        source, result = block.circuit.ports
        low = -(source.signed << source.width - 1)
        high = low + 2**source.width - 1
        for value in (low, high, *(rng.randint(low, high) for _ in range(10))):
            assert abs(scaled(block, value) - exact(value)) < 1
        ends = [scaled(block, low), scaled(block, high)]
        assert result.signed
        assert result.width == 1 + max(max(end, ~end).bit_length() for end in ends)


def test_any_scalers_verilog_follows_its_model(tmp_path):
    from tests.hdl import rig

    rng = random.Random(2)
    cases = [rig.case(random_scaler(rng)[0], longest=80) for _ in range(40)]
    assert rig.disagreements("verilog", cases, tmp_path) == []
    assert rig.lint([case.circuit for case in cases], tmp_path) == []
