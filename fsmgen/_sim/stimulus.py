"""From a design to vectors: the first half of a simulation, which needs no simulator."""

from __future__ import annotations

from collections.abc import Hashable
from random import Random
from typing import NamedTuple
from weakref import WeakKeyDictionary

from .._model.block import Block
from .._model.circuit import Circuit
from .._model.machine import MachineData
from . import CYCLES, TOUR_LIMIT
from .coverage import Coverage
from .probes import Probes
from .randomise import RandomWalk, exercise_block
from .recorder import Recorder
from .tour.choices import Choices
from .tour.plan import Tour
from .vectors import Vectors

_PROBES = 5  # a table's probes take at most this many cycles for each random one
_MANY_STATES = 256  # beyond this, fewer in proportion: a simulator's work grows with the states


class Stimulus(NamedTuple):
    vectors: Vectors
    coverage: Coverage | None  # None for a block
    exhaustive: bool = False  # a block was given every value of its inputs


# Stimulus does not depend on the encoding, so a design's latest serves all of them.
_latest: WeakKeyDictionary[MachineData | Block, tuple[Hashable, Stimulus]] = WeakKeyDictionary()


def make_stimulus(
    design: MachineData | Block,
    circuit: Circuit,
    *,
    cycles: int = CYCLES,
    seed: int = 0,
    tour_limit: int = TOUR_LIMIT,
    reset_first: bool = False,
) -> Stimulus:
    """The tour, then `cycles` random cycles. The same arguments give the same vectors."""
    settings = (cycles, seed, tour_limit, reset_first)
    key = (circuit.ports, circuit.clocking, circuit.illegal, circuit.dont_care, settings)
    known, stimulus = _latest.get(design, (None, None))
    if stimulus is None or known != key:
        stimulus = _record(design, circuit, *settings)
        _latest[design] = key, stimulus
    return stimulus._replace(vectors=Vectors(circuit, stimulus.vectors.runs))


def _record(
    design: MachineData | Block,
    circuit: Circuit,
    cycles: int,
    seed: int,
    tour_limit: int,
    reset_first: bool,
) -> Stimulus:
    random = Random(seed)
    recorder = Recorder(design, circuit, reset_first)
    if isinstance(design, Block):
        return Stimulus(recorder.vectors, None, exercise_block(recorder, design, cycles, random))
    choices = Choices(design, random)
    walk = RandomWalk(recorder, choices, random, cycles)
    tour = Tour(recorder, choices, tour_limit, walk.linger)
    tour.run()
    tour.interrupt(cycles)
    if design.table:
        most = _PROBES * cycles * _MANY_STATES // max(len(design.states), _MANY_STATES)
        Probes(recorder, design, random).run(min(most, tour_limit - recorder.cycles))
    walk.run()
    return Stimulus(recorder.vectors, recorder.reference.tally.coverage(tour.reasons))
