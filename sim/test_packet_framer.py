"""The whole Amaranth design, FIFO and machine, with a scoreboard on the machine inside it."""

import random
import runpy

import cocotb
from amaranth.back import verilog
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

from fsmgen.testbench import Scoreboard
from sim.streams import Sink, Source, packet
from sim.support import EXAMPLES, example, setting


def test_packet_framer(regression):
    design = runpy.run_path(str(EXAMPLES / "packet_framer.py"))["BufferedFramer"]()
    text = verilog.convert(design, name="buffered_framer")
    regression(example("packet_framer.py"), verilog=text, top="buffered_framer")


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
