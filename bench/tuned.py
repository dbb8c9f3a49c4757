"""The contender `tune`. A search takes minutes, so its tuning file is kept in the cache."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import fsmgen
from fsmgen import _tune
from fsmgen._files import cache_folder
from fsmgen._measure.cache import digest
from fsmgen._measure.compare import subject_of
from fsmgen._measure.sweep import Subject
from fsmgen._tools.process import cores

from .corpus import Entry

BUDGET = 120


def _tuning_file(path: Path) -> Path:
    """Tuned for iCE40 on one thread, so that the result does not depend on the number of cores."""
    design, sources = fsmgen.load(path), sorted(Path(_tune.__file__).parent.rglob("*.py"))
    base = fsmgen.compile(design, "auto" if path.suffix == ".py" else "one-hot")
    key = digest(BUDGET, base.verilog(), [ast.dump(ast.parse(s.read_bytes())) for s in sources])
    file = cache_folder("tunings") / f"{path.stem}-{key[:16]}.json"
    if not file.exists():
        print(f"tuning {path.stem}", file=sys.stderr, flush=True)
        tuning = fsmgen.tune(design, budget=BUDGET, jobs=1)
        if tuning.interrupted:
            raise KeyboardInterrupt
        tuning.save(file)
    return file


def tune_all(paths: Iterable[Path], jobs: int | None) -> None:
    """Fills the cache, with a machine on each core."""
    with ProcessPoolExecutor(jobs or cores(), get_context("spawn")) as pool:
        list(pool.map(_tuning_file, paths))


def tuned(entry: Entry, _target: str) -> Subject:
    """The same circuit on every target, which shows whether its gain is one chip's."""
    return subject_of(fsmgen.compile(fsmgen.load(entry.path), tuned=_tuning_file(entry.path)))
