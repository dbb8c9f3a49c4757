"""What every encoding of a region does: from sets of states and their guards to logic."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from .._model import expr
from .._model.boolean import all_of, any_of, invert
from .._model.circuit import Equation, Register, StateCodes
from .._model.expr import FALSE, TRUE, Node
from .behaviour import Behaviour, When
from .draft import Draft, Section
from .enables import without_enable

_MOST_LISTED = 8


class Region(ABC):
    """The state register of a machine or of one of its instances."""

    signal: Node
    codes: dict[int, int]  # by leaf, for those that have one
    redundant = False  # has bits that synthesis could spare, and must not

    def __init__(self, draft: Draft, behaviour: Behaviour, root: int) -> None:
        self.draft, self.behaviour, self.root = draft, behaviour, root
        self.machine = behaviour.machine
        self.leaves = self.machine.leaves(root)
        self.prefix = f"{self.machine.states[root].name}." if root else ""
        self._outer: dict[int, Node] = {root: TRUE}

    @abstractmethod
    def test(self, leaf: int) -> Node:
        """One bit, high in this leaf, given that the code is legal."""

    @abstractmethod
    def next_bits(self) -> Iterable[tuple[Node, str]]:
        """Each bit's next value, with a comment."""

    @abstractmethod
    def illegal(self) -> Node:
        """One bit, high when the register holds no state's code."""

    @abstractmethod
    def invariants(self) -> Iterable[Node]:
        """See `Circuit.invariants`."""

    def code(self, leaf: int) -> Node:
        return expr.const(self.codes[leaf], self.signal.width)

    def bit_names(self) -> tuple[str, ...]:
        return ()

    def notes(self) -> list[str]:
        """What a reader cannot tell from the code table."""
        return []

    def name(self, state: int) -> str:
        return self.machine.states[state].name

    def constant_name(self, state: int) -> str:
        name = self.name(state).upper()
        return name if name[0].isalpha() else f"S_{name}"

    def listed(self, states: Sequence[int], most: int = _MOST_LISTED) -> str:
        names = ["any state" if s == self.root else self.name(s) for s in states[:most]]
        return ", ".join(names) + (f" and {len(states) - most} more" if len(states) > most else "")

    def among(self, leaves: Collection[int]) -> Node:
        """One bit, high in any of these leaves: for most of them, in none of the rest."""
        if 2 * len(leaves) <= len(self.leaves):
            return any_of(map(self.test, leaves))
        return self._none_but(leaves)

    def _none_but(self, leaves: Collection[int]) -> Node:
        inside = set(leaves)
        return invert(any_of(self.test(leaf) for leaf in self.leaves if leaf not in inside))

    def active(self, state: int) -> Node:
        if not self.machine.states[state].children:
            return self.among([state])
        if state not in self._outer:
            inside = self.among(self.machine.leaves(state))
            if inside.op != "const":
                inside = self.draft.wire(Section.DECODE, f"in_{self.name(state)}", inside)
            self._outer[state] = inside
        return self._outer[state]

    def condition(self, when: When) -> Node:
        """A term for each guard, shared by the states that have it."""
        sharing: dict[Node, list[int]] = {}
        for state, guard in when.items():
            if guard is not FALSE:
                sharing.setdefault(guard, []).append(state)
        terms = []
        always = [s for s in sharing.get(TRUE, ()) if not self.machine.states[s].children]
        for guard, states in sharing.items():
            outer = [self.active(s) for s in states if self.machine.states[s].children]
            leaves = [s for s in states if not self.machine.states[s].children]
            # A term may spread over the states in which the condition holds anyway.
            if guard is not TRUE and len(self.leaves) - len(always) < 2 * len(leaves):
                inside = self._none_but([*leaves, *always])
            else:
                inside = self.among(leaves)
            terms.append(all_of([any_of([*outer, inside]), guard]))
        return any_of(terms)

    @cached_property
    def into(self) -> dict[int, When]:
        """For each leaf, when it is the next one."""
        arcs: dict[int, When] = {leaf: {} for leaf in self.leaves}
        for source, targets in self.behaviour.arcs.items():
            for target, guard in targets.items():
                if target in arcs:
                    arcs[target][source] = guard
        return arcs

    def entering(self, leaves: Iterable[int]) -> Node:
        """One bit, high when the next state is one of these."""
        guards: dict[int, list[Node]] = {}
        for leaf in leaves:
            for source, guard in self.into[leaf].items():
                guards.setdefault(source, []).append(guard)
        return self.condition(
            {
                source: terms[0] if len(terms) == 1 else self.behaviour.minimise(any_of(terms))
                for source, terms in sorted(guards.items())
            }
        )

    def build(self, *, preserve: bool) -> StateCodes:
        """Add the register and its next-state logic to the draft."""
        following = self.draft.signal(f"{self.signal.param}_next", self.signal.width)
        init, keep = self.codes[self.leaves[0]], preserve or self.redundant
        for bit, (value, comment) in enumerate(self.next_bits()):
            target = expr.part(following, bit)
            value = without_enable(expr.part(self.signal, bit), init >> bit, value)
            self.draft.drive(Section.NEXT_STATE, Equation(target, value, comment))
        self.draft.register(Register(self.signal, init, following, is_state=True, preserve=keep))
        self.draft.invariants += self.invariants()
        encoded = [leaf for leaf in self.leaves if leaf in self.codes]
        bit_names = self.bit_names()
        return StateCodes(
            self.root,
            self.signal,
            {leaf: self.name(leaf) for leaf in encoded},
            {leaf: self.codes[leaf] for leaf in encoded},
            {leaf: self.test(leaf) for leaf in encoded},
            bit_names,
            (self.signal, following) if bit_names else (),
        )

    def none_and_several(self, bits: Sequence[Node]) -> tuple[Node, Node]:
        """Whether no bit is set, and whether more than one is: a tree, four branches a node."""
        level = [(bit, FALSE) for bit in bits]
        span = 1
        while len(level) > 1:
            merged = []
            for start in range(0, len(level), 4):
                some, many = zip(*level[start : start + 4], strict=True)
                pairs = [all_of([a, any_of(some[i + 1 :])]) for i, a in enumerate(some)]
                pair = any_of(some), any_of([*many, *pairs])
                if len(some) > 1 and len(level) > 4:
                    where = f"{start * span}_to_{min((start + 4) * span, len(bits)) - 1}"
                    pair = (
                        self.draft.wire(Section.DECODE, f"{self.prefix}any_{where}", pair[0]),
                        self.draft.wire(Section.DECODE, f"{self.prefix}several_{where}", pair[1]),
                    )
                merged.append(pair)
            level, span = merged, span * 4
        return invert(level[0][0]), level[0][1]
