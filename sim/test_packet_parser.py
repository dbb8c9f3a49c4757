"""The packet parser between a source and a sink that both stall."""

import random

import cocotb

from sim.streams import SYNC, Sink, Source, packet
from sim.support import every_encoding, example, start

OURS = 0x42


@every_encoding
def test_packet_parser(regression, encoding):
    regression(example("packet_parser.py", encoding))


@cocotb.test()
@cocotb.parametrize(eagerness=[1.0, 0.6])
async def delivers_our_payloads_and_judges_their_checksums(dut, eagerness):
    driver, scoreboard = await start(dut)
    stream, payloads, verdicts = [], [], []
    for number, length in enumerate([255, 0, 0, 0, *random.choices(range(6), k=30)]):
        address = random.choice((SYNC, OURS ^ 1)) if number % 3 == 2 else OURS
        payload = random.choices((SYNC, 0, random.getrandbits(8)), k=length)
        damage = random.choice((0, 0, 0x80, 1))
        stream += [0x5A] * random.randrange(2) + packet(address, payload)
        stream[-1] ^= damage
        if address == OURS:
            payloads += [(byte, place == length) for place, byte in enumerate(payload, 1)]
            verdicts.append("bad" if damage else "good")

    source, sink, judged = Source(stream, eagerness), Sink(eagerness), []
    for _ in range(len(stream) * (1 if eagerness == 1 else 4)):  # at best, a byte in every cycle
        valid, data = source.offer()
        outputs = await driver.cycle(in_valid=valid, in_data=data, out_ready=sink.ready())
        source.answered(outputs["in_ready"])
        sink.offered(outputs["out_valid"], (outputs["out_data"], outputs["out_last"]))
        judged += [name for name in ("good", "bad") if outputs[name]]
    assert (sink.taken, judged) == (payloads, verdicts)
    assert scoreboard.coverage.missed == ()
