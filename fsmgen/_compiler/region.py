"""What every encoding of a region does: from sets of states and their guards to logic."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from .._model import expr
from .._model.boolean import all_of, any_of, invert
from .._model.builder import CircuitBuilder, Section
from .._model.circuit import Equation, Register, StateCodes
from .._model.expr import FALSE, TRUE, Node
from .._model.timing import Timing
from .._optimiser.enables import without_enable
from .behaviour import Behaviour, When
from .options import Options

_MOST_LISTED = 8
_BRANCHES = 4  # of each node in a tree of gates: one LUT


class RegionRequest(NamedTuple):
    """All that an encoding may look at."""

    builder: CircuitBuilder
    behaviour: Behaviour
    root: int
    options: Options

    @property
    def leaves(self) -> list[int]:
        """The region's leaves, the initial one first."""
        return self.behaviour.machine.leaves(self.root)


class Region(ABC):
    """The state register of a machine or of one of its instances.

    A subclass sets `signal` and `codes`, and fills in the four abstract methods.
    """

    signal: Node
    codes: dict[int, int]  # by leaf, for those that have one
    redundant = False  # has bits that synthesis could spare, and must not

    def __init__(self, request: RegionRequest) -> None:
        self.builder = request.builder
        self.behaviour = request.behaviour
        self.root = request.root
        self.machine = request.behaviour.machine
        self.leaves = request.leaves
        own_name = self.name(self.root)
        self.prefix = f"{own_name}." if self.root else ""
        self.register_name = f"{self.prefix}state"
        if self.machine.origin:  # a port may have the name, and then shows the source's codes
            is_taken = own_name in self.machine.signals
            self.register_name = f"{own_name}_recoded" if is_taken else own_name
        self._outer: dict[int, Node] = {self.root: TRUE}

    @abstractmethod
    def test(self, leaf: int) -> Node:
        """One bit, high in this leaf, given that the code is legal."""

    @abstractmethod
    def next_bits(self) -> Iterable[tuple[Node, str]]:
        """Each bit's next value, with a comment."""

    @abstractmethod
    def holds_no_code(self) -> Node:
        """One bit, high when the register holds no state's code."""

    @abstractmethod
    def invariants(self) -> Iterable[Node]:
        """See `Circuit.invariants`."""

    @cached_property
    def illegal(self) -> Node:
        """`holds_no_code`, built once."""
        return self.holds_no_code()

    def code(self, leaf: int) -> Node:
        """A leaf's code, as an expression."""
        return expr.const(self.codes[leaf], self.signal.width)

    def bit_names(self) -> tuple[str, ...]:
        """A name for each bit of the register, if each has a meaning of its own."""
        return ()

    def notes(self) -> list[str]:
        """What a reader cannot tell from the code table."""
        return []

    def name(self, state: int) -> str:
        return self.machine.states[state].name

    def constant_name(self, state: int) -> str:
        """The name of a state's code or bit: in capitals, unless the source already had one."""
        name = self.name(state) if self.machine.origin else self.name(state).upper()
        if self.machine.origin and self._is_only_one_named:
            name = name.removeprefix(self.prefix)
        return name if name[0].isalpha() else f"S_{name}"

    @cached_property
    def _is_only_one_named(self) -> bool:
        """Whether no other region has a state of the same name as one of these."""
        own = {self.name(leaf).removeprefix(self.prefix) for leaf in self.leaves}
        others = [state for state in self.machine.states if state.parent not in (None, self.root)]
        return own.isdisjoint(state.name.rpartition(".")[2] for state in others)

    def listed(self, states: Sequence[int], most: int = _MOST_LISTED) -> str:
        """Some states' names, for a comment."""
        names = ["any state" if s == self.root else self.name(s) for s in states[:most]]
        rest = f" and {len(states) - most} more" if len(states) > most else ""
        return ", ".join(names) + rest

    def among(self, leaves: Collection[int]) -> Node:
        """One bit, high in any of these leaves: for most of them, in none of the rest."""
        if 2 * len(leaves) > len(self.leaves):
            return self._none_but(leaves)
        tests = [self.test(leaf) for leaf in leaves]
        return tests[0] if len(tests) == 1 else any_of(tests)

    def _none_but(self, leaves: Collection[int]) -> Node:
        inside = set(leaves)
        return invert(any_of(self.test(leaf) for leaf in self.leaves if leaf not in inside))

    def active(self, state: int) -> Node:
        """One bit, high in this state. An outer state gets a wire."""
        if not self.machine.states[state].children:
            return self.among([state])
        if state not in self._outer:
            inside = self.among(self.machine.leaves(state))
            if inside.op != "const":
                inside = self.builder.wire(Section.DECODE, f"in_{self.name(state)}", inside)
            self._outer[state] = inside
        return self._outer[state]

    def condition(self, when: When) -> Node:
        """A term for each guard, shared by the states that have it."""
        states = self.machine.states
        sharing: dict[Node, list[int]] = {}
        for state, guard in when.items():
            if guard is not FALSE:
                sharing.setdefault(guard, []).append(state)
        always = [state for state in sharing.get(TRUE, ()) if not states[state].children]
        terms = []
        for guard, owners in sharing.items():
            outer = [self.active(state) for state in owners if states[state].children]
            leaves = [state for state in owners if not states[state].children]
            # A term may spread over the states in which the condition holds anyway.
            if guard is not TRUE and len(self.leaves) - len(always) < 2 * len(leaves):
                inside = self._none_but([*leaves, *always])
            else:
                inside = self.among(leaves)
            if outer:
                inside = any_of([*outer, inside])
            terms.append(all_of([inside, guard]))
        return any_of(terms)

    @cached_property
    def into(self) -> dict[int, When]:
        """For each leaf, when it is the next one."""
        sources = {state for leaf in self.leaves for state in self.behaviour.path(leaf)}
        arcs: dict[int, When] = {leaf: {} for leaf in self.leaves}
        for source in sorted(sources):
            for target, guard in self.behaviour.arcs[source].items():
                arcs[target][source] = guard
        return arcs

    def entering(self, leaves: Iterable[int]) -> Node:
        """One bit, high when the next state is one of these."""
        guards: dict[int, list[Node]] = {}
        for leaf in leaves:
            for source, guard in self.into[leaf].items():
                guards.setdefault(source, []).append(guard)
        when = {}
        for source, terms in sorted(guards.items()):
            when[source] = self.behaviour.minimise(any_of(terms)) if terms[1:] else terms[0]
        return self.condition(when)

    def build(self, *, preserve: bool) -> StateCodes:
        """Adds the register and its next-state logic to the circuit."""
        builder = self.builder
        following = builder.signal(f"{self.signal.name}_next", self.signal.width)
        init = self.codes[self.leaves[0]]
        for bit, (value, comment) in enumerate(self.next_bits()):
            value = without_enable(expr.part(self.signal, bit), init >> bit, value)
            builder.drive(Section.NEXT_STATE, Equation(expr.part(following, bit), value, comment))
        builder.register(
            Register(
                self.signal,
                init,
                following,
                is_state=True,
                preserve=preserve or self.redundant,
                timing=self._timing(),
            )
        )
        builder.invariants += self.invariants()
        encoded = [leaf for leaf in self.leaves if leaf in self.codes]
        bit_names = self.bit_names()
        return StateCodes(
            self.root,
            self.signal,
            labels={leaf: self.name(leaf) for leaf in encoded},
            codes={leaf: self.codes[leaf] for leaf in encoded},
            tests={leaf: self.test(leaf) for leaf in encoded},
            bit_names=bit_names,
            indexed=(self.signal, following) if bit_names else (),
        )

    def _timing(self) -> Timing:
        """The root's timing, with a code for each reset's leaf.

        The register always powers up in the first leaf. A source with no power-up value starts
        at 0 on an FPGA, which is often a state; in the new encoding 0 may be none.
        """
        timing = self.machine.states[self.root].timing
        resets = [reset._replace(value=self.codes[reset.value]) for reset in timing.resets]
        return timing._replace(resets=tuple(resets), power_up=True)

    def none_and_several(self, bits: Sequence[Node]) -> tuple[Node, Node]:
        """Whether no bit is set, and whether more than one is, as a tree of gates."""
        level = [(bit, FALSE) for bit in bits]  # for each run of bits: any set, several set
        span = 1
        while len(level) > 1:
            merged = []
            for start in range(0, len(level), _BRANCHES):
                some, many = zip(*level[start : start + _BRANCHES], strict=True)
                pairs = [all_of([one, any_of(some[i + 1 :])]) for i, one in enumerate(some)]
                any_set = any_of(some)
                several = any_of([*many, *pairs])
                if len(some) > 1 and len(level) > _BRANCHES:
                    last = min((start + _BRANCHES) * span, len(bits)) - 1
                    run = f"{start * span}_to_{last}"
                    any_set = self.decoded(f"any_{run}", any_set)
                    several = self.decoded(f"several_{run}", several)
                merged.append((any_set, several))
            level = merged
            span *= _BRANCHES
        any_set, several = level[0]
        return invert(any_set), several

    def decoded(self, wish: str, value: Node, comment: str = "") -> Node:
        """A wire for a function of this region's register."""
        return self.builder.wire(Section.DECODE, self.prefix + wish, value, comment)
