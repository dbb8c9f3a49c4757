"""From a design to vectors: the first half of a simulation, which needs no simulator."""

from __future__ import annotations

from random import Random
from typing import NamedTuple

from .._model.block import Block
from .._model.circuit import Circuit
from .._model.machine import MachineData
from .coverage import Coverage
from .randomise import RandomWalk, exercise_block
from .recorder import Recorder
from .tour.choices import Choices
from .tour.plan import Tour
from .vectors import Vectors

CYCLES = 2000
TOUR_LIMIT = 1_000_000


class Stimulus(NamedTuple):
    vectors: Vectors
    coverage: Coverage | None  # None for a block
    exhaustive: bool = False  # a block was given every value of its inputs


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
    random = Random(seed)
    recorder = Recorder(design, circuit, reset_first)
    if isinstance(design, Block):
        return Stimulus(recorder.vectors, None, exercise_block(recorder, design, cycles, random))
    choices = Choices(design, random)
    walk = RandomWalk(recorder, choices, random)
    tour = Tour(recorder, choices, tour_limit, walk.linger)
    tour.run()
    walk.run(cycles)
    return Stimulus(recorder.vectors, recorder.reference.tally.coverage(tour.reasons))
