"""A circuit under construction."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum

from .._model import expr
from .._model.circuit import Constant, Equation, Register
from .._model.expr import Node
from .._model.names import Names


class Section(IntEnum):
    """Equations are listed in this order, as far as their dependencies allow."""

    DECODE = 0
    TIMERS = 1
    WIRES = 2
    NEXT_STATE = 3
    OUTPUTS = 4


class Draft:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.registers: dict[Node, Register] = {}
        self.constants: list[Constant] = []
        self.invariants: list[Node] = []
        self.drivers: dict[Node, list[Equation]] = {}
        self._sections: dict[Node, Section] = {}
        self._optional: set[Node] = set()

    def signal(self, wish: str, width: int = 1) -> Node:
        return expr.signal(self.names.fresh(wish), width)

    def constant(self, wish: str, value: int, width: int) -> Node:
        self.constants.append(Constant(self.signal(wish, width), value))
        return self.constants[-1].signal

    def register(self, register: Register) -> None:
        self.registers[register.signal] = register

    def drive(self, section: Section, equation: Equation) -> None:
        self.drivers.setdefault(equation.signal, []).append(equation)
        self._sections[equation.signal] = section

    def wire(self, section: Section, wish: str, value: Node, comment: str = "") -> Node:
        """A name for `value`, which is left out of the circuit if nothing reads it."""
        signal = self.signal(wish, value.width)
        self.drive(section, Equation(signal, value, comment))
        self._optional.add(signal)
        return signal

    def substitute(
        self, change: Callable[[Node], Node], only: Iterable[Node] | None = None
    ) -> None:
        """Rewrite the logic of some signals through `change`, by default of all there are now."""
        done: dict[Node, Node] = {}
        for signal in [*self.drivers, *self.registers] if only is None else only:
            if register := self.registers.get(signal):
                self.register(register._replace(next=expr.rewrite(register.next, change, done)))
            else:
                self.drivers[signal] = [
                    equation._replace(value=expr.rewrite(equation.value, change, done))
                    for equation in self.drivers[signal]
                ]

    def equations(self, also_read: Iterable[Node] = ()) -> tuple[Equation, ...]:
        """Those that are needed, each after the ones that it reads."""
        needed = [signal for signal in self.drivers if signal not in self._optional]
        nexts = [register.next for register in self.registers.values()]
        reads = dict(self._reads([*needed, *nexts, *also_read]))
        order: dict[Node, None] = {}
        by_section = sorted((s for s in self.drivers if s in reads), key=self._sections.__getitem__)
        stack: list[tuple[Node | None, Iterator[Node]]] = [(None, iter(by_section))]
        while stack:
            signal, waiting = stack[-1]
            if first := next((s for s in waiting if s not in order), None):
                stack.append((first, iter(reads[first])))
            else:
                stack.pop()
                if signal:
                    order[signal] = None
        return tuple(equation for signal in order for equation in self.drivers[signal])

    def _reads(self, roots: list[Node]) -> Iterator[tuple[Node, list[Node]]]:
        """Each wire under `roots`, with the wires that its equations read."""
        wires = [node for node in expr.postorder(roots) if node in self.drivers]
        seen = set(wires)
        for wire in wires:
            nodes = expr.postorder(equation.value for equation in self.drivers[wire])
            read = [node for node in nodes if node in self.drivers]
            wires += [node for node in read if node not in seen]
            seen.update(read)
            yield wire, read
