"""Safety survives synthesis: upsets in the iCE40 netlist are flagged, undone or corrected."""

import re

import pytest

import fsmgen
from fsmgen import Machine
from tests.safety.campaign import broken_promises
from tests.safety.chip import Chip
from tests.support import EXAMPLES, corpus

sweep = pytest.mark.sweep
CODES = {"idle": "1010", "work.fetch": "0110", "work.add": "1111", "rest": "0000", "alarm": "0001"}


def worker():
    """Nesting, timers, a hidden and a visible register, and both kinds of output."""
    m = Machine("worker")
    go, data = m.input("go"), m.input("data", 3)
    ready, shown = m.output("ready"), m.output("shown", 3, default=5)
    phase = m.output("phase", 2, default=1, registered=True)
    held, total = m.register("held", 3, init=6), m.register("total", 4, output=True)
    idle, work, rest, alarm = m.states("idle", "work", "rest", "alarm")
    fetch, add = work.states("fetch", "add")
    m.during(total.eq(total + 1))
    idle.during(ready.eq(1), shown.eq(held))
    idle.goto(work, when=go)
    work.during(phase.eq(2))
    work.goto(rest, after=5)
    fetch.goto(add, do=held.eq(data))
    add.goto(fetch, when=go, do=total.eq(total + held))
    rest.goto(alarm, after=3, when=go)
    alarm.during(phase.eq(3), shown.eq(held))
    alarm.goto(idle, after=2)
    return m


def pair():
    """Two state registers."""
    m = Machine("pair")
    go = m.input("go")
    inner = m.instance(worker(), "inner", go=go, data=3)
    a, b, c = m.states("a", "b", "c")
    a.goto(b, when=inner["ready"])
    b.goto(c, do=m.output("pulse").eq(1))
    c.goto(a, when=go)
    m.during(m.output("total", 4).eq(inner["total"]))
    return m


def table():
    return fsmgen.load(str(EXAMPLES / "vending.kiss2"))


def case(design, encoding, safe, marks=(), **options):
    name = "-".join([design.__name__, encoding, safe, *options])
    return pytest.param(
        design, {"encoding": encoding, "safe": safe, **options}, id=name, marks=marks
    )


@pytest.mark.parametrize(
    ("design", "options"),
    [
        case(table, "one-hot", "flag"),
        case(worker, "one-hot", "reset", enable="ce", recovery="alarm"),
        case(worker, "hamming3", "correct", enable="ce"),
        case(table, "hamming2", "reset"),
        *(case(worker, e, "reset", sweep) for e in ("one-cold", "one-hot-zero", "johnson", "auto")),
        case(worker, "binary", "reset", sweep, reset="async", reset_active_low=True),
        case(worker, "gray", "flag", sweep),
        case(worker, "custom", "reset", sweep, codes=CODES),
        case(table, "one-hot", "reset", sweep, no_init=True),
        case(table, "hamming3", "correct", sweep, no_init=True),
        case(table, "hamming3", "flag", sweep, reset="none"),
        case(pair, "one-hot", "reset", sweep),
        case(pair, "hamming3", "correct", sweep),
    ],
)
def test_upsets(design, options):
    assert broken_promises(fsmgen.compile(design(), **options))[:5] == []


@sweep
@pytest.mark.parametrize(("encoding", "safe"), [("one-hot", "reset"), ("hamming3", "correct")])
@pytest.mark.parametrize("path", corpus("dk16", "ex3", "modulo12"), ids=lambda path: path.stem)
def test_upsets_in_the_corpus(path, encoding, safe):
    """Among these are states that cannot be reached, and outputs that never change."""
    assert broken_promises(fsmgen.compile(fsmgen.load(str(path)), encoding, safe=safe))[:5] == []


def test_a_guard_that_only_checks_parity_is_caught():
    circuit = fsmgen.compile(worker(), safe="reset")
    text = re.sub(r"assign illegal\s[^;]+", "assign illegal = ~^state", circuit.verilog())
    assert "after 00111 in idle: illegal is 0 but should be 1" in broken_promises(circuit, text)


def twins():
    """With two states, all three bits of a Hamming code have the same next value."""
    m = Machine("twins")
    a, b = m.states("a", "b")
    a.goto(b, when=m.input("go"))
    b.goto(a, do=m.output("y").eq(1))
    return m


def test_hamming_codes_are_not_merged_away():
    assert broken_promises(fsmgen.compile(twins(), "hamming3", safe="correct")) == []


@sweep
def test_it_is_the_attributes_that_keep_a_hamming_code():
    circuit = fsmgen.compile(twins(), "hamming3")
    Chip(circuit)
    with pytest.raises(AssertionError, match="recoded"):
        Chip(circuit, re.sub(r"\(\* .*? \*\)", "", circuit.verilog()))


@sweep
def test_the_cost_of_the_one_hot_guard_grows_in_line_with_the_states():
    small, large = (
        Chip(fsmgen.compile(fsmgen.blocks.ring_counter(n), safe="flag")).luts for n in (32, 256)
    )
    assert small < large < 9 * small
    assert large < 2 * 256
