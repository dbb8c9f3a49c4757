"""Keeps the search from making a new path from an input port to an output port.

Such a path would never change a value, but it could close a loop through the user's other logic:
from `ready` to `valid`, say.
"""

from __future__ import annotations

from typing import NamedTuple

from .._model import expr
from .._model.expr import Node
from .control import Control
from .limits import TooLarge

_MOST = 63  # the bits of the kernel's word


class Barriers(NamedTuple):
    """A sink may not depend on an atom with whose mask its own has a bit in common."""

    atoms: list[int]
    sinks: list[int]


def barriers(control: Control) -> Barriers:
    """Each bit stands for a set of inputs: all that some output, or some atom, reads now."""
    ports = {port.name for port in control.circuit.all_ports if port.direction == "in"}

    def inputs(nodes: list[Node]) -> frozenset[Node]:
        return frozenset(n for n in nodes if n.op == "signal" and n.param in ports)

    under_atoms = [expr.postorder([atom.param]) for atom in control.atoms]
    under_ports = [expr.postorder([root]) for root in control.roots[: len(control.ports)]]
    reads = [*map(inputs, under_atoms)]
    bits: dict[frozenset[Node], int] = {}
    sinks = dict.fromkeys(control.sinks, 0)
    for nodes in (*under_ports, *under_atoms):
        allowed = inputs(nodes)
        if not all(read <= allowed for read in reads):
            for bit in (bit for n in nodes if n in control.stateful for bit in control.gates[n]):
                if bit in sinks:
                    sinks[bit] |= bits.setdefault(allowed, 1 << len(bits))
    if len(bits) > _MOST:
        raise TooLarge(f"its outputs read over {_MOST} different sets of inputs")
    atoms = [sum(bit for allowed, bit in bits.items() if not read <= allowed) for read in reads]
    return Barriers(atoms, list(sinks.values()))
