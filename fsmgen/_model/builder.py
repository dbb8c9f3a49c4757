"""A circuit under construction, which the compiler fills and the optimiser reworks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from enum import IntEnum

from . import expr
from .circuit import Circuit, Constant, Equation, Register
from .expr import Node
from .names import Names
from .parts import Memory, Part


class Section(IntEnum):
    """Equations are listed in this order, as far as their dependencies allow."""

    DECODE = 0
    TIMERS = 1
    WIRES = 2
    NEXT_STATE = 3
    OUTPUTS = 4


class CircuitBuilder:
    """Registers and equations that can be added and rewritten in any order."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.registers: dict[Node, Register] = {}
        self.constants: list[Constant] = []
        self.invariants: list[Node] = []
        self.drivers: dict[Node, list[Equation]] = {}  # by the signal that they drive
        self.memories: list[Memory] = []
        self.parts: list[Part] = []
        self.optional: set[Node] = set()  # wires that are left out if nothing reads them
        self.kept: list[Node] = []  # wires that synthesis must not look through
        self._sections: dict[Node, Section] = {}

    def signal(self, wish: str, width: int = 1) -> Node:
        """A signal with a name of its own, as near to `wish` as can be."""
        return expr.signal(self.names.fresh(wish), width)

    def constant(self, wish: str, value: int, width: int) -> Node:
        """A named constant."""
        signal = self.signal(wish, width)
        self.constants.append(Constant(signal, value))
        return signal

    def register(self, register: Register) -> None:
        """Adds a register, or replaces the one with the same signal."""
        self.registers[register.signal] = register

    def set_next(self, signal: Node, following: Node) -> None:
        """Gives a register another next value."""
        self.register(self.registers[signal]._replace(next=following))

    def drive(self, section: Section, equation: Equation) -> None:
        """Adds an equation for a wire, or for some of its bits."""
        self.drivers.setdefault(equation.signal, []).append(equation)
        self._sections[equation.signal] = section

    def wire(self, section: Section, wish: str, value: Node, comment: str = "") -> Node:
        """A name for `value`, which is left out of the circuit if nothing reads it."""
        signal = self.signal(wish, value.width)
        self.drive(section, Equation(signal, value, comment))
        self.optional.add(signal)
        return signal

    def substitute(
        self,
        change: Callable[[Node], Node],
        only: Iterable[Node] | None = None,
        done: dict[Node, Node] | None = None,
    ) -> None:
        """Rewrites logic bottom-up through `change`: that of `only` these signals, or else all.

        `done` may give some nodes' results beforehand, as for `expr.rewrite`.
        """
        done = {} if done is None else done

        def rewritten(root: Node) -> Node:
            return expr.rewrite(root, change, done)

        for signal in [*self.drivers, *self.registers] if only is None else only:
            if signal in self.registers:
                self.set_next(signal, rewritten(self.registers[signal].next))
            else:
                equations = self.drivers[signal]
                self.drivers[signal] = [e._replace(value=rewritten(e.value)) for e in equations]
        if only is None:
            self.memories = [_memory_with(memory, rewritten) for memory in self.memories]
            self.parts = [_part_with(part, rewritten) for part in self.parts]

    def other_readers(self) -> list[Node]:
        """What clocks, resets, memories and parts read."""
        roots = []
        for register in self.registers.values():
            timing = register.timing
            roots += [reset.signal for reset in timing.resets]
            roots += [timing.edge.clock] if timing.edge else []
        for memory in self.memories:
            for write in memory.writes:
                roots += [write.when, write.address, write.value]
                roots += [write.edge.clock] if write.edge else []
        for part in self.parts:
            roots += [c.value for c in part.connections if c.direction == "in"]
        return roots

    def cone(self, roots: Iterable[Node]) -> list[Node]:
        """Every node that `roots` depend on within a cycle, through wires, operands first."""
        order: list[Node] = []
        seen: set[Node] = set()
        stack: list[tuple[Node | None, Iterator[Node]]] = [(None, iter(roots))]
        while stack:
            parent, waiting = stack[-1]
            for node in waiting:
                if node not in seen:
                    seen.add(node)
                    stack.append((node, iter(node.args or self._values_of(node))))
                    break
            else:
                stack.pop()
                if parent is not None:
                    order.append(parent)
        return order

    def _values_of(self, signal: Node) -> list[Node]:
        """What drives a wire; nothing for any other signal."""
        return [equation.value for equation in self.drivers.get(signal, ())]

    def finish(self, outline: Circuit) -> Circuit:
        """`outline` with this logic in it. Each equation comes after those that it reads."""
        roots = [signal for signal in self.drivers if signal not in self.optional]
        roots += [register.next for register in self.registers.values()]
        roots += self.other_readers()
        roots += [test for region in outline.regions for test in region.tests.values()]
        roots += [root for p in outline.properties for root in (p.trigger, p.condition)]
        needed = set(self.cone(roots)) if self.optional else self.drivers
        wires = [signal for signal in self.drivers if signal in needed]
        wires.sort(key=self._sections.__getitem__)
        equations: list[Equation] = []
        for node in self.cone(wires):
            equations += self.drivers.get(node, ())
        return replace(
            outline,
            equations=tuple(equations),
            registers=tuple(self.registers.values()),
            constants=tuple(self.constants),
            invariants=tuple(self.invariants),
            memories=tuple(self.memories),
            parts=tuple(self.parts),
            kept_wires=tuple(wire for wire in self.kept if wire in needed),
        )


def _memory_with(memory: Memory, rewritten: Callable[[Node], Node]) -> Memory:
    writes = []
    for write in memory.writes:
        when, address, value = map(rewritten, (write.when, write.address, write.value))
        writes.append(write._replace(when=when, address=address, value=value))
    return memory._replace(writes=tuple(writes))


def _part_with(part: Part, rewritten: Callable[[Node], Node]) -> Part:
    connections = [c._replace(value=rewritten(c.value)) for c in part.connections]
    return part._replace(connections=tuple(connections))
