"""Loads a netlist into the kernel, runs it, and reads the best one back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.core import event

from .explore import Table
from .kernel import layout
from .kernel.layout import BEST, BEST_BITS, FLOP, INPUT, LUT, NEXT, OUTPUT, WANTED
from .kernel.loop import run
from .limits import MAX_NODES, TooLarge
from .netlist import Flop, Lut, Netlist


@dataclass(frozen=True)
class Costs:
    """What the annealer minimises, and how often it tries each kind of move."""

    lut_cost: float = 0.4
    pin_cost: float = 0.15
    flop_cost: float = 0.3
    retimed_cost: float = 0.05  # for each input of a LUT that moves past a flip-flop
    path_cost: float = 0.01  # for each path that is just in time
    growth: float = 30.0  # a path one level longer counts this many times as much
    most_urgency: float = 10.0  # what an end point costs once it has long been late
    urgency_rate: float = 0.01
    size_weight: float = 0.2  # in choosing the best: levels that e times the size is worth
    group_rate: float = 0.1
    loosen_rate: float = 0.25
    late_rate: float = 0.25
    retiming: bool = True


def load_kernel(announce: Callable[[], None]) -> None:
    """From Numba's cache on disk; failing that, `announce` is called and it is compiled."""

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                announce()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        run(np.zeros(1, layout.STATE), np.zeros(1, layout.NODE), np.zeros((1, 2, 1), np.int64), 0)


class Annealer:
    """`depth` is the number of LUT levels to aim at, or None to ignore timing."""

    def __init__(
        self,
        table: Table,
        start: Netlist,
        depth: int | None,
        lut_size: int,
        costs: Costs,
        seed: int,
    ) -> None:
        self.table, self.depth = table, depth
        size = start.first_lut + len(start.luts) + len(start.flops) + len(start.outputs)
        if size + 2 * layout.SPARE_NODES > MAX_NODES:
            raise TooLarge(f"its control logic has over {MAX_NODES:,} gates")
        self._capacity = min((size + size // 4 + 2 * layout.SPARE_NODES) // 64 * 64 + 64, MAX_NODES)
        words = -(-len(table.samples) // 64)
        self._samples = [*table.samples, *[table.samples[-1]] * (64 * words - len(table.samples))]
        self._state = np.zeros(1, layout.STATE)
        self._nodes = np.zeros(3 * self._capacity, layout.NODE)
        self._bits = np.zeros((4 * self._capacity, 2, words), np.int64)
        s = self._s = self._state[0]
        for name in set(vars(costs)) & set(layout.STATE.names or ()):
            s[name] = getattr(costs, name)
        s["capacity"], s["lut_size"], s["states"] = self._capacity, lut_size, len(table.codes)
        s["depth"], s["timed"] = depth or 1, depth is not None
        s["latest"] = depth - 1 if depth and costs.retiming else 0
        s["random"], s["move"], s["best_score"], s["count"] = seed, 1, np.inf, size - 1
        s["power"] = costs.growth ** np.arange(-layout.SLACKS, layout.SLACKS + 1.0)
        s["live"] = (np.arange(MAX_NODES) + 1) % MAX_NODES
        s["position"] = (np.arange(MAX_NODES) - 1) % MAX_NODES
        self._load_samples()
        self._load(start)
        self.run(0, 1.0)

    @property
    def score(self) -> float:
        """Of the best netlist so far; lower is better."""
        return float(self._s["best_score"])

    def run(self, moves: int, temperature: float) -> None:
        self._s["temperature"] = temperature
        run(self._state, self._nodes, self._bits, moves)

    def _put(self, row: int, low: Any, high: Any) -> None:
        """Set a row from the samples in which it is surely low and surely high."""
        for value, other in enumerate((high, low)):
            may = np.logical_not(other)
            self._bits[row, value] = np.packbits(may, bitorder="little").view("<i8")

    def _load_samples(self) -> None:
        s, samples, states = self._s, self._samples, len(self.table.codes)
        s["state_of"][: len(samples)] = [sample.state for sample in samples]
        s["next_of"][: len(samples)] = [states if x.next is None else x.next for x in samples]
        s["first_sample"][:states] = np.searchsorted(s["state_of"][: len(samples)], range(states))
        self._bits[layout.ZERO, 0] = -1
        self._nodes["kind"][: 1 + len(self.table.arrivals)] = INPUT
        fixed, high = (
            _columns([x.cube[i] for x in samples], len(self.table.arrivals)) for i in (0, 1)
        )
        for i, arrival in enumerate(self.table.arrivals):
            self._put(1 + i, fixed[i] & ~high[i], high[i])
            node = self._nodes[1 + i]
            node["level"], node["paths"], node["load"] = min(arrival, s["depth"] - 1), 1, 1
            node["taint"] = self.table.barriers.atoms[i]

    def _load(self, start: Netlist) -> None:
        s, nodes, wanted = self._s, self._nodes, WANTED * self._capacity
        luts = [*start.luts, *(flop.next for flop in start.flops), *start.outputs]
        for n, lut in enumerate(luts, start.first_lut):
            node = nodes[n]
            node["kind"], node["size"], node["urgency"] = LUT, len(lut.pins), 1
            node["table"] = lut.table - (lut.table >> 63 << 64)
            for k, pin in enumerate(lut.pins):
                node["pins"][k] = pin
                nodes[pin]["readers"] += 1
        n = start.first_lut + len(start.luts)
        now, then = s["state_of"][: len(self._samples)], s["next_of"][: len(self._samples)]
        for at, flop in enumerate(start.flops, start.first_flop):
            level = min(flop.level, s["latest"])
            nodes[at]["kind"], nodes[at]["partner"], nodes[at]["level"] = FLOP, n, level
            nodes[n]["kind"], nodes[n]["partner"], nodes[n]["due"] = NEXT, at, s["depth"] + level
            low, high = _columns([flop.low, flop.high], len(self.table.codes) + 1).T
            self._put(at, low[now], high[now])
            self._put(wanted + n, low[then], high[then])
            n += 1
        low = _columns([sample.low for sample in self._samples], len(start.outputs))
        high = _columns([sample.high for sample in self._samples], len(start.outputs))
        for i, margin in enumerate(self.table.margins):
            nodes[n + i]["kind"], nodes[n + i]["due"] = OUTPUT, max(s["depth"] - margin, 1)
            nodes[n + i]["barred"] = self.table.barriers.sinks[i]
            self._put(wanted + n + i, low[i], high[i])

    def best(self) -> Netlist:
        """Without flip-flops that only feed each other, which the kernel cannot see are dead."""
        nodes = self._nodes[BEST * self._capacity :]
        kinds, partners = nodes["kind"].tolist(), nodes["partner"].tolist()
        pins = [row[:size] for row, size in zip(nodes["pins"].tolist(), nodes["size"], strict=True)]
        outputs = [n for n, kind in enumerate(kinds) if kind == OUTPUT]
        needed, seen = list(outputs), set(outputs)
        for n in needed:
            new = [m for m in ([partners[n]] if kinds[n] == FLOP else pins[n]) if m not in seen]
            needed += dict.fromkeys(new)
            seen.update(new)
        flops = sorted(n for n in needed if kinds[n] == FLOP)
        luts = sorted((n for n in needed if kinds[n] == LUT), key=lambda n: nodes["level"][n])
        inputs = len(self.table.arrivals)
        number = {n: i for i, n in enumerate([*range(1 + inputs), *flops, *luts])}

        def lut(n: int) -> Lut:
            rows = (1 << (1 << len(pins[n]))) - 1
            return Lut(tuple(number[pin] for pin in pins[n]), int(nodes["table"][n]) & rows)

        def surely(n: int, value: int) -> int:
            other = self._bits[BEST_BITS * self._capacity + n, 1 - value].astype("<i8")
            firsts = self._s["first_sample"][: len(self.table.codes)]
            states = 1 - np.unpackbits(other.view(np.uint8), bitorder="little")[firsts]
            return int.from_bytes(np.packbits(states, bitorder="little").tobytes(), "little")

        return Netlist(
            inputs,
            [
                Flop(lut(partners[n]), surely(n, 1), surely(n, 0), int(nodes["level"][n]))
                for n in flops
            ],
            [lut(n) for n in luts],
            [lut(n) for n in outputs],
        )


def _columns(masks: Sequence[int], width: int) -> Any:
    """For each bit, whether each mask has it."""
    size = width // 8 + 1
    rows = np.frombuffer(b"".join(mask.to_bytes(size, "little") for mask in masks), np.uint8)
    return np.unpackbits(rows.reshape(-1, size), axis=1, bitorder="little").T[:width].astype(bool)
