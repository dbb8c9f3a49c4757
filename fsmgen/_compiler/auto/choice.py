"""Picks the kind of state register for one region."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._model.expr import TRUE, Node
from ..._optimiser.depth import LUT_INPUTS
from ..._optimiser.packing import Packer
from ..._optimiser.quick.levels import NEEDS_NO_HELP
from ..behaviour import When
from ..codes import Codes, index_width
from ..dense import Dense
from ..region import Region, RegionRequest
from ..safety import recovery_leaves
from .grouped import Grouped, reduction_notes
from .levels import LevelSearch
from .reduce import Function, Reduced
from .search import FlipFlopSearch
from .terms import Terms


class Observed(NamedTuple):
    """What the logic outside the state registers asks about the states."""

    conditions: Sequence[When]
    entered: Sequence[Sequence[int]]  # sets of leaves: whether the next state is among them


class _Packed(Dense):
    """The classes numbered in binary."""

    def __init__(self, request: RegionRequest, reduced: Reduced, fits: str) -> None:
        codes = Codes(index_width(len(reduced.members)), reduced.class_of)
        super().__init__(request, codes)
        self._reduced = reduced
        self._fits = fits

    def notes(self) -> list[str]:
        return [
            f"Binary codes, so that each equation fits {self._fits}.",
            *reduction_notes(self, self._reduced),
        ]


def choose_region(request: RegionRequest, observed: Observed, packer: Packer | None) -> Region:
    """Binary codes if the machine is tiny, and else flip-flops for sets of states.

    `packer` is given if the heavy equations will be cut into LUTs afterwards.
    """
    behaviour, options, root = request.behaviour, request.options, request.root
    machine = behaviour.machine
    whens = [when for when in observed.conditions if machine.path(next(iter(when)))[0] == root]
    entered = [leaves for leaves in observed.entered if machine.path(leaves[0])[0] == root]
    reduced = _reduced(request, whens + [dict.fromkeys(leaves, TRUE) for leaves in entered])

    terms = Terms(behaviour, reduced.everything, "overlaps" not in options.without)
    functions = [reduced.function(when) for when in whens]
    functions += [reduced.entering(reduced.mask(leaves)) for leaves in entered]
    has_data = bool(machine.registers or behaviour.waits)
    search = FlipFlopSearch(reduced, terms, functions, has_data)
    if options.safe:  # every flipped bit must give an illegal code, as in plain one-hot
        each_class = [1 << number for number in range(len(reduced.members))]
        return Grouped(request, reduced, terms, search, each_class)

    is_small = len(reduced.members) <= 1 << LUT_INPUTS
    if is_small and not has_data and "dense" not in options.without:
        bits = _bits_in_binary(reduced, terms, functions)
        if bits <= LUT_INPUTS < search.heaviest():
            return _Packed(request, reduced, "one LUT")
        if packer and bits == LUT_INPUTS + 1 and search.heaviest() > NEEDS_NO_HELP[2]:
            return _Packed(request, reduced, "two LUTs in a row")

    search.improve(options.without)
    if packer:
        LevelSearch(search, packer, options.without).improve()
    sets = [key for key in search.live(search.flip_flops) if key > 0]
    return Grouped(request, reduced, terms, search, sets)


def _reduced(request: RegionRequest, told_apart: list[When]) -> Reduced:
    """The region's leaves in classes, which these conditions cannot tell apart."""
    behaviour, options, root = request.behaviour, request.options, request.root
    if "reduction" in options.without:
        each_leaf = [{leaf: TRUE} for leaf in request.leaves]
        return Reduced(behaviour, root, told_apart + each_leaf, request.leaves)
    starts = [recovery_leaves(behaviour.machine, options.recovery)[root]]
    starts += [reset.value for reset in behaviour.machine.states[root].timing.resets]
    return Reduced(behaviour, root, told_apart, starts)


def _bits_in_binary(reduced: Reduced, terms: Terms, observed: list[Function]) -> int:
    """How many bits the equations would read with binary codes: those, and the guards' own."""
    classes = len(reduced.members)
    inputs: set[Node] = set()
    for function in observed + [reduced.entering(1 << number) for number in range(classes)]:
        for guard in function.values():
            inputs |= terms.support(guard)
    return index_width(classes) + len(inputs)
