"""Gives a wire of its own to each part of an expression that needs one.

A part needs one if it is too deep for a parser, if it would be written out many times, or if it is
sliced in a language that can slice only signals. A short condition is named after what it says,
such as `command_is_2`. Anything else is named after what it feeds, such as `mean_sum`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from .._model import expr
from .._model.circuit import Circuit, Equation
from .._model.expr import Node
from .._model.names import Names
from .._model.operators import BITWISE, COMPARISONS
from .netlist import GROUP, drivers, grouped, indices, is_cast, nodes, with_roots
from .states import leaf_tests
from .text import identifier

_DEEPEST = 72  # a level of brackets counts 1, and each operand in it 1 more
_LARGEST_REPEAT = 20  # a shared expression with more operands than this is written only once
_MOST_REPEATS = 4  # and so is a condition that would be written more often than this,
_MOST_REPEATED_OPERANDS = 15  # unless it comes to no more operands than this in all
_WIDEST_INDEXED = 512  # Icarus takes quadratic time in the number of selects from one vector
_MOST_SELECTS = 8  # of one bit or its inverse, in a machine with a state register that wide
_LONGEST_NAME = 44
_COSTLY = {"add": 8, "sub": 8, "mul": 20, "mux": 4, "read": 20}  # in operands, as worth sharing

_ROLES = {
    "add": "sum", "sub": "difference", "mul": "product", "neg": "negated", "shl": "shifted",
    "shr": "shifted", "mux": "choice", "cat": "joined", "xor": "mix", "resize": "extended",
    "read": "word",
}  # fmt: skip
_WORDS = {
    "and": "and", "or": "or", "xor": "xor", "eq": "is", "ne": "is_not", "lt": "below",
    "le": "at_most", "gt": "above", "ge": "at_least",
}  # fmt: skip


class Describer:
    """Says in an identifier what an expression is."""

    def __init__(self, circuit: Circuit) -> None:
        bit_names = [region.bit_names for region in circuit.regions]
        self._bit_names: Mapping[Node, Sequence[str]] = indices(circuit, bit_names)
        self._circuit = circuit

    @cached_property
    def _states(self) -> dict[Node, str]:
        """The words for each test for a state."""
        found = {}
        for region, tests in zip(self._circuit.regions, leaf_tests(self._circuit), strict=True):
            for leaf, test in tests.items():
                found[test] = f"in_{identifier(self._own_name(region.labels[leaf])).lower()}"
        return found

    def _own_name(self, label: str) -> str:
        """A state's name, without that of the register which it has in a design from RTL."""
        return label.rpartition(".")[2] if self._circuit.origin else label

    def place(self, target: Node) -> str:
        """A signal or a slice of one: `count`, `count_3`, `state_next_idle`."""
        if target.op != "slice":
            return target.name
        signal, bit = target.args[0], target.start
        named = self._bit_names.get(signal, ())
        return f"{signal.name}_{named[bit].lower() if bit < len(named) else bit}"

    def condition(self, node: Node) -> str | None:
        """A short expression in words, such as `valid_and_not_full`."""
        if node.args and node in self._states:
            return self._states[node]
        if node.op == "const":
            return str(node.value).replace("-", "minus_") if node.width <= 64 else None
        if node.op == "signal" or (node.op == "slice" and node.args[0].op == "signal"):
            return self.place(node)
        if node.op not in (*_WORDS, "not", "any", "all", "resize") or len(node.args) > 4:
            return None
        operands = []
        for arg in node.args:
            words = None if arg.op in BITWISE and arg.op != node.op else self.condition(arg)
            if words is None:
                return None
            operands.append(words)
        if node.op in _WORDS:
            name = f"_{_WORDS[node.op]}_".join(operands)
        else:
            name = operands[0] if node.op == "resize" else f"{node.op}_{operands[0]}"
        return name if len(name) <= _LONGEST_NAME else None


def with_named_parts(circuit: Circuit, names: Names, *, slice_only_signals: bool) -> Circuit:
    """The same circuit with more equations, whose wires take fresh `names`."""
    return _Namer(circuit, names, slice_only_signals).circuit()


class _Namer:
    """Rebuilds each expression in turn, adding an equation before it for each part it names.

    A kept equation stays as it is: it may be the copy of another on purpose.
    """

    def __init__(self, circuit: Circuit, names: Names, slice_only_signals: bool) -> None:
        self._circuit = circuit
        self._names = names
        self._slice_only_signals = slice_only_signals
        self._describer = Describer(circuit)
        self._clocked = drivers(replace(circuit, equations=()))

        free = [equation.value for equation in circuit.equations if not equation.keep]
        free += [driver.value for driver in self._clocked]
        has_kept = any(equation.keep for equation in circuit.equations)
        order = expr.postorder(free) if has_kept else nodes(circuit)
        self._waiting = iter(order)
        self._readers = Counter([arg for node in order for arg in node.args])
        self._readers.update(free)
        chains = [node for node in order if node.op in BITWISE and node.args[0].op == node.op]
        self._merged = {node.args[0] for node in chains if self._continues_a_chain(node)}
        self._done: dict[Node, Node] = {}
        self._measures: dict[Node, tuple[int, int]] = {}
        self._wires: dict[Node, Node] = {}
        self._equations: list[Equation] = []
        self._state_bits: set[Node] = set()  # those of very wide registers
        self._cubes: dict[tuple[Node, ...], Node] = {}  # the wire for the AND of some bits
        self._feeds = ""

    def circuit(self) -> Circuit:
        old = self._circuit
        self._name_state_bits()
        for equation in old.equations:
            self._feeds = self._describer.place(equation.target)
            value = equation.value if equation.keep else self._equation(equation)
            self._equations.append(Equation(equation.target, value, *equation[2:]))
        values = []
        for driver in self._clocked:
            self._feeds = driver.feeds
            values.append(self._value(driver.value))
        rest = with_roots(replace(old, equations=()), values)
        return replace(rest, equations=tuple(self._equations))

    def _continues_a_chain(self, node: Node) -> bool:
        """Whether this is `(a | b) | c`, to be written flat as nothing else reads `a | b`."""
        first = node.args[0]
        alike = first.width == node.width and first.signed == node.signed
        return alike and self._readers[first] == 1

    def _name_state_bits(self) -> None:
        """Selects each much-read bit of a very wide state register only once."""
        for register in self._circuit.registers:
            if not register.is_state or register.signal.width <= _WIDEST_INDEXED:
                continue
            for index in range(register.signal.width):
                bit = expr.part(register.signal, index)
                self._state_bits.add(bit)
                if self._readers[bit] > 2:
                    self._done[bit] = expr.signal(self._names.fresh(self._describer.place(bit)))
                    self._equations.append(Equation(self._done[bit], bit))

    def _equation(self, equation: Equation) -> Node:
        """An equation's value. If it is to be shared, its target is the name it needs."""
        root, target = equation.value, equation.target
        if root in self._done or (target.width, target.signed) != (root.width, root.signed):
            return self._value(root)
        whole = target.op == "signal"
        value = self._value(root, has_name=whole)
        if whole and value.args and self._is_shared(root, value):
            self._done[root] = target
        return value

    def _value(self, root: Node, has_name: bool = False) -> Node:
        """The next of the circuit's expressions, rebuilt. They must be asked for in order."""
        done = self._done
        while root not in done:
            node = next(self._waiting)
            if not node.args or node in self._merged:
                done[node] = node
            elif node not in done:
                new = self._rebuilt(node)
                is_shared = self._readers[node] > 1 and self._is_shared(node, new)
                if node is root:
                    needs_wire = is_shared and not has_name
                else:
                    needs_wire = is_shared or self._measure(new)[0] > _DEEPEST
                done[node] = self._wire(new) if needs_wire else new
        return done[root]

    def _rebuilt(self, node: Node) -> Node:
        """The node on its finished operands."""
        if node.op in BITWISE:
            operands = self._whole_chain(node) if node.args[0] in self._merged else node.args
            finished = [self._done[arg] for arg in operands]
            if self._state_bits and node.op == "and" and node.width == 1:
                finished = self._with_named_cube(operands, finished)
            if len(finished) <= GROUP:
                return expr.with_args(node, tuple(finished))
            return grouped(node.op, finished, node)
        args = tuple([self._done[arg] for arg in node.args])
        inner = args[0]
        if self._slice_only_signals and inner.op != "signal":
            if node.op == "slice":
                args = (self._wire(inner),)
            elif node.op == "resize" and inner.signed and 1 < inner.width < node.width:
                args = (self._wire(inner),) if is_cast(inner) else args  # its top bit is selected
        return expr.with_args(node, args)

    def _whole_chain(self, node: Node) -> Sequence[Node]:
        """The operands of `(a | b) | c`, as those of `a | b | c`."""
        backwards = [node]
        while backwards[-1] is node or backwards[-1] in self._merged:
            backwards += reversed(backwards.pop().args)
        return backwards[::-1]

    def _with_named_cube(self, operands: Sequence[Node], finished: list[Node]) -> list[Node]:
        """The operands of `state & a & ~b` in a very large machine, with one wire for `a & ~b`.

        Otherwise a change of `a` has a simulator work out thousands of terms again.
        """
        if operands[0] not in self._state_bits or len(operands) > GROUP:
            return finished
        cube = tuple(operands[1:])
        if cube not in self._cubes:
            if any(bit.op not in ("signal", "slice", "not") or bit.width > 1 for bit in cube):
                return finished
            value = finished[1] if len(cube) == 1 else expr.apply("and", *finished[1:])
            self._cubes[cube] = self._wire(value)
        return [finished[0], self._cubes[cube]]

    def _is_shared(self, old: Node, new: Node) -> bool:
        readers = self._readers[old]
        if readers < 2:
            return False
        if self._state_bits and new.width == 1 and readers > _MOST_SELECTS:
            return True
        size = self._measure(new)[1]
        if size > _LARGEST_REPEAT:
            return True
        is_condition = new.width == 1 and (new.op in BITWISE or new.op in COMPARISONS)
        if not is_condition or (new.op in ("eq", "ne") and new.args[1].op == "signal"):
            return False  # `state == IDLE` reads as well as any name
        return readers > _MOST_REPEATS and readers * size > _MOST_REPEATED_OPERANDS

    def _measure(self, node: Node) -> tuple[int, int]:
        """The depth and the size of a finished node."""
        if not node.args:
            return 0, 1
        measure = self._measures.get(node)
        if measure is None:  # recurses only into the groups of one long operator
            depth, size = 0, _COSTLY.get(node.op, 0)
            for arg in node.args:
                inner_depth, inner_size = self._measures.get(arg) or self._measure(arg)
                size += inner_size
                if inner_depth > depth:
                    depth = inner_depth
            measure = self._measures[node] = depth + 1 + min(len(node.args), GROUP), size
        return measure

    def _wire(self, value: Node) -> Node:
        if value.op == "signal":
            return value
        if is_cast(value):
            return expr.with_args(value, (self._wire(value.args[0]),))
        if value not in self._wires:
            name = self._names.fresh(self._name_for(value))
            self._wires[value] = expr.signal(name, value.width, value.signed)
            self._equations.append(Equation(self._wires[value], value))
        return self._wires[value]

    def _name_for(self, value: Node) -> str:
        if value.width == 1 and value.op not in _ROLES:
            if words := self._describer.condition(value):
                return words
            if value.op in BITWISE and (words := self._describer.condition(value.args[0])):
                return f"{words}_{value.op}_more"
        return f"{self._feeds}_{_ROLES.get(value.op, 'term')}"
