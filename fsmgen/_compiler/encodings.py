"""The encodings, one table row each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._errors import InputError, unknown
from . import codes
from .behaviour import Behaviour, When
from .dense import Dense, Johnson
from .draft import Draft
from .one_hot import OneHot
from .options import Options
from .region import Region


class Observed(NamedTuple):
    """What the logic outside the state registers asks about the states."""

    conditions: Sequence[When]
    entered: Sequence[Sequence[int]]  # sets of leaves: whether the next state is among them


class Request(NamedTuple):
    """All that an encoding may look at."""

    draft: Draft
    behaviour: Behaviour
    root: int
    options: Options
    observed: Callable[[], Observed]

    @property
    def leaves(self) -> list[int]:
        return self.behaviour.machine.leaves(self.root)

    def dense(self, assigned: codes.Codes) -> Dense:
        return Dense(*self[:3], assigned, correct=self.options.safe == "correct")


class Encoding(NamedTuple):
    bits: str  # for N states
    summary: str
    region: Callable[[Request], Region]


def _auto(request: Request) -> Region:
    from .auto.choice import choose_region

    return choose_region(request)


ENCODINGS = {
    "one-hot": Encoding("N", "one bit high for each state", lambda r: OneHot(*r[:3])),
    "one-cold": Encoding("N", "one bit low for each state", lambda r: OneHot(*r[:3], cold=True)),
    "binary": Encoding(
        "log2 N", "states numbered as declared", lambda r: r.dense(codes.binary(r.leaves))
    ),
    "gray": Encoding(
        "log2 N",
        "one bit changes at a time along the machine's paths",
        lambda r: r.dense(codes.gray(r.behaviour, r.leaves)),
    ),
    "johnson": Encoding(
        "N / 2", "a twisted ring; two bits tell a state", lambda r: Johnson(*r[:3])
    ),
    "one-hot-zero": Encoding(
        "N - 1", "one-hot, with the initial state all zeros", lambda r: OneHot(*r[:3], zero=True)
    ),
    "hamming2": Encoding(
        "log2 N + 1",
        "codes two bits apart, so a flipped bit can be seen",
        lambda r: r.dense(codes.hamming2(r.leaves)),
    ),
    "hamming3": Encoding(
        "log2 N + 2 to 5",
        "codes three bits apart, so a flipped bit can be corrected",
        lambda r: r.dense(codes.hamming3(r.leaves)),
    ),
    "custom": Encoding(
        "as given",
        "your own codes, from Machine.codes() or .code",
        lambda r: r.dense(codes.custom(r.behaviour, r.leaves, r.options.codes)),
    ),
    "auto": Encoding("chosen", "the fastest circuit that still reads well", _auto),
}


def encoding_named(name: str) -> Encoding:
    if not isinstance(name, str) or name not in ENCODINGS:
        raise InputError(unknown("encoding", name, ENCODINGS))
    return ENCODINGS[name]
