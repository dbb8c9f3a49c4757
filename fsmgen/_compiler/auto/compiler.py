"""The steps that `auto` takes in its own way."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ..._model import expr
from ..._model.boolean import any_of, implies
from ..._model.expr import TRUE, Node
from ..._model.machine import Signal
from ..._optimiser.packing import Packer
from ..._optimiser.quick import speed_up
from ..._optimiser.quick.levels import keep_levels
from ..._optimiser.scope import Scope
from ..behaviour import When
from ..compiler import Compiler
from ..region import Region, RegionRequest
from ..signals import Condition, pieces
from ..timers import Timer, restart_condition
from .choice import Observed, choose_region
from .liveness import Liveness
from .select import as_multiplexers, cases
from .timer import EarlyTimer


@dataclass(frozen=True)
class _Asked:
    """The meaning of a placeholder: the answer to one of the conditions on the states."""

    number: int


class AutoCompiler(Compiler):
    """Builds a circuit that behaves as the machine does, with flip-flops of its own choosing."""

    def _uses(self, technique: str) -> bool:
        return technique not in self.options.without

    def region(self, request: RegionRequest) -> Region:
        return choose_region(request, self._observed, self._packer)

    @cached_property
    def _packer(self) -> Packer | None:
        """One for a machine that is only states, inputs and outputs, if it is for an iCE40."""
        machine, options = self.machine, self.options
        if options.target != "ice40" or options.safe or not self._uses("levels"):
            return None
        has_data = machine.registers or machine.memories or self.behaviour.waits
        has_wires = not all(signal.port for signal in machine.signals.values())
        if has_data or has_wires or machine.parts or machine.origin or self.registered:
            return None
        return Packer()

    @cached_property
    def _observed(self) -> Observed:
        """Goes through the later steps once, only to see what they ask about the states."""
        asked: list[When] = []

        def record(when: When) -> Node:
            asked.append(when)
            return expr.placeholder(_Asked(len(asked)))

        roots = self.builder.other_readers()
        for signal in self.assigned_signals():
            roots += self.pieces(signal, record)
        for timer in range(len(self.behaviour.waits)):
            record(restart_condition(self.behaviour, timer))
        for when in (*asked, *self.behaviour.arcs.values()):
            roots += when.values()
        asked += [{node.state: TRUE} for node in expr.postorder(roots) if node.op == "active"]
        entered = [leaves for function in self.registered.values() for leaves in function.sets()]
        return Observed([when for when in asked if when], entered)

    def timer(self, number: int) -> Timer:
        kind = EarlyTimer if self._uses("timers") else Timer
        return kind(self.builder, self.behaviour, number, self.condition)

    @cached_property
    def _liveness(self) -> Liveness:
        return Liveness(self.behaviour, self.builder.other_readers())

    def _live(self, register: Signal) -> set[int] | None:
        """The leaves in which a register's value matters, or None for all of them.

        With `safe` that is all, since a recovery may lead to any state. So it is for a stage of a
        synchroniser, which would otherwise get an enable.
        """
        if self.options.safe or self.machine.origin or not self._uses("liveness"):
            return None
        live = self._liveness.live.get(register.name)
        return None if live is None or register.node in self._synchronisers else live

    @cached_property
    def _synchronisers(self) -> Container[Node]:
        """The registers with a bit in a synchroniser, as the user wrote them."""
        plain = Compiler(self.machine, replace(self.options, encoding="one-hot"))
        plain.choose_codes()
        plain.build_state_registers()
        plain.build_timers()
        plain.build_wires_and_registers()
        plain.build_registered_outputs()
        plain.answer_questions_about_states()
        return Scope(plain.circuit()).guarded

    def pieces(self, signal: Signal, condition: Condition) -> list[Node]:
        if signal.kind != "register":
            return super().pieces(signal, condition)
        everywhere = self._live(signal) is None
        needed = None if everywhere else partial(self._liveness.needed, signal.name)
        return pieces(self.behaviour, signal, condition, partial(cases, needed=needed))

    def add_register(self, signal: Signal, following: Node) -> None:
        super().add_register(signal, following)
        live = self._live(signal)
        if live is None:
            return
        builder = self.builder
        root = self.behaviour.root_of(self.behaviour.writes[signal.name][0].owner)
        where = self.regions[root].listed(sorted(live))
        comment = f"its value matters only in {where}" if live else "its value never matters"
        builder.register(builder.registers[signal.node]._replace(comment=comment))
        agrees = builder.invariants.pop()
        builder.invariants.append(implies(any_of(map(expr.active, sorted(live))), agrees))

    def optimise(self) -> None:
        options = self.options
        if not self.machine.unordered:
            exclusive = as_multiplexers(self.builder)
            unsound = {"pruning"} if options.safe else set()  # codes may be illegal
            without = options.without | unsound
            speed_up(self.builder, self.circuit(), exclusive, options.target, without)
        if self._packer:
            keep_levels(self.builder, self.circuit(), self._packer)

    def inexact(self) -> set[Node]:
        found = {r.node for r in self.machine.registers if self._live(r) is not None}
        for region in self.regions.values():
            sharing: dict[int, list[int]] = {}
            for leaf, code in region.codes.items():
                sharing.setdefault(code, []).append(leaf)
            for leaves in sharing.values():
                if len(leaves) > 1:
                    found.update(map(expr.active, leaves))
        return found
