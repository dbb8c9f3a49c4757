"""A timer whose answers are ready at the start of the cycle."""

from __future__ import annotations

from ..._logic.bit_tests import set_bits
from ..._model import expr
from ..._model.boolean import all_of, any_of, choose, implies, invert
from ..._model.builder import Section
from ..._model.circuit import Register
from ..._model.expr import Node
from ..._model.selection import masked
from ..._optimiser.quick.arithmetic import flip_comment, flips
from ..timers import Timer, compare, plus_one

WIDEST_IN_GATES = 8  # a step of this many bits takes two LUTs in a row


class EarlyTimer(Timer):
    """Each constant count has a flip-flop, set a cycle ahead, so the counter may run freely."""

    def _build(self) -> None:
        self._flags: dict[Node, Node] = {}
        if any(cycles.op != "const" for cycles in self.asked):
            super()._build()
            return
        count = expr.signal(self.name, max((self.longest - 2).bit_length(), 1))
        if self.longest > 2:
            following = choose(self.restart, expr.const(0, count.width), self._stepped(count))
            self._add(Register(count, 0, following, "cycles in this state, from 0"))
        for cycles in self.asked:
            flag = self._flags[cycles] = self.builder.signal(self._flag_name(cycles))
            # Counting up, the first number with all of another's ones is that number itself.
            due = all_of(expr.part(count, i) for i in reversed(set_bits(cycles.param - 2)))
            if not self._ends_by(cycles):
                due = any_of([flag, due])
            comment = (
                f"high from cycle {cycles.param}: set when {self.name} gets to {cycles.param - 2}"
            )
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
            self.builder.invariants.append(implies(expr.active(state), all_of(facts)))

    def _stepped(self, count: Node) -> Node:
        """`count + 1`. A long count is cut into pieces, with a flip-flop for each carry."""
        if count.width <= WIDEST_IN_GATES:
            return plus_one(count)
        changing = [flips(expr.part(count, 0, WIDEST_IN_GATES))]
        for low in range(WIDEST_IN_GATES, count.width, WIDEST_IN_GATES):
            below, carry = expr.part(count, 0, low), self.builder.signal(f"{self.name}_carry_{low}")
            due = all_of([invert(self.restart), compare("eq", below, (1 << low) - 2)])
            self._add(Register(carry, 0, due, f"high when the low {low} bits are all 1"))
            self.builder.invariants.append(expr.apply("eq", carry, expr.apply("all", below)))
            piece = expr.part(count, low, min(WIDEST_IN_GATES, count.width - low))
            changing.append(masked(carry, flips(piece)))
        value, comment = expr.apply("xor", count, expr.cat(changing)), flip_comment(up=True)
        return self.builder.wire(Section.TIMERS, f"{self.name}_plus_1", value, comment)

    def expired(self, cycles: Node) -> Node:
        return self._flags.get(cycles) or super().expired(cycles)
