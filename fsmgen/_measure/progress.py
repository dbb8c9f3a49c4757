"""Shows how far a sweep has come, on standard error."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from tqdm import tqdm

Progress = Callable[[int, int], None]  # tool runs finished, and their total


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line at each tenth of the way that takes time."""
    if sys.stderr.isatty():
        with tqdm(desc="measuring", unit="run", leave=False, delay=0.05, smoothing=0.05) as bar:

            def move(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            yield move
        return
    shown, when = -1, time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal shown, when
        if 10 * done // total > shown and (done in (0, total) or time.monotonic() > when + 2):
            shown, when = 10 * done // total, time.monotonic()
            print(f"measuring: {done} of {total} tool runs", file=sys.stderr, flush=True)

    yield log
