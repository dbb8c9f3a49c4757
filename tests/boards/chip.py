"""Runs an iCE40 bitstream in Icarus. Pins are known by their numbers on the package alone."""

import re
from itertools import pairwise

from fsmgen._tools import run

ICESTICK = {"package": "tq144", "clock": 21}
ICEBREAKER = {"package": "sg48", "clock": 35}


def changes(bitstream, *, package, clock, watch, cycles, drive=None):
    """Each (cycle, levels of the watched pins) at which they change, the first at power-up.

    `drive` maps each input pin to {cycle: level}, from cycle 0.
    """
    folder, drive = bitstream.parent, drive or {}
    run("iceunpack", [bitstream.name, "chip.asc"], cwd=folder)
    verilog = run("icebox_vlog", ["-l", "-s", "-d", package, "chip.asc"], cwd=folder).output
    (folder / "chip.v").write_text(verilog)
    used = set(map(int, re.findall(r"pin_(\d+)", re.search(r"module chip \(.*", verilog)[0])))
    assert used == {clock, *watch, *drive}
    shown = ", ".join(f"pin_{pin}" for pin in watch)
    stimulus = "\n".join(
        f"reg pin_{pin} = {levels[0]};"
        + "".join(f" initial #{2 * at} pin_{pin} = {to};" for at, to in levels.items() if at)
        for pin, levels in drive.items()
    )
    (folder / "bench.v").write_text(f"""
        module bench;
            reg pin_{clock} = 0;
            always #1 pin_{clock} = !pin_{clock};
            wire {shown};
            {stimulus}
            chip chip({", ".join(f".pin_{pin}(pin_{pin})" for pin in used)});
            wire [{len(watch) - 1}:0] watched = {{{shown}}};
            initial begin $monitor("at %0d %b", $time, watched); #{2 * cycles} $finish; end
        endmodule
    """)
    run("iverilog", ["-o", "chip.vvp", "bench.v", "chip.v"], cwd=folder)
    printed = run("vvp", ["-n", "chip.vvp"], cwd=folder).output
    return [((int(time) + 1) // 2, bits) for time, bits in re.findall(r"at (\d+) (\w+)", printed)]


def only(trace, start, stop=None):
    """The changes of some of the watched pins."""
    part = [(cycle, bits[start : stop or start + 1]) for cycle, bits in trace]
    return [part[0], *(now for before, now in pairwise(part) if now[1] != before[1])]


def level(trace, cycle):
    return [bits for at, bits in trace if at <= cycle][-1]


def serial_bytes(trace, cycles_a_bit):
    """What a receiver reads that samples in the middle of each bit."""
    received, free = bytearray(), 0
    for start, bit in trace:
        if bit == "0" and start >= free:
            frame = "".join(level(trace, start + (i + 0.5) * cycles_a_bit) for i in range(10))
            assert frame[0] + frame[9] == "01", f"bad frame {frame} at cycle {start}"
            received.append(int(frame[8:0:-1], 2))
            free = start + 9.5 * cycles_a_bit
    return bytes(received)
