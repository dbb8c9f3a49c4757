"""The worth of a technique: the circuits made with it, over those made without."""

from __future__ import annotations

from collections.abc import Mapping

from fsmgen._measure.sweep import Measurement

from .report import mean, measured_ratios

HEADERS = ("technique", "Fmax", "at most", "LUTs", "flip-flops")


def worth(whole: Mapping[str, Measurement], without: Mapping[str, Measurement]) -> list[str]:
    """A row's cells after its first. Both arguments are by design."""
    fmax, luts, flip_flops = (
        measured_ratios(whole, without, figure) for figure in ("fmax_mhz", "luts", "flip_flops")
    )
    best = max(fmax, key=fmax.__getitem__, default=None)
    return [mean(fmax), f"{fmax[best]:.2f}, {best}" if best else "-", mean(luts), mean(flip_flops)]
