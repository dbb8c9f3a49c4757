"""The bitstreams themselves, turned back into Verilog and watched at the chip's pins."""

from itertools import pairwise
from pathlib import Path

import pytest

import fsmgen
from tests.boards.chip import ICEBREAKER, ICESTICK, changes, level, only, serial_bytes
from tests.support import ROOT

BOARDS = ROOT / "boards"


def written(text):
    Path("board.toml").write_text(text)
    return "board.toml"


def test_the_ring_steps_round_the_icebreakers_leds_and_the_button_resets_it():
    text = (BOARDS / "icebreaker_ring.toml").read_text()
    text = text.replace("step_hz = 4", "step_hz = 120_000")
    text = text.replace('"button_0"', '{ pin = "button_0", debounce_ms = 0.001 }')
    made = fsmgen.build(board=written(text))
    button = {0: 1, 930: 0, 1200: 1}  # low while pressed
    trace = changes(
        made.bitstream, **ICEBREAKER, watch=[26, 27, 25, 23, 21], drive={10: button}, cycles=1450
    )
    turn = ["10000", "01000", "00100", "00010", "00001"]
    assert [bits for _, bits in trace] == [*turn, *turn[:3], *turn[:3]]
    times = [cycle for cycle, _ in trace]
    assert {b - a for a, b in pairwise(times[1:8])} == {100}
    assert 930 < times[8] < 960
    assert 1300 < times[9] < 1330  # a whole step after the button is let go


def test_the_uart_sends_its_line():
    made = fsmgen.build(board=BOARDS / "icestick_hello.toml")
    trace = changes(made.bitstream, **ICESTICK, watch=[8, 95], cycles=24_000)
    assert trace[0] == (0, "11")  # idle from the first moment
    assert serial_bytes(only(trace, 0), 12e6 / 115200) == b"Hello from fsmgen!\r\n"
    assert trace[-1][1] == "10"


def echo():
    """Shows each input as it was at the last step."""
    machine = fsmgen.Machine("top")  # the name that the wrapper would have had
    seen = machine.register("begin", 6, output=True)
    keys, tied, step = machine.input("a.b", 3), machine.input("tied", 2), machine.input("step")
    machine.states("only")
    machine.during(seen.eq(fsmgen.Cat(keys, tied, step)))
    return machine


def test_inputs_are_synchronised_debounced_inverted_and_tied():
    board = written("""
        version = 1
        platform = "icestick"
        [ports]
        "a.b" = [
            "pmod_0:1", { pin = "pmod_0:2", invert = true, pull = "up", debounce_ms = 0.01 }, 1
        ]
        tied = 2
        step = 0
        begin = ["led_0", "led_1", "led_2", "led_3", { pin = "j_1:3", invert = true }, "-"]
    """)
    made = fsmgen.build(echo(), board=board, reset="async", reset_active_low=True)
    assert made.bitstream.name == "top_2.bin"
    # 0.01 ms is 120 cycles: none of these lasts that long until the press at 1000.
    bouncing = {0: 1, 400: 0, 519: 1, 521: 0, 630: 1, 970: 0, 980: 1, 1000: 0, 1400: 1, 1410: 0}
    drive = {78: {0: 0, 300: 1, 301: 0}, 79: {**bouncing, 1420: 1}}
    trace = changes(
        made.bitstream, **ICESTICK, watch=[99, 98, 97, 96, 112], drive=drive, cycles=1700
    )
    # Two flip-flops to synchronise, the design's own, and one at the pin.
    assert only(trace, 0) == [(0, "0"), (304, "1"), (305, "0")]
    (_, idle), (down, pressed), (up, released) = only(trace, 1)
    assert (idle, pressed, released) == ("0", "1", "0")
    assert 120 <= down - 1000 <= 155 and 120 <= up - 1420 <= 155
    assert level(only(trace, 2, 5), 300) == "100"


def test_a_press_between_two_steps_is_not_lost_and_a_held_button_counts_from_the_start():
    Path("slow.py").write_text(
        "from amaranth.build import *\n"
        "from amaranth_boards.icestick import ICEStickPlatform\n"
        "class Slow(ICEStickPlatform):\n"
        "    resources = [\n"
        "        Resource('clk12', 0, Pins('21', dir='i'), Clock(7e3)),\n"
        "        Resource('button', 0, PinsN('78', dir='i')),\n"
        "        Resource('switch', 0, Pins('79', dir='i')),\n"
        "        Resource('leds', 0, PinsN('99 98', dir='o')),\n"
        "    ]\n"
    )
    board = written("""
        version = 1
        platform = "slow.py"
        step_hz = 7
        [ports]
        "a.b" = ["button_0", "switch_0", 0]
        tied = 0
        step = 0
        begin = ["leds_0", "-", "-", "-", "-"]
    """)
    made = fsmgen.build(echo(), board=board)
    # A step takes 1000 cycles, and the usual 10 ms of debouncing 70.
    drive = {78: {0: 1, 300: 0, 360: 1, 1300: 0, 1400: 1}, 79: {0: 1}}
    trace = changes(made.bitstream, **ICESTICK, watch=[99, 98], drive=drive, cycles=4500)
    assert [(cycle // 1000, bits) for cycle, bits in trace] == [
        (0, "11"),
        (1, "10"),
        (2, "00"),
        (3, "10"),
    ]


@pytest.mark.sweep
def test_the_lock_opens_with_the_icebreakers_buttons():
    made = fsmgen.build(board=BOARDS / "icebreaker_lock.toml")
    drive = {10: {0: 1}, 20: {0: 0}, 19: {0: 0}, 18: {0: 0}}
    for turn, pin in enumerate([20, 18, 19, 20]):
        start = 1000 + 150_000 * turn
        drive[pin] |= {start: 1, start + 500: 0, start + 900: 1, start + 150_000: 0}
    trace = changes(
        made.bitstream, **ICEBREAKER, watch=[27, 25, 23, 21, 26], drive=drive, cycles=610_000
    )
    assert [bits for _, bits in trace] == ["00000", "10000", "11000", "11100", "11111"]
    assert trace[1][0] > 1900 + 120_000
