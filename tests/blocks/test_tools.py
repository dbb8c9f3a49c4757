"""Blocks go wherever machines do: every language, the lint, simulation, proof and measurement."""

import json

import pytest

import fsmgen
from fsmgen import blocks
from tests.blocks.cases import ARITHMETIC, FAMILIES, SAMPLES, SIZES
from tests.hdl import rig
from tests.support import run_cli

EVERY = FAMILIES | ARITHMETIC
AWKWARD = ["module", "a b", "a_b", "A_B", "*/ `x\n", "猫", "minus_1", "select"]
TYPED = {
    "ring_counter": ["states=5"],
    "decoder": ["outputs=5"],
    "address_decoder": ["regions=rom:0:4K,ram:0x2001:700"],
    "one_hot_encoder": ["inputs=5"],
    "priority_encoder": ["inputs=5"],
    "thermometer": ["levels=5"],
    "one_hot_mux": ["inputs=5", "width=3"],
    "round_robin_arbiter": ["inputs=5"],
    "category_encoder": ["categories=red,green,blue"],
    "category_decoder": ["categories=3,-7,9"],
    "scaler": [f"samples={SAMPLES}", "method=z-score", "width=12", "fraction=8"],
    "feature_hasher": ["buckets=5"],
    "feature_counter": ["buckets=5"],
}


def designs(*sizes):
    return [design for family in EVERY.values() for size in sizes for design in family(size)]


def by_name(command, name, *options):
    result = run_cli(command, name, *(w for p in TYPED[name] for w in ("-p", p)), *options)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_no_block_is_left_out():
    assert sorted(EVERY) == sorted(TYPED) == blocks.__all__


def test_lint(tmp_path):
    assert rig.lint([fsmgen.compile(design).data for design in designs(*SIZES)], tmp_path) == []


@pytest.mark.parametrize("language", rig.LANGUAGES)
@pytest.mark.parametrize("sizes", [[5], pytest.param([1, 2, 65], marks=pytest.mark.sweep)], ids=str)
def test_language(language, sizes, tmp_path):
    texts = [
        blocks.category_encoder(AWKWARD),
        blocks.address_decoder({name: (5 * i, 3) for i, name in enumerate(AWKWARD)}),
    ]
    cases = [
        rig.case(design, cycles=400, longest=1500)
        if design.name.startswith("feature")
        else rig.case(design, longest=200)
        for design in designs(*sizes) + texts
    ]
    assert rig.disagreements(language, cases, tmp_path) == []


@pytest.mark.parametrize(
    "options",
    [
        {"enable": "run", "reset": "async", "reset_active_low": True},
        {"no_init": True, "clock_name": "clock", "reset_name": "reset"},
        {"reset": "none"},
    ],
    ids=str,
)
def test_clocked_blocks_take_the_circuit_options(options, tmp_path):
    clocked = [EVERY[name](5)[1] for name in ("round_robin_arbiter", *ARITHMETIC)]
    cases = [rig.case(design, cycles=600, longest=2000, **options) for design in clocked]
    assert rig.disagreements("verilog", cases, tmp_path) == []


@pytest.mark.parametrize("name", TYPED)
@pytest.mark.sweep
def test_by_name(name):
    assert f"module {name} (" in by_name("emit", name)
    assert "PASS" in by_name("sim", name)
    by_name("prove", name)
    rows = json.loads(by_name("compare", name, "--seeds", 0, "--format", "json"))
    assert rows[0]["design"] == name
    assert rows[0]["luts"] > 0


@pytest.mark.parametrize("name", sorted(EVERY.keys() - {"feature_hasher", "feature_counter"}))
def test_the_circuit_equals_its_plain_form(name):
    from fsmgen._prove import prove_circuit

    for design in (design for size in (1, 5, 65) for design in EVERY[name](size)):
        circuit = fsmgen.compile(design)
        assert prove_circuit(circuit.design, circuit.data)


@pytest.mark.parametrize(
    ("block", "right", "wrong"),
    [
        (blocks.priority_encoder(80), "request[79]", "request[78]"),
        (blocks.feature_hasher(5), "<= spun_times_5 +", "<= spun_times_5 ^"),
    ],
    ids=["priority_encoder", "feature_hasher"],
)
def test_a_broken_block_fails_simulation_and_proof(block, right, wrong, tmp_path):
    circuit = fsmgen.compile(block)
    (broken := tmp_path / "broken.v").write_text(circuit.verilog().replace(right, wrong))
    assert not fsmgen.simulate(circuit, against=broken)
    assert fsmgen.prove(circuit, against=broken).counterexample


def test_simulation_reaches_the_counts_of_many_buckets(tmp_path):
    circuit = fsmgen.compile(blocks.feature_counter(4096))
    text = circuit.verilog().replace("assign count = stored;", "assign count = 0;")
    (broken := tmp_path / "broken.v").write_text(text)
    assert not fsmgen.simulate(circuit, against=broken)


def test_the_ring_is_a_bare_chain_of_flip_flops():
    arguments = ["ring_counter", "-p", "states=15", "--no-init", "--seeds", 0, "--format", "json"]
    rows = {row["encoding"]: row for row in json.loads(run_cli("compare", *arguments).stdout)}
    assert (rows["one-hot"]["flip_flops"], rows["one-hot"]["luts"]) == (15, 0)
    assert (rows["one-cold"]["flip_flops"], rows["binary"]["flip_flops"]) == (15, 4)


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["decoder", "thermometer"])
def test_4096_outputs_synthesize(name):
    (row,) = fsmgen.compare(getattr(blocks, name)(4096), seeds=0)
    assert 4096 <= row.luts < 4500


@pytest.mark.sweep
def test_the_counts_are_in_block_ram():
    from fsmgen._measure.compare import subject_of
    from fsmgen._measure.sweep import measure

    (result,) = measure([subject_of(fsmgen.compile(blocks.feature_counter(1024)))], seeds=0)
    assert result.block_rams == 4


def test_synthesis_keeps_the_one_hot_encoders_tree():
    """Two LUTs for each four inputs, one for `valid`, and two more for `index`."""
    (row,) = fsmgen.compare(blocks.one_hot_encoder(8), seeds=0)
    assert row.luts == 7
