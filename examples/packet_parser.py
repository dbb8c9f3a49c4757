"""Picks the payloads for one address out of a stream of bytes, with valid/ready on both sides.

    fsmgen sim examples/packet_parser.py -p address=0x17

A packet is SYNC, an address, a length, that many bytes of payload, and a byte that brings the sum
of all but SYNC to 0, modulo 256. The payload passes through with no delay, its final byte marked
by `out_last`. At the checksum, `good` or `bad` is high for a cycle. Other packets are skipped.
"""

from fsmgen import Machine

SYNC = 0xA5


def packet_parser(address: int = 0x42) -> Machine:
    parser = Machine("packet_parser")
    in_data, in_valid = parser.input("in_data", 8), parser.input("in_valid")
    in_ready = parser.output("in_ready", default=1)
    out_data, out_last = parser.output("out_data", 8), parser.output("out_last")
    out_valid, out_ready = parser.output("out_valid"), parser.input("out_ready")
    good, bad = parser.output("good"), parser.output("bad")
    left, total = parser.register("left", 8), parser.register("total", 8)
    ours = parser.register("ours")
    taken = in_valid & in_ready

    hunt, packet = parser.states("hunt", "packet")
    target, length, payload, checksum = packet.states("target", "length", "payload", "checksum")

    parser.during(out_data.eq(in_data))
    hunt.goto(packet, when=in_valid & (in_data == SYNC), do=total.eq(0))
    packet.during(total.eq(total + in_data), when=taken)

    target.goto(length, when=in_valid, do=ours.eq(in_data == address))
    length.goto(checksum, when=in_valid & (in_data == 0))
    length.goto(payload, when=in_valid, do=left.eq(in_data))

    payload.during(
        out_valid.eq(in_valid), in_ready.eq(out_ready), out_last.eq(left == 1), when=ours
    )
    payload.during(left.eq(left - 1), when=taken)
    payload.goto(checksum, when=taken & (left == 1))

    sound = (total + in_data)[:8] == 0
    checksum.goto(hunt, when=in_valid, do=[good.eq(ours & sound), bad.eq(ours & ~sound)])
    return parser
