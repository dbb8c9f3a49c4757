"""What suites share: their options, their result and the way that figures are summed up."""

from __future__ import annotations

import contextlib
import platform
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from fsmgen._errors import InputError, unknown
from fsmgen._files import replace_file
from fsmgen._measure.progress import progress_bar
from fsmgen._measure.sweep import Measurement, Subject, measure
from fsmgen._tools.process import cores

PAGE = Path(__file__).parent.parent / "docs" / "benchmark.md"


@dataclass(frozen=True)
class Options:
    machines: tuple[str, ...] = ()  # empty for all
    contenders: tuple[str, ...] = ()  # empty for the suite's usual ones
    target: str = "ice40"
    seeds: int = 5
    jobs: int | None = None

    @property
    def is_full(self) -> bool:
        """Whether the run follows the published method and leaves nothing out."""
        return self == Options(jobs=self.jobs)

    def measure(self, subjects: Sequence[Subject]) -> list[Measurement]:
        with progress_bar() as progress:
            return measure(
                subjects, target=self.target, seeds=self.seeds, jobs=self.jobs, progress=progress
            )


class Report(NamedTuple):
    markdown: str
    failures: Sequence[str] = ()  # each fails the run, and is written under the figures


class Skip(Exception):
    """A suite lacks something that it needs; the message says what."""


def chosen(what: str, wanted: Sequence[str], known: Iterable[str]) -> list[str]:
    """The wanted names, or all of them if none is."""
    names = list(known)
    for name in wanted:
        if name not in names:
            raise InputError(unknown(what, name, names))
    return list(wanted) or names


def ratios(
    ours: Mapping[str, float | None], theirs: Mapping[str, float | None]
) -> dict[str, float]:
    """By machine, wherever both figures exist and neither is zero."""
    return {name: a / b for name, a in ours.items() if a and (b := theirs.get(name))}


def measured_ratios(
    ours: Mapping[str, Measurement], theirs: Mapping[str, Measurement], figure: str = "fmax_mhz"
) -> dict[str, float]:
    return ratios(*({n: getattr(m, figure) for n, m in side.items()} for side in (ours, theirs)))


def mean(by_machine: Mapping[str, float]) -> str:
    return f"{statistics.geometric_mean(by_machine.values()):.3f}" if by_machine else "-"


def mean_and_worst(by_machine: Mapping[str, float]) -> str:
    if not by_machine:
        return "-"
    worst = min(by_machine, key=by_machine.__getitem__)
    return f"{mean(by_machine)} ({by_machine[worst]:.2f}, {worst})"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return tabulate(rows, headers, "github", disable_numparse=True, missingval="-")


def computer() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name")[1].split("\n")[0][2:]
    return (
        f"{processor.strip()}, {cores()} cores, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


def rewrite_section(page: Path, suite: str, markdown: str) -> None:
    """Replaces what stands between the suite's two marks, adding them at the end if need be."""
    begin, end = f"<!-- begin {suite} -->\n", f"<!-- end {suite} -->\n"
    text = page.read_text("utf-8")
    if begin not in text:
        text += f"\n{begin}{end}"
    before, _, rest = text.partition(begin)
    if end not in rest:
        raise InputError(f"{page} lacks the mark {end.strip()}")
    replace_file(page, f"{before}{begin}{markdown.strip()}\n{end}{rest.partition(end)[2]}")
