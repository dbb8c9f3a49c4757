"""The cocotb test that plays one run on the harness. This runs inside the simulator."""

from __future__ import annotations

import faulthandler
import json
import mmap
import os
import pickle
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

from . import CYCLE, JOB, MARGIN, PERIOD, RESULT, STUCK

_LONGEST_WAIT = 500  # cycles between two signs of life
_FOLDER = Path(os.environ["FSMGEN_RUN"])
_job = pickle.loads((_FOLDER / JOB).read_bytes())


class _Pulse:
    """Leaves the current cycle in a file, and ends a simulator that is stuck in one.

    A loop with no delay in it never hands control back, and the simulator keeps Python's lock
    meanwhile. Only `faulthandler` has a timer that runs without that lock.
    """

    def __init__(self) -> None:
        with open(_FOLDER / CYCLE, "r+b") as file:
            self._cycle = mmap.mmap(file.fileno(), 0)
        self._log = os.open(_FOLDER / STUCK, os.O_WRONLY)
        self._due = 0.0
        self.beat(0)

    def beat(self, cycle: int) -> None:
        self._cycle[:] = cycle.to_bytes(len(self._cycle))
        if (now := time.monotonic()) > self._due:
            self._due = now + _job["patience"] / 10
            faulthandler.dump_traceback_later(_job["patience"], exit=True, file=self._log)


_pulse = _Pulse()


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
    stimulus, response = dut.stimulus, dut.response
    Clock(dut.clock, PERIOD, "ns", impl="gpi").start(start_high=False)
    to_sample, past_edge = Timer(PERIOD - 2 * MARGIN, "ns"), Timer(2 * MARGIN, "ns")
    cycle = 0
    unset = True  # until it is known otherwise
    for levels, expected, care, repeat in _job["steps"]:
        stimulus.value = levels
        await (to_sample if cycle else Timer(_sample_time(0), "ns"))
        if not cycle and _job["find_unset"]:
            unset = _has_unknown(dut.dut)
        last = cycle + repeat - 1
        while _matches(text := str(response.value), expected, care) and cycle < last:
            # The clock runs without Python until the outputs change or the step ends.
            wait = Timer(min(last - cycle, _LONGEST_WAIT) * PERIOD, "ns")
            await First(wait, response.value_change)
            now = get_sim_time("ns")
            cycle = max(cycle, -int((_sample_time(0) - now) // PERIOD))
            _pulse.beat(cycle)
            if _sample_time(cycle) > now:
                await Timer(_sample_time(cycle) - now, "ns", round_mode="round")
        if not _matches(text, expected, care):
            await past_edge  # so that the waves show it
            return {"cycle": cycle, "response": text, "unset": unset}
        _pulse.beat(cycle := cycle + 1)
        if cycle < _job["cycles"]:
            await past_edge
    return {}


@cocotb.test()
async def play(dut: Any) -> None:
    try:
        verdict = await _play(dut)
    except CancelledError:
        _report({"cause": "the design ended the simulation, as $finish does"})
        raise
    _report(verdict)


def _report(stop: dict[str, object]) -> None:
    faulthandler.cancel_dump_traceback_later()
    (_FOLDER / RESULT).write_text(json.dumps(stop))


(_FOLDER / RESULT).write_text(json.dumps({"cause": "the simulator stopped"}))
