"""The feature hasher's size and its bytes a second, and the counter that is built on it."""

from __future__ import annotations

import fsmgen
from fsmgen._measure.compare import subject_of
from fsmgen._model.block import Block

from ..report import Options, Report, Skip, table
from .blocks import measured, mhz

TARGET_MB_A_SECOND = 50  # of the first design
TOKEN_BYTES = 8
DESIGNS = {
    "`feature_hasher(2**20)`": ("feature_hasher", 2**20),
    "`feature_hasher(1000)`": ("feature_hasher", 1000),
    "`feature_counter(1024)`": ("feature_counter", 1024),
}


def bytes_a_cycle(block: Block, tokens: int = 100) -> float:
    """With a byte always on offer, by the model, to whose `ready` simulation holds the circuit."""
    model, cycles, taken = block.model(), 0, 0
    while taken < tokens * TOKEN_BYTES:
        last = int(taken % TOKEN_BYTES == TOKEN_BYTES - 1)
        inputs = {"data": taken % 251, "valid": 1, "last": last, "clear": 0, "address": 0}
        taken += model.outputs(inputs)["ready"]
        cycles += taken > 0  # the counter begins by clearing itself
        model.tick(inputs, reset=False)
    return taken / cycles


def run(options: Options) -> Report:
    if options.machines:
        raise Skip("it measures no machine of the corpus")
    circuits = [fsmgen.compile(fsmgen.load(name, buckets=n)) for name, n in DESIGNS.values()]
    rows, rates = [], []
    results = measured(options, [subject_of(circuit) for circuit in circuits])
    for label, circuit, result in zip(DESIGNS, circuits, results, strict=True):
        assert isinstance(circuit.design, Block)
        rates.append(result.fmax_mhz and result.fmax_mhz * bytes_a_cycle(circuit.design))
        sizes = [result.luts, result.flip_flops, result.block_rams]
        rows.append([label, mhz(result), rates[-1] and f"{rates[-1]:.0f}", *sizes])
    rate = f"MB/s of {TOKEN_BYTES}-byte tokens"
    slow = rates[0] is not None and rates[0] < TARGET_MB_A_SECOND
    return Report(
        table(["block", "MHz", rate, "LUTs", "flip-flops", "block RAMs"], rows),
        [f"the hasher takes under {TARGET_MB_A_SECOND} {rate}"] * slow,
    )
