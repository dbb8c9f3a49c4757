"""`auto` beside the textbook peer, on tables that it was not developed on."""

from __future__ import annotations

import tempfile
from pathlib import Path

from ..corpus import read_corpus
from ..report import Options, Report
from ..variants import variant
from .corpus import contest, details, summary

SEED = 3  # to develop a technique, use the variants of another


def run(options: Options) -> Report:
    corpus = read_corpus(options.machines)
    with tempfile.TemporaryDirectory() as folder:
        entries = {
            name: variant(entry, SEED, Path(folder))
            for name, entry in corpus.items()
            if not entry.is_constant
        }
        results, failures = contest(entries, options.contenders or ("textbook", "auto"), options)
    shown = [f"On {len(entries)} variants:", summary(results)]
    if not options.is_full:
        shown.append(details(results))
    return Report("\n\n".join(shown), failures)
