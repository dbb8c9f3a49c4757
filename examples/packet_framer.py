"""A machine beside a FIFO, in Amaranth: gathers bytes, and sends them on in packets.

    fsmgen sim examples/packet_framer.py

The command sees only the machine; `BufferedFramer` is the whole design. It sends a packet, in the
format of packet_parser.py, once the FIFO is full or has held data for `LINGER` idle cycles.
"""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered

import fsmgen

SYNC, ADDRESS = 0xA5, 0x42
DEPTH, LINGER = 16, 50

framer = fsmgen.Machine("packet_framer")
level = framer.input("level", DEPTH.bit_length())
head, pop = framer.input("head", 8), framer.output("pop")
data, valid, ready = framer.output("data", 8), framer.output("valid"), framer.input("ready")
left, check = framer.register("left", len(level)), framer.register("check", 8)
empty, gather, sync, packet = framer.states("empty", "gather", "sync", "packet")
target, length, payload, checksum = packet.states("target", "length", "payload", "checksum")

empty.goto(gather, when=level != 0)
gather.goto(sync, when=(level == DEPTH) | gather.after(LINGER), do=[left.eq(level), check.eq(0)])
packet.during(check.eq(check - data), when=ready)
payload.during(pop.eq(1), left.eq(left - 1), when=ready)
for state, byte, then, complete in (
    (sync, SYNC, target, ready),
    (target, ADDRESS, length, ready),
    (length, left, payload, ready),
    (payload, head, checksum, ready & (left == 1)),
    (checksum, check, empty, ready),
):
    state.during(data.eq(byte), valid.eq(1))
    state.goto(then, when=complete)


class BufferedFramer(wiring.Component):
    i: wiring.In(stream.Signature(8))
    o: wiring.Out(stream.Signature(8))

    def elaborate(self, platform):
        m = Module()
        m.submodules.fifo = fifo = SyncFIFOBuffered(width=8, depth=DEPTH)
        m.submodules.control = control = fsmgen.compile(framer).amaranth()
        wiring.connect(m, wiring.flipped(self.i), fifo.w_stream)
        m.d.comb += [
            control.level.eq(fifo.level),
            control.head.eq(fifo.r_data),
            fifo.r_en.eq(control.pop),
            self.o.payload.eq(control.data),
            self.o.valid.eq(control.valid),
            control.ready.eq(self.o.ready),
        ]
        return m
