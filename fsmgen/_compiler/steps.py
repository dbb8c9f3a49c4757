"""The compiler's steps, in order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from .._errors import InputError
from .._model import expr
from .._model.block import Block
from .._model.boolean import any_of
from .._model.circuit import Circuit, Equation, Port, Register
from .._model.expr import TRUE, Node
from .._model.machine import MachineData, Signal
from .._model.names import Names
from . import safety
from .behaviour import Behaviour, When, simplified
from .draft import Draft, Section
from .encodings import Observed, Request, encoding_named
from .options import Options, generated_port
from .region import Region
from .registered import state_functions
from .signals import Condition, pieces
from .timers import Timer, restart_condition


def compile_machine(machine: MachineData, options: Options) -> Circuit:
    kind = Compiler
    if options.encoding == "auto":
        from .auto.compiler import AutoCompiler as kind
    compiler = kind(machine, options)
    codes = tuple(region.build(preserve=bool(options.safe)) for region in compiler.regions)
    compiler.build_timers()
    compiler.build_signals()
    compiler.resolve_questions()
    compiler.speed_up()
    compiler.make_safe()
    draft, illegal = compiler.draft, compiler.illegal
    tests = [test for region in codes for test in region.tests.values()]
    return Circuit(
        name=options.name or machine.name,
        ports=(*_ports(machine), *([Port(illegal, "out")] if illegal else [])),
        clocking=compiler.clocking,
        equations=draft.equations(tests),
        registers=tuple(draft.registers.values()),
        constants=tuple(draft.constants),
        regions=codes,
        encoding=options.encoding,
        notes=(*compiler.notes(), *options.notes(compiler.clocking)),
        illegal=illegal,
        dont_care=compiler.behaviour.dont_care,
        invariants=tuple(draft.invariants),
    )


def compile_block(block: Block, options: Options) -> Circuit:
    """A block's circuit, with the name and the control ports that the options ask for."""
    circuit, clocking = block.circuit, None
    encoding_named(options.encoding)
    if options.safe:
        raise InputError(
            f"--safe guards a machine's state register, and {block.name} is no machine"
        )
    if circuit.clocking:
        clocking = options.clocking(Names(replace(circuit, clocking=None).names))
    elif options.enable:
        raise InputError(f"--enable pauses a clocked circuit, and {block.name} has no clock")
    return replace(
        circuit,
        name=options.name or circuit.name,
        clocking=clocking,
        notes=(*circuit.notes, *options.notes(clocking)),
    )


def _ports(machine: MachineData) -> list[Port]:
    table = machine.table
    return [
        Port(
            s.name,
            "in" if s.kind == "input" else "out",
            s.width,
            s.signed,
            table is not None
            and not (table.labelled_inputs if s.kind == "input" else table.labelled_outputs),
        )
        for s in machine.signals.values()
        if s.port
    ]


class Compiler:
    def __init__(self, machine: MachineData, options: Options) -> None:
        self.machine, self.options = machine, options
        encoding = encoding_named(options.encoding)
        self.draft = Draft(names := Names(machine.signals))
        self.clocking = options.clocking(names)
        self.illegal = generated_port("illegal", "safety", names) if options.safe else None
        self.enable = expr.signal(options.enable) if options.enable else TRUE
        self.behaviour = Behaviour(machine, self.enable, options.dont_care)
        self.registered = state_functions(self.behaviour)
        observed = cache(self._observed)
        self.regions = [
            encoding.region(Request(self.draft, self.behaviour, root, options, observed))
            for root in machine.roots
        ]
        self._region_of_root = {region.root: region for region in self.regions}
        self.timers: list[Timer] = []

    def _derived_signals(self) -> list[Signal]:
        return [s for s in self.machine.signals.values() if s.kind != "input" and not s.registered]

    def _observed(self) -> Observed:
        asked: list[When] = []
        roots: list[Node] = []

        def record(when: When) -> Node:
            asked.append(when)
            return expr.make("asked", (), 1, False, len(asked))

        for signal in self._derived_signals():
            roots += self.pieces(signal, record)
        for timer in range(len(self.behaviour.waits)):
            record(restart_condition(self.behaviour, timer))
        roots += [g for when in (*asked, *self.behaviour.arcs.values()) for g in when.values()]
        asked += [{node.param: TRUE} for node in expr.postorder(roots) if node.op == "active"]
        entered = [leaves for function in self.registered.values() for leaves in function.sets()]
        return Observed([when for when in asked if when], entered)

    def _region(self, state: int) -> Region:
        return self._region_of_root[self.machine.path(state)[0]]

    def _condition(self, when: When) -> Node:
        return self._region(next(iter(when))).condition(when) if when else expr.FALSE

    def _entering(self, leaves: Sequence[int]) -> Node:
        return self._region(leaves[0]).entering(leaves)

    def pieces(self, signal: Signal, condition: Condition) -> list[Node]:
        return pieces(self.behaviour, signal, condition)

    def build_register(self, signal: Signal, following: Node) -> Node:
        """Add one of the user's registers, and give its invariant."""
        self.draft.register(Register(signal.node, signal.default, following))
        model = expr.make("model", (), signal.width, signal.signed, signal.name)
        return expr.apply("eq", signal.node, model)

    def timer_kind(self) -> type[Timer]:
        return Timer

    def build_timers(self) -> None:
        self.timers = [
            self.timer_kind()(self.draft, self.behaviour, timer, self._condition)
            for timer in range(len(self.behaviour.waits))
        ]

    def build_signals(self) -> None:
        for signal in self._derived_signals():
            parts = self.pieces(signal, self._condition)
            if signal.kind == "register":
                self.draft.invariants.append(self.build_register(signal, expr.cat(parts)))
                continue
            start, section = 0, Section.OUTPUTS if signal.port else Section.WIRES
            for value in parts:
                target = expr.part(signal.node, start, value.width) if parts[1:] else signal.node
                self.draft.drive(section, Equation(target, value))
                start += value.width
        initial = safety.recovery_leaves(self.machine, None)
        for signal, function in self.registered.items():
            init, following = function.at(initial), function.over(self._entering)
            comment = "loaded with its value in the next state"
            self.draft.register(Register(signal.node, init, following, comment))
            now = function.over(lambda leaves: any_of(map(expr.active, leaves)))
            self.draft.invariants.append(expr.apply("eq", signal.node, now))

    def resolve_questions(self) -> None:
        """Replace the `active` and `expired` nodes in the user's expressions by logic."""

        def resolve(node: Node) -> Node:
            if node.op == "active":
                return self._region(node.param).active(node.param)
            if node.op == "expired":
                timer: Timer = self.timers[node.param]
                return timer.expired(node.args[0])
            return simplified(node)

        if not self.machine.table:
            self.draft.substitute(resolve)

    def speed_up(self) -> None:
        """A literal encoding leaves the data path as the user wrote it."""

    def make_safe(self) -> None:
        if self.illegal is None:
            return
        port = expr.signal(self.illegal)
        safety.flag(self.draft, self.regions, port)
        if self.options.safe == "flag":
            return
        leaves = safety.recovery_leaves(self.machine, self.options.recovery)
        values = {r.signal: r.code(leaf) for r, leaf in zip(self.regions, leaves, strict=True)}
        for signal in (signal for timer in self.timers for signal in timer.registers):
            values[signal] = expr.const(self.draft.registers[signal].init, signal.width)
        for output, function in self.registered.items():
            values[output.node] = expr.const(function.at(leaves), output.width, output.signed)
        safety.recover(self.draft, self.machine, self.regions, port, self.enable, values)

    def notes(self) -> list[str]:
        count = sum(len(region.leaves) for region in self.regions)
        notes = [f"{count} state{'s' * (count > 1)}, encoding {self.options.encoding}."]
        if self.options.recovery is not None:
            notes.append(f"An illegal code leads to the state {self.options.recovery}.")
        return notes + [note for region in self.regions for note in region.notes()]
