"""`-e auto`: flip-flops and logic chosen for speed, with the same behaviour in every cycle."""

from .choice import choose_region
from .early import compare_early
from .timer import EarlyTimer

__all__ = ["EarlyTimer", "choose_region", "compare_early"]
