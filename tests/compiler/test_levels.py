"""Heavy equations are cut into LUTs, and synthesis then keeps to that depth."""

from random import Random

import pytest

import fsmgen
from fsmgen._logic.questions import ExpressionSolver
from fsmgen._measure.compare import subject_of
from fsmgen._measure.sweep import measure
from fsmgen._model import expr
from fsmgen._model.boolean import all_of, any_of, invert
from fsmgen._optimiser.packing import CannotPack, Packer, bits_read
from tests.compiler.test_auto import proved
from tests.hdl.rig import LANGUAGES, case, disagreements, lint
from tests.support import random_table

BITS = [expr.signal(f"b{n}") for n in range(10)]


def random_condition(rng, depth):
    if not depth:
        bit = rng.choice(BITS)
        return invert(bit) if rng.getrandbits(1) else bit
    operands = [random_condition(rng, rng.randrange(depth)) for _ in range(rng.randint(2, 5))]
    joined = rng.choice([all_of, any_of])(operands)
    return invert(joined) if rng.random() < 0.2 else joined


def counted_depth(packer, lut):
    read = bits_read(lut.value)
    assert len(read) <= 4
    before = [counted_depth(packer, packer.luts[bit]) for bit in read if bit in packer.luts]
    return 1 + max(before, default=0)


def test_a_packed_condition_is_the_same_and_no_deeper_than_it_says():
    rng, packer, solver = Random(0), Packer(), ExpressionSolver()
    for _ in range(150):
        condition = random_condition(rng, 4)
        lut = packer.pack(condition, 2)
        whole = expr.rewrite(lut.value, lambda n: n.args[0] if n.op == "placeholder" else n, {})
        assert solver.equal(whole, condition)
        assert counted_depth(packer, lut) <= lut.depth


def test_a_common_factor_saves_a_level():
    common, others = BITS[:3], [expr.signal(f"s{n}") for n in range(12)]
    terms = [all_of([*common, *others[n : n + 2]]) for n in range(0, 12, 2)]
    assert Packer().pack(any_of(terms), 2).depth == 2


def test_arithmetic_is_not_packed():
    a, b = expr.signal("a", 4), expr.signal("b", 4)
    with pytest.raises(CannotPack):
        Packer().pack(expr.apply("lt", a, b), 2)


def dense_table(folder, states, inputs, seed=0):
    """Every value of the inputs has its own row."""
    rng = Random(seed)
    lines = [f".i {inputs}", ".o 3"]
    for state in range(states):
        for value in range(1 << inputs):
            target = rng.randrange(states) if value else (state + 1) % states
            lines.append(f"{value:0{inputs}b} s{state} s{target} {rng.getrandbits(3):03b}")
    path = folder / f"dense_{states}_{inputs}_{seed}.kiss2"
    path.write_text("\n".join(lines))
    return fsmgen.load(path)


def luts_in_a_row(circuit):
    (result,) = measure([subject_of(circuit)], target="ice40", seeds=0)
    cells = result.netlist["modules"][circuit.data.name]["cells"].values()
    luts = [cell["connections"] for cell in cells if cell["type"] == "SB_LUT4"]
    inputs = {lut["O"][0]: [lut[f"I{n}"][0] for n in range(4)] for lut in luts}

    def depth(net):
        return 1 + max(map(depth, inputs[net])) if net in inputs else 0

    return max(map(depth, inputs))


def test_synthesis_keeps_to_two_luts_only_with_the_kept_wires(tmp_path):
    machine = dense_table(tmp_path, 4, 3)
    circuit = proved(machine)
    assert "Binary codes, so that each equation fits two LUTs in a row." in circuit.data.notes
    assert luts_in_a_row(circuit) == 2
    for_ecp5 = fsmgen.compile(machine, "auto", target="ecp5")
    assert not for_ecp5.data.kept_wires
    assert luts_in_a_row(for_ecp5) == 3


def test_kept_wires_are_named_after_what_they_feed(tmp_path):
    names = [wire.name for wire in proved(dense_table(tmp_path, 12, 2)).data.kept_wires]
    assert names
    assert all(name.startswith(("to_s", "o_")) and "_term" in name for name in names)


def test_a_light_machine_keeps_its_equations_whole(tmp_path):
    assert not proved(dense_table(tmp_path, 5, 1)).data.kept_wires


def test_a_machine_written_in_python_is_cut_too():
    rng, machine = Random(0), fsmgen.Machine("menu")
    key, beep = machine.input("key", 2), machine.output("beep")
    states = machine.states(*(f"s{n}" for n in range(12)))
    for number, state in enumerate(states):
        state.goto(states[number - 1], when=key == 0)
        for value in range(1, 4):
            state.goto(rng.choice(states), when=key == value)
        state.during(beep.eq(1), when=key == rng.randrange(4))
    assert proved(machine, enable="tick").data.kept_wires


@pytest.mark.parametrize("language", [*LANGUAGES, "lint"])
def test_every_language_writes_them(language, tmp_path):
    machines = [dense_table(tmp_path, *shape) for shape in ((4, 3), (12, 2), (9, 3))]
    cases = [case(machine, longest=200, encoding="auto") for machine in machines]
    assert all(each.circuit.kept_wires for each in cases)
    if language == "lint":
        assert lint([each.circuit for each in cases], tmp_path) == []
    else:
        assert disagreements(language, cases, tmp_path) == []


@pytest.mark.filterwarnings("ignore::fsmgen.FsmgenWarning")
@pytest.mark.parametrize(
    "seeds", [range(6), pytest.param(range(6, 120), marks=pytest.mark.sweep)], ids=str
)
def test_random_tables_are_proved(seeds, tmp_path):
    for seed in seeds:
        rng = Random(seed)
        proved(dense_table(tmp_path, rng.randint(2, 20), rng.randint(1, 4), seed))
        (tmp_path / "random.kiss2").write_text(random_table(seed))
        proved(fsmgen.load(tmp_path / "random.kiss2"), dont_care=bool(seed % 2))
