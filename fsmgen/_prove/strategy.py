"""The order in which a proof's methods are tried: the cheap and likely ones first."""

from __future__ import annotations

import contextlib

from .._model.block import Block
from .._model.machine import MachineData
from . import bounded, explain, pdr
from .graph import Bits
from .induction import induct
from .limits import Deadline, OutOfTime
from .mining import mine, worth_trying
from .miter import Miter, Subject
from .result import Proof
from .simulation import hunt
from .words import Words

_SHORT_RUN, _LONG_RUN = 48, 1_000_000  # cycles of random inputs
_BOUND = 32  # cycles in which every input is tried


def decide(design: MachineData | Block, subject: Subject, what: str, deadline: Deadline) -> Proof:
    """Raises `OutOfTime` or `Unsupported` where there is no answer."""
    miter = Miter(Words(deadline, opaque_products=True), design, subject)
    hinted = not (subject.foreign or subject.synthesized)
    opaque = miter if miter.graph.products else None
    if opaque and hinted:
        with contextlib.suppress(OutOfTime):
            if induct(opaque.system, opaque.facts, deadline.share(0.5))[1]:
                return explain.proved(opaque, what, "induction")
    if opaque:
        miter = Miter(Words(deadline), design, subject)
    system = miter.system

    facts: Bits = []
    if hinted and not opaque:
        with contextlib.suppress(OutOfTime):
            facts, safe = induct(system, miter.facts, deadline.share(0.8))
            if safe:
                return explain.proved(miter, what, "induction")
    if witness := hunt(system, _SHORT_RUN, deadline):
        return explain.refuted(miter, what, witness)

    for cases in worth_trying(miter):
        for candidate in filter(None, (opaque, miter)):
            with contextlib.suppress(OutOfTime):
                found, safe = mine(candidate, cases, deadline.share(0.5))
                if safe:
                    return explain.proved(miter, what, "induction")
                facts = found if candidate is miter else facts

    # A failed induction step may start from a state that cannot be reached: it refutes nothing.
    for search, cycles in ((bounded.search, _BOUND), (hunt, _LONG_RUN)):
        with contextlib.suppress(OutOfTime):
            if witness := search(system, cycles, deadline.share(0.1, 2)):
                break
    else:
        witness = pdr.decide(system, facts, deadline)
    return explain.refuted(miter, what, witness) if witness else explain.proved(miter, what, "PDR")
