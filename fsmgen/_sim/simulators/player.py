"""The cocotb test that plays one run on the harness. This runs inside the simulator."""

from __future__ import annotations

import json
import os
import pickle
import threading
import time
from asyncio import CancelledError
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.handle import (
    HierarchyArrayObject,
    HierarchyObject,
    LogicArrayObject,
    LogicObject,
    PackedObject,
)
from cocotb.simtime import get_sim_time
from cocotb.triggers import First, Timer

from . import MARGIN, PERIOD

_LONGEST_WAIT = 500  # cycles between two signs of life
_FOLDER = Path(os.environ["FSMGEN_RUN"])
_job = pickle.loads((_FOLDER / "run.pickle").read_bytes())
_cycle = 0


def _report(**stop: object) -> None:
    (_FOLDER / "result.json").write_text(json.dumps(stop))


def _watch() -> None:
    """A loop with no delay in it never hands control back, so another thread has to notice."""
    seen, stuck = _cycle, 0
    while stuck < _job["patience"] * 10:
        time.sleep(0.1)
        seen, stuck = _cycle, stuck + 1 if seen == _cycle else 0
    _report(cycle=_cycle, cause="the design never settles: look for a loop with no delay in it")
    os._exit(1)


def _matches(text: str, expected: int, care: int) -> bool:
    try:
        return int(text, 2) & care == expected
    except ValueError:
        bits = enumerate(reversed(text))
        return all(bit == str(expected >> i & 1) for i, bit in bits if care >> i & 1)


def _has_unknown(handle: object) -> bool:
    if isinstance(handle, HierarchyObject | HierarchyArrayObject):
        return any(map(_has_unknown, handle))
    kinds = (LogicObject, LogicArrayObject, PackedObject)
    return isinstance(handle, kinds) and "X" in str(handle.value)


def _sample_time(cycle: int) -> int:
    return cycle * PERIOD + PERIOD // 2 - MARGIN


async def _play(dut: Any) -> dict[str, object]:
    global _cycle
    stimulus, response = dut.stimulus, dut.response
    Clock(dut.clock, PERIOD, "ns", impl="gpi").start(start_high=False)
    to_sample, past_edge = Timer(PERIOD - 2 * MARGIN, "ns"), Timer(2 * MARGIN, "ns")
    unset = True  # until it is known otherwise
    for levels, expected, care, repeat in _job["steps"]:
        stimulus.value = levels
        await (to_sample if _cycle else Timer(_sample_time(0), "ns"))
        if not _cycle and _job["find_unset"]:
            unset = _has_unknown(dut.dut)
        last = _cycle + repeat - 1
        while _matches(text := str(response.value), expected, care) and _cycle < last:
            # The clock runs without Python until the outputs change or the step ends.
            wait = Timer(min(last - _cycle, _LONGEST_WAIT) * PERIOD, "ns")
            await First(wait, response.value_change)
            now = get_sim_time("ns")
            _cycle = max(_cycle, -int((_sample_time(0) - now) // PERIOD))
            if _sample_time(_cycle) > now:
                await Timer(_sample_time(_cycle) - now, "ns", round_mode="round")
        if not _matches(text, expected, care):
            await past_edge  # so that the waves show it
            return {"cycle": _cycle, "response": text, "unset": unset}
        _cycle += 1
        if _cycle < _job["cycles"]:
            await past_edge
    return {}


@cocotb.test()
async def play(dut: Any) -> None:
    try:
        _report(**await _play(dut))
    except CancelledError:
        _report(cycle=_cycle, cause="the design ended the simulation, as $finish does")
        raise


_report(cycle=0, cause="the simulator stopped")
threading.Thread(target=_watch, daemon=True).start()
