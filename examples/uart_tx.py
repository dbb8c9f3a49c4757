"""A UART transmitter: eight data bits, lowest first, no parity, one stop bit.

    fsmgen sim examples/uart_tx.py

`data` is taken in a cycle in which `valid` and `ready` are both high.
"""

from fsmgen import Machine

BIT = 104  # 12 MHz / 115200 baud

uart = Machine("uart_tx")
data, valid = uart.input("data", 8), uart.input("valid")
ready, tx = uart.output("ready"), uart.output("tx", default=1)
shift, sent = uart.register("shift", 8), uart.register("sent", 3)
idle, start, bits, stop = uart.states("idle", "start", "bits", "stop")

idle.during(ready.eq(1))
idle.goto(start, when=valid, do=[shift.eq(data), sent.eq(0)])
start.during(tx.eq(0))
start.goto(bits, after=BIT)
bits.during(tx.eq(shift[0]))
bits.goto(stop, after=BIT, when=sent == 7)
bits.goto(bits, after=BIT, do=[shift.eq(shift >> 1), sent.eq(sent + 1)])
stop.goto(idle, after=BIT)
