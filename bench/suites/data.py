"""The examples with data beside the same designs in Amaranth."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path

import fsmgen
from fsmgen._measure.cache import Cache, digest
from fsmgen._measure.compare import subject_of
from fsmgen._measure.sweep import Measurement, Subject
from fsmgen._tools import run as run_tool

from ..contenders import contender
from ..corpus import Entry
from ..peers import data
from ..peers.data.design import Design, verilog
from ..report import Options, Report, chosen, mean_and_worst, measured_ratios, table
from ..tuned import tune_all

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
CONTENDERS = ("one-hot", "auto", "tune")
PEER = "amaranth"
LEAST_TUNED = 1.3  # times the peer's Fmax, on every example


def run(options: Options) -> Report:
    builders = {build.__name__: build for build in data.DESIGNS}
    names = chosen("example", options.machines, builders)
    ours = options.contenders or CONTENDERS
    if "tune" in ours:
        tune_all((EXAMPLES / f"{name}.py" for name in names), options.jobs)
    entrants: list[tuple[str, str, Subject]] = []
    failures = []
    for name in names:
        path = EXAMPLES / f"{name}.py"
        compiled = fsmgen.compile(fsmgen.load(path))
        for count_down in (False, True):
            text, problem = _peer(builders[name], count_down, path)
            failures += [f"{PEER} on {name}: {problem}"] * bool(problem)
            entrants.append((PEER, name, Subject(text, subject_of(compiled).top)))
        entry = Entry(path, compiled.design)
        entrants += [(who, name, contender(who)(entry, options.target)) for who in ours]
    results: dict[str, dict[str, Measurement]] = {who: {} for who in (PEER, *ours)}
    measured = options.measure([subject for _, _, subject in entrants])
    for (who, name, _), result in zip(entrants, measured, strict=True):
        failures += [f"{who} on {name}: {result.error}"] * bool(result.error)
        rivals = result, results[who].get(name, result)
        results[who][name] = max(rivals, key=lambda m: m.fmax_mhz or 0)
    if options.is_full:
        gains = measured_ratios(results["tune"], results[PEER])
        slow = (name for name in names if gains.get(name, 0) < LEAST_TUNED)
        failures += [f"tune has under {LEAST_TUNED} times the Fmax of {PEER} on {n}" for n in slow]
    return Report(_table(results, names), failures)


def _peer(build: Callable[[Design], None], count_down: bool, example: Path) -> tuple[str, str]:
    """The peer's Verilog, and how it differs from the example in simulation, if it does."""
    sources = [path.read_text() for path in sorted(Path(data.__file__).parent.glob("*.py"))]
    cache, key = Cache(), digest("data peer", sources, count_down, example.read_text("utf-8"))
    if (known := cache.get(key)) is None:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "peer.v")).write_text(text := verilog(build, count_down))
            # As Amaranth writes it, its outputs are X in Icarus until an input changes.
            script = "read_verilog peer.v; proc -norom; opt_clean; write_verilog -noattr peer.v"
            run_tool("yosys", ["-q", "-p", script], cwd=Path(folder))
            result = fsmgen.simulate(fsmgen.compile(fsmgen.load(example)), against=file)
        if not result:
            return text, str(result.mismatch)
        cache.put(key, known := {"verilog": text})
    return known["verilog"], ""


def _table(results: dict[str, dict[str, Measurement]], names: list[str]) -> str:
    gains = {who: measured_ratios(results[who], results[PEER]) for who in results if who != PEER}

    def cell(who: str, name: str) -> str:
        result, gain = results[who][name], gains.get(who, {}).get(name)
        figures = f"{result.fmax_mhz or 0:.0f} / {result.luts} / {result.flip_flops}"
        return f"{figures} ({gain:.2f})" if gain else figures

    rows = [[name, *(cell(who, name) for who in results)] for name in names]
    rows.append([f"Fmax / {PEER} (worst)", "-", *map(mean_and_worst, gains.values())])
    return f"MHz / LUTs / flip-flops (Fmax / {PEER}):\n\n{table(['example', *results], rows)}"
