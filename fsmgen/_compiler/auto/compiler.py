"""What `auto` does differently outside the state register."""

from __future__ import annotations

from functools import cached_property, partial

from ..._model import expr
from ..._model.boolean import any_of, implies
from ..._model.expr import Node
from ..._model.machine import Signal
from ..signals import Condition, pieces
from ..steps import Compiler
from ..timers import Timer
from .arithmetic import avoid_carries
from .early import compare_early
from .liveness import Liveness
from .select import as_multiplexers, cases, spell_out
from .timer import EarlyTimer


class AutoCompiler(Compiler):
    def _uses(self, technique: str) -> bool:
        return technique not in self.options.without

    def timer_kind(self) -> type[Timer]:
        return EarlyTimer if self._uses("timers") else Timer

    @cached_property
    def _liveness(self) -> Liveness:
        return Liveness(self.behaviour)

    def _live(self, register: Signal) -> set[int] | None:
        """None for everywhere, as with `safe`, where a recovery may lead to any state."""
        if self.options.safe or not self._uses("liveness"):
            return None
        return self._liveness.live.get(register.name)

    def pieces(self, signal: Signal, condition: Condition) -> list[Node]:
        if signal.kind != "register":
            return super().pieces(signal, condition)
        everywhere = self._live(signal) is None
        needed = None if everywhere else partial(self._liveness.needed, signal.name)
        return pieces(self.behaviour, signal, condition, partial(cases, needed=needed))

    def build_register(self, signal: Signal, following: Node) -> Node:
        agrees, live = super().build_register(signal, following), self._live(signal)
        if live is None:
            return agrees
        where = self._region(self.behaviour.writes[signal.name][0].owner).listed(sorted(live))
        comment = f"its value matters only in {where}" if live else "its value never matters"
        self.draft.register(self.draft.registers[signal.node]._replace(comment=comment))
        return implies(any_of(map(expr.active, sorted(live))), agrees)

    def speed_up(self) -> None:
        if self.machine.table:
            return
        if self._uses("compares"):
            compare_early(self.draft, self.machine)
        (spell_out if self._uses("and-or") else as_multiplexers)(self.draft)
        if self._uses("arithmetic"):
            avoid_carries(self.draft)
