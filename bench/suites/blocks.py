"""The blocks beside `amaranth.lib.coding`, the ring in three encodings, and the other blocks."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import fsmgen
from fsmgen._measure.compare import subject_of
from fsmgen._measure.sweep import Measurement, Subject

from ..peers import amaranth_coding
from ..report import Options, Report, Skip, computer, table
from .emit import FSMGEN, cost

WIDTHS = (8, 16, 64)
PRIORITY_TARGET = 3  # times the peer's Fmax, at the greatest width
LARGE, EMIT_TARGET_SECONDS = 4096, 2

_SAMPLES = [200, 1700, 200, 300, 250, 350, 400, 350, 250, 400]
_SCALER = {"samples": _SAMPLES, "method": "z-score", "width": 12, "fraction": 8}
_REGIONS = {"rom": (0, 0x4000), "ram": (0x8000, 0x3000), "uart": (0xF010, 12), "gpio": (0xF020, 4)}

# Those with no peer: a label, then the block and its parameters.
OTHERS: dict[str, tuple[str, dict[str, Any]]] = {
    "`priority_encoder(64)`, with `grant`": ("priority_encoder", {"inputs": 64}),
    "`thermometer(64)`": ("thermometer", {"levels": 64}),
    "`thermometer(64, inverse=True)`": ("thermometer", {"levels": 64, "inverse": True}),
    "`one_hot_mux(8, 8)`": ("one_hot_mux", {"inputs": 8, "width": 8}),
    "`round_robin_arbiter(16)`": ("round_robin_arbiter", {"inputs": 16}),
    "`address_decoder`, 4 regions in 16 bits": ("address_decoder", {"regions": _REGIONS}),
    "`category_encoder`, 3 labels": ("category_encoder", {"categories": "red,green,blue"}),
    "`scaler`, z-score of 12 bits": ("scaler", _SCALER),
    "`scaler`, the same with `stages=2`": ("scaler", {**_SCALER, "stages": 2}),
}

_WITHOUT_GRANT = """
module top (input wire [{top}:0] request, output wire [{index}:0] index, output wire valid);
  priority_encoder encoder (.request(request), .index(index), .grant(), .valid(valid));
endmodule
"""


class Match(NamedTuple):
    block: str
    peer: str
    width: int
    ours: Subject
    theirs: Subject
    target: float = 1


def block(name: str, **parameters: Any) -> Subject:
    return subject_of(fsmgen.compile(fsmgen.load(name, **parameters)))


def matches(width: int) -> Iterator[Match]:
    def match(label: str, ours: Subject, peer: str, *, n_low: bool = False) -> Match:
        theirs = Subject(amaranth_coding.verilog(peer, width, n_low=n_low), "top", None)
        return Match(label, f"`{peer}`" + ", `n` low" * n_low, width, ours, theirs)

    wrapper = _WITHOUT_GRANT.format(top=width - 1, index=(width - 1).bit_length() - 1)
    priority = Subject(block("priority_encoder", inputs=width).verilog + wrapper, "top", None)
    yield match("`priority_encoder`", priority, "PriorityEncoder")._replace(
        target=PRIORITY_TARGET if width == max(WIDTHS) else 1
    )
    yield match("`one_hot_encoder`", block("one_hot_encoder", inputs=width), "Encoder")
    yield match("`decoder`", block("decoder", outputs=width), "Decoder", n_low=True)
    yield match("`decoder`, `enable`", block("decoder", outputs=width, enable=True), "Decoder")


def mhz(result: Measurement) -> str | None:
    return None if result.fmax_mhz is None else f"{result.fmax_mhz:.0f}"


def measured(options: Options, subjects: list[Subject]) -> list[Measurement]:
    results = options.measure(subjects)
    for result in results:
        if result.error:
            raise result.error
    return results


def against_amaranth(options: Options) -> Report:
    pairs = sorted((m for width in WIDTHS for m in matches(width)), key=lambda m: m.block)
    results = measured(options, [subject for m in pairs for subject in (m.ours, m.theirs)])
    rows, failures = [], []
    for m, ours, theirs in zip(pairs, results[::2], results[1::2], strict=True):
        ratio = ours.fmax_mhz / theirs.fmax_mhz if ours.fmax_mhz and theirs.fmax_mhz else None
        speeds = [mhz(ours), mhz(theirs), ratio and f"{ratio:.2f}"]
        rows.append([m.block, m.peer, m.width, *speeds, ours.luts, theirs.luts])
        if ratio and ratio < m.target:
            failures.append(f"{m.block} at {m.width} bits: {ratio:.2f} times {m.peer}")
    headers = ["block", "peer", "bits", "MHz", "peer's MHz", "ratio", "LUTs", "peer's LUTs"]
    return Report(table(headers, rows), failures)


def alone(options: Options) -> Report:
    ring = fsmgen.load("ring_counter", states=15)
    subjects = {
        f"`ring_counter(15)`, {encoding}, `--no-init`": subject_of(
            fsmgen.compile(ring, encoding, no_init=True)
        )
        for encoding in ("one-hot", "one-cold", "binary")
    }
    subjects |= {label: block(name, **parameters) for label, (name, parameters) in OTHERS.items()}
    results = measured(options, list(subjects.values()))
    rows = ([n, mhz(r), r.luts, r.flip_flops] for n, r in zip(subjects, results, strict=True))
    return Report(table(["block", "MHz", "LUTs", "flip-flops"], rows))


def large(options: Options) -> Report:
    sizes = {"decoder": "outputs", "thermometer": "levels", "ring_counter": "states"}
    emit = [*FSMGEN, "emit"]
    with tempfile.TemporaryDirectory() as folder:
        seconds = {
            name: cost(
                [*emit, name, "-p", f"{size}={LARGE}", "-o", str(Path(folder, "out.v"))], 3, folder
            ).seconds
            for name, size in sizes.items()
        }
    figures = ", ".join(f"`{name}` {time:.2f} s" for name, time in seconds.items())
    return Report(
        f"CPU time of `fsmgen emit` with {LARGE:,} outputs, on {computer()}: {figures}.",
        [f"{n}: {t:.2f} s to emit" for n, t in seconds.items() if t >= EMIT_TARGET_SECONDS],
    )


def run(options: Options) -> Report:
    if options.machines:
        raise Skip("it measures no machine of the corpus")
    parts = [part(options) for part in (against_amaranth, alone, large)]
    return Report(
        "\n\n".join(part.markdown for part in parts), [f for part in parts for f in part.failures]
    )
