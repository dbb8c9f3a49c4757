"""Sends a line over a UART, again and again: eight data bits, no parity, one stop bit.

    fsmgen flash --board boards/icestick_hello.toml

It sends one bit a step, so the board file's `step_hz` is the baud rate, whatever the clock.
"""

from fsmgen import Machine


def hello(text: str = "Hello from fsmgen!\r\n", pause: int = 115_200) -> Machine:
    """`pause` is the time between two lines, in bits."""
    line = text.encode()
    uart = Machine("hello")
    tx, busy = uart.output("tx", default=1), uart.output("busy", default=1)
    index = uart.register("index", len(line).bit_length())
    shift = uart.register("shift", 8)
    idle, start, bits, stop, rest = uart.states("idle", "start", "bits", "stop", "rest")

    # A frame's worth of idle line first, so that a receiver can find the start bit.
    idle.goto(start, after=10, do=[index.eq(0)])
    start.during(tx.eq(0))
    for position, byte in enumerate(line):
        start.during(shift.eq(byte), when=index == position)
    start.goto(bits, do=[index.eq(index + 1)])
    bits.during(tx.eq(shift[0]), shift.eq(shift >> 1))
    bits.goto(stop, after=8)
    stop.goto(rest, when=index == len(line))
    stop.goto(start)
    rest.during(busy.eq(0))
    rest.goto(idle, after=pause)
    return uart
