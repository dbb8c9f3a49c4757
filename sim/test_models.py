"""Each example's model notices a mistake in the description, which no scoreboard could."""

import pytest

import fsmgen
from sim.support import EXAMPLES

SLIPS = [
    ("handshake.py", "when=request & ~stall", "when=request", {}),
    ("i2c_master.py", "rise.goto(high, when=scl)", "rise.goto(high)", {"quarter": 2}),
    ("jtag_tap.py", "(exit2, update, shift)", "(exit2, update, capture)", {}),
    ("packet_parser.py", "in_valid & in_ready", "in_valid", {}),
    ("sdram_sequencer.py", "- patience - 1", "- patience + 1", {"mhz": 33, "cas_latency": 3}),
    ("sequence_detector.py", "states[longest]", "states[longest[:1]]", {"pattern": "1011"}),
    ("spi_master.py", "setup if phase else hold", "hold", {"mode": 3, "width": 5, "half": 1}),
    ("traffic_light.py", "cross.on_entry", "clear.on_exit", {"second": 3}),
    ("uart_rx.py", "after=divisor[1:]", "after=divisor[3:]", {}),
    ("uart_tx.py", "stop.goto(idle, after=BIT)", "stop.goto(idle, after=BIT - 2)", {}),
    ("vending.kiss2", "010 has15 has0  110", "010 has15 has0  100", {}),
]


@pytest.mark.sweep
@pytest.mark.parametrize(("name", "right", "wrong", "params"), SLIPS, ids=[s[0] for s in SLIPS])
def test_a_slip_fails_the_regression(regression, tmp_path, capfd, name, right, wrong, params):
    text = (EXAMPLES / name).read_text()
    assert text.count(right) == 1
    (file := tmp_path / name).write_text(text.replace(right, wrong))
    circuit = fsmgen.compile(fsmgen.load(file, **params))
    with pytest.raises(SystemExit):
        regression(circuit, module=f"test_{file.stem}", **params)
    log = capfd.readouterr().out
    assert "AssertionError" in log and "mismatch in cycle" not in log
