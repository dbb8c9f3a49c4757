"""Finishes a machine: copies its instances in, and orders its wires or names their loop."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from .._errors import InputError, Location, place
from .._model import expr
from .._model.expr import Node
from .._model.limits import MAX_STATES, MAX_TRANSITIONS
from .._model.machine import Action, Assign, Code, MachineData, Signal, State, Transition


class Embedded(NamedTuple):
    name: str
    machine: MachineData
    inputs: tuple[Assign, ...]
    where: Location


def freeze(
    signals: Mapping[str, Signal],
    states: Sequence[State],
    codes: Mapping[int, Code],
    instances: Iterable[Embedded],
) -> MachineData:
    root = states[0]
    if not root.children:  # it may only join its instances
        states = [replace(root, children=(1,)), State("running", 0, root.where)]
    signals, states, codes = dict(signals), list(states), dict(codes)
    bindings: list[Action] = []
    transitions = sum(len(state.transitions) for state in states)
    roots = 1
    for instance in instances:
        bound = {assign.target for assign in instance.inputs}
        for signal in instance.machine.signals.values():
            name = f"{instance.name}.{signal.name}"
            if name in signals:
                raise InputError(f"the name {name!r} is taken by an instance", signals[name].where)
            if signal.kind == "input" and name not in bound:
                raise InputError(f"the input {name!r} has no value", instance.where)
            kind = "register" if signal.kind == "register" else "wire"
            signals[name] = replace(signal, name=name, kind=kind, port=False)  # type: ignore[arg-type]
        codes |= {i + len(states): code for i, code in instance.machine.codes.items()}
        states += _moved(instance, len(states))
        bindings.append(Action(expr.TRUE, instance.inputs, instance.where))
        roots += len(instance.machine.roots)
        transitions += len(instance.machine.transitions)
        if len(states) - roots > MAX_STATES:
            raise InputError(f"past the limit of {MAX_STATES:,} states", instance.where)
        if transitions > MAX_TRANSITIONS:
            raise InputError(f"past the limit of {MAX_TRANSITIONS:,} transitions", instance.where)
    if not root.children and not bindings:
        raise InputError(f"the machine {root.name!r} has no states; call states()", root.where)
    states[0] = replace(states[0], during=(*root.during, *bindings))
    machine = MachineData(root.name, root.where, signals, tuple(states), (), codes)
    return replace(machine, wire_order=_wire_order(machine))


def _moved(instance: Embedded, offset: int) -> list[State]:
    """The instance's states, with the names and indices that they have in its parent."""
    prefix = instance.name + "."
    done: dict[Node, Node] = {}

    def rename(node: Node) -> Node:
        if node.op not in ("signal", "active", "after"):
            return node
        param = prefix + node.param if node.op == "signal" else node.param + offset
        return expr.make(node.op, node.args, node.width, node.signed, param)

    def moved(node: Node) -> Node:
        return expr.rewrite(node, rename, done)

    def assigns(items: tuple[Assign, ...]) -> tuple[Assign, ...]:
        return tuple(a._replace(target=prefix + a.target, value=moved(a.value)) for a in items)

    return [
        State(
            instance.name if i == 0 else prefix + state.name,
            None if state.parent is None else state.parent + offset,
            state.where,
            tuple(child + offset for child in state.children),
            tuple(
                Transition(
                    t.source + offset, t.target + offset, moved(t.when), assigns(t.do), t.where
                )
                for t in state.transitions
            ),
            tuple(Action(moved(a.when), assigns(a.assigns), a.where) for a in state.during),
            assigns(state.on_entry),
            assigns(state.on_exit),
        )
        for i, state in enumerate(instance.machine.states)
    ]


def _wire_order(machine: MachineData) -> tuple[str, ...]:
    """Sort a graph of wires, expressions, assignments, and transitions as (state, position).

    Whether a transition is taken depends on its own guard and on all those tried before it.
    """
    wires = {s.node: name for name, s in machine.signals.items() if s.kind == "wire"}
    graph: TopologicalSorter[Hashable] = TopologicalSorter({wire: () for wire in wires})

    def assigned(assigns: Sequence[Assign], condition: Hashable) -> None:
        for assign in assigns:
            if (target := machine.signals[assign.target].node) in wires:
                graph.add(target, assign)
                graph.add(assign, assign.value, condition)

    nodes = expr.postorder(machine.expressions())
    if not any(node in wires for node in nodes):
        return tuple(wires.values())
    for node in nodes:
        graph.add(node, *node.args)
    last_tried: dict[int | None, Hashable] = {None: expr.TRUE}
    for index, state in enumerate(machine.states):
        for action in state.during:
            assigned(action.assigns, action.when)
        tried = last_tried[state.parent]
        assigned(state.on_exit, tried)
        for position, transition in enumerate(state.transitions):
            graph.add((index, position), transition.when, tried)
            tried = (index, position)
            assigned(transition.do, tried)
            for left in machine.crossing(transition)[0]:
                assigned(machine.states[left].on_exit, tried)
        last_tried[index] = tried
    try:
        return tuple(wires[v] for v in graph.static_order() if isinstance(v, Node) and v in wires)
    except CycleError as error:
        steps = [step for step in error.args[1][1:] if isinstance(step, Assign)]
        first = min(range(len(steps)), key=lambda i: steps[i].where)
        steps = steps[first:] + steps[:first]
        places = [f"{a.target!r} ({place(a.where, steps[0].where)})" for a in steps]
        path = " -> ".join(places if len(places) <= 40 else [*places[:39], "...", places[-1]])
        raise InputError(
            f"combinational loop: {path} -> {steps[0].target!r}; make one of them a register()",
            steps[0].where,
        ) from None
