"""What the tour reaches with no random cycles to help it. No simulator is needed."""

from random import Random

import pytest

from fsmgen._front import kiss2
from fsmgen._front.dsl import Machine
from fsmgen._front.table import machine_from_table
from fsmgen._front.values import Cat
from fsmgen._load import freeze
from fsmgen._model.circuit import Circuit, Clocking, Port
from fsmgen._model.interpreter import Interpreter
from fsmgen._sim.reference import state_names
from fsmgen._sim.stimulus import make_stimulus
from fsmgen._sim.vectors import pack, response_ports, stimulus_ports, unpack


def tour(design, *, reset="rst", dont_care=False, cycles=0, **options):
    machine = freeze(design)
    ports = [Port(s.name, "in", s.width, s.signed) for s in machine.inputs]
    ports += [Port(s.name, "out", s.width, s.signed) for s in machine.outputs]
    circuit = Circuit(machine.name, tuple(ports), Clocking(reset=reset), dont_care=dont_care)
    return make_stimulus(machine, circuit, cycles=cycles, **options)


def missed(design, **options):
    """Without the file and line."""
    return [line.split(": ", 1)[1] for line in tour(design, **options).coverage.missed]


def table(text):
    return machine_from_table(kiss2.parse(text, "t.kiss2"), "t")


def length(stimulus):
    return sum(step.repeat for run in stimulus.vectors.runs for step in run)


def test_a_wide_compare():
    m = Machine("m")
    data, out = m.input("data", 32), m.output("out")
    a, b = m.states("a", "b")
    a.goto(b, when=data == 0xDEADBEEF)
    b.during(out.eq(1), when=data * 3 == 0x12345678)
    b.goto(a, when=data == 0xCAFEF00D)
    assert tour(m).coverage.conditions == (1, 1)
    assert missed(m) == []


@pytest.mark.parametrize("between", ["nothing", "timer", "counter"])
def test_a_key_loaded_earlier(between):
    m = Machine("m")
    data, load = m.input("data", 32), m.input("load")
    key, count = m.register("key", 32), m.register("count", 8)
    idle, wait, test, granted, deeper = m.states("idle", "wait", "test", "granted", "deeper")
    idle.goto(wait, when=load, do=[key.eq(data), count.eq(0)])
    if between == "counter":
        wait.during(count.eq(count + 1), when=load)
        wait.goto(test, when=count == 200)
    else:
        wait.goto(test, after=50_000 if between == "timer" else 1)
    test.goto(granted, when=key == 0xDEADBEEF)
    test.goto(idle)
    granted.goto(deeper, when=data == key + 1)
    granted.goto(idle, when=load)
    assert missed(m) == []


def test_a_word_shifted_in_bit_by_bit():
    m = Machine("m")
    din, word = m.input("din"), m.register("word", 20)
    hunt, found = m.states("hunt", "found")
    hunt.goto(found, when=word == 0x1ACFD)
    hunt.goto(hunt, when=din, after=20, do=[word.eq(Cat(1, word[:19]))])
    hunt.goto(hunt, after=20, do=[word.eq(Cat(0, word[:19]))])
    assert missed(m) == []


def counting(end, rounds=1):
    m = Machine("m")
    tick, clear = m.input("tick"), m.input("clear")
    count, laps = m.register("count", 32), m.register("laps", 4)
    a, b = m.states("a", "b")
    a.during(count.eq(count + 1), when=tick)
    a.during(count.eq(0), laps.eq(laps + 1), when=count >= end)
    a.goto(a, when=clear, do=count.eq(0))
    a.goto(b, when=laps == rounds)
    return m


def test_a_counter_written_as_a_register_is_not_searched_value_by_value():
    assert missed(counting(3000, rounds=3), tour_limit=10_000) == []
    assert "needs 12,000,002 cycles" in missed(counting(12_000_000), tour_limit=10_000)[1]


@pytest.mark.parametrize("end", [200, 5000])
def test_a_counter_beside_a_register_with_countless_values(end):
    m = Machine("m")
    tick, data = m.input("tick"), m.input("data", 16)
    count, total = m.register("count", 16), m.register("total", 32)
    a, b = m.states("a", "b")
    a.during(count.eq(count + 1), when=tick)
    a.during(total.eq(total * 3 + data))
    a.goto(b, when=count == end)
    b.goto(a, when=total[3] ^ tick)
    assert missed(m) == []


def test_a_watchdog_runs_out_while_an_input_is_stuck():
    m = Machine("m")
    ready = m.input("ready")
    tries = m.register("tries", 3)
    idle, busy = m.states("idle", "busy")
    ask, wait = busy.states("ask", "wait")
    idle.goto(busy)
    busy.goto(idle, after=20_000)
    ask.goto(wait, do=tries.eq(tries + 1))
    wait.goto(idle, when=ready & (tries != 0))
    wait.goto(ask, after=3)
    assert missed(m) == []


def test_timers_of_every_kind_skip_exactly():
    m = Machine("m")
    n, go, out = m.input("n", 32), m.input("go"), m.output("out", 2)
    period, twice = m.register("period", 32), m.wire("twice", 33)
    a, outer, d = m.states("a", "outer", "d")
    b, c = outer.states("b", "c")
    m.during(twice.eq(period * 2))
    a.goto(outer, after=104, when=go, do=[period.eq(n)])
    outer.during(out.eq(Cat(outer.after(70), c.active)))
    outer.goto(d, after=300)
    b.goto(c, after=twice)
    c.goto(b, after=37)
    d.goto(a, after=n)
    stimulus = tour(m, cycles=300)
    assert stimulus.coverage.missed == ()

    circuit, interpreter = stimulus.vectors.circuit, Interpreter(freeze(m))
    assert max(step.repeat for step in stimulus.vectors.runs[0]) > 100
    for step in stimulus.vectors.runs[0]:
        inputs = unpack(stimulus_ports(circuit), step.stimulus)
        for _ in range(step.repeat):
            outputs = interpreter.step(inputs, reset=inputs["rst"]).outputs
            assert pack(response_ports(circuit), outputs) == step.expected


def test_a_timer_too_long_is_named_and_the_limit_can_be_raised():
    m = Machine("m")
    go, out = m.input("go"), m.output("out")
    a, b = m.states("a", "b")
    a.during(out.eq(1), when=go)
    a.goto(b, after=12_000_000)
    b.goto(a, when=go)
    limit = "cycles; the tour is limited to 1,000,000 (--tour-limit)"
    assert missed(m) == [
        "state b: no transition into it was taken",
        f"transition a -> b: needs 12,000,000 {limit}",
        f"transition b -> a: needs 12,000,001 {limit}",
    ]
    assert length(tour(m)) < 100
    assert missed(m, tour_limit=13_000_000) == []


def test_a_state_that_only_the_limit_hides_is_not_called_unreachable():
    m = Machine("m")
    side, even = m.input("side"), m.register("even", 2)
    a, left, right, b, c = m.states("a", "left", "right", "b", "c")
    a.goto(left, when=side)
    a.goto(right)
    left.goto(b, after=600)
    right.goto(c, after=600)
    a.during(even.eq(2), when=even == 1)
    assert not [line for line in missed(m, tour_limit=1000) if "nothing leads" in line]


def test_a_short_way_is_taken_before_a_timeout():
    m = Machine("m")
    data = m.input("data", 16)
    a, b, c = m.states("a", "b", "c")
    a.goto(c, after=12_000_000)
    a.goto(b, when=data == 77)
    b.goto(c)
    c.goto(a)
    assert [line.split(":")[0] for line in missed(m)] == ["transition a -> c"]


def test_instances_that_must_meet():
    lock = Machine("lock")
    code, opened = lock.input("code", 24), lock.output("opened")
    shut, free = lock.states("shut", "free")
    shut.goto(free, when=code == 0xC0FFEE)
    free.during(opened.eq(1))
    free.goto(shut, after=5)
    m = Machine("m")
    data = m.input("data", 24)
    one, two = m.instance(lock, "one", code=data), m.instance(lock, "two", code=~data)
    a, b = m.states("a", "b")
    a.goto(b, when=one["opened"] & two["opened"])
    assert tour(m).coverage.transitions == (5, 5)


@pytest.mark.parametrize(("reset", "runs"), [("rst", [1]), (None, range(3, 7))])
def test_states_with_no_way_back(reset, runs):
    stimulus = tour(table(".i 2\n.o 1\n00 a b 1\n01 a c 1\n10 a d 1\n"), reset=reset)
    assert stimulus.coverage.missed == ()
    assert len(stimulus.vectors.runs) in runs


def test_what_cannot_be_reached_is_named_with_its_line_and_cause():
    m = Machine("m")
    n, even = m.input("n", 8), m.register("even", 4)
    a, b, c, island = m.states("a", "b", "c", "island")
    a.goto(b, when=n > 3, do=[even.eq(even + 2)])
    a.goto(island, when=n == 200)
    b.goto(c, when=even == 7)
    b.goto(a)
    island.goto(a)
    assert missed(m) == [
        "state c: nothing leads to it from the initial state",
        "state island: nothing leads to it from the initial state",
        "transition a -> island: its condition can never hold, "
        "or an earlier transition always wins",
        "transition b -> c: its condition cannot hold with the values that the registers can have",
        "transition island -> a: its state is unreachable",
    ]
    assert tour(m).coverage.missed[-1].startswith(f"{freeze(m).transitions[-1].where}: ")


def test_a_large_table_needs_no_unrolling(monkeypatch):
    monkeypatch.setattr("fsmgen._sim.tour.explorer.Unrolling", None)
    random = Random(0)
    rows = [
        f"{k:02b}{'-' * 10}1011 s{s} s{random.randrange(1000) if k else (s + 1) % 1000} 1"
        for s in range(1000)
        for k in range(4)
    ]
    stimulus = tour(table(".i 16\n.o 1\n" + "\n".join(rows)))
    assert stimulus.coverage.transitions == (4000, 4000)
    assert length(stimulus) < 20_000


def test_dont_care_compares_only_what_the_table_gives():
    design = table(".i 2\n.o 2\n00 a b 1-\n01 a * 01\n-- b a -0\n")
    stimulus = tour(design, dont_care=True, cycles=200)
    assert stimulus.coverage.missed == ()
    steps, lost = stimulus.vectors.runs[0], False
    for step in steps:
        reset, i = step.stimulus & 1, step.stimulus >> 1
        state = state_names(design, step.leaves)
        assert step.care == (0 if lost else 1 if state == "b" else [2, 3, 0, 0][i])
        lost = not reset and (lost or (state == "a" and i != 0))
    assert sum(not step.care for step in steps) < len(steps) / 5


def test_a_seed_gives_the_same_vectors_and_another_does_not():
    m = Machine("m")
    data, key = m.input("data", 32), m.register("key", 32)
    a, b = m.states("a", "b")
    a.goto(b, when=data > 0xFFFFFF00, do=[key.eq(data)])
    b.goto(a, when=key[:8] == 0x42)
    first, again, other = (tour(m, cycles=100, seed=seed).vectors.runs for seed in (1, 1, 2))
    assert first == again != other


def test_a_wide_accumulator_is_not_taken_for_a_counter():
    machine = Machine("accumulator")
    term, total = machine.input("term", 2048), machine.register("total", 2048)
    adding, done = machine.states("adding", "done")
    adding.during(total.eq(total + term))
    adding.goto(done, when=total == 2**2047 + 5)
    done.goto(adding, when=total < term)
    assert missed(machine, tour_limit=50) == []
