"""Turns inputs, cycle by cycle, into vectors with the expected outputs."""

from __future__ import annotations

from collections.abc import Mapping

from .._model.block import Block
from .._model.circuit import Circuit
from .._model.machine import MachineData
from .reference import Reference
from .timers import Timers
from .vectors import Step, Vectors, control_levels, pack, response_ports, stimulus_ports


class Recorder:
    """With `reset_first`, the circuit's power-up values are not relied on."""

    def __init__(self, design: MachineData | Block, circuit: Circuit, reset_first: bool) -> None:
        self.circuit = circuit
        self.reference = Reference(design, circuit)
        self.vectors = Vectors(circuit)
        self.cycles = self.steps = 0
        self._stimulus, self._response = stimulus_ports(circuit), response_ports(circuit)
        self.idle = {port.name: 0 for port in circuit.ports if port.direction == "in"}
        if isinstance(design, MachineData):
            self.timers = Timers(design)
        if self.reference.has_reset and (reset_first or self.reference.lost):
            self.reference.lost = True
            self.step(self.idle, reset=True)

    def step(self, inputs: Mapping[str, int], reset: bool = False, enable: bool = True) -> None:
        state, values, care = self.reference.step(inputs, reset, enable)
        stimulus = pack(self._stimulus, {**inputs, **control_levels(self.circuit, reset, enable)})
        expected, mask = pack(self._response, values), pack(self._response, care)
        step, run = Step(stimulus, expected & mask, mask, 1, state), self.vectors.runs[-1]
        if run and run[-1]._replace(repeat=1) == step:
            self._repeat(1)
        else:
            run.append(step)
            self.cycles += 1
        self.steps += 1

    def _repeat(self, cycles: int) -> None:
        run = self.vectors.runs[-1]
        run[-1] = run[-1]._replace(repeat=run[-1].repeat + cycles)
        self.cycles += cycles

    def hold(self, inputs: Mapping[str, int], cycles: int) -> None:
        """Keep a machine's inputs for so many cycles. Waiting for a timer takes no work."""
        interpreter = self.reference.interpreter
        while cycles:
            before = interpreter.snapshot
            self.step(inputs)
            cycles -= 1
            last, still = self.reference.last, interpreter.snapshot.registers == before.registers
            if cycles and before.elapsed and still and last and not last.taken:
                skipped = min(cycles, (self.timers.horizon(before, inputs) or cycles + 1) - 1)
                interpreter.snapshot = self.timers.later(interpreter.snapshot, skipped)
                self._repeat(skipped)
                cycles -= skipped

    def restart(self) -> None:
        """Return to the initial state: by reset, or without one by a new power-up."""
        if self.reference.has_reset:
            self.step(self.idle, reset=True)
        elif self.vectors.runs[-1]:
            self.vectors.runs.append([])
            self.reference.power_up()
