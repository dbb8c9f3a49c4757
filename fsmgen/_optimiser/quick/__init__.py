"""The quick setting: rewrites of a circuit's expressions that a person can still read.

1. `pruning` drops the terms of a condition that cannot matter.
2. `choices` lists the values that each register can take next, each with its select.
3. `lookahead` gives a late test of registers a flip-flop, which is worked out a cycle early.
4. `selection` writes each register's choices as gates, or leaves it an enable where there is time.
5. `arithmetic` takes sums and compares off the carry chain.
6. `memories` does for a tiny memory what `selection` does for a register.

For a machine with no data, `levels` then cuts the heavy equations into LUTs.

No tool is run, and the result is the same on every computer.
"""

from __future__ import annotations

from collections.abc import Container

from ..._model import expr
from ..._model.builder import CircuitBuilder
from ..._model.circuit import Circuit
from ..._model.expr import Node
from ..depth import Gates
from ..scope import Scope
from .arithmetic import avoid_carries
from .choices import register_choices, with_pruned_selects
from .lookahead import Lookahead
from .memories import write_every_word
from .pruning import Pruner
from .selection import write_choices

# What the benchmark turns off, one at a time.
TECHNIQUES = {
    "pruning": "dropping terms that cannot matter",
    "compares": "tests made a cycle early",
    "carries": "a flip-flop for the carry of a long count",
    "and-or": "AND-OR in place of enable pins",
    "memories": "no enable pins in a tiny memory",
    "enables": "enable pins where there is time",
    "arithmetic": "gates in place of carry chains",
}


def speed_up(
    builder: CircuitBuilder,
    circuit: Circuit,
    exclusive: Container[Node] = (),
    target: str = "ice40",
    without: Container[str] = (),
) -> None:
    """Reworks the logic in `builder`, of which `circuit` is the present form.

    `exclusive` holds multiplexers whose select is never high together with that of another such
    one down their chain of else.
    """
    gates = Gates(circuit)
    if "memories" not in without and target == "ice40" and builder.memories:
        write_every_word(builder, Scope(circuit))
    if "pruning" not in without:
        Pruner(builder, Scope(builder.finish(circuit)), gates).prune_wires()
    scope = Scope(builder.finish(circuit))
    pruner = None if "pruning" in without else Pruner(builder, scope, gates)
    pieces = register_choices(builder, scope, gates, exclusive)
    if pruner:
        pieces = with_pruned_selects(pieces, pruner)
    lookahead = Lookahead(scope, gates, pieces, pruner)
    if "compares" not in without:
        lookahead.choose_flags()
    if "carries" not in without and "arithmetic" not in without:
        lookahead.choose_carries()
    if "and-or" not in without:
        write_choices(builder, pieces, lookahead, target, "enables" not in without)
    flags = lookahead.add_flags(builder)
    if "arithmetic" not in without:
        avoid_carries(builder, scope, flags)
    _allow_dropping_wires(builder, circuit)


def _allow_dropping_wires(builder: CircuitBuilder, circuit: Circuit) -> None:
    """A wire that is read now is left out if no reader remains, unless it has attributes."""
    ports = {port.name for port in circuit.ports}
    roots = [register.next for register in circuit.registers]
    roots += [equation.value for equation in circuit.equations]
    for node in expr.postorder(roots):
        if node in builder.drivers and node.name not in ports | circuit.attributes.keys():
            builder.optional.add(node)
