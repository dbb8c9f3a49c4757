"""A state register in which each flip-flop stands for a set of states."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from ..._logic.bit_tests import set_bits
from ..._model import expr
from ..._model.boolean import all_of, any_of, invert
from ..._model.expr import FALSE, TRUE, Node
from ..behaviour import When
from ..region import Region, RegionRequest
from .reduce import Function, Reduced
from .search import FlipFlopSearch
from .terms import Sum, Terms


def reduction_notes(region: Region, reduced: Reduced) -> list[str]:
    """The header's lines on the states that were dropped and merged."""
    notes = []
    if dropped := [leaf for leaf in region.leaves if leaf not in reduced.class_of]:
        notes.append(f"Dropped as unreachable: {region.listed(dropped, len(dropped))}.")
    for leaves in reduced.members:
        if len(leaves) > 1:
            notes.append(f"Merged as equivalent: {region.listed(leaves, len(leaves))}.")
    return notes


class Grouped(Region):
    """The state register that a search has chosen. `sets` are those that have flip-flops."""

    def __init__(
        self,
        request: RegionRequest,
        reduced: Reduced,
        terms: Terms,
        search: FlipFlopSearch,
        sets: Iterable[int],
    ) -> None:
        super().__init__(request)
        builder = self.builder
        self._reduced, self._terms, self._search = reduced, terms, search
        self._flip_flops = search.flip_flops
        ordered = sorted(sets, key=lambda c: (c.bit_count() > 1, set_bits(c))) or [1]
        counts = {classes: self._flip_flops.count(classes) for classes in ordered}
        self.signal = builder.signal(self.register_name, sum(counts.values()))
        self._names: list[str] = []
        self._values: dict[int, Node] = {}
        codes = [0] * len(reduced.members)
        for classes, count in counts.items():
            first, name = len(self._names), self._set_name(classes)
            self._values[classes] = any_of(expr.part(self.signal, first + i) for i in range(count))
            for part in range(count):
                self._names.append(
                    builder.names.fresh(f"{name}_PART{part + 1}" if count > 1 else name)
                )
            for number in set_bits(classes):
                codes[number] |= 1 << first
        self.codes = {leaf: codes[number] for leaf, number in reduced.class_of.items()}

    def _set_name(self, classes: int) -> str:
        names = [self.constant_name(self._reduced.members[c][0]) for c in set_bits(classes)[:4]]
        return (
            "_OR_".join(names)
            if len(names) < 4
            else f"{names[0]}_OR_{classes.bit_count() - 1}_MORE"
        )

    def bit_names(self) -> tuple[str, ...]:
        return tuple(self._names)

    def notes(self) -> list[str]:
        notes = reduction_notes(self, self._reduced)
        if any(self._flip_flops.count(classes) > 1 for classes in self._values):
            notes.append(
                "Of a flip-flop in parts, any one or more may be high; the table shows the first."
            )
        return notes

    def test(self, leaf: int) -> Node:
        if leaf not in self.codes:
            return FALSE
        own = 1 << self._reduced.class_of[leaf]
        if own in self._values:
            return self._values[own]
        return all_of(value if c & own else invert(value) for c, value in self._values.items())

    def _logic(self, share: Sum) -> Node:
        """A sum as gates over the flip-flops."""
        return self._flip_flops.gates(share, self._values.__getitem__)

    def _function(self, function: Function) -> Node:
        return self._logic(self._flip_flops.shares(self._terms.sums(function))[0][1])

    def condition(self, when: When) -> Node:
        return self._function(self._reduced.function(when))

    def among(self, leaves: Collection[int]) -> Node:
        return self.condition(dict.fromkeys(leaves, TRUE))

    def entering(self, leaves: Iterable[int]) -> Node:
        return self._function(self._reduced.entering(self._reduced.mask(leaves)))

    def next_bits(self) -> Iterator[tuple[Node, str]]:
        for classes in self._values:
            leaves, count = self._reduced.leaves_of(classes), self._flip_flops.count(classes)
            comment = f"high in {self.listed(leaves, len(leaves))}"
            for n, (_, share) in enumerate(
                self._flip_flops.shares(self._search.sums(classes), count)
            ):
                yield (
                    self._logic(share),
                    f"part {n + 1} of {count}; one is {comment}" if count > 1 else comment,
                )

    def holds_no_code(self) -> Node:
        """Only for a register with one flip-flop a class."""
        return any_of(self.none_and_several(list(self._values.values())))

    def invariants(self) -> Sequence[Node]:
        facts = [invert(expr.active(leaf)) for leaf in self.leaves if leaf not in self.codes]
        for classes, value in self._values.items():
            inside = any_of(map(expr.active, self._reduced.leaves_of(classes)))
            facts.append(expr.apply("eq", value, inside))
        return facts
