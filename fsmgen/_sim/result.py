"""What a simulation found."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .._model.circuit import Circuit, Port
from .._model.expr import wrap
from .coverage import Coverage
from .vectors import Step, Stop, fields, response_ports, stimulus_ports, unpack

_HISTORY = 4  # steps shown before a mismatch

Level = int | str
"""A port's value: a number, or its bits, highest first, if one is `x`, `z` or `-` (either)."""


@dataclass(frozen=True)
class Mismatch:
    """The first cycle in which a circuit differed from its description."""

    cycle: int  # from 0 at power-up
    state: str  # the description's; empty for a block
    inputs: Mapping[str, Level]  # with the reset and the enable
    expected: Mapping[str, Level]  # only the outputs that differ
    actual: Mapping[str, Level]
    cause: str = ""  # why the simulation did not go on, or what may explain the difference
    history: tuple[str, ...] = ()  # the cycles just before, one line each

    def __str__(self) -> str:
        lines = [f"mismatch in cycle {self.cycle}" + f", state {self.state}" * bool(self.state)]
        rows = {"inputs:": self.inputs, "expected:": self.expected, "actual:": self.actual}
        lines += [f"  {title:<10}{listing(values)}" for title, values in rows.items() if values]
        if self.cause:
            lines.append(f"  {self.cause}")
        if self.history:
            lines += ["  just before:", *(f"    {line}" for line in self.history)]
        return "\n".join(lines)


@dataclass(frozen=True)
class Simulation:
    """The result of `simulate`. It is true if the simulation passed, and prints as a report."""

    design: str
    encoding: str | None  # None for a block without states
    simulator: str
    seed: int
    cycles: int  # those that were run
    mismatch: Mismatch | None
    coverage: Coverage | None  # None for a block, and after a mismatch
    exhaustive: bool = False  # a block was given every value of its inputs
    against: str | None = None

    @property
    def passed(self) -> bool:
        return self.mismatch is None

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        setting = [self.against or self.encoding, self.simulator, f"seed {self.seed}"]
        title = f"{self.design} ({', '.join(filter(None, setting))})"
        if self.mismatch:
            return f"FAIL {title}: {self.mismatch}"
        lines = [f"PASS {title}: {self.cycles:,} cycles agree"]
        if self.exhaustive:
            lines[0] += ", with every value of the inputs"
        lines += [f"  {line}" for line in str(self.coverage or "").splitlines()]
        return "\n".join(lines)


def listing(values: Mapping[str, Level]) -> str:
    def shown(value: Level) -> str:
        if isinstance(value, str):
            return f"0b{value}" if len(value) > 1 else value
        return f"{value:#x}" if abs(value) > 9 else str(value)

    return " ".join(f"{name}={shown(value)}" for name, value in values.items())


def level(port: Port, bits: str) -> Level:
    return bits.lower() if bits.strip("01") else wrap(int(bits, 2), port.width, port.signed)


def differences(
    ports: Iterable[Port],
    values: Mapping[str, int],
    care: Mapping[str, int],
    seen: Mapping[str, str],
) -> tuple[dict[str, Level], dict[str, Level]]:
    """The expected and the actual levels of the ports whose `seen` bits are wrong."""
    expected, actual = {}, {}
    for port in ports:
        value, mask = values.get(port.name, 0), care.get(port.name, 0)
        bits = reversed(range(port.width))
        wanted = "".join(str(value >> i & 1) if mask >> i & 1 else "-" for i in bits)
        if any(want not in ("-", got) for want, got in zip(wanted, seen[port.name], strict=True)):
            expected[port.name] = level(port, wanted)
            actual[port.name] = level(port, seen[port.name])
    return expected, actual


def explain(circuit: Circuit, run: Sequence[Step], stop: Stop) -> Mismatch:
    """Where a simulator stopped, in the names of the ports."""
    starts = [0]
    while starts[-1] + run[len(starts) - 1].repeat <= stop.cycle and len(starts) < len(run):
        starts.append(starts[-1] + run[len(starts) - 1].repeat)
    step = run[len(starts) - 1]

    def inputs(of: Step) -> dict[str, Level]:
        ports = stimulus_ports(circuit)
        levels = unpack(ports, of.stimulus)
        return {p.name: wrap(levels[p.name], p.width, p.signed) for p in ports}

    history = []
    spans = zip(run, starts, [*starts[1:], stop.cycle], strict=False)
    for earlier, first, end in list(spans)[-_HISTORY - 1 :] if circuit.clocking else ():
        if first < end:
            when = f"cycles {first} to {end - 1}" if end > first + 1 else f"cycle {first}"
            where = f", state {earlier.state}" * bool(earlier.state)
            history.append(f"{when}{where}: {listing(inputs(earlier))}".rstrip(": "))

    expected: dict[str, Level] = {}
    actual: dict[str, Level] = {}
    if not stop.cause:
        ports, lowest_first = response_ports(circuit), stop.response[::-1]
        seen = {p.name: lowest_first[low : low + p.width][::-1] for p, low in fields(ports)}
        values, care = unpack(ports, step.expected), unpack(ports, step.care)
        expected, actual = differences(ports, values, care, seen)
    return Mismatch(
        stop.cycle, step.state, inputs(step), expected, actual, stop.cause, tuple(history)
    )
