"""Puts a finished draft together with what it is checked against."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from random import Random

from .._model.block import Block, Model
from .._model.circuit import Circuit, Port
from ._draft import Draft

Inputs = Mapping[str, int]
Stimulus = Callable[[Random], Iterator[Inputs]]


class Stateless:
    """The model of combinational logic: a function from the inputs, by name, to the outputs."""

    def __init__(self, function: Callable[..., Inputs], *parameters: object) -> None:
        self._function = partial(function, *parameters)

    def outputs(self, inputs: Inputs) -> Inputs:
        return self._function(**inputs)

    def tick(self, inputs: Inputs, *, reset: bool) -> None:
        pass


def stateless(function: Callable[..., Inputs], *parameters: object) -> Callable[[], Model]:
    return partial(Stateless, function, *parameters)


def _flipped(masks: Inputs, values: Inputs) -> Inputs:
    return {name: value ^ masks.get(name, 0) for name, value in values.items()}


class _ActiveLow:
    """A model with some of its ports inverted."""

    def __init__(self, masks: Inputs, model: Callable[[], Model]) -> None:
        self._masks, self._model = masks, model()

    def outputs(self, inputs: Inputs) -> Inputs:
        return _flipped(self._masks, self._model.outputs(_flipped(self._masks, inputs)))

    def tick(self, inputs: Inputs, *, reset: bool) -> None:
        self._model.tick(_flipped(self._masks, inputs), reset=reset)


def _flipped_stimulus(masks: Inputs, stimulus: Stimulus, random: Random) -> Iterator[Inputs]:
    return (_flipped(masks, inputs) for inputs in stimulus(random))


def _reference(
    name: str, ports: list[Port], cold: list[str], describe: Callable[[Draft], None]
) -> Circuit:
    draft = Draft(name, active_low=bool(cold))
    for port in ports:
        draft.port(port, one_hot=port.name in cold)
    describe(draft)
    return draft.circuit()


def finish(
    draft: Draft,
    model: Callable[[], Model],
    plain: Callable[[Draft], None] | Circuit,
    stimulus: Stimulus | None = None,
) -> Block:
    """`plain` fills a draft that has only the ports. All three see one-hot ports as active high.

    A block with no plainer form that a proof could reach gives its finished circuit for `plain`.
    """
    if masks := {p.name: (1 << p.width) - 1 for p in draft.ports if p.name in draft.cold}:
        model = partial(_ActiveLow, masks, model)
        stimulus = stimulus and partial(_flipped_stimulus, masks, stimulus)
    if isinstance(plain, Circuit):
        return Block(draft.name, plain, model, partial(replace, plain), stimulus)
    reference = partial(_reference, draft.name, draft.ports, draft.cold, plain)
    return Block(draft.name, draft.circuit(), model, reference, stimulus)
