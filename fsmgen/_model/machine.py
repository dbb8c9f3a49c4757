"""A machine as frozen data. It knows no encoding.

States form a forest and are referred to by index. Each tree is a *region* with one active leaf:
the first is the machine itself, the others are its instances, whose signals and states have been
copied in under the name `instance.name`. A region's root is never left.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from .._errors import Location
from . import expr, notebook
from .declared import AmaranthType, Interface, Waiver
from .expr import TRUE, Node
from .origin import Origin
from .parts import Attributes, Memory, Part, Property
from .timing import SHARED, Timing

Kind = Literal["input", "wire", "register", "external"]
"""An external signal is driven by a `Part`."""


@dataclass(frozen=True)
class Signal:
    """A named value. An output is a wire or a register with `port` set."""

    name: str
    kind: Kind
    width: int
    where: Location
    signed: bool = False
    default: int = 0  # a wire's value when unassigned, a register's after reset
    port: bool = False
    registered: bool = False  # a wire whose every bit must come from its own flip-flop
    dont_care: bool = False  # a wire whose unassigned bits are left open; the default stands in
    timing: Timing = SHARED  # a register's
    synchroniser: bool = False  # a register that no pass may touch, with each vendor's attribute
    inout: bool = False  # an external port that the outside drives too
    bounds: tuple[int, int] | None = None  # a declared range, left then right, even at one bit
    attributes: Attributes = ()
    shape: AmaranthType | None = None  # the enum or layout that it was declared with
    generated: bool = False  # a front end made it, so no finding is about it

    @property
    def node(self) -> Node:
        return expr.signal(self.name, self.width, self.signed)


class Assign(NamedTuple):
    """`width` bits of `target`, from bit `start`, take `value`, truncated or extended to fit."""

    target: str
    start: int
    width: int
    value: Node
    where: Location
    when: Node = TRUE  # one bit; while it is low, this assignment is not made


class Action(NamedTuple):
    """Assignments made in each cycle spent in a state in which `when` holds."""

    when: Node
    assigns: tuple[Assign, ...]
    where: Location
    label: str = ""  # how the source spells it, where a diagram should show that


class Transition(NamedTuple):
    """A move between states, made if `when` holds and no transition tried before it is."""

    source: int
    target: int
    when: Node  # includes `after=`
    do: tuple[Assign, ...]
    where: Location
    label: str = ""  # how the source spells it, where a diagram should show that


@dataclass(frozen=True)
class StateData:
    """A state, with all that happens in it. One with no children is a leaf."""

    name: str  # the whole path, `outer.inner`; a root has its machine's or its instance's name
    parent: int | None  # lower than this state's own index
    where: Location
    children: tuple[int, ...] = ()  # the first is entered first
    transitions: tuple[Transition, ...] = ()  # those that start here, in the order tried
    during: tuple[Action, ...] = ()
    on_entry: tuple[Assign, ...] = ()
    on_exit: tuple[Assign, ...] = ()
    dont_care: bool = False  # a leaf whose next state is left open if no transition is taken
    timing: Timing = SHARED  # a root's, for its region's state register
    step: bool = False  # a step of a sequence: the front end made its transitions

    def assigns(self) -> Iterator[Assign]:
        """Every assignment that is written here: `during`, `on_exit`, `do` and `on_entry`."""
        for action in self.during:
            yield from action.assigns
        yield from self.on_exit
        for transition in self.transitions:
            yield from transition.do
        yield from self.on_entry


class Code(NamedTuple):
    """A state's code for the `custom` encoding."""

    bits: str  # highest first
    where: Location


@dataclass(frozen=True, eq=False)
class MachineData:
    """A whole machine, with its instances. Every front end gives one."""

    name: str
    where: Location
    signals: Mapping[str, Signal]  # as declared
    states: tuple[StateData, ...]
    wire_order: tuple[str, ...]  # every wire, after those it depends on
    codes: Mapping[int, Code] = field(default_factory=dict)
    # A promise that may save work: transitions whose guards hold together have the same target,
    # and assignments made together agree, so their order means nothing.
    unordered: bool = False
    # Lines that fix the behaviour, in no order, if the front end has such. A tuning file is tied
    # to these, so it outlasts a rearranged source.
    statements: frozenset[tuple[str | None, ...]] = frozenset()
    memories: tuple[Memory, ...] = ()
    parts: tuple[Part, ...] = ()
    properties: tuple[Property, ...] = ()
    origin: Origin | None = None
    # Each direct instance's own machine, by the instance's name, as it was before it was copied in.
    instances: Mapping[str, MachineData] = field(default_factory=dict)
    interfaces: tuple[Interface, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # defaults for `compile`'s keywords
    parameters: tuple[tuple[str, str], ...] = ()  # those given to `load`, each value as its repr

    def __repr__(self) -> str:
        return f"the machine {self.name!r}"

    def _repr_svg_(self) -> str | None:
        """A notebook shows the machine as its diagram, unless that is too large."""
        return notebook.picture(self)

    @cached_property
    def inputs(self) -> tuple[Signal, ...]:
        """The input ports, in order."""
        return tuple(s for s in self.signals.values() if s.kind == "input")

    @cached_property
    def input_bits(self) -> tuple[Node, ...]:
        """Every bit of the inputs, in the order of a table's columns: the highest of each first."""
        return tuple(expr.part(s.node, i) for s in self.inputs for i in reversed(range(s.width)))

    @cached_property
    def outputs(self) -> tuple[Signal, ...]:
        """The other ports, in order."""
        return tuple(s for s in self.signals.values() if s.port and s.kind != "input")

    @cached_property
    def registers(self) -> tuple[Signal, ...]:
        """The registers, in order."""
        return tuple(s for s in self.signals.values() if s.kind == "register")

    @cached_property
    def roots(self) -> tuple[int, ...]:
        """Each region's outermost state."""
        return tuple(i for i, state in enumerate(self.states) if state.parent is None)

    @cached_property
    def transitions(self) -> tuple[Transition, ...]:
        """Every transition, state by state."""
        return tuple(t for state in self.states for t in state.transitions)

    def leaves(self, state: int) -> list[int]:
        """The leaves at or below `state`, the one that is entered first coming first."""
        found, stack = [], [state]
        while stack:
            top = stack.pop()
            if children := self.states[top].children:
                stack.extend(reversed(children))
            else:
                found.append(top)
        return found

    def path(self, state: int) -> list[int]:
        """From the region's root down to `state`."""
        chain = [state]
        while (parent := self.states[chain[-1]].parent) is not None:
            chain.append(parent)
        return chain[::-1]

    def crossing(self, transition: Transition) -> tuple[list[int], list[int]]:
        """The states that a transition leaves, from its source up, and those it enters, downward.

        It also leaves whichever states are active below its source.
        """
        arrival = self.states[transition.target]
        if self.states[transition.source].parent == arrival.parent and not arrival.children:
            return [transition.source], [transition.target]  # as usual, to a leaf beside it
        source, target = self.path(transition.source), self.path(transition.target)
        shared = 1  # how many states strictly contain both ends; the root always counts
        while shared < min(len(source), len(target)) - 1 and source[shared] == target[shared]:
            shared += 1
        while children := self.states[target[-1]].children:
            target.append(children[0])
        return source[: shared - 1 : -1], target[shared:]

    def expressions(self) -> Iterator[Node]:
        """Every guard, assigned value, memory port, input of a part and property."""
        for state in self.states:
            assigns = [*state.on_entry, *state.on_exit]
            for transition in state.transitions:
                yield transition.when
                assigns += transition.do
            for action in state.during:
                yield action.when
                assigns += action.assigns
            for assign in assigns:
                yield assign.value
                if assign.when is not TRUE:
                    yield assign.when
        for memory in self.memories:
            for write in memory.writes:
                yield from (write.when, write.address, write.value)
        for part in self.parts:
            yield from (c.value for c in part.connections if c.direction == "in")
        for statement in self.properties:
            yield from (statement.trigger, statement.condition)

    @cached_property
    def timer_limits(self) -> Mapping[int, int]:
        """For each state that `after` asks about, the most cycles it is ever asked for.

        While such a state is active, its `elapsed` is the number of cycles completed in it (0 in
        the first), stopping at this limit less one.
        """
        limits: dict[int, int] = {}
        for node in expr.postorder(self.expressions()):
            if node.op == "after":
                cycles = node.args[0]
                most = cycles.param if cycles.op == "const" else (1 << cycles.width) - 1
                limits[node.param] = max(limits.get(node.param, 1), most)
        return limits

    def elapsed(self, state: int) -> Node:
        """The cycles completed in a timed state, as `timer_limits` describes them."""
        width = max((self.timer_limits[state] - 1).bit_length(), 1)
        return expr.make("elapsed", (), width, False, state)
