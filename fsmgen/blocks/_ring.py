"""The ring counter."""

from __future__ import annotations

from .._front.dsl import Machine
from .._model.limits import MAX_STATES
from ._catalog import block
from ._parameters import flag, whole


@block("clk, rst, [enable] -> phase[states]")
def ring_counter(states: int, *, enable: bool = False, active_low: bool = False) -> Machine:
    """A one-hot phase that starts at bit 0 and moves up a bit each cycle.

    It is a machine, so every encoding applies. With `enable`, it moves only while that input is
    high. With `active_low`, `phase` is one-cold.
    """
    count, cold = whole("states", states, high=MAX_STATES), flag("active_low", active_low)
    ring = Machine("ring_counter")
    advance = ring.input("enable") if flag("enable", enable) else None
    phase = ring.output("phase", count, default=(1 << count) - 1 if cold else 0)
    steps = ring.states(*(f"s{i}" for i in range(count)))
    for i, step in enumerate(steps):
        step.during(phase[i].eq(int(not cold)))
        step.goto(steps[(i + 1) % count], when=advance)
    return ring
