"""Chooses the flip-flops, each of which stands for a set of classes.

The search lowers the heaviest loads (see `flip_flops`) with two moves: give a set that a heavy
function reads its own flip-flop, or split a heavy flip-flop into parts whose OR is its value, which
moves the last gate of its logic into the next cycle.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from .flip_flops import FlipFlops
from .reduce import Function, Reduced
from .terms import Sum, Term, Terms

_POWER = 5  # the norm that stands in for the heaviest load
_AREA = 0.2  # delay grows with about this power of a circuit's size
_FLIP_FLOP = 2  # its size, in leaves
_DATA_PATH = 3  # how much heavier a condition is if it goes on to select a value
_LEAST_GAIN = 0.995
_HEAVY = 6  # functions from which moves are drawn in each round
_MOST_WORK = 1_500_000  # a count of steps, so that the result is the same on every computer
_MOST_CLASSES = 1024
_ONE_LUT, _TWO_LUTS = 4, 10  # the loads that fit one and two LUTs in a row


Live = dict[int, list[tuple[int, Sum]]]
"""For each function, its shares with their loads."""

Move = tuple[int, int]
"""A set of classes, and how many flip-flops it is to have."""


class FlipFlopSearch:
    """The greedy search for one region's flip-flops.

    A function's *key* is the set of classes whose flip-flop it feeds, or a negative number if
    other logic reads it.
    """

    def __init__(
        self, reduced: Reduced, terms: Terms, observed: Sequence[Function], has_data: bool
    ) -> None:
        self._reduced, self._terms = reduced, terms
        self._onward = _DATA_PATH if has_data else 1
        self._sums = {~n: terms.sums(function) for n, function in enumerate(observed)}
        self._observed = list(self._sums)
        self.flip_flops = FlipFlops(reduced.everything, {})
        self._work = 0

    def sums(self, key: int) -> tuple[Sum, ...]:
        """The ways to write a function."""
        if key not in self._sums:
            function = self._reduced.entering(key)
            self._work += 20 * len(function)
            self._sums[key] = self._terms.sums(function)
        return self._sums[key]

    def most_parts(self, classes: int) -> int:
        """Into how many parts a set's flip-flop can be split: one for each term."""
        return len(self.sums(classes)[0].terms)

    def live(self, flip_flops: FlipFlops) -> Live:
        """The shares of the observed functions, and of every flip-flop that they depend on."""
        found: Live = {}
        pending, seen = list(self._observed), set()
        for key in pending:
            found[key] = flip_flops.shares(self.sums(key), flip_flops.count(key))
            if key < 0:
                found[key] = [(load * self._onward, share) for load, share in found[key]]
            for _, share in found[key]:
                for classes in flip_flops.read_by(share):
                    if classes not in seen:
                        seen.add(classes)
                        pending.append(classes)
        return found

    def heaviest(self) -> int:
        """The greatest load with the present flip-flops."""
        return max(_loads(self.live(self.flip_flops)), default=0)

    def improve(self, without: Container[str]) -> None:
        """Aim at one LUT between flip-flops if that is near. Short of it, two are as good."""
        if len(self._reduced.members) > _MOST_CLASSES:
            return
        plain = self.flip_flops
        if self.heaviest() <= _TWO_LUTS:
            self._descend(without, _ONE_LUT)
            if self.heaviest() > _ONE_LUT:
                self.flip_flops = plain
        else:
            self._descend(without, _TWO_LUTS)

    def _descend(self, without: Container[str], floor: int) -> None:
        """Tries each move alone, then makes the best ones for as long as they still gain."""
        live = self.live(self.flip_flops)
        cost = _cost(live, floor)
        while self._work < _MOST_WORK:
            tried = sorted(
                (self._try(key, count, floor)[0], key, count)
                for key, count in self.moves(self.flip_flops, live, without)
            )
            before = cost
            for alone, key, count in tried:
                if alone < before * _LEAST_GAIN:
                    new_cost, flip_flops, new_live = self._try(key, count, floor)
                    if new_cost < cost * _LEAST_GAIN:
                        cost, self.flip_flops, live = new_cost, flip_flops, new_live
                    if new_cost > alone * 1.02:
                        break
            if cost == before:
                break

    def _try(self, key: int, count: int, floor: int) -> tuple[float, FlipFlops, Live]:
        """The cost if this set had that many flip-flops."""
        flip_flops = FlipFlops(self._reduced.everything, {**self.flip_flops.parts, key: count})
        live = self.live(flip_flops)
        self._work += flip_flops.work
        return _cost(live, floor), flip_flops, live

    def moves(self, flip_flops: FlipFlops, live: Live, without: Container[str]) -> Iterator[Move]:
        """The moves that might lighten the heaviest of these functions."""
        heavy = sorted(live, key=lambda key: -max(load for load, _ in live[key]))[:_HEAVY]
        wanted: Counter[int] = Counter()
        for key in heavy:
            count = flip_flops.count(key)
            if "splits" not in without and key > 0:
                most = self.most_parts(key)
                yield from ((key, more) for more in (count + 1, count + 2) if more <= most)
            for load, share in live[key]:
                for term in share.terms:
                    for classes, saved in self._groups(flip_flops, term):
                        wanted[classes] += saved * load**2
        if "groups" not in without:
            fresh = [c for c, _ in wanted.most_common() if c not in flip_flops.parts]
            yield from ((classes, 1) for classes in fresh[: 4 * _HEAVY])

    def _groups(self, flip_flops: FlipFlops, term: Term) -> Iterator[tuple[int, int]]:
        """Sets that would lighten a term, each with the load that it would save."""
        cover, everything = flip_flops.cover(term), self._reduced.everything
        if len(cover.reads) > 1:
            sets = [everything & ~c if inverted else c for c, inverted in cover.reads]
            whole = 0
            for classes in sets:
                whole |= classes
            yield whole, cover.load - 1
            singles = [c for c in sets if not c & (c - 1)]
            if 1 < len(singles) < len(sets):
                yield sum(singles), len(singles) - 1
            if len(singles) >= 6:
                half = len(singles) // 2
                yield from ((sum(part), half - 1) for part in (singles[:half], singles[half:]))


def _loads(live: Live) -> Iterable[int]:
    return (load for shares in live.values() for load, _ in shares)


def _cost(live: Live, floor: int) -> float:
    """An estimate of the delay. A load under `floor` gains nothing more."""
    loads = list(_loads(live))
    size = sum(loads) + _FLIP_FLOP * len(loads)
    heaviest = sum(max(load, floor) ** _POWER for load in loads) ** (1 / _POWER)
    return round(float(heaviest * size**_AREA), 6)
