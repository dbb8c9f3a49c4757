"""The encodings with a bit for each state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._model import expr
from .._model.boolean import any_of, invert
from .._model.expr import FALSE, Node
from .behaviour import Behaviour
from .draft import Draft, Section
from .region import Region


class OneHot(Region):
    """With `cold` each bit is inverted. With `zero` the initial state has no bit."""

    def __init__(
        self, draft: Draft, behaviour: Behaviour, root: int, cold: bool = False, zero: bool = False
    ) -> None:
        super().__init__(draft, behaviour, root)
        self._cold, self._zero = cold, zero
        self._with_bit = self.leaves[zero:]
        self.signal = draft.signal(f"{self.prefix}state", max(len(self._with_bit), 1))
        self._names = tuple(draft.names.fresh(self.constant_name(s)) for s in self._with_bit)
        ones = (1 << self.signal.width) - 1 if cold else 0
        self.codes = {leaf: 1 << bit ^ ones for bit, leaf in enumerate(self._with_bit)}
        self._tests = {
            leaf: self._stored(expr.part(self.signal, bit))
            for bit, leaf in enumerate(self._with_bit)
        }
        if zero:
            first, empty = self.leaves[0], invert(expr.apply("any", self.signal))
            self.codes[first] = 0
            self._tests[first] = draft.wire(Section.DECODE, f"in_{self.name(first)}", empty)

    def _stored(self, bit: Node) -> Node:
        return invert(bit) if self._cold else bit

    def test(self, leaf: int) -> Node:
        return self._tests[leaf]

    def bit_names(self) -> tuple[str, ...]:
        return self._names

    def next_bits(self) -> Iterator[tuple[Node, str]]:
        if not self._with_bit:
            yield FALSE, "there is only one state"
        for leaf in self._with_bit:
            arcs = self.into[leaf]
            sources = [source for source in arcs if source != leaf]
            ways = [f"from {self.listed(sources)}"] * bool(sources) + ["staying"] * (leaf in arcs)
            comment = f"{self.name(leaf)}: {', or '.join(ways) or 'no transition leads here'}"
            yield self._stored(self.condition(arcs)), comment

    def illegal(self) -> Node:
        if not self._with_bit:
            return self.signal
        none, several = self.none_and_several([self._tests[leaf] for leaf in self._with_bit])
        return several if self._zero else any_of([none, several])

    def invariants(self) -> Iterable[Node]:
        if not self._with_bit:
            return [invert(self.signal)]
        return [expr.apply("eq", self._tests[leaf], expr.active(leaf)) for leaf in self._with_bit]
