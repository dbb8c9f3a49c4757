"""What each value of the registers that are tuned away says about the machine.

The circuit's invariants tie those registers to the machine's own state. With a value put in their
place, they say when the machine is in the state that the value stood for.
"""

from __future__ import annotations

from .._compiler.behaviour import simplified
from .._model import expr
from .._model.boolean import all_of, any_of
from .._model.evaluate import evaluate
from .._model.expr import Node
from .control import Control


class Meaning:
    def __init__(self, control: Control) -> None:
        self._control = control
        inputs = {port.name for port in control.circuit.all_ports if port.direction == "in"}
        bits = (atom.param for atom in control.atoms)
        self._atoms_are_free = all(
            (b.args[0] if b.op == "slice" else b).param in inputs for b in bits
        )
        regions = [r for r in control.circuit.regions if r.signal in control.state]
        self._tests = [{leaf: control.inline(t) for leaf, t in r.tests.items()} for r in regions]
        self._leaves: dict[int, list[list[int]]] = {}
        self._of_regions: list[Node] = []
        self._of_flags: list[Node] = []
        self.unaffected: list[Node] = []
        for fact in map(control.inline, control.circuit.invariants):
            nodes = set(expr.postorder([fact]))
            if any(region.signal in nodes for region in regions) and _reads_no_data(nodes, control):
                self._of_regions.append(fact)
            else:
                (self.unaffected if nodes.isdisjoint(control.state) else self._of_flags).append(
                    fact
                )

    def leaves(self, code: int) -> list[list[int]]:
        """For each region, the leaves that have this code."""
        if code not in self._leaves:
            values = self._control.values(code)
            self._leaves[code] = [
                [leaf for leaf, test in tests.items() if evaluate(test, values)]
                for tests in self._tests
            ]
        return self._leaves[code]

    def is_legal(self, code: int) -> bool:
        if self._atoms_are_free:
            return True
        leaves = self.leaves(code)
        active, values = {some[0] for some in leaves if some}, self._control.values(code)
        return all(leaves) and all(
            evaluate(fact, values, lambda node, _: node.param in active)
            for fact in self._of_regions
        )

    def condition(self, code: int) -> Node:
        done = {s: expr.const(v, s.width) for s, v in self._control.values(code).items()}
        places = [any_of(map(expr.active, leaves)) for leaves in self.leaves(code)]
        return all_of([*places, *(expr.rewrite(f, simplified, done) for f in self._of_flags)])


def _reads_no_data(nodes: set[Node], control: Control) -> bool:
    return all(n.op in ("const", "active") or n in control.state for n in nodes if not n.args)
