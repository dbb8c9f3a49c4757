"""The whole Amaranth design, FIFO and machine, with a scoreboard on the machine inside it."""

import random
import runpy

import cocotb
import pytest
from amaranth.back import verilog
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

import fsmgen
from fsmgen.testbench import Scoreboard
from sim.streams import Sink, Source, packet
from sim.support import EXAMPLES, setting


def run(regression, file):
    found = runpy.run_path(str(file))
    text = verilog.convert(found["BufferedFramer"](), name="buffered_framer")
    regression(fsmgen.compile(found["framer"]), verilog=text, top="buffered_framer")


def test_packet_framer(regression):
    run(regression, EXAMPLES / "packet_framer.py")


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("right", "wrong"),
    [("check - data", "check + data"), ("left.eq(left - 1), when=ready", "left.eq(left - 1)")],
)
def test_a_slip_fails_the_regression(regression, tmp_path, capfd, right, wrong):
    text = (EXAMPLES / "packet_framer.py").read_text()
    assert text.count(right) == 1
    (file := tmp_path / "packet_framer.py").write_text(text.replace(right, wrong))
    with pytest.raises(SystemExit):
        run(regression, file)
    log = capfd.readouterr().out
    assert "AssertionError" in log and "mismatch in cycle" not in log


@cocotb.test()
@cocotb.parametrize((("writes", "reads"), [(1.0, 0.5), (0.05, 1.0)]))
async def every_byte_comes_out_in_a_sound_packet(dut, writes, reads):
    Clock(dut.clk, 10, "ns").start(start_high=False)
    scoreboard = Scoreboard(dut.control, setting("circuit"))
    dut.rst.value, dut.i__valid.value, dut.o__ready.value = 1, 0, 0
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0

    message = list(random.randbytes(40))
    source, sink = Source(message, writes), Sink(reads)
    for _ in range(int(60 / writes) + 300):
        dut.i__valid.value, dut.i__payload.value = source.offer()
        dut.o__ready.value = sink.ready()
        await RisingEdge(dut.clk)
        source.answered(dut.i__ready.value)
        sink.offered(dut.o__valid.value, int(dut.o__payload.value))

    payloads, rest = [], sink.taken
    while rest:
        payloads.append(rest[3 : 3 + rest[2]])
        assert rest[: rest[2] + 4] == packet(0x42, payloads[-1])
        rest = rest[rest[2] + 4 :]
    assert [byte for payload in payloads for byte in payload] == message
    assert (len(payloads[0]) == 16) == (writes == 1)  # a full FIFO, or the timer
    assert scoreboard.coverage.missed == ()
