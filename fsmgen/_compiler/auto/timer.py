"""A timer whose answers are ready at the start of the cycle."""

from __future__ import annotations

from ..._model import expr
from ..._model.boolean import all_of, any_of, choose, implies, invert
from ..._model.circuit import Register
from ..._model.expr import Node
from ..guards import set_bits
from ..timers import Timer, compare, plus_one


class EarlyTimer(Timer):
    """Each constant count has a flip-flop, set a cycle ahead, so the counter may run freely."""

    def _build(self) -> None:
        self._flags: dict[Node, Node] = {}
        if any(cycles.op != "const" for cycles in self.asked):
            super()._build()
            return
        count = expr.signal(self.name, max((self.longest - 2).bit_length(), 1))
        if self.longest > 2:
            following = choose(self.restart, expr.const(0, count.width), plus_one(count))
            self._add(Register(count, 0, following, "cycles in this state, from 0"))
        for cycles in self.asked:
            flag = self._flags[cycles] = self.draft.signal(self._flag_name(cycles))
            # Counting up, the first number with all of another's ones is that number itself.
            due = all_of(expr.part(count, i) for i in reversed(set_bits(cycles.param - 2)))
            if not self._ends_by(cycles):
                due = any_of([flag, due])
            comment = f"high from cycle {cycles.param}: set when {self.name} gets to {cycles.param - 2}"
            self._add(Register(flag, 0, all_of([invert(self.restart), due]), comment))
        for state, bound in self.bounds.items():
            elapsed, last = self.machine.elapsed(state), self.machine.timer_limits[state] - 1
            facts = [compare("le", elapsed, last if bound is None else bound - 1)]
            if self.longest > 2:
                counting = compare("lt", elapsed, last)
                facts.append(implies(counting, expr.apply("eq", count, elapsed)))
            for cycles in self.waits[state]:
                reached = compare("ge", elapsed, cycles.param - 1)
                facts.append(expr.apply("eq", self._flags[cycles], reached))
            self.draft.invariants.append(implies(expr.active(state), all_of(facts)))

    def expired(self, cycles: Node) -> Node:
        return self._flags.get(cycles) or super().expired(cycles)
