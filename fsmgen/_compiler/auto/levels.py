"""Goes on choosing flip-flops, until every function fits two LUTs in a row.

`search` goes by an estimate, and ends when that stops falling. Often only a few functions then need
a third LUT. Here each function is really packed, and moves are made for those that are *late*. If
one stays late, the clock gains nothing, and the flip-flops remain as they were.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import NamedTuple

from ..._optimiser.packing import CannotPack, Packer
from ..._optimiser.quick.levels import NEEDS_NO_HELP, STAYS_WHOLE
from .flip_flops import FlipFlops
from .search import FlipFlopSearch, Live, Move

_DEPTH = 2
_HEAVIEST = 32  # with a heavier function, or more late ones than this, there is no hope
_MOST_LATE = 4
_MOST_PARTS = 3  # of a new group
_MOST_WORK = 10_000  # of the packer
_MOST_TRIES = 300
_SIZE = 0.002  # what one unit of load costs, where a late function costs about 2


class _Choice(NamedTuple):
    """Flip-flops, and how far they are from the aim."""

    cost: float
    flip_flops: FlipFlops
    late: Live


class LevelSearch:
    """A greedy search that starts where `search` has ended, and may replace its result."""

    def __init__(self, search: FlipFlopSearch, packer: Packer, without: Container[str]) -> None:
        self._search = search
        self._packer = packer
        self._without = without
        self._tries = 0

    def improve(self) -> None:
        """Gives the search other flip-flops, if some are found with which no function is late."""
        if not NEEDS_NO_HELP[_DEPTH] < self._search.heaviest() <= _HEAVIEST:
            return
        try:
            choice: _Choice | None = self._judged(self._search.flip_flops.parts)
            while choice and 0 < len(choice.late) <= _MOST_LATE:
                choice = self._better_than(choice)
        except CannotPack:
            return
        if choice and not choice.late:
            self._search.flip_flops = choice.flip_flops

    def _better_than(self, start: _Choice) -> _Choice | None:
        """The result of the first move that leaves fewer late functions, or else of the best."""
        best = start
        for classes, count in dict.fromkeys(self._moves(start)):
            if self._tries > _MOST_TRIES or self._packer.work > _MOST_WORK:
                return None
            choice = self._judged({**start.flip_flops.parts, classes: count})
            if choice.cost < best.cost:
                best = choice
                if len(best.late) < len(start.late):
                    break
        return None if best is start else best

    def _judged(self, parts: dict[int, int]) -> _Choice:
        self._tries += 1
        flip_flops = FlipFlops(self._search.flip_flops.everything, parts)
        late: Live = {}
        cost = 0.0
        for key, shares in self._search.live(flip_flops).items():
            for load, share in shares:
                cost += _SIZE * (load + 2)
                if load <= STAYS_WHOLE[_DEPTH]:
                    continue
                lut = self._packer.pack(flip_flops.outline(share), _DEPTH)
                if lut.depth > _DEPTH:
                    late[key] = shares
                    # Fewer inputs to the last LUT, and a lower load, are steps on the way.
                    cost += lut.depth - _DEPTH + len(lut.inputs) / 4 + load / 4**_DEPTH
        return _Choice(round(cost, 6), flip_flops, late)

    def _moves(self, choice: _Choice) -> Iterator[Move]:
        """The search's own moves, then joining parts again, then new groups that are in parts."""
        flip_flops = choice.flip_flops
        usual = list(self._search.moves(flip_flops, choice.late, self._without))
        yield from usual
        for shares in choice.late.values():
            for _, share in shares:
                for classes in flip_flops.read_by(share):
                    if flip_flops.count(classes) > 1:
                        yield classes, flip_flops.count(classes) - 1
        for classes, _ in usual if "splits" not in self._without else ():
            if classes not in flip_flops.parts:
                most = min(self._search.most_parts(classes), _MOST_PARTS)
                for count in range(2, most + 1):
                    yield classes, count
