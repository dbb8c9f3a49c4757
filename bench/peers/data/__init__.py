"""The examples with data as a careful Amaranth user writes them, cycle for cycle the same.

Each is an `m.FSM` with one shared counter, its glitch-free outputs set on the transitions.
"""

from .controllers import handshake, sdram_sequencer, traffic_light
from .packets import packet_framer, packet_parser
from .serial import i2c_master, spi_master, uart_rx, uart_tx

DESIGNS = (
    uart_tx,
    uart_rx,
    spi_master,
    i2c_master,
    traffic_light,
    sdram_sequencer,
    packet_parser,
    packet_framer,
    handshake,
)
