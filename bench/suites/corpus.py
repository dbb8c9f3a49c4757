"""Fmax and size on the corpus: fsmgen beside the peers."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from fsmgen._measure.cache import Cache, digest
from fsmgen._measure.sweep import Measurement
from fsmgen._measure.targets import TARGETS

from .. import behaviour, netlist_sim
from ..contenders import CONTENDERS, PEERS, contender
from ..corpus import Entry, read_corpus
from ..report import Options, Report, mean, mean_and_worst, ratios, table
from ..tuned import tune_all

Results = dict[str, dict[str, Measurement]]  # by contender, then by machine


def run(options: Options) -> Report:
    corpus = read_corpus(options.machines)
    constant = [name for name, entry in corpus.items() if entry.is_constant]
    entries = {name: entry for name, entry in corpus.items() if name not in constant}
    results, failures = contest(entries, options.contenders or tuple(CONTENDERS), options)
    tools = {v for row in results.values() for m in row.values() for v in m.tools.values()}
    notes = (
        f"{len(entries)} machines on {TARGETS[options.target].device}, median of "
        f"{options.seeds} seeds, with {' and '.join(sorted(tools))}."
    )
    if constant:
        notes += f" Left out for their constant outputs: {', '.join(constant)}."
    parts = [notes, summary(results), "MHz / LUTs / flip-flops:", details(results)]
    return Report("\n\n".join(parts), failures)


def contest(
    entries: dict[str, Entry], contenders: tuple[str, ...], options: Options
) -> tuple[Results, list[str]]:
    """Measures and checks each contender. One that fails or misbehaves has no figures."""
    if "tune" in contenders:
        tune_all((entry.path for entry in entries.values()), options.jobs)
    pairs = [(name, who) for name in entries for who in contenders]
    subjects = [contender(who)(entries[name], options.target) for name, who in pairs]
    measured = checked = options.measure(subjects)
    if options.target != "ice40":  # the only cells that the check can run
        checked = replace(options, target="ice40", seeds=0).measure(subjects)
    results: Results = {who: {} for who in contenders}
    failures = []
    for (name, who), result, synthesised in zip(pairs, measured, checked, strict=True):
        if problem := result.error or synthesised.error or _mismatch(entries[name], synthesised):
            failures.append(f"{who} on {name}: {problem}")
        results[who][name] = Measurement() if problem else result
    return results, failures


def _mismatch(entry: Entry, result: Measurement) -> str | None:
    assert result.netlist is not None
    checker = [Path(str(module.__file__)).read_text() for module in (behaviour, netlist_sim)]
    cache, key = Cache(), digest("agrees", checker, entry.path.read_text("utf-8"), result.netlist)
    if cache.get(key) is None:
        if problem := behaviour.mismatch(entry.machine, result.netlist):
            return problem
        cache.put(key, {})
    return None


def summary(results: Results) -> str:
    """Geometric means of each contender's ratios to the peers, or else to the first contender."""
    peers = [who for who in PEERS if who in results]
    sized = peers[-1] if peers else next(iter(results))
    bases = {who: results[who] for who in peers or [sized]}
    if len(peers) > 1:
        bases["best peer"] = {
            name: max((results[who][name] for who in peers), key=lambda m: m.fmax_mhz or 0)
            for name in results[sized]
        }

    def compared(who: str, base: str, figure: str) -> dict[str, float]:
        sides = (results[who], bases[base])
        return ratios(*({n: getattr(m, figure) for n, m in side.items()} for side in sides))

    headers = [f"Fmax / {base} (worst)" for base in bases]
    return table(
        ["contender", *headers, f"LUTs / {sized}", f"flip-flops / {sized}"],
        (
            [
                who,
                *(
                    None if who == base else mean_and_worst(compared(who, base, "fmax_mhz"))
                    for base in bases
                ),
                *(mean(compared(who, sized, figure)) for figure in ("luts", "flip_flops")),
            ]
            for who in results
        ),
    )


def details(results: Results) -> str:
    def cell(result: Measurement) -> str:
        figures = (result.fmax_mhz, result.luts, result.flip_flops)
        return " / ".join("-" if figure is None else f"{figure:.0f}" for figure in figures)

    machines = next(iter(results.values()))
    return table(
        ["machine", *results],
        ([name, *(cell(row[name]) for row in results.values())] for name in machines),
    )
