"""`circuit.amaranth()` and the Amaranth source as parts of a larger design."""

import subprocess
import sys

import pytest
from amaranth.back import rtlil
from amaranth.hdl import (
    ClockDomain,
    DomainRenamer,
    EnableInserter,
    Module,
    ResetInserter,
    Signal,
    signed,
)
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.sim import Simulator

import fsmgen
from tests.hdl.rig import load_component


def summer(**options):
    """Adds up the numbers that it takes, one in every second cycle."""
    machine = fsmgen.Machine("summer")
    value, valid = machine.input("value", 8, signed=True), machine.input("valid")
    total = machine.register("total", 12, init=5, output=True, signed=True)
    take, rest = machine.states("take", "rest")
    take.during(machine.output("ready").eq(1))
    take.goto(rest, when=valid, do=total.eq(total + value))
    rest.goto(take)
    return fsmgen.compile(machine, **options)


@pytest.fixture(params=["component", "source"])
def make(request):
    if request.param == "component":
        return lambda **options: summer(**options).amaranth()
    return lambda **options: load_component(summer(**options).emit("amaranth"))


def simulate(m, bench, **periods):
    simulator = Simulator(m)
    for domain, period in (periods or {"sync": 1e-6}).items():
        simulator.add_clock(period, domain=domain)
    simulator.add_testbench(bench)
    simulator.run()


def test_the_signature_has_the_ports_and_the_enable(make):
    part = make(enable="en")
    members = {name: (member.flow, member.shape) for name, member in part.signature.members.items()}
    assert list(members) == ["en", "value", "valid", "total", "ready"]
    assert members["value"] == (wiring.In, signed(8))
    assert members["total"] == (wiring.Out, signed(12))
    assert part.signature.is_compliant(part)
    assert "wire width 1 input 2  \\valid" in rtlil.convert(part)


def test_it_drains_a_fifo(make):
    m = Module()
    m.submodules.fifo = fifo = SyncFIFO(width=8, depth=4)
    m.submodules.part = part = make()
    m.d.comb += [part.value.eq(fifo.r_data), part.valid.eq(fifo.r_rdy), fifo.r_en.eq(part.ready)]

    async def bench(ctx):
        for number in (10, -3, 100, 1):
            ctx.set(fifo.w_data, number & 255)
            ctx.set(fifo.w_en, 1)
            await ctx.tick()
        ctx.set(fifo.w_en, 0)
        await ctx.tick().repeat(8)
        assert ctx.get(part.total) == 113

    simulate(m, bench)


def test_two_follow_the_clocks_and_resets_of_their_own_domains(make):
    m = Module()
    m.domains += [ClockDomain("sync"), fast := ClockDomain("fast")]
    slow_part, fast_part = make(), make()
    m.submodules += [slow_part, DomainRenamer("fast")(fast_part)]
    m.d.comb += [port.eq(1) for p in (slow_part, fast_part) for port in (p.value, p.valid)]

    async def bench(ctx):
        await ctx.delay(8e-6)
        assert (ctx.get(slow_part.total), ctx.get(fast_part.total)) == (5 + 4, 5 + 16)
        ctx.set(fast.rst, 1)
        await ctx.delay(2e-6)
        assert (ctx.get(slow_part.total), ctx.get(fast_part.total)) == (5 + 5, 5)

    simulate(m, bench, sync=1e-6, fast=0.25e-6)


@pytest.mark.parametrize(("reset", "cleared"), [("sync", 5), ("none", 6)])
def test_an_inserted_enable_and_reset_act_on_it(make, reset, cleared):
    m, part, run, clear = Module(), make(reset=reset), Signal(), Signal()
    m.submodules.part = ResetInserter(clear)(EnableInserter(run)(part))
    m.d.comb += [part.value.eq(1), part.valid.eq(1)]

    async def bench(ctx):
        seen = []
        for levels in ((0, 0), (1, 0), (0, 1)):
            ctx.set(run, levels[0])
            ctx.set(clear, levels[1])
            await ctx.tick().repeat(2)
            seen.append(ctx.get(part.total))
        assert seen == [5, 6, cleared]

    simulate(m, bench)


def test_the_source_runs_without_fsmgen_and_passes_ruff(tmp_path):
    (tmp_path / "summer.py").write_text(summer(encoding="binary", safe="reset").emit("amaranth"))
    program = (
        "import sys; sys.modules['fsmgen'] = None; from amaranth.back import rtlil; "
        "from summer import Summer; rtlil.convert(Summer())"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    ruff = ["ruff", "check", "--isolated", "--select=E,F,W,I", "--line-length=100", "summer.py"]
    subprocess.run([sys.executable, "-m", *ruff], cwd=tmp_path, check=True)
