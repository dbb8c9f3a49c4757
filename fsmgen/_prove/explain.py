"""Puts the outcome of a proof into words."""

from __future__ import annotations

from collections.abc import Mapping

from .._model.block import Block
from .graph import Bits
from .miter import Miter
from .result import Counterexample, Proof
from .simulation import replay, tidied
from .system import Witness
from .words import joined


def proved(miter: Miter, what: str, method: str) -> Proof:
    circuit, clocking = miter.circuit, miter.circuit.clocking
    reference = "block" if isinstance(miter.design, Block) else "machine"
    text = f"{what} behaves as the {reference} does"
    if miter.following != miter.started:
        text += " wherever the table specifies"
    if clocking is None:
        text += " for every input"
    elif miter.from_reset:
        text += " from its first reset on (it has no power-up values)"
    else:
        text += " from power-up and from reset" if clocking.reset else " from power-up"
    if circuit.regions and not (miter.subject.foreign or miter.subject.synthesized):
        text += ", and never leaves its legal codes"
    return Proof("proved", f"{text}; by {method}")


def refuted(miter: Miter, what: str, witness: Witness) -> Proof:
    """The witness is run again first, so that no search is trusted."""
    system, netlist = miter.system, miter.netlist
    bad = miter.graph.any_of(system.bad)
    witness = tidied(system, witness, joined(miter.inputs.values()))
    witness = witness[: [now[bad] for now in replay(system, witness, [bad])].index(1) + 1]
    if netlist and netlist.latched:
        *_, last = replay(system, witness, [bad], netlist.latched.keys())
        if last[bad] < 0:
            return Proof(
                "unknown",
                f"{what} may depend on what the latch {netlist.origin(-last[bad])} holds while "
                "it is closed; assign that signal on every path",
            )

    actual = joined(miter.actual.outputs.values())
    wanted = [miter.legal, miter.following, *actual]
    wanted += joined([*miter.expected.outputs.values(), *miter.compared.values()])
    wanted += miter.model.active.values() if miter.model else ()
    undefined = {flip_flop for flip_flop, level in system.initial.items() if level is None}
    undefined.update(netlist.undefined if netlist else ())
    exact = list(replay(system, witness, wanted))
    vague = list(replay(system, witness, actual, undefined)) if undefined else exact
    run = Counterexample(
        tuple(
            {
                n: sum((b in high) << i for i, b in enumerate(bits))
                for n, bits in miter.inputs.items()
            }
            for high in witness
        ),
        tuple(_expected(miter, now) for now in exact),
        tuple({n: _digits(bits, now) for n, bits in miter.actual.outputs.items()} for now in vague),
        tuple(_states(miter, now) for now in exact),
        miter.circuit,
    )
    faults = [
        f"{name} is {run.actual[-1][name]} but should be {run.expected[-1][name]}"
        for name in run._wrong(-1)[:4]
    ]
    if not exact[-1][miter.legal]:
        faults.append("the state register holds no state's code")
    reason = f"in cycle {len(run) - 1} of {what}, {', and '.join(faults)}"
    shown = [
        vague[-1][bit]
        for name, bits in miter.actual.outputs.items()
        for bit, wish, when in zip(bits, miter.expected.outputs[name], miter.compared[name], strict=True)
        if exact[-1][when] and exact[-1][bit] != exact[-1][wish]
    ]
    cause = -max(shown, default=0)  # a variable, if every wrong bit is undefined
    if netlist and cause in system.initial:
        reason += f"; {netlist.origin(cause)} has no power-up value"
        if not miter.from_reset and miter.controls.reset:
            reason += " (with --no-init, the proof starts at the first reset)"
    return Proof("refuted", reason, run)


def _digits(bits: Bits, now: Mapping[int, int]) -> str:
    return "".join("x" if now[bit] < 0 else str(now[bit]) for bit in reversed(bits))


def _expected(miter: Miter, now: Mapping[int, int]) -> dict[str, str]:
    return {
        name: "".join(
            str(now[bit]) if now[compared] else "-"
            for bit, compared in zip(bits[::-1], miter.compared[name][::-1], strict=True)
        )
        for name, bits in miter.expected.outputs.items()
    }


def _states(miter: Miter, now: Mapping[int, int]) -> str:
    if miter.model is None or isinstance(miter.design, Block):
        return ""
    if not now[miter.following]:
        return "?"
    leaves = (leaf for region in miter.model.regions for leaf in region)
    return ", ".join(miter.design.states[s].name for s in leaves if now[miter.model.active[s]])
