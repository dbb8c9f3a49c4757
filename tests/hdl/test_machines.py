"""Machines behave in every language as the interpreter says, with no X and no remark from lint."""

from functools import cache
from random import Random

import pytest

import fsmgen
from fsmgen._hdl import emit
from tests.hdl.rig import LANGUAGES, case, disagreements, lint, unknowns
from tests.support import EXAMPLES, corpus, random_machine, random_table, with_short_waits

pytestmark = pytest.mark.filterwarnings("ignore:some bits of")

ENCODINGS = [
    "one-hot", "one-cold", "binary", "gray", "johnson", "one-hot-zero", "hamming2", "hamming3",
    "auto",
]  # fmt: skip
DESIGNS = sorted([*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.kiss2")])
WHOLE = 1_000_000  # cycles: more than any tour here takes
DIALECTS = [("verilog", "2005"), ("verilog", "2012"), ("systemverilog", "2012")]


def options(seed):
    """The encodings in turn, each with any options that go together."""
    rng, encoding = Random(seed), ENCODINGS[seed % len(ENCODINGS)]
    reset = rng.choice(["sync", "sync", "async", "async", "none"])
    safe = rng.choice([None, None, "flag", "correct" if encoding == "hamming3" else "reset"])
    return {
        "encoding": encoding,
        "reset": reset,
        "reset_active_low": reset != "none" and rng.random() < 0.4,
        "no_init": reset != "none" and rng.random() < 0.2,
        "enable": rng.choice([None, "en"]),
        "clock_name": rng.choice([None, "clock"]),
        "safe": None if encoding == "auto" else safe,
    }


def random_cases(seeds, folder):
    cases = [case(random_machine(seed), longest=150, **options(seed)) for seed in seeds]
    for seed in seeds[::4]:
        (folder / "table.kiss2").write_text(random_table(seed))
        table = fsmgen.load(folder / "table.kiss2")
        cases.append(case(table, longest=150, dont_care=seed % 8 == 0, **options(seed)))
    return cases


def smallest():
    """One state and no inputs, no output that ever changes, and a state that does nothing."""
    lone, idle = fsmgen.Machine("lone"), fsmgen.Machine("idle")
    lone.states("only")[0].during(lone.output("on").eq(1))
    first, second = idle.states("first", "second")
    first.goto(second, when=idle.input("go", 3)[1])
    idle.output("nothing", 2, default=2)
    idle.register("fixed", 3, init=5, output=True)
    cases = [case(m, cycles=8, encoding=e) for m in (lone, idle) for e in ENCODINGS]
    return [*cases, case(idle, cycles=8, reset="async")]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    examples = [
        case(with_short_waits(path), longest=1200, encoding=encoding)
        for path, encoding in zip(DESIGNS, ENCODINGS * 9, strict=False)
    ]
    return [*examples, *smallest(), *random_cases(range(27), tmp_path_factory.mktemp("tables"))]


def powered_up(cases):
    return [c for c in cases if c.circuit.clocking.power_up]


@pytest.mark.parametrize("language", LANGUAGES)
def test_machines_agree(language, cases, tmp_path):
    assert disagreements(language, cases, tmp_path) == []


@pytest.mark.parametrize("language", ["verilog", "systemverilog"])
def test_machines_pass_lint(language, cases, tmp_path):
    assert lint([c.circuit for c in cases], tmp_path, language) == []


@pytest.mark.parametrize(("language", "standard"), DIALECTS)
def test_nothing_is_unknown_after_time_0(language, standard, cases, tmp_path):
    short = [c._replace(cycles=c.cycles[:30]) for c in powered_up(cases)]
    assert unknowns(language, standard, short, tmp_path) == []


def test_the_rig_notices_an_unknown_register(tmp_path):
    uart = case(fsmgen.load(EXAMPLES / "uart_tx.py"), longest=1)

    def forget(text):
        return text.replace("    shift = 8'd0;\n", "")

    assert unknowns("verilog", "2005", [uart], tmp_path, forget) == ["shift"]


def test_the_rig_notices_an_unused_wire(tmp_path):
    circuit = fsmgen.compile(fsmgen.load(EXAMPLES / "uart_tx.py")).data
    remarks = lint([circuit], tmp_path, edit=lambda text: text.replace("unused_name", "spare"))
    assert "UNUSEDSIGNAL" in remarks[0]


@pytest.mark.parametrize("language", ["verilog", "systemverilog", "vhdl"])
def test_the_rig_notices_a_reset_that_waits_for_the_clock(language, tmp_path):
    right = case(fsmgen.load(EXAMPLES / "jtag_tap.py"), cycles=600, longest=WHOLE, reset="async")
    wrong = fsmgen.compile(fsmgen.load(EXAMPLES / "jtag_tap.py")).data
    assert emit(language, wrong, None) != emit(language, right.circuit, None)
    (message,) = disagreements(language, [right, right._replace(circuit=wrong)], tmp_path)
    assert message.startswith("jtag_tap_1, cycle ")


@cache
def toured(paths, encodings):
    loaded = [with_short_waits(path) for path in paths]
    designs = [fsmgen.compile(design).design for design in loaded]
    return [case(d, cycles=200, longest=WHOLE, encoding=e) for d in designs for e in encodings]


def check(tool, cases, folder):
    if tool != "lint":
        assert disagreements(tool, cases, folder) == []
        return
    for language in ("verilog", "systemverilog"):
        assert lint([c.circuit for c in cases], folder, language) == []
    short = [c._replace(cycles=c.cycles[:30]) for c in powered_up(cases)]
    assert unknowns("verilog", "2012", short, folder) == []


@pytest.mark.sweep
@pytest.mark.parametrize("tool", [*LANGUAGES, "lint"])
def test_the_whole_tour_of_every_example(tool, tmp_path):
    check(tool, toured(tuple(DESIGNS), ("one-hot", "auto")), tmp_path)


@pytest.mark.sweep
@pytest.mark.skipif(not corpus(), reason="the corpus is not installed")
@pytest.mark.parametrize("tool", [*LANGUAGES, "lint"])
def test_the_whole_tour_of_every_table(tool, tmp_path):
    # The Amaranth simulator is slow, and tests/sim runs the component in three encodings.
    encodings = ("one-hot",) if tool in ("amaranth", "component") else ("one-hot", "binary", "auto")
    check(tool, toured(tuple(corpus()), encodings), tmp_path)


@pytest.fixture(scope="module")
def many_cases(tmp_path_factory):
    return random_cases(range(27, 135), tmp_path_factory.mktemp("tables"))


@pytest.mark.sweep
@pytest.mark.parametrize("tool", [*LANGUAGES, "lint"])
def test_many_random_machines(tool, many_cases, tmp_path):
    check(tool, many_cases, tmp_path)
