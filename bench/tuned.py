"""The contender `tune`. A search takes minutes, so its tuning file is kept in the cache."""

from __future__ import annotations

import ast
import sys
from pathlib import Path

import fsmgen
from fsmgen import _tune
from fsmgen._api import Compiled
from fsmgen._files import cache_folder
from fsmgen._measure.cache import digest
from fsmgen._measure.compare import subject_of
from fsmgen._measure.sweep import Subject

from .corpus import Entry

BUDGET = 120


def tuned_circuit(entry: Entry) -> Compiled:
    """Tuned for iCE40 on one thread, so that the result does not depend on the number of cores."""
    design = fsmgen.load(entry.path)
    sources = sorted(Path(_tune.__file__).parent.rglob("*.py"))
    base = fsmgen.compile(design, "one-hot" if entry.machine.table else "auto").verilog()
    key = digest(BUDGET, base, [ast.dump(ast.parse(path.read_bytes())) for path in sources])
    file = cache_folder("tunings") / f"{entry.path.stem}-{key[:16]}.json"
    if not file.exists():
        print(f"tuning {entry.path.stem}", file=sys.stderr, flush=True)
        tuning = fsmgen.tune(design, budget=BUDGET, jobs=1)
        if tuning.interrupted:
            raise KeyboardInterrupt
        tuning.save(file)
    return fsmgen.compile(design, tuned=file)


def tuned(entry: Entry, _target: str) -> Subject:
    """The same circuit on every target, which shows whether its gain is one chip's."""
    return subject_of(tuned_circuit(entry))
